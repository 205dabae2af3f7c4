// The functions of libm. At a kink the derivative is the one docs/derivatives.md lists.

defvar Ln2 = "0.693147180559945309417232121458176568";
defvar InverseLn10 = "0.434294481903251827651128918916605082";
defvar Ln10 = "2.30258509299404568401799145468436421";
defvar TwoOverRootPi = "1.12837916709551257389615890312154517";

defvar X = (args $x);
defvar XY = (args $x, $y);

// Powers and logarithms.
def sqrt : Function<X, [(IfEqual $x, 0, 0, (Div "0.5", $r))]>;
def cbrt : Function<X, [(Div 1, (Mul 3, $r, $r))]>;
def hypot : Function<XY, [(IfEqual $r, 0, 0, (Div $x, $r)), (IfEqual $r, 0, 0, (Div $y, $r))]>;
let growth = Levelling in {
  def exp : Function<X, [(Just $r)]>;
  def exp2 : Function<X, [(Mul Ln2, $r)]>;
  def exp10 : Function<X, [(Mul Ln10, $r)]>;
  def expm1 : Function<X, [(Call<"exp"> $x)]>;
}
def log : Function<X, [(Div 1, $x)]>;
def log2 : Function<X, [(Div 1, (Mul Ln2, $x))]>;
def log10 : Function<X, [(Div InverseLn10, $x)]>;
def log1p : Function<X, [(Div 1, (Add 1, $x))]>;
// y - 1 is exact in every precision only from 1/2 to 2^23. Beyond those the slope is y r / x.
// At y = 0 it is 0 whatever x is, but its own derivative by y is not.
defvar PowerOverBase = (Div (Mul $y, $r), $x);
defvar PowerByBase =
    (IfLess $y, "0.5", (IfEqual $x, 0, (IfEqual $y, 0, 0, (Div $y, $x)), PowerOverBase),
    (IfLess 8388608, $y, (IfEqual $x, 0, 0, PowerOverBase),
        (Mul $y, (Call<"pow"> $x, (Sub $y, 1)))));
let growth = Power in {
  def pow : Function<XY, [PowerByBase, (IfEqual $r, 0, 0, (Mul $r, (Call<"log"> $x)))]>;
  def powi : Function<(args $x, CInt:$y), [PowerByBase, (Integer)]> { let isInLibm = 0; }
}
let growth = Linear in {
  def ldexp : Function<(args $x, CInt:$n), [(PowerOfTwo $n), (Integer)]> {
    let aliases = ["scalbn"];
  }
  def scalbln : Function<(args $x, CLong:$n), [(PowerOfTwo $n), (Integer)]>;
}

let growth = Product in {
  def fma : Function<(args $x, $y, $z), [(Just $y), (Just $x), (Just 1)]>;
  def fmuladd : Function<fma.parameters, fma.partials> { let isInLibm = 0; }
}

// Circular and hyperbolic functions.
defvar OneMinusSquare = (Mul (Sub 1, $x), (Add 1, $x));
def sin : Function<X, [(Call<"cos"> $x)]>;
def cos : Function<X, [(Neg (Call<"sin"> $x))]>;
def tan : Function<X, [(Add 1, (Mul $r, $r))]>;
def asin : Function<X, [(Div 1, (Call<"sqrt"> OneMinusSquare))]>;
def acos : Function<X, [(Div -1, (Call<"sqrt"> OneMinusSquare))]>;
defvar Radius = (Call<"hypot"> $x, $y);
let growth = Power in {
  def atan : Function<X, [(Div 1, (Add 1, (Mul $x, $x)))]>;
  def atan2 : Function<XY, [(Div (Div $y, Radius), Radius), (Neg (Div (Div $x, Radius), Radius))]>;
}
def sinh : Function<X, [(Call<"cosh"> $x)]>;
def cosh : Function<X, [(Call<"sinh"> $x)]>;
def tanh : Function<X, [(Special<"tanh_slope"> $x, $r)]> { let growth = Levelling; }
def asinh : Function<X, [(Div 1, (Call<"hypot"> $x, 1))]>;
def acosh : Function<X, [(Div 1, (Mul (Call<"sqrt"> (Sub $x, 1)), (Call<"sqrt"> (Add $x, 1))))]>;
def atanh : Function<X, [(Div 1, OneMinusSquare)]>;

