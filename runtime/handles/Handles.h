// What the runtime knows of the objects that a library hands out, such as a plan.
//
// A model of the call that makes one *adopts* it. Outside requests the pass puts an `outside`
// function in the place of that call, which does the same. So a request can also use one from
// before.
#ifndef LIGASE_HANDLES_HANDLES_H
#define LIGASE_HANDLES_HANDLES_H

#include "tape/Context.h"

#include <algorithm>

/// Stands for a library's function outside requests, in a program whose derivatives use handles.
#define LIGASE_OUTSIDE(Result, Name) extern "C" Result __ligase_outside_##Name

namespace ligase::rt {

/// It is on the heap, and lasts while the library's object or a tape does.
struct Handle {
  /// An object of one kind may be where one of another was.
  enum class Kind : uint8_t { Map, CholeskyFactors, LuFactors } Is;
  /// The library's object.
  void *Key;
  Handle *Next;
  Index Users;
  void (*Destroy)(Handle *);
};

/// A handle whose use is a linear map between two arrays. lib/Handlers/Maps/ has its derivatives.
struct LinearMap : Handle {
  /// The bytes that it reaches from an address.
  struct Extent {
    Index First, Bytes;
  };

  /// Whether `Key` is still that object. It may have been destroyed, and another made, unseen.
  bool (*IsCurrent)(const Handle *);
  Extent OfInput, OfOutput;
  bool DestroysInput;
  /// For the primal `Use`s neither address is null.
  void (*Apply)(LinearMap *, MapUse Use, void *From, void *To);
  /// The arrays that it was made for. Models access these, so that their shadows are followed.
  void *Input, *Output;
};

/// A handle whose use is a trilinear form on three arrays of doubles, which have the same length.
struct TrilinearForm : Handle {
  /// Adds to one array the form's gradient by it, which is bilinear in the other two.
  void (*Contract)(TrilinearForm *, Index To, double *const Arrays[3]);
};

inline bool areZero(const double *First, Index Count) {
  return std::all_of(First, First + Count, [](double Each) { return Each == 0; });
}

/// Drops one of its users.
void release(Handle *Of);
/// Null unless the object has been adopted. The caller becomes a user.
Handle *acquire(void *Key, Handle::Kind Wanted);
/// Puts `Made` in the place of any earlier handle. The table becomes a user.
void adopt(void *Key, Handle *Made);

// These stay calls through every level of differentiation.

/// `Make` returns null if it cannot describe the object.
LIGASE_ENTRY void __ligase_adopt_handle(void *Key, Handle *(*Make)(void *Key, const void *Data),
                                        const void *Data);
/// Null unless it has been adopted as a linear map.
LIGASE_ENTRY Handle *__ligase_find_handle(void *Key);
LIGASE_ENTRY void __ligase_forget_handle(void *Key);
/// Runs a call on an object that was not found. A derivative stops the program there.
LIGASE_ENTRY void __ligase_use_unseen(void (*Run)(void *Key, void *From, void *To), void *Key,
                                      void *From, void *To);
/// `RealBytes` is a constant.
LIGASE_ENTRY void __ligase_apply_map(LinearMap *Map, MapUse Use, void *From, void *To,
                                     Index RealBytes);
/// The axes number the form's three arrays. Unless it `Computes`, only its derivatives do anything.
/// A null operand is zero.
LIGASE_ENTRY void __ligase_contract_form(TrilinearForm *Form, Index Length, bool Computes,
                                         Index ToAxis, double *To, Index LeftAxis, double *Left,
                                         double *Right);

} // namespace ligase::rt

#endif
