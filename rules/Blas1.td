// BLAS level 1: vectors.

class Scal<string precisions, Shape scalar>
    : Blas<precisions, (args Size:$n, (In scalar):$alpha, (InOut (AscendingVector $n)):$x)> {
  let summary = "x := alpha x";
  let idleAt = [1];
  let tangent = [(set (D $x), (Add (Mul $alpha, (D $x)), (Mul (D $alpha), $x)))];
}

def scal : Scal<"sdcz", Scalar>;
def rscal : Scal<"cz", RealScalar> { let names = ["csscal", "zdscal"]; }

def copy : Blas<"sdcz", (args Size:$n, (In (Vector $n)):$x, (Out (Vector $n)):$y)> {
  let summary = "y := x";
  let tangent = [(set (D $y), (D $x))];
}

def swap : Blas<"sdcz", (args Size:$n, (InOut (Vector $n)):$x, (InOut (Vector $n)):$y)> {
  let summary = "x, y := y, x";
  let tangent = [(define $u, (D $x)), (set (D $x), (D $y)), (set (D $y), $u)];
}

def axpy : Blas<"sdcz", (args Size:$n, (In Weight):$alpha, (In (Vector $n)):$x,
                              (InOut (Vector $n)):$y)> {
  let summary = "y := alpha x + y";
  let idleAt = [0];
  let tangent = [(set (D $y), (Add (D $y), (Mul $alpha, (D $x)), (Mul (D $alpha), $x)))];
}

class Dot<string precisions, Turn turn, Shape result = Scalar, dag first = (args)>
    : Blas<precisions, !con((args Size:$n), first, (args (In (Vector $n)):$x, (In (Vector $n)):$y,
                                                         (Result result):$r))> {
  dag product = (Add (Mul (turn (D $x)), $y), (Mul (turn $x), (D $y)));
  let summary = "x^" # turn # " y";
  let tangent = [(set (D $r), product)];
}

def dot : Dot<"sd", T>;
def dotu : Dot<"cz", T>;
def dotc : Dot<"cz", H>;

let isExtended = 1 in {
  def dsdot : Dot<"s", T, DoubleScalar> { let names = ["dsdot"]; }

  def sdsdot : Dot<"s", T, Scalar, (args (In Scalar):$sb)> {
    let names = ["sdsdot"];
    let summary = "sb + x^T y";
    let tangent = [(set (D $r), (Add (D $sb), product))];
  }
}

// runtime/linalg/procedures/Norms.h
def LengthAtKink : Procedure<"lengthAtKink", 4>;
def SumAtKink : Procedure<"sumAtKink", 4>;

// Results that have a kink at 0, which lib/Prepare/Norms.h knows by these shapes. The square of a
// length is smooth. If its routine has a flag `norm`, it is one only for F and E.
let holds = "Real" in {
  def Length : Shape<"", 0, "1", "1">;
  def SumOfMagnitudes : Shape<"", 0, "1", "1">;
}

class VectorNorm<Shape result, dag slope, Procedure atKink>
    : Blas<"sdcz", (args Size:$n, (In (Vector $n)):$x, (Result result):$r)> {
  let tangent = [(If (Equal (Hint $x), 0), (set (D $r), slope),
                     [(set (D $r), 0), (atKink (Hint $x), $x, (D $x), (D $r))])];
}

// Libraries that skip a vector with a negative increment return 0 from these two,
// where the derivative is 0 too.
def nrm2 : VectorNorm<Length, (Mul (ReciprocalOrZero (After $r)), (H $x), (D $x)), LengthAtKink> {
  let names = ["snrm2", "dnrm2", "scnrm2", "dznrm2"];
  let summary = "sqrt(x^H x)";
}

def asum : VectorNorm<SumOfMagnitudes,
                      (Mul (SignOfParts (After $r)), (H (SignOfParts $x)), (D $x)), SumAtKink> {
  let names = ["sasum", "dasum", "scasum", "dzasum"];
  let summary = "the sum of |Re x| + |Im x|";
}

def iamax : Blas<"sdcz", (args Size:$n, (In (Vector $n)):$x, Position:$i)> {
  let names = ["isamax", "idamax", "icamax", "izamax"];
  let summary = "the position of the largest |Re x| + |Im x|";
  let tangent = [];
}

//===--- Plane rotations --------------------------------------------------===//

