#include "Request/FortranDummies.h"

using namespace ligase;
using namespace ligase::fortran;
using Passing = Dummy::Passing;

static constexpr StringLiteral NoteName = "ligase-fortran";

Attribute fortran::noteOf(LLVMContext &Context, Dummy Noted) {
  const char Letters[] = {char('a' + unsigned(Noted.By)), char('a' + unsigned(Noted.Known.Of)),
                          char('a' + Noted.Known.Rank)};
  return Attribute::get(Context, NoteName, StringRef(Letters, std::size(Letters)));
}

std::optional<Dummy> fortran::notedIn(AttributeSet Attributes) {
  if (!Attributes.hasAttribute(NoteName))
    return std::nullopt;
  const StringRef Letters = Attributes.getAttribute(NoteName).getValueAsString();
  return Dummy{Passing(Letters[0] - 'a'), {Element(Letters[1] - 'a'), unsigned(Letters[2] - 'a')}};
}

static std::optional<Dummy> noteOn(const Argument &Parameter) {
  return notedIn(Parameter.getParent()->getAttributes().getParamAttrs(Parameter.getArgNo()));
}

/// The parameter of a procedure with a body that `U` is passed for.
static Argument *receiverOf(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  Function *Callee = Call && Call->isArgOperand(&U) ? calleeOf(*Call) : nullptr;
  return Callee && !Callee->isDeclaration() && U.getOperandNo() < Callee->arg_size()
             ? Callee->getArg(U.getOperandNo())
             : nullptr;
}

static void merge(Dummy &Into, const Dummy &Evidence) {
  if (Evidence.takesDescriptor())
    Into.Known.Rank = std::max(Into.Known.Rank, Evidence.Known.Rank);
  if (Into.Known.Of == Element::Unknown)
    Into.Known.Of = Evidence.Known.Of;
  Into.By = std::max(Into.By, Evidence.By);
}

static Dummy note(Argument &Parameter);

/// The type with which the data at `Address` is first seen to be used.
static Element elementAt(Value &Address) {
  for (const Use &U : Address.uses()) {
    Element Found = Element::Unknown;
    if (auto *Load = dyn_cast<LoadInst>(U.getUser())) {
      Found = elementOf(Load->getType());
    } else if (auto *Store = dyn_cast<StoreInst>(U.getUser())) {
      Found = elementOf(Store->getValueOperand()->getType());
    } else if (auto *Step = dyn_cast<GetElementPtrInst>(U.getUser())) {
      // Strides are in bytes.
      Found = elementOf(Step->getSourceElementType());
      if (Found == Element::Integer1)
        Found = elementAt(*Step);
    } else if (auto *Insert = dyn_cast<InsertValueInst>(U.getUser())) {
      Found = isDescriptor(Insert->getType()) ? elementOfDescriptor(Insert) : Element::Character;
    } else if (Argument *Receiver = receiverOf(U)) {
      Found = note(*Receiver).Known.Of;
    }
    if (Found != Element::Unknown)
      return Found;
  }
  return Element::Unknown;
}

static Dummy evidenceOfMember(GetElementPtrInst &Member) {
  Type *Ty = Member.getSourceElementType();
  Dummy Found = {Passing::Descriptor, {Element::Unknown, rankOf(Ty)}};
  for (User *U : Member.users()) {
    if (isa<StoreInst>(U))
      Found.By = Passing::Allocatable;
    if (!isa<LoadInst>(U) || !Member.hasAllZeroIndices())
      continue;
    // With an addendum it is of derived type, or class(*), which takes any.
    if (const Element Used = elementAt(*U); Used == Element::Derived || !hasAddendum(Ty))
      merge(Found, {Passing::Unused, {Used}});
  }
  return Found;
}

/// Flang describes an assumed-shape array anew before it copies the descriptor. It copies that of
/// an allocatable array as it is.
static Dummy evidenceOfCopy(const MemTransferInst &Copy, bool IsWritten) {
  Type *Ty = descriptorAt(IsWritten ? Copy.getRawSource() : Copy.getRawDest());
  if (!Ty)
    return {Passing::Unknown, {}};
  const unsigned Rank = rankOf(Ty);
  return {IsWritten || (Rank > 0 && Rank != AssumedRank) ? Passing::Allocatable
                                                         : Passing::Descriptor,
          {Element::Unknown, Rank}};
}

static bool mayRedefine(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  const Function *Callee = Call && U.getOperandNo() == 0 ? calleeOf(*Call) : nullptr;
  StringRef Name = Callee ? Callee->getName() : "";
  return Name.consume_front("_FortranA") &&
         any_of(ArrayRef<StringRef>{"Allocatable", "Pointer", "Assign", "MoveAlloc"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

static Dummy evidenceOf(const Use &U) {
  User *Using = U.getUser();
  if (auto *Step = dyn_cast<GetElementPtrInst>(Using))
    return isDescriptor(Step->getSourceElementType()) ? evidenceOfMember(*Step)
                                                      : Dummy{Passing::Address, {}};
  if (auto *Copy = dyn_cast<MemTransferInst>(Using))
    return evidenceOfCopy(*Copy, &U == &Copy->getRawDestUse());
  if (isa<InsertValueInst>(Using))
    return {Passing::Address, {}};
  if (getLoadStorePointerOperand(Using) == U.get()) {
    Type *Ty = getLoadStoreType(Using);
    return isDescriptor(Ty) ? Dummy{Passing::Allocatable, {Element::Unknown, rankOf(Ty)}}
                            : Dummy{Passing::Address, {}};
  }
  if (Argument *Receiver = receiverOf(U))
    return note(*Receiver);
  if (mayRedefine(U))
    return {Passing::Allocatable, {}};
  // PRESENT looks at nothing but the address.
  return {isa<PtrToIntInst>(Using) ? Passing::Unused : Passing::Unknown, {}};
}

static Dummy note(Argument &Parameter) {
  if (const std::optional<Dummy> Noted = noteOn(Parameter))
    return *Noted;
  if (!Parameter.getType()->isPointerTy())
    return {};
  // What a recursive call finds meanwhile.
  Parameter.addAttr(noteOf(Parameter.getContext(), {Passing::Unknown, {}}));
  Dummy Found;
  for (const Use &U : Parameter.uses())
    merge(Found, evidenceOf(U));
  if (!Found.takesDescriptor())
    Found.Known = {elementAt(Parameter)};
  Parameter.addAttr(noteOf(Parameter.getContext(), Found));
  return Found;
}

void fortran::noteDummies(Module &M) {
  for (Function &F : M)
    if (!F.isDeclaration())
      for (Argument &Parameter : F.args())
        note(Parameter);
}

/// Since the notes were taken, the linker may have brought the code that was out of sight.
std::optional<Dummy> fortran::dummyOf(const Argument &Parameter) {
  std::optional<Dummy> Found = noteOn(Parameter);
  SmallSetVector<const Argument *, 4> Receivers;
  Receivers.insert(&Parameter);
  for (unsigned I = 0; Found && I < Receivers.size(); ++I)
    if (const std::optional<Dummy> Noted = noteOn(*Receivers[I])) {
      merge(*Found, *Noted);
      if (Noted->By == Passing::Unknown)
        for (const Use &U : Receivers[I]->uses())
          if (const Argument *Next = receiverOf(U))
            Receivers.insert(Next);
    }
  return Found;
}
