#include "Eigen/Dense.h"

#include "llvm/ADT/StringExtras.h"

using namespace ligase;
using namespace ligase::eigen;

/// Eigen's mark for an extent that is not known at compile time, and its option for rows.
static constexpr int64_t DynamicExtent = -1, RowMajorOption = 1;

Dense Dense::packed(IRBuilderBase &B, Value *Data, Value *Rows, Value *Cols, bool IsRowMajor) {
  return {Data, Rows, Cols, IsRowMajor ? Cols : B.getInt64(1), IsRowMajor ? B.getInt64(1) : Rows};
}

static Spelling blockOf(ArrayRef<StringRef> Arguments) {
  return Spelling("Eigen::Block<" + join(Arguments, ", ") + ">");
}

namespace {

/// What Eigen's traits say of a type.
struct Traits {
  static std::optional<Traits> of(const Spelling &Type);

  int64_t MaxRows, MaxCols;
  bool IsRowMajor;
};

} // namespace

/// A `VectorBlock` is a `Block` of one row or column. Any other type stays as it is.
static Spelling withoutVectorBlock(const Spelling &Type) {
  const SmallVector<StringRef> Arguments = Type.arguments();
  const std::optional<Traits> Whole = Type.head() == "Eigen::VectorBlock" && Arguments.size() == 2
                                          ? Traits::of(Type.argument(0))
                                          : std::nullopt;
  if (!Whole)
    return Type;
  return blockOf({Arguments[0], Whole->IsRowMajor ? "1" : Arguments[1],
                  Whole->IsRowMajor ? Arguments[1] : "1", "false"});
}

std::optional<Traits> Traits::of(const Spelling &Given) {
  const Spelling Type = withoutVectorBlock(Given);
  const StringRef Head = Type.head();
  if (Head == "Eigen::Matrix" || Head == "Eigen::Array") {
    const std::optional<int64_t> Options = Type.number(3), Rows = Type.number(4),
                                 Cols = Type.number(5);
    if (!Options || !Rows || !Cols)
      return std::nullopt;
    return Traits{*Rows, *Cols, (*Options & RowMajorOption) != 0};
  }
  if (Head == "Eigen::Map" || Head == "Eigen::Ref" || Head == "Eigen::CwiseUnaryOp")
    return of(Type.argument(Head == "Eigen::CwiseUnaryOp"));
  const bool IsBlock = Head == "Eigen::Block";
  const std::optional<Traits> Inner =
      IsBlock || Head == "Eigen::Transpose" ? of(Type.argument(0)) : std::nullopt;
  if (!Inner)
    return std::nullopt;
  if (!IsBlock)
    return Traits{Inner->MaxCols, Inner->MaxRows, !Inner->IsRowMajor};
  const auto Extent = [&](unsigned Position, int64_t OfWhole) {
    const int64_t Own = Type.number(Position).value_or(DynamicExtent);
    return Own == DynamicExtent ? OfWhole : Own;
  };
  const int64_t Rows = Extent(1, Inner->MaxRows), Cols = Extent(2, Inner->MaxCols);
  return Traits{Rows, Cols, (Rows == 1) != (Cols == 1) ? Rows == 1 : Inner->IsRowMajor};
}

/// The type of the objects that a class is a base of. Each of these lies at the object's start.
static Spelling objectOf(const Spelling &Owner) {
  const SmallVector<StringRef> Arguments = Owner.arguments();
  if (Owner.head() == "Eigen::internal::BlockImpl_dense" && Arguments.size() == 5)
    return blockOf(ArrayRef(Arguments).drop_back());
  return Owner.head() == "Eigen::MapBase" || Owner.head() == "Eigen::RefBase" ? Owner.argument(0)
                                                                              : Owner;
}

CallInst *DenseReader::ask(IRBuilderBase &B, const Spelling &Type, StringRef Accessor,
                           Value *Address) {
  static constexpr StringLiteral Endings[] = {
      "4dataEv",         "4rowsEv",     "4colsEv",     "11innerStrideEv",
      "11outerStrideEv", "8startRowEv", "8startColEv", "16nestedExpressionEv"};
  if (!Accessors) {
    Accessors.emplace();
    for (Function &F : M)
      if (F.getName().contains("5Eigen") && F.arg_size() == 1 && !F.isDeclaration() &&
          any_of(Endings, [&](StringRef Ending) { return F.getName().ends_with(Ending); }))
        if (const Signature Its(F); !Its.Name.empty())
          Accessors->try_emplace(Its.Name + " " + objectOf(Its.Owner).Text, &F);
  }
  Function *Found = Accessors->lookup(Accessor.str() + " " + Type.Text);
  const bool GivesAddress = Accessor == "data" || Accessor == "nestedExpression";
  if (!Found || Found->getReturnType() !=
                    (GivesAddress ? static_cast<llvm::Type *>(B.getPtrTy()) : B.getInt64Ty()))
    return nullptr;
  return createPlainCall(B, *Found, Address);
}

