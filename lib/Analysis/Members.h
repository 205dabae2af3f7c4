// Which bytes does the source declare to be a member of a structure that is no float?
//
// An index has no bounds that the analyses can see, so an array of floats in a structure seems to
// cover the sizes and pointers beside it. C, C++ and Fortran all forbid an index to leave its
// array, so such members can be taken out again. Evidence comes from the types of variables, of
// member accesses and of TBAA tags. When unsure, bytes are no member.
#ifndef LIGASE_ANALYSIS_MEMBERS_H
#define LIGASE_ANALYSIS_MEMBERS_H

#include "Analysis/PointsTo.h"

namespace ligase {

/// What the source says that a load or a store accesses.
enum class SourceType : uint8_t { Unknown, Float, Pointer, Integer, IntegerMember };

SourceType sourceTypeOf(const Instruction &Access);

class Members {
public:
  Members(const PreparedProgram &P, const PointsToInfo &PointsTo);

  /// Whether the `Length` bytes at `Place` are a member, which an array whose entries lie `Step`
  /// bytes apart cannot reach.
  bool isBesideArray(Pointee Place, int64_t Length, int64_t Step) const;
  /// Whether some member may lie in those bytes.
  bool isAnyWithin(Pointee Place, int64_t Length) const;

private:
  struct Member {
    Offset Where;
    int64_t Bytes;
  };

  void add(ObjectId Id, Offset Where, int64_t Bytes);
  void declare(ObjectId Id, Offset Where, Type *Ty);

  const DataLayout &Layout;
  std::vector<SmallVector<Member, 0>> OfObject;
};

} // namespace ligase

#endif
