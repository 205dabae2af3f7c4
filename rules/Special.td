// The special functions that libm lacks. A record says nothing of who computes the value:
// lib/Library/Bindings.cpp gives libraries' names to these. Every parameter is a real, even one
// that must be whole.

defvar HalfRootPi = "0.886226925452758013649083741670572591";
defvar Pi = "3.14159265358979323846264338327950288";
defvar InverseRoot2 = "0.707106781186547524400844362104849039";
defvar InverseRoot8Pi = "0.199471140200716338969973029967190934";
defvar Inverse2Pi = "0.159154943091895335768883763372514362";

defvar AX = (args $a, $x);
defvar ABX = (args $a, $b, $x);
defvar ABLevel = (args $a, $b, $level);

let isInLibm = 0 in {

// Elementary functions.
def sin_pi : Function<X, [(Mul Pi, (Special<"cos_pi"> $x))]>;
def cos_pi : Function<X, [(Neg (Mul Pi, (Special<"sin_pi"> $x)))]>;
defvar WholePower = (Call<"pow"> $x, $y);
def powm1 : Function<XY, [(Mul $y, (Call<"pow"> $x, (Sub $y, 1))),
                          (IfEqual WholePower, 0, 0, (Mul WholePower, (Call<"log"> $x)))]> {
  let growth = Power;
}
def lerp : Function<(args $a, $b, $t), [(Sub 1, $t), (Just $t), (Sub $b, $a)]> {
  let growth = Product;
}

// The error function's inverses, and Owen's T.
defvar InverseBell = (Mul HalfRootPi, (Call<"exp"> (Mul $r, $r)));
def erf_inv : Function<X, [InverseBell]>;
def erfc_inv : Function<X, [(Neg InverseBell)]>;
defvar Spread = (Add 1, (Mul $a, $a));
def owens_t : Function<(args $h, $a),
    [(Neg (Mul InverseRoot8Pi, (Call<"exp"> (Mul "-0.5", $h, $h)),
               (Call<"erf"> (Mul InverseRoot2, $a, $h)))),
     (Div (Mul Inverse2Pi, (Call<"exp"> (Mul "-0.5", $h, $h, Spread))), Spread)]>;

// The gamma and beta functions.
def digamma : Function<X, [(Special<"polygamma"> 1, $x)]>;
def trigamma : Function<X, [(Special<"polygamma"> 2, $x)]>;
def polygamma : Function<(args $n, $x), [(Integer), (Special<"polygamma"> (Add $n, 1), $x)]>;
defvar Successor = (Add 1, $x);
def gamma1pm1 : Function<X, [(Mul (Call<"tgamma"> Successor), (Special<"digamma"> Successor))]>;
def gamma_ratio : Function<XY, [(Mul $r, (Special<"digamma"> $x)),
                                (Neg (Mul $r, (Special<"digamma"> $y)))]>;
def gamma_delta_ratio : Computed<(args $x, $delta)>; // gamma(x) / gamma(x + delta)
def beta : Computed<(args $a, $b)>;

// Their incomplete forms. P and Q are the regularised lower and upper tails.
def gamma_p : Computed<AX>;
def gamma_q : Complement<gamma_p>;
def gamma_p_density : Computed<AX>;
def gamma_lower : Computed<AX>;
def gamma_upper : Computed<AX>;
def beta_p : Computed<ABX>;
def beta_q : Complement<beta_p>;
def beta_p_density : Computed<ABX>;
def beta_lower : Computed<ABX>;
def beta_upper : Computed<ABX>;

// The inverses of those, which give x, a or b.
def gamma_p_inv : Computed<(args $a, $level)>;
def gamma_q_inv : InverseOfComplement<"gamma_p_inv", gamma_p_inv.parameters>;
def gamma_p_inva : Computed<(args $x, $level)>;
def gamma_q_inva : InverseOfComplement<"gamma_p_inva", gamma_p_inva.parameters>;
def beta_p_inv : Computed<ABLevel>;
def beta_q_inv : Computed<ABLevel>;
def beta_p_inva : Computed<(args $b, $x, $level)>;
def beta_q_inva : InverseOfComplement<"beta_p_inva", beta_p_inva.parameters>;
def beta_p_invb : Computed<(args $a, $x, $level)>;
def beta_q_invb : InverseOfComplement<"beta_p_invb", beta_p_invb.parameters>;
// 1 - x, which is the root of the other tail with a and b exchanged.
class RestOfRoot<string other>
    : Function<ABLevel, !foreach(i, [1, 0, 2], (Slope other, i, $b, $a, $level))>;
def beta_p_inv_rest : RestOfRoot<"beta_q_inv">;
def beta_q_inv_rest : RestOfRoot<"beta_p_inv">;

// Bessel functions, and their derivatives by x.
foreach name = ["bessel_j", "bessel_y", "bessel_i", "bessel_k", "spherical_j", "spherical_y"] in {
  def name : Computed<(args $order, $x)>;
  def name # _prime : Computed<(args $order, $x)>;
}
def bessel_i1_scaled : Computed<X>; // exp(-|x|) I1(x)

// Elliptic integrals and functions. Legendre's forms take the modulus k, and the character n.
defvar XYZ = (args $x, $y, $z);
def carlson_c : Computed<XY>;
foreach letter = ["d", "f", "g"] in
  def carlson_ # letter : Computed<XYZ>;
def carlson_j : Computed<(args $x, $y, $z, $p)>;
foreach letter = ["k", "e", "d"] in
  def complete_ # letter : Computed<(args $k)>;
def complete_pi : Computed<(args $k, $n)>;
foreach name = ["elliptic_f", "elliptic_e", "elliptic_d", "jacobi_sn", "jacobi_cn", "jacobi_dn"] in
  def name : Computed<(args $k, $x)>;
def elliptic_pi : Computed<(args $k, $n, $x)>;

// Orthogonal polynomials, and some others.
def legendre : Computed<(args $degree, $x)>;
def laguerre : Computed<(args $degree, $order, $x)>;
def spherical_harmonic : Computed<(args $degree, $order, $x)>;
def sinc : Computed<X>; // sin(pi x) / (pi x)
def zeta : Computed<X>;
def lambert_w : Function<X, [(Div (Call<"exp"> (Neg $r)), (Add 1, $r))]>;

// Distributions. Each function takes the parameters and then a point or a probability. One that is
// a formula in the records above, with no case apart, needs no record of its own.
multiclass Tails<dag parameters> {
  def _cdf : Computed<!con(parameters, (args $x))>;
  def _upper_cdf : Complement<!cast<Function>(NAME # "_cdf")>;
}

multiclass Quantiles<dag parameters> {
  def _quantile : Computed<!con(parameters, (args $level))>;
  def _upper_quantile : InverseOfComplement<NAME # "_quantile", !con(parameters, (args $level))>;
}

multiclass Distribution<dag parameters> : Tails<parameters>, Quantiles<parameters> {
  def _pdf : Computed<!con(parameters, (args $x))>;
}

defvar ShapeAndScale = (args $shape, $scale);
defvar LocationAndScale = (args $location, $scale);
defm gamma : Distribution<ShapeAndScale>;
defm inverse_gamma : Distribution<ShapeAndScale>;
defm weibull : Distribution<ShapeAndScale>;
defm lognormal : Distribution<LocationAndScale>;
defm inverse_gaussian : Distribution<(args $mean, $shape)>;
defm chi_squared : Distribution<(args $freedom)>;
defm inverse_chi_squared : Distribution<(args $freedom, $scale)>;
defm students_t : Distribution<(args $freedom)>;
defm fisher_f : Distribution<(args $above, $below)>;
defm poisson : Distribution<(args $mean)>;
defm binomial : Distribution<(args $trials, $p)>;
defm negative_binomial : Distribution<(args $successes, $p)>;
defm geometric : Distribution<(args $p)>;
defm cauchy : Tails<LocationAndScale>, Quantiles<LocationAndScale>;
defvar Skewed = (args $location, $scale, $shape);
defm skew_normal : Tails<Skewed>, Quantiles<Skewed>;
defm exponential : Quantiles<(args $rate)>;
defm rayleigh : Quantiles<(args $scale)>;
defm pareto : Quantiles<(args $scale, $shape)>;

def beta_pdf : Function<ABX, beta_p_density.partials>;
def beta_cdf : Function<ABX, beta_p.partials>;
def beta_upper_cdf : Complement<beta_p>;
def beta_quantile : Function<ABLevel, beta_p_inv.partials>;
def beta_upper_quantile : Function<ABLevel, beta_q_inv.partials>;

def triangular_quantile : Computed<(args $low, $mode, $high, $level)>;
def triangular_upper_quantile : Computed<triangular_quantile.parameters>;

let growth = Product in {
  def uniform_quantile
      : Function<(args $low, $high, $p), [(Sub 1, $p), (Just $p), (Sub $high, $low)]>;
  def uniform_upper_quantile
      : Function<(args $low, $high, $q), [(Just $q), (Sub 1, $q), (Sub $low, $high)]>;
}

let growth = Linear in {
  def bernoulli_pdf : Function<(args $p, $k), [(Sub (Mul 2, $k), 1), (Integer)]>;
  def bernoulli_cdf : Function<(args $p, $k), [(Sub $k, 1), (Integer)]>;
  def bernoulli_upper_cdf : Complement<bernoulli_cdf>;
}

}