/// The entries or their address come first, and then each extent that is dynamic.
std::optional<Dense> DenseReader::readPlain(IRBuilderBase &B, const Spelling &Type,
                                            const Scalar &Entry, Value *Address,
                                            uint64_t Bytes) const {
  const std::optional<Traits> Its = Traits::of(Type);
  const std::optional<int64_t> Extents[] = {Type.number(1), Type.number(2)};
  if (!Its || !Extents[0] || !Extents[1])
    return std::nullopt;
  if (Its->MaxRows == 0 || Its->MaxCols == 0)
    return Dense::packed(B, Address, B.getInt64(0), B.getInt64(0), false);
  const bool IsOnHeap = Its->MaxRows == DynamicExtent || Its->MaxCols == DynamicExtent;
  uint64_t End = IsOnHeap ? sizeof(void *)
                          : uint64_t(Its->MaxRows * Its->MaxCols) *
                                M.getDataLayout().getTypeAllocSize(Entry.type());
  const uint64_t Padding = IsOnHeap || !is_contained(Extents, DynamicExtent) ? 0 : 63;
  const auto Extent = [&](int64_t Fixed) -> Value * {
    if (Fixed != DynamicExtent)
      return B.getInt64(Fixed);
    End = alignTo(End, sizeof(int64_t)) + sizeof(int64_t);
    return B.CreateLoad(B.getInt64Ty(), B.CreatePtrAdd(Address, B.getInt64(End - sizeof(int64_t))));
  };
  Value *Rows = Extent(*Extents[0]), *Cols = Extent(*Extents[1]);
  if (Bytes != 0 && (Bytes < End || Bytes > End + Padding))
    return std::nullopt;
  return Dense::packed(B, IsOnHeap ? B.CreateLoad(B.getPtrTy(), Address) : Address, Rows, Cols,
                       Its->IsRowMajor);
}

std::optional<Dense> DenseReader::readNested(IRBuilderBase &B, const Spelling &Type,
                                             unsigned Position, const Scalar &Entry,
                                             Value *Address) {
  CallInst *Nested = ask(B, Type, "nestedExpression", Address);
  if (!Nested)
    return std::nullopt;
  return read(B, Type.argument(Position), Entry, Nested, Nested->getRetDereferenceableBytes());
}

std::optional<Dense> DenseReader::read(IRBuilderBase &B, const Spelling &Given, const Scalar &Entry,
                                       Value *Address, uint64_t Bytes) {
  const Spelling Type = withoutVectorBlock(Given);
  const StringRef Head = Type.head();
  const std::optional<Traits> Its = Traits::of(Type);
  const std::optional<Scalar> Held = Scalar::of(Type, M.getContext());
  if (!Its || !Held || Held->Letter != Entry.Letter)
    return std::nullopt;
  if (Head == "Eigen::Matrix" || Head == "Eigen::Array")
    return readPlain(B, Type, Entry, Address, Bytes);
  if (Head == "Eigen::Transpose") {
    const std::optional<Dense> Inner = readNested(B, Type, 0, Entry, Address);
    return Inner ? std::optional(Inner->transposed()) : std::nullopt;
  }
  if (Head == "Eigen::CwiseUnaryOp") {
    std::optional<Dense> Inner = Type.argument(0).head() == "Eigen::internal::scalar_conjugate_op"
                                     ? readNested(B, Type, 1, Entry, Address)
                                     : std::nullopt;
    if (Inner)
      Inner->IsConjugated ^= true;
    return Inner;
  }

  const auto Ask = [&](StringRef Accessor) { return ask(B, Type, Accessor, Address); };
  Value *Rows = Ask("rows"), *Cols = Ask("cols"), *Data = Ask("data");
  if (!Rows || !Cols)
    return std::nullopt;
  if (Value *Inner = Ask("innerStride"), *Outer = Ask("outerStride"); Data && Inner && Outer)
    return Dense{Data, Rows, Cols, Its->IsRowMajor ? Outer : Inner,
                 Its->IsRowMajor ? Inner : Outer};
  // A block of an expression has no address of its own.
  Value *Row = Ask("startRow"), *Col = Ask("startCol");
  std::optional<Dense> Whole = Row && Col ? readNested(B, Type, 0, Entry, Address) : std::nullopt;
  if (!Whole)
    return std::nullopt;
  Value *Down = B.CreateMul(Row, Whole->RowStep), *Across = B.CreateMul(Col, Whole->ColStep);
  Whole->Data = B.CreateGEP(Entry.type(), Whole->Data, B.CreateAdd(Down, Across));
  Whole->Rows = Rows, Whole->Cols = Cols;
  return Whole;
}
