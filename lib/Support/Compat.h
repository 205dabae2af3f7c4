// All that differs between the versions of LLVM that Ligase is built for: 19 and 22.
#ifndef LIGASE_SUPPORT_COMPAT_H
#define LIGASE_SUPPORT_COMPAT_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"

#if LLVM_VERSION_MAJOR >= 22
#define LIGASE_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
/// The leading arguments of a `SCEVExpander`.
#define LIGASE_EXPANDER_OF(Evolution) Evolution
#else
#define LIGASE_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#define LIGASE_EXPANDER_OF(Evolution) Evolution, (Evolution).getDataLayout()
#endif

namespace ligase {

#if LLVM_VERSION_MAJOR >= 22

using ComparePredicate = llvm::CmpPredicate;
using VariableOffsets = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;

constexpr llvm::Intrinsic::ID FakeUseId = llvm::Intrinsic::fake_use,
                              SinCosId = llvm::Intrinsic::sincos, ModfId = llvm::Intrinsic::modf;

/// The operands between the address and the mask of a masked access.
constexpr unsigned OperandsBeforeMask = 0;

inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef Name) {
  return llvm::Intrinsic::lookupIntrinsicID(Name);
}

inline llvm::Attribute noCapture(llvm::LLVMContext &Ctx) {
  return llvm::Attribute::getWithCaptureInfo(Ctx, llvm::CaptureInfo::none());
}

/// Whether `M` is compiled for full LTO, in a pipeline that was built for `Phase`.
inline bool isCompiledForLinker(const llvm::Module &, llvm::ThinOrFullLTOPhase Phase) {
  return Phase == llvm::ThinOrFullLTOPhase::FullLTOPreLink;
}

#else

using ComparePredicate = llvm::CmpInst::Predicate;
using VariableOffsets = llvm::MapVector<llvm::Value *, llvm::APInt>;

inline llvm::Type *getLoadStoreType(const llvm::Value *Access) {
  return llvm::getLoadStoreType(const_cast<llvm::Value *>(Access));
}

// No call has these.
constexpr llvm::Intrinsic::ID FakeUseId = -1U, SinCosId = -2U, ModfId = -3U;

constexpr unsigned OperandsBeforeMask = 1;

inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef Name) {
  return llvm::Function::lookupIntrinsicID(Name);
}

inline llvm::Attribute noCapture(llvm::LLVMContext &Ctx) {
  return llvm::Attribute::get(Ctx, llvm::Attribute::NoCapture);
}

/// Plugins are not told the phase, but clang leaves a flag in the module.
inline bool isCompiledForLinker(const llvm::Module &M, llvm::ThinOrFullLTOPhase) {
  const auto *IsThin =
      llvm::mdconst::extract_or_null<llvm::ConstantInt>(M.getModuleFlag("ThinLTO"));
  return IsThin && IsThin->isZero();
}

template <class Range, class Test> auto filter_to_vector(Range &&All, Test Keeps) {
  return llvm::to_vector(llvm::make_filter_range(All, Keeps));
}

#endif

} // namespace ligase

#endif