def rot : Blas<"sdcz", (args Size:$n, (InOut (Vector $n)):$x, (InOut (Vector $n)):$y,
                             (In RealScalar):$c, (In RealScalar):$s)> {
  let names = ["srot", "drot", "csrot", "zdrot"];
  let summary = "x, y := c x + s y, c y - s x";
  let tangent = [(define $u, (D $x)),
      (set (D $x), (Add (Mul $c, (D $x)), (Mul $s, (D $y)), (Mul (D $c), $x), (Mul (D $s), $y))),
      (set (D $y), (Sub (Add (Mul $c, (D $y)), (Mul (D $c), $y)),
                        (Add (Mul $s, $u), (Mul (D $s), $x))))];
}

// b becomes s while that is the smaller, and 1 / c otherwise.
def rotg : Blas<"sd", (args (InOut Scalar):$a, (InOut Scalar):$b, (Out Scalar):$c,
                            (Out Scalar):$s)> {
  let summary = "a := r, where (c a + s b, c b - s a) = (r, 0)";
  let tangent = [
      (define $w, (Divided (After $a), (Sub (Mul (After $c), (D $b)), (Mul (After $s), (D $a))))),
      (set (D $a), (Add (Mul (After $c), (D $a)), (Mul (After $s), (D $b)))),
      (set (D $c), (Neg (Mul (After $s), $w))), (set (D $s), (Mul (After $c), $w)),
      (If (IsBelowOne (After $b)), (set (D $b), (D $s)),
          (set (D $b), (Neg (Divided (Mul (After $c), (After $c)), (D $c)))))];
}

// The rotation changes by the skew matrix (t w; -w^H -t) times itself. w keeps the
// second entry at zero, and t keeps c real.
def crotg : Blas<"cz", (args (InOut Scalar):$a, (In Scalar):$b, (Out RealScalar):$c,
                             (Out Scalar):$s)> {
  let names = ["crotg", "zrotg"];
  let summary = "a := r, where (c a + s b, c b - conj(s) a) = (r, 0)";
  let tangent = [(define $C, (After $c)), (define $S, (After $s)),
      (define $w, (Conj (Divided (After $a), (Sub (Mul $C, (D $b)), (Mul (Conj $S), (D $a)))))),
      (set (D $c), (Neg (RealPart (Mul (Conj $S), $w)))),
      (define $t, (Divided $C, (Add (Mul (Conj $S), $w), (D $c)))),
      (set (D $s), (Add (Mul $S, $t), (Mul $C, $w))),
      (set (D $a), (Add (Mul $C, (D $a)), (Mul $S, (D $b)), (Mul (After $a), $t)))];
}

// runtime/linalg/procedures/Rotations.h
def RotationEntries : Derived<"rotationEntries", 1, "?", "1">;
def FreeEntries : LinearMap<"keepFreeEntries", 2>;
def ModifiedGivens : Procedure<"modifiedGivens", 10>;

// The flag -2 stands for the identity, and cannot pass on the derivative that rotmg gives it.
def rotm : Blas<"sd", (args Size:$n, (InOut (Vector $n)):$x, (InOut (Vector $n)):$y,
                            (In (List 5)):$param)> {
  let summary = "x, y := h11 x + h12 y, h21 x + h22 y";
  let tangent = [(define $h, (RotationEntries $param)), (define $u, (D $x)),
      (define $dh, (FreeEntries $param, (Block (D $param), 1, 0, 4, 1))),
      (set (D $x), (Add (Mul (At $h, 0, 0), (D $x)), (Mul (At $h, 2, 0), (D $y)),
                        (Mul (At $dh, 0, 0), $x), (Mul (At $dh, 2, 0), $y))),
      (set (D $y), (Add (Mul (At $h, 3, 0), (D $y)), (Mul (At $h, 1, 0), $u),
                        (Mul (At $dh, 1, 0), $x), (Mul (At $dh, 3, 0), $y))),
      (If (Holds $param, -2), [(Taint (D $x), (At (D $param), 0, 0)),
                               (Taint (D $y), (At (D $param), 0, 0))])];
}

def rotmg : Blas<"sd", (args (InOut Scalar):$d1, (InOut Scalar):$d2, (InOut Scalar):$x1,
                             (In Scalar):$y1, (Out (List 5)):$param)> {
  let summary = "param := the modified rotation that zeroes y1";
  let tangent = [(ModifiedGivens $d1, $d2, $x1, $y1, (After $param), (D $d1), (D $d2), (D $x1),
                                 (D $y1), (D (After $param)))];
}