// Special functions.
defvar Bell = (Mul TwoOverRootPi, (Call<"exp"> (Neg (Mul $x, $x))));
let growth = Levelling in {
  def erf : Function<X, [Bell]>;
  def erfc : Function<X, [(Neg Bell)]>;
}
def lgamma : Function<X, [(Special<"digamma"> $x)]> { let aliases = ["gamma"]; }
def tgamma : Function<X, [(Mul $r, (Special<"digamma"> $x))]> { let growth = Power; }
def j0 : Function<X, [(Neg (Call<"j1"> $x))]>;
def y0 : Function<X, [(Neg (Call<"y1"> $x))]>;
def j1 : Function<X, [(Special<"bessel_j_slope"> 1, $x)]>;
def y1 : Function<X, [(Sub (Call<"y0"> $x), (Div $r, $x))]>;
def jn : Function<(args CInt:$n, $x), [(Integer), (Special<"bessel_j_slope"> $n, $x)]>;
def yn : Function<(args CInt:$n, $x), [(Integer), (Special<"bessel_y_slope"> $n, $x)]>;

// Piecewise linear functions.
defvar SignOfX = (IfLess $x, 0, -1, (IfLess 0, $x, 1, 0));
let growth = Linear in {
  def fabs : Function<X, [SignOfX]>;
  def copysign : Function<XY, [(Mul SignOfX, (Call<"copysign"> 1, $y)), (Just 0)]>;
  def fdim : Function<XY, [(IfLess $y, $x, 1, 0), (IfLess $y, $x, -1, 0)]>;
  // Each returns one of its operands, and follows that one. They share a tie evenly.
  def fmax : Function<XY, [(IfEqual $x, $y, "0.5", (IfEqual $r, $x, 1, 0)),
                           (IfEqual $x, $y, "0.5", (IfEqual $r, $x, 0, 1))]> {
    let aliases = ["fmin", "fmaximum", "fminimum", "fmaximum_num", "fminimum_num", "fmaxmag",
                   "fminmag"];
  }
  def maxnum : Function<XY, fmax.partials> {
    let aliases = ["minnum", "maximum", "minimum", "maximumnum", "minimumnum"];
    let isInLibm = 0;
  }
  def fmod : Function<XY, [(Just 1), (Call<"round"> (Div (Sub $r, $x), $y))]> {
    let aliases = ["remainder", "drem"];
  }
  def nextafter : Function<XY, [(Just 1), (Just 0)]>;
  // The function of this name in libm takes pointers.
  def canonicalize : Function<X, [(Just 1)]> {
    let aliases = ["arithmetic.fence"];
    let isInLibm = 0;
  }
}
def round : Step<X> {
  let aliases = ["floor", "ceil", "trunc", "rint", "nearbyint", "roundeven", "logb"];
}
def lround : Step<X> {
  let aliases = ["llround", "lrint", "llrint"];
  let returns = CLong;
}
def ilogb : Step<X> {
  let aliases = ["finite", "isnan", "isinf", "__finite", "__isnan", "__isinf", "__fpclassify",
                 "__signbit"];
  let returns = CInt;
}

// The functions of runtime/models/Model.h. They return a value that the library has computed.
let isInLibm = 0 in {
  def with_value : Function<(args $x, $value), [(Just 1), (Just 0)]> { let growth = Linear; }
  def lgamma_with_value : Function<(args $x, $value), [(Special<"digamma"> $x), (Just 0)]>;
}

