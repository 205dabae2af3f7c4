#include "Julia/Guards.h"
#include "Julia/AddressSpaces.h"
#include "Julia/Conventions.h"
#include "Julia/DynamicCalls.h"
#include "Library/Marks.h"
#include "Support/Names.h"

using namespace ligase;
using namespace ligase::julia;

namespace {

/// What a guarded function can reach, as `Sight` in julia/src/monitor.jl has it.
enum class Sight : uint8_t {
  Dynamic, ///< Its arguments, and what their methods name.
  Task,    ///< The same, from a new task.
  Data,    ///< Its arguments.
  Lookup,  ///< Its last argument. It only finds an entry of the table that is its first.
  Entropy, ///< Its arguments, which it fills with what cannot be drawn again.
  Anything,
};

/// Julia's runtime, and the libraries of Base that keep no address that they are given. The
/// package calls `ligase_reach` only for its guard, before a function that has a rule.
constexpr StringLiteral RuntimeNames = "jl_* tojlinvoke* ios_* uv_* utf8proc_* u8_* memhash* "
                                       "__gmp* mpfr_* pcre2_* dsfmt_* ligase_reach";

/// Those of the runtime that the prelude defines.
constexpr StringLiteral DefinedNames =
    "jl_*box_float32 jl_*box_float64 jl_*box_int32 jl_*box_uint32 jl_*box_int64 jl_*box_uint64 "
    "jl_pop_handler* jl_get_binding_value_seqcst";

/// These write nothing that the program reads as a number, and run none of its code. They return at
/// most a fact about their arguments, fresh memory or a global's value.
constexpr StringLiteral HarmlessNames =
    "jl_box_int8 jl_box_uint8 jl_box_int16 jl_box_uint16 jl_box_char jl_subtype jl_isa "
    "jl_types_equal jl_type_hash jl_object_id jl_object_id_ jl_egal__* jl_eqtable_nextind "
    "jl_field_isdefined* jl_field_index jl_boundp jl_typeassert jl_type_unionall "
    "jl_type_intersection jl_stored_inline jl_argument_datatype jl_get_fieldtypes "
    "jl_get_binding_or_error jl_copy_ast jl_excstack_state jl_restore_excstack jl_load_and_lookup "
    "jl_lazy_load_and_lookup jl_lock_value jl_unlock_value jl_lock_field jl_unlock_field jl_errno "
    "jl_set_errno jl_alloc_genericmemory jl_alloc_genericmemory_unchecked jl_gc_collect "
    "jl_gc_safepoint jl_gc_queue_root jl_gc_is_in_finalizer jl_gc_*_finalizers* jl_[gs]et_task_tid "
    "jl_[gs]et_task_threadpoolid jl_threadpoolid jl_in_threaded_region lbt_* utf8proc_category "
    "utf8proc_charwidth jl_typeof jl_typeof_str "
    "utf8proc_to* utf8proc_is* u8_isvalid memhash*";

/// The first that matches decides.
constexpr std::pair<StringLiteral, Sight> Sights[] = {
    {"jl_apply_generic jl_invoke tojlinvoke* jl_f_* jl_gc_add_finalizer_th ligase_reach",
     Sight::Dynamic},
    {"jl_new_task", Sight::Task},
    {"jl_eqtable_get", Sight::Lookup},
    {"uv_random", Sight::Entropy},
    {"jl_new_struct* jl_[gs]et_nth_field* jl_checked_assignment jl_eqtable_* jl_idtable_rehash "
     "jl_idset_* jl_alloc_string jl_*_to_string jl_*genericmemory* jl_ptr_to_array* jl_symbol_n "
     "jl_fs_* jl_stat* jl_fstat* jl_readuntil jl_nb_available jl_ios_* ios_* __gmp* mpfr_* pcre2_* "
     "dsfmt_* utf8proc_*",
     Sight::Data},
    {"*", Sight::Anything}};

// The bits of what `inspect` returns. The objects from the last of their bits on share it.
constexpr unsigned LastObjectBit = 60, AliasBit = 61;

/// The runtime exports most of its functions both as `jl_` and as `ijl_`.
bool isNamed(const Function &F, StringRef Patterns) {
  return matchesAny(Patterns, F.getName().drop_front(F.getName().starts_with("ijl_")));
}

Sight sightOf(const Function &F) {
  return find_if(Sights, [&](const auto &Each) { return isNamed(F, Each.first); })->second;
}

bool isObject(const Value *V) { return isIn(*V, AddressSpace::Tracked); }

Value *asDouble(IRBuilderBase &B, Value *Number) {
  return Number->getType()->isIntegerTy() ? B.CreateSIToFP(Number, B.getDoubleTy())
                                          : B.CreateFPExt(Number, B.getDoubleTy());
}

bool isNarrowFloat(const Value &V) { return V.getType()->isDoubleTy() || V.getType()->isFloatTy(); }

void guard(CallInst &Call, Sight Reach, ArrayRef<Value *> Operands) {
  // The name tells the package what was refused.
  const StringRef Cause = calleeName(Call) == "ligase_reach"                      ? "rule"
                          : isDispatchable(Call)                                  ? "dynamic"
                          : Reach == Sight::Task                                  ? "task"
                          : matchesAny("*jl_eqtable_* *jl_id*", calleeName(Call)) ? "table"
                                                                                  : "runtime";
  IRBuilder<> B(&Call);
  Type *Void = B.getVoidTy();
  Constant *Null = ConstantPointerNull::get(B.getPtrTy());
  const auto Plain = [&](Value *Pointer) { return B.CreateAddrSpaceCast(Pointer, B.getPtrTy()); };
  const SmallVector<Value *> Objects =
      to_vector(map_range(make_filter_range(Operands, isObject), Plain));
  Value *Doubts = callPrelude(
      B, "ligase_inspect", B.getInt64Ty(),
      {B.getInt32(unsigned(Reach)), createArrayOnStack(B, Objects), B.getInt32(Objects.size())});
  for (const auto [K, Object] : enumerate(Objects))
    callPrelude(B, "ligase_doubt_" + Cause, Void,
                {Doubts, B.getInt64(uint64_t(1) << std::min<size_t>(K, LastObjectBit)), Object});
  for (Value *Operand : Operands)
    if (Operand->getType()->isPointerTy() && !isObject(Operand))
      callPrelude(B, "ligase_assume_constant_" + Cause, Void,
                  {Plain(Operand), ConstantFP::get(B.getDoubleTy(), 0)});
    else if (isNarrowFloat(*Operand))
      callPrelude(B, "ligase_assume_constant_" + Cause, Void, {Null, asDouble(B, Operand)});
  callPrelude(B, "ligase_doubt_outside_" + Cause, Void, {Doubts});
  callPrelude(B, "ligase_admit", Void,
              {B.CreateIsNotNull(B.CreateAnd(Doubts, uint64_t(1) << AliasBit))});
  B.SetInsertPoint(Call.getParent(), std::next(Call.getIterator()));
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  callPrelude(B, "ligase_review", Void, {isObject(&Call) ? Plain(&Call) : Null});
}

/// A C function may have a state that cannot be restored. So the sweeps of one Jacobian are
/// compared by the numbers that it returns.
void noteResult(CallInst &Call) {
  if (!isNarrowFloat(Call) && !Call.getType()->isIntegerTy())
    return;
  IRBuilder<> B(Call.getNextNode());
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  callPrelude(B, "ligase_note_result", B.getVoidTy(), {asDouble(B, &Call)});
}

/// The optimiser moves a `half` in memory as an integer, alone or with its neighbours, and nothing
/// then tells that it has a derivative. So an active one must stay a value of its own type.
void assumeConstantHalves(IRBuilderBase &B, Value *Whole) {
  Type *Of = Whole->getType();
  if (Of->isHalfTy())
    callPrelude(B, "ligase_assume_half", B.getVoidTy(), {asDouble(B, Whole)});
  else if (const auto *Lanes = dyn_cast<FixedVectorType>(Of))
    for (unsigned K = 0; K < Lanes->getNumElements(); ++K)
      assumeConstantHalves(B, B.CreateExtractElement(Whole, K));
}

/// A `half` that is a member of an aggregate has been through `insertvalue`, or comes from memory.
void guardHalves(Instruction &I) {
  if (!isa<StoreInst, BitCastInst, InsertValueInst, AtomicRMWInst>(I))
    return;
  IRBuilder<> B(&I);
  for (Value *Operand : I.operand_values())
    if (Operand->getType()->getScalarType()->isHalfTy() && !isa<Constant>(Operand))
      assumeConstantHalves(B, Operand);
}

/// Returns the callee if it has a body that must be guarded in turn.
Function *guardCall(CallInst &Call, const ForeignFunctions &Foreign) {
  SmallVector<Value *> Operands(Call.args());
  Value *Target = Call.getCalledOperand();
  if (isGenericCall(Call)) {
    Target = Operands.front();
    Operands.erase(Operands.begin());
  }
  auto *Callee = dyn_cast<Function>(Target);
  const auto IsInsideObject = [](const Value *V) { return isIn(*V, AddressSpace::Derived); };
  if (Call.isInlineAsm() || Call.isMustTailCall() || (Callee && isNamed(*Callee, HarmlessNames)))
    return nullptr;
  if (IRBuilder<> B(&Call); !Callee && any_of(Operands, IsInsideObject))
    callPrelude(B, "ligase_refuse_opaque_closure", B.getVoidTy(), {});
  else if (!Callee && any_of(Operands, isObject))
    guard(Call, Sight::Dynamic, Operands);
  else if (Callee && isNamed(*Callee, RuntimeNames) && !isNamed(*Callee, DefinedNames))
    guard(Call, sightOf(*Callee), Operands);
  else if (!Callee || Foreign.Others.contains(Callee->getName()))
    noteResult(Call);
  else if (!Callee->isDeclaration())
    return Callee;
  return nullptr;
}

} // namespace

void julia::guardCalls(Function &Root, const ForeignFunctions &Foreign) {
  SmallSetVector<Function *, 32> Reached;
  Reached.insert(&Root);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const DenseSet<const BasicBlock *> CanReturn = blocksThatReturn(*Reached[Next]);
    for (CallInst *Call : instructionsOf<CallInst>(*Reached[Next]))
      if (Function *Callee =
              CanReturn.contains(Call->getParent()) ? guardCall(*Call, Foreign) : nullptr)
        Reached.insert(Callee);
    for (Instruction &I : instructions(*Reached[Next]))
      if (CanReturn.contains(I.getParent()))
        guardHalves(I);
  }
  // Of any other C function the analyses assume the worst.
  for (Function &F : *Root.getParent())
    if (F.isDeclaration() && (isNamed(F, HarmlessNames) || isNamed(F, RuntimeNames))) {
      F.addFnAttr(InactiveAttribute);
      if (isNamed(F, HarmlessNames))
        F.addFnAttr(RepeatableAttribute);
    } else if (Foreign.LinearAlgebra.contains(F.getName())) {
      F.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
    }
}
