#include "Library/Bindings.h"
#include "Support/Names.h"
#include "Support/Prototype.h"

#include "llvm/ADT/StringSwitch.h"

using namespace ligase;

namespace {

/// A function takes its record's parameters in order. Overloads are told apart by their number.
struct NamedFunction {
  /// The name is a glob.
  StringLiteral Name, Record, OutputRecord = "";
  /// The record's first parameter, if the function's name fixes that.
  std::optional<int> Order = std::nullopt;
};

constexpr NamedFunction BoostFunctions[] = {{"expm1", "expm1"},
                                            {"log1p", "log1p"},
                                            {"powm1", "powm1"},
                                            {"cbrt", "cbrt"},
                                            {"hypot", "hypot"},
                                            {"asinh", "asinh"},
                                            {"acosh", "acosh"},
                                            {"atanh", "atanh"},
                                            {"sin_pi", "sin_pi"},
                                            {"cos_pi", "cos_pi"},
                                            {"erf", "erf"},
                                            {"erfc", "erfc"},
                                            {"erf_inv", "erf_inv"},
                                            {"erfc_inv", "erfc_inv"},
                                            {"owens_t", "owens_t"},
                                            {"tgamma", "tgamma"},
                                            {"lgamma", "lgamma"},
                                            {"tgamma1pm1", "gamma1pm1"},
                                            {"tgamma_ratio", "gamma_ratio"},
                                            {"tgamma_delta_ratio", "gamma_delta_ratio"},
                                            {"digamma", "digamma"},
                                            {"trigamma", "trigamma"},
                                            {"polygamma", "polygamma"},
                                            {"tgamma", "gamma_upper"},
                                            {"tgamma_lower", "gamma_lower"},
                                            {"gamma_p", "gamma_p"},
                                            {"gamma_q", "gamma_q"},
                                            {"gamma_p_derivative", "gamma_p_density"},
                                            {"gamma_p_inv", "gamma_p_inv"},
                                            {"gamma_q_inv", "gamma_q_inv"},
                                            {"gamma_p_inva", "gamma_p_inva"},
                                            {"gamma_q_inva", "gamma_q_inva"},
                                            {"beta", "beta"},
                                            {"beta", "beta_lower"},
                                            {"betac", "beta_upper"},
                                            {"ibeta", "beta_p"},
                                            {"ibetac", "beta_q"},
                                            {"ibeta_derivative", "beta_p_density"},
                                            {"ibeta_inv", "beta_p_inv", "beta_p_inv_rest"},
                                            {"ibetac_inv", "beta_q_inv", "beta_q_inv_rest"},
                                            {"ibeta_inva", "beta_p_inva"},
                                            {"ibetac_inva", "beta_q_inva"},
                                            {"ibeta_invb", "beta_p_invb"},
                                            {"ibetac_invb", "beta_q_invb"},
                                            {"cyl_bessel_j", "bessel_j"},
                                            {"cyl_neumann", "bessel_y"},
                                            {"cyl_bessel_i", "bessel_i"},
                                            {"cyl_bessel_k", "bessel_k"},
                                            {"sph_bessel", "spherical_j"},
                                            {"sph_neumann", "spherical_y"},
                                            {"cyl_bessel_j_prime", "bessel_j_prime"},
                                            {"cyl_neumann_prime", "bessel_y_prime"},
                                            {"cyl_bessel_i_prime", "bessel_i_prime"},
                                            {"cyl_bessel_k_prime", "bessel_k_prime"},
                                            {"sph_bessel_prime", "spherical_j_prime"},
                                            {"sph_neumann_prime", "spherical_y_prime"},
                                            {"ellint_rc", "carlson_c"},
                                            {"ellint_rd", "carlson_d"},
                                            {"ellint_rf", "carlson_f"},
                                            {"ellint_rg", "carlson_g"},
                                            {"ellint_rj", "carlson_j"},
                                            {"ellint_1", "complete_k"},
                                            {"ellint_1", "elliptic_f"},
                                            {"ellint_2", "complete_e"},
                                            {"ellint_2", "elliptic_e"},
                                            {"ellint_3", "complete_pi"},
                                            {"ellint_3", "elliptic_pi"},
                                            {"ellint_d", "complete_d"},
                                            {"ellint_d", "elliptic_d"},
                                            {"jacobi_sn", "jacobi_sn"},
                                            {"jacobi_cn", "jacobi_cn"},
                                            {"jacobi_dn", "jacobi_dn"},
                                            {"zeta", "zeta"},
                                            {"lambert_w0", "lambert_w"},
                                            {"lambert_wm1", "lambert_w"}};

/// The templates behind every precision of libstdc++'s functions, and behind those of TR1.
constexpr NamedFunction StandardFunctions[] = {{"__beta", "beta"},
                                               {"__cyl_bessel_j", "bessel_j"},
                                               {"__cyl_neumann_n", "bessel_y"},
                                               {"__cyl_bessel_i", "bessel_i"},
                                               {"__cyl_bessel_k", "bessel_k"},
                                               {"__sph_bessel", "spherical_j"},
                                               {"__sph_neumann", "spherical_y"},
                                               {"__comp_ellint_1", "complete_k"},
                                               {"__comp_ellint_2", "complete_e"},
                                               {"__comp_ellint_3", "complete_pi"},
                                               {"__ellint_1", "elliptic_f"},
                                               {"__ellint_2", "elliptic_e"},
                                               {"__ellint_3", "elliptic_pi"},
                                               {"__poly_legendre_p", "legendre"},
                                               {"__poly_laguerre", "laguerre"},
                                               {"__sph_legendre", "spherical_harmonic"},
                                               {"__riemann_zeta", "zeta"},
                                               {"__lerp", "lerp"}};

/// All but the last take packets. They choose by masks among answers for 0, 1 and whole numbers, or
/// take a sign off and put it back.
constexpr NamedFunction EigenFunctions[] = {
    {"generic_pow", "pow"},          {"generic_plog1p", "log1p"}, {"generic_expm1", "expm1"},
    {"plog_float", "log"},           {"plog_double", "log"},      {"plog2_float", "log2"},
    {"plog2_double", "log2"},        {"psin_float", "sin"},       {"pcos_float", "cos"},
    {"positive_real_hypot", "hypot"}};

/// The classes of Eigen's module of special functions, each of which has a function `run`.
constexpr NamedFunction EigenClasses[] = {{"digamma_impl<*", "digamma"},
                                          {"polygamma_impl<*", "polygamma"},
                                          {"igamma_generic_impl<*)0>", "gamma_p"},
                                          {"igammac_impl<*", "gamma_q"},
                                          {"betainc_impl<*", "beta_p"},
                                          {"generic_j0<*", "j0"},
                                          {"generic_j1<*", "j1"},
                                          {"generic_y0<*", "y0"},
                                          {"generic_y1<*", "y1"},
                                          {"generic_i0<*", "bessel_i", "", 0},
                                          {"generic_i1<*", "bessel_i", "", 1},
                                          {"generic_i1e<*", "bessel_i1_scaled"}};

constexpr NamedFunction ArmadilloFunctions[] = {{"arma_sinc_generic", "sinc"}};

/// Boost's distributions have the names of the records. Each holds its parameters and nothing else,
/// in the order of its constructor. The quantiles of these are rounded, unless a policy forbids it.
constexpr StringLiteral CountingDistributions = "poisson binomial negative_binomial";

} // namespace

