#include "Julia/AddressSpaces.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace ligase;
using namespace ligase::julia;

namespace {

class AddressSpaceRemover final : ValueMapTypeRemapper, ValueMaterializer {
public:
  void run(Module &M) {
    const SmallVector<Function *> Originals(make_pointer_range(M));
    SmallVector<Function *> Replaced;
    for (Function *F : Originals)
      if (retype(*F))
        Replaced.push_back(F);
    for (GlobalVariable *Global : to_vector(make_pointer_range(M.globals())))
      retype(*Global);
    for (Function &F : M) {
      for (Instruction &I : instructions(F))
        RemapInstruction(&I, Map, Flags, this, this);
      for (AddrSpaceCastInst *Cast : instructionsOf<AddrSpaceCastInst>(F))
        if (Cast->getSrcTy() == Cast->getDestTy()) {
          Cast->replaceAllUsesWith(Cast->getPointerOperand());
          Cast->eraseFromParent();
        }
    }
    Map.clear();
    for_each(Replaced, std::mem_fn(&Function::eraseFromParent));
    // The name of an intrinsic tells the address spaces of its operands.
    for (Function &F : make_early_inc_range(M))
      if (const std::optional<Function *> Renamed = Intrinsic::remangleIntrinsicFunction(&F)) {
        F.replaceAllUsesWith(*Renamed);
        F.eraseFromParent();
      }
  }

private:
  static constexpr auto Flags =
      RemapFlags(unsigned(RF_NoModuleLevelChanges) | unsigned(RF_IgnoreMissingLocals));

  Type *remapType(Type *Ty) override {
    if (const auto *Pointer = dyn_cast<PointerType>(Ty))
      return Pointer->getAddressSpace() >= unsigned(AddressSpace::Tracked) &&
                     Pointer->getAddressSpace() <= unsigned(AddressSpace::Loaded)
                 ? PointerType::getUnqual(Ty->getContext())
                 : Ty;
    const SmallVector<Type *> Parts =
        to_vector(map_range(Ty->subtypes(), [this](Type *Part) { return remapType(Part); }));
    if (equal(Parts, Ty->subtypes()))
      return Ty;
    if (const auto *Signature = dyn_cast<FunctionType>(Ty))
      return FunctionType::get(Parts.front(), ArrayRef(Parts).drop_front(), Signature->isVarArg());
    if (const auto *Struct = dyn_cast<StructType>(Ty))
      return StructType::get(Ty->getContext(), Parts, Struct->isPacked());
    return Ty->isArrayTy() ? ArrayType::get(Parts.front(), Ty->getArrayNumElements())
                           : Ty->getWithNewType(Parts.front());
  }

  /// LLVM's mapper would keep a constant cast whose two types have become one.
  Value *materialize(Value *V) override {
    auto *Cast = dyn_cast<ConstantExpr>(V);
    return Cast && Cast->getOpcode() == Instruction::AddrSpaceCast
               ? ConstantExpr::getPointerCast(map(*Cast->getOperand(0)), remapType(Cast->getType()))
               : nullptr;
  }

  Constant *map(Constant &C) { return MapValue(&C, Map, Flags, this, this); }

  /// Returns whether `F` has been emptied into a new function.
  bool retype(Function &F) {
    for (Argument &Parameter : F.args())
      for (const Attribute Each : F.getAttributes().getParamAttrs(Parameter.getArgNo()))
        if (Each.isTypeAttribute())
          Parameter.addAttr(Attribute::get(F.getContext(), Each.getKindAsEnum(),
                                           remapType(Each.getValueAsType())));
    auto *Signature = cast<FunctionType>(remapType(F.getFunctionType()));
    if (Signature == F.getFunctionType())
      return false;
    const std::string Name = F.getName().str();
    F.setName("");
    Function &New = *Function::Create(Signature, F.getLinkage(), Name, F.getParent());
    New.copyAttributesFrom(&F);
    New.copyMetadata(&F, 0);
    New.splice(New.begin(), &F);
    for (const auto &[Old, Parameter] : zip(F.args(), New.args()))
      Map[&Old] = &Parameter;
    F.replaceAllUsesWith(&New);
    return true;
  }

  void retype(GlobalVariable &Global) {
    Constant *Initial = Global.hasInitializer() ? map(*Global.getInitializer()) : nullptr;
    Type *Ty = remapType(Global.getValueType());
    if (Ty == Global.getValueType())
      return Global.setInitializer(Initial);
    auto *New = new GlobalVariable(*Global.getParent(), Ty, Global.isConstant(),
                                   Global.getLinkage(), Initial);
    New->copyAttributesFrom(&Global);
    New->takeName(&Global);
    Global.replaceAllUsesWith(New);
    Global.eraseFromParent();
  }

  ValueToValueMapTy Map;
};

} // namespace

void julia::removeAddressSpaces(Module &M) {
  AddressSpaceRemover().run(M);
  // The last part of the layout says that addresses in those spaces are no integers.
  M.setDataLayout(StringRef(M.getDataLayoutStr()).split("-ni:").first.str());
}