// Complex functions, and the helpers behind * and / on complex numbers.
defvar Z = (args $z);
defvar ZW = (args $z, $w);
def __muldc3 : ComplexFunction<ZW, [(Just $w), (Just $z)]> {
  let symbols = ["__mulsc3", "__muldc3", "__mulxc3"];
  let growth = Product;
}
def __divdc3 : ComplexFunction<ZW, [(Div 1, $w), (Neg (Div $r, $w))]> {
  let symbols = ["__divsc3", "__divdc3", "__divxc3"];
  let growth = Power;
}
let returns = CReal in {
  def cabs : ComplexFunction<Z, [(IfEqual $r, 0, 0, (Div (Conj $z), $r))]>;
  def carg : ComplexFunction<Z, [(Neg (TimesI (Div 1, $z)))]>;
}
def cproj : ComplexFunction<Z, [(Just 1)]> { let growth = Linear; }
def csqrt : ComplexFunction<Z, [(IfEqual $z, 0, 0, (Div "0.5", $r))]>;
def cexp : ComplexFunction<Z, [(Just $r)]> { let growth = Levelling; }
def clog : ComplexFunction<Z, [(Div 1, $z)]>;
// The library's cpow(0, 0) is not a number.
defvar LowerPower = (Call<"cpow"> (IfEqual $w, 1, (IfEqual $z, 0, 1, $z), $z), (Sub $w, 1));
def cpow : ComplexFunction<ZW, [(IfEqual $w, 0, (IfEqual $z, 0, 0, (Div (Mul $w, $r), $z)),
                                         (Mul $w, LowerPower)),
                                (IfEqual $r, 0, 0, (Mul $r, (Call<"clog"> $z)))]> {
  let growth = Power;
}
def csin : ComplexFunction<Z, [(Call<"ccos"> $z)]>;
def ccos : ComplexFunction<Z, [(Neg (Call<"csin"> $z))]>;
def csinh : ComplexFunction<Z, [(Call<"ccosh"> $z)]>;
def ccosh : ComplexFunction<Z, [(Call<"csinh"> $z)]>;
// 1 / cosh(z)^2, from whichever of exp(z) and exp(-z) is small. A test sees the real part.
class SquaredSecant<dag z> {
  defvar small = (Call<"cexp"> (Mul (IfLess z, 0, 1, -1), z));
  defvar secant = (Div (Mul 2, small), (Add 1, (Mul small, small)));
  dag value = (Mul secant, secant);
}
let growth = Levelling in {
  def ctan : ComplexFunction<Z, [SquaredSecant<(TimesI $z)>.value]>;
  def ctanh : ComplexFunction<Z, [SquaredSecant<(Just $z)>.value]>;
}
// These are written through the value, so that they follow its branch. Far from 0 its sine and
// cosine would magnify its rounding, and its tangent does not.
class Inverse<dag near, dag far>
    : ComplexFunction<Z, [(IfLess (Mul $z, (Conj $z)), 4, near, (Div far, $z))]>;
def casin : Inverse<(Div 1, (Call<"ccos"> $r)), (Call<"ctan"> $r)>;
def cacos : Inverse<(Div -1, (Call<"csin"> $r)), (Div -1, (Call<"ctan"> $r))>;
def casinh : Inverse<(Div 1, (Call<"ccosh"> $r)), (Call<"ctanh"> $r)>;
def cacosh : Inverse<(Div 1, (Call<"csinh"> $r)), (Div 1, (Call<"ctanh"> $r))>;
let growth = Power in {
  def catan : ComplexFunction<Z, [(Div (Div 1, (Add 1, (TimesI $z))), (Sub 1, (TimesI $z)))]>;
  def catanh : ComplexFunction<Z, [(Div (Div 1, (Add 1, $z)), (Sub 1, $z))]>;
}

// Packed instructions of x86, whatever their width. The approximations get the
// derivative of what they approximate.
let isInLibm = 0 in {
  let growth = Power in {
    def x86_rcp : Function<X, [(Neg (Mul $r, $r))]> { let aliases = ["x86_rcp14"]; }
    def x86_rsqrt : Function<X, [(Mul "-0.5", $r, $r, $r)]> { let aliases = ["x86_rsqrt14"]; }
  }
  def x86_round : Step<X> {
    let aliases = ["x86_rndscale", "x86_getexp", "x86_movmsk", "x86_cvtps2dq", "x86_cvtpd2dq",
                   "x86_cvttps2dq", "x86_cvttpd2dq"];
  }
}