/// The argument at `Position`, if `TypeName` is a built-in number or a reference to one.
static std::optional<Binding::Source> numberAt(const Function &F, unsigned Position,
                                               StringRef TypeName) {
  LLVMContext &Ctx = F.getContext();
  Binding::Source Found = {Position, nullptr};
  if (TypeName.consume_back(" const&"))
    Found.Path.push_back(0);
  Found.IsUnsigned = TypeName.consume_front("unsigned ");
  Found.Number = StringSwitch<Type *>(TypeName)
                     .Case("float", Type::getFloatTy(Ctx))
                     .Case("double", Type::getDoubleTy(Ctx))
                     .Case("long double", Type::getX86_FP80Ty(Ctx))
                     .Case("char", Type::getInt8Ty(Ctx))
                     .Case("signed char", Type::getInt8Ty(Ctx))
                     .Case("short", Type::getInt16Ty(Ctx))
                     .Case("int", Type::getInt32Ty(Ctx))
                     .Case("long", Type::getInt64Ty(Ctx))
                     .Case("long long", Type::getInt64Ty(Ctx))
                     .Default(TypeName.contains(" vector[") && F.getReturnType()->isVectorTy()
                                  ? F.getReturnType()
                                  : nullptr);
  if (!Found.Number || Position >= F.arg_size() ||
      F.getArg(Position)->getType() !=
          (Found.Path.empty() ? Found.Number : PointerType::get(Ctx, 0)))
    return std::nullopt;
  return Found;
}

/// After its numbers a function may take the address of a second result, that of a sign, and a
/// policy.
static std::optional<Binding> bindFunction(const Function &F, const Prototype &Given,
                                           ArrayRef<NamedFunction> Table) {
  Binding Found = {};
  bool HasOutput = false;
  for (const auto [I, Each] : enumerate(Given.Parameters)) {
    const StringRef TypeName = Each;
    Found.Writes |= TypeName.ends_with("*");
    if (const auto Number = numberAt(F, I, TypeName); Number && I == Found.Parameters.size()) {
      Found.Parameters.push_back(*Number);
    } else if (TypeName != "int*" && !TypeName.starts_with("boost::math::policies::policy<")) {
      const auto Output = numberAt(F, I, (TypeName.drop_back() + " const&").str());
      if (!TypeName.ends_with("*") || !Output || !Output->Number->isFloatingPointTy())
        return std::nullopt;
      Found.Output = *Output;
      HasOutput = true;
    }
  }
  for (const NamedFunction &Each : Table) {
    if (!matchesAny(Each.Name, Given.Name))
      continue;
    Found.Record = MathFunction::find(Each.Record);
    Found.OutputRecord = HasOutput ? MathFunction::find(Each.OutputRecord) : nullptr;
    Found.Order = Each.Order;
    if (Found.Record->Arity == Found.Parameters.size() + Each.Order.has_value() &&
        (!HasOutput || Found.OutputRecord))
      return Found;
  }
  return std::nullopt;
}

