// Flang's descriptors, as they look in IR that no pass has touched yet.
#ifndef LIGASE_REQUEST_FORTRANDESCRIPTORS_H
#define LIGASE_REQUEST_FORTRANDESCRIPTORS_H

#include "Support/LLVM.h"

namespace ligase::fortran {

/// The members of a descriptor. The dimensions are absent at rank 0. An addendum may follow,
/// which starts with the address of a derived type's tables.
enum Field : unsigned { Base, ElementBytes, Version, Rank, TypeCode, Role, Extra, Dimensions };

/// The rank of a descriptor that has room for any.
constexpr unsigned AssumedRank = 15;

/// A Fortran type, as far as IR tells types apart: a logical is an integer.
enum class Element : uint8_t {
  Unknown,
  Integer1,
  Integer2,
  Integer4,
  Integer8,
  Character,
  Real4,
  Real8,
  Complex4,
  Complex8,
  Derived,
};

StringRef describe(Element Of);
/// The type that a value of `Ty`, or an array of them, stands for.
Element elementOf(Type *Ty);

/// What is known of a variable at compile time.
struct Form {
  Element Of = Element::Unknown;
  unsigned Rank = 0;

  bool isDiscrete() const { return Of != Element::Unknown && Of <= Element::Character; }
  /// The type of a polymorphic variable is unknown, and so is that of an allocatable array.
  bool mayBeDerived() const { return Of == Element::Derived || Of == Element::Unknown; }
};

bool isDescriptor(Type *Ty);
unsigned rankOf(Type *Descriptor);
bool hasAddendum(Type *Descriptor);
/// With an addendum.
StructType *descriptorType(LLVMContext &Context, unsigned Rank);

/// The type of the descriptor that `Address` is the variable of, or null.
Type *descriptorAt(const Value *Address);
/// The type that a descriptor under construction names.
Element elementOfDescriptor(Value *Aggregate);
/// The form of what the descriptor at `Address` describes.
Form formAt(Value *Address);
/// A member of the descriptor at `Address`, if it is a constant on every path.
Constant *knownField(Value *Address, Field Wanted);

/// What it takes to describe contiguous data anew: its address first, and then constants.
SmallVector<Value *> takeApart(IRBuilderBase &B, Value *Address, Form Known);
/// The address of a new descriptor, made of the first of `Parts`, which are dropped.
Value *putTogether(IRBuilderBase &B, ArrayRef<Value *> &Parts, Form Known);
Value *loadField(IRBuilderBase &B, Value *Address, Field Wanted);
/// Tests at run time whether the descriptor at `Address` names the type `Wanted`.
Value *testElement(IRBuilderBase &B, Value *Address, Element Wanted);

} // namespace ligase::fortran

#endif
