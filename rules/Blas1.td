// BLAS level 1: vectors.

def scal : Blas<"sdcz", (args Size:$n, (In Scalar):$alpha, (InOut (AscendingVector $n)):$x)> {
  let summary = "x := alpha x";
  let tangent = [(set (D $x), (Add (Mul $alpha, (D $x)), (Mul (D $alpha), $x)))];
}

def copy : Blas<"sdcz", (args Size:$n, (In (Vector $n)):$x, (Out (Vector $n)):$y)> {
  let summary = "y := x";
  let tangent = [(set (D $y), (D $x))];
}

def axpy : Blas<"sdcz", (args Size:$n, (In Scalar):$alpha, (In (Vector $n)):$x,
                              (InOut (Vector $n)):$y)> {
  let summary = "y := alpha x + y";
  let tangent = [(set (D $y), (Add (D $y), (Mul $alpha, (D $x)), (Mul (D $alpha), $x)))];
}

class Dot<string precisions, Turn turn>
    : Blas<precisions, (args Size:$n, (In (Vector $n)):$x, (In (Vector $n)):$y,
                             (Result Scalar):$r)> {
  let tangent = [(set (D $r), (Add (Mul (turn (D $x)), $y), (Mul (turn $x), (D $y))))];
}

def dot : Dot<"sd", T> { let summary = "x^T y"; }
def dotu : Dot<"cz", T> { let summary = "x^T y"; }
def dotc : Dot<"cz", H> { let summary = "x^H y"; }

// Libraries that skip a vector with a negative increment return 0, where the
// derivative is 0 too.
def nrm2 : Blas<"sdcz", (args Size:$n, (In (Vector $n)):$x, (Result RealScalar):$r)> {
  let names = ["snrm2", "dnrm2", "scnrm2", "dznrm2"];
  let summary = "sqrt(x^H x)";
  let tangent = [(set (D $r), (Mul (ReciprocalOrZero (After $r)), (H $x), (D $x)))];
}

def asum : Blas<"sdcz", (args Size:$n, (In (AscendingVector $n)):$x, (Result RealScalar):$r)> {
  let names = ["sasum", "dasum", "scasum", "dzasum"];
  let summary = "the sum of |Re x| + |Im x|";
  let tangent = [(set (D $r), (Mul (H (SignOfParts $x)), (D $x)))];
}