/// A macro may choose the policy, so only the overload that the function goes on to call tells it.
/// Nothing if there is no such call.
static std::optional<bool> roundsQuantile(const Function &F, unsigned Levels = 4) {
  if (const std::optional<Prototype> Given = Prototype::of(F.getName());
      Given && Given->Name == "inverse_discrete_quantile")
    return none_of(Given->Parameters, [](StringRef TypeName) {
      return TypeName.contains("discrete_quantile_policy_type)0>");
    });
  for (const Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && Levels > 0 && calleeName(*Call).contains("quantile"))
      if (const std::optional<bool> Rounds = roundsQuantile(*calleeOf(*Call), Levels - 1))
        return Rounds;
  return std::nullopt;
}

/// The function takes a distribution and a number, or for the upper tail the addresses of both in a
/// structure.
static std::optional<Binding> bindDistribution(const Function &F, const Prototype &Given) {
  StringRef Law = Given.Parameters.front();
  if (!Law.consume_back(" const&") || F.arg_size() != Given.Parameters.size())
    return std::nullopt;
  const bool IsUpper = Law.consume_front("boost::math::complemented2_type<");
  const SmallVector<StringRef> Types =
      IsUpper ? splitList(Law.drop_back()) : SmallVector<StringRef>{Law, Given.Parameters.back()};
  if (Types.size() != 2 || F.arg_size() != (IsUpper ? 1 : 2))
    return std::nullopt;
  auto [Name, Arguments] = Types[0].split("_distribution<");
  Binding Found = {Name.consume_front("boost::math::")
                       ? MathFunction::find((Name + (IsUpper ? "_upper_" : "_") + Given.Name).str())
                       : nullptr,
                   {}};
  const auto Member = numberAt(F, 0, (Arguments.split(',').first + " const&").str());
  auto Point = IsUpper ? numberAt(F, 0, (Types[1] + " const&").str()) : numberAt(F, 1, Types[1]);
  if (!Found.Record || !Member || !Point || Member->Number != F.getReturnType())
    return std::nullopt;
  const DataLayout &Layout = F.getDataLayout();
  for (unsigned I = 0; I + 1 < Found.Record->Arity; ++I) {
    Binding::Source &Parameter = Found.Parameters.emplace_back(*Member);
    Parameter.Path.resize(IsUpper ? 2 : 1);
    Parameter.Path.back() = I * Layout.getTypeAllocSize(Member->Number);
  }
  if (IsUpper)
    Point->Path = {Layout.getPointerSize(), 0};
  Found.Parameters.push_back(*Point);
  if (Given.Name != "quantile" || !matchesAny(CountingDistributions, Name))
    return Found;
  const std::optional<bool> Rounds = roundsQuantile(F);
  if (!Rounds)
    return std::nullopt;
  return *Rounds ? Binding{nullptr, {}} : Found;
}

bool ligase::hasErrorHandlers(const Module &M) {
  return any_of(M, [](const Function &F) {
    StringRef Name = F.getName();
    return Name.consume_front("_ZN5boost4math8policies") &&
           Name.ltrim("0123456789").starts_with("user_");
  });
}

std::optional<Binding> Binding::of(const Function &F) {
  const bool MayBeListed =
      !F.isDeclaration() && F.getReturnType()->isFPOrFPVectorTy() &&
      any_of(ArrayRef<StringRef>{"_ZN5boost4math", "_ZNSt8__detail", "_ZNSt3tr18__detail",
                                 "_ZSt6__lerp", "_ZN5Eigen8internal",
                                 "_ZN4arma17arma_sinc_generic"},
             [&](StringRef Prefix) { return F.getName().starts_with(Prefix); });
  const std::optional<Prototype> Given = MayBeListed ? Prototype::of(F.getName()) : std::nullopt;
  if (!Given || Given->Parameters.empty())
    return std::nullopt;
  if (matchesAny("std std::__detail std::tr1::__detail", Given->Scope))
    return bindFunction(F, *Given, StandardFunctions);
  if (Given->Scope == "Eigen::internal")
    return bindFunction(F, *Given, EigenFunctions);
  if (StringRef Class = Given->Scope;
      Given->Name == "run" && Class.consume_front("Eigen::internal::"))
    return bindFunction(F, {"", Class.str(), Given->Parameters}, EigenClasses);
  if (Given->Scope == "arma")
    return bindFunction(F, *Given, ArmadilloFunctions);
  if (Given->Scope != "boost::math")
    return std::nullopt;
  return matchesAny("pdf cdf quantile", Given->Name) ? bindDistribution(F, *Given)
                                                     : bindFunction(F, *Given, BoostFunctions);
}
