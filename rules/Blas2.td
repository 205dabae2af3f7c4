// BLAS level 2: a matrix and vectors.

def gemv : Blas<"sdcz", (args Trans:$trans, Size:$m, Size:$n, (In Scalar):$alpha,
                              (In (Matrix $m, $n)):$A, (In (Vector (Either $trans, $n, $m))):$x,
                              (In Scalar):$beta, (InOut (Vector (Either $trans, $m, $n))):$y)> {
  let summary = "y := alpha op(A) x + beta y";
  let returnsEarly = (IsEmpty $A);
  let tangent = [(set (D $y), (Add (Mul $beta, (D $y)), (Mul (D $beta), $y),
                                   (Mul (D $alpha), (Op $trans, $A), $x),
                                   (Mul $alpha, (Op $trans, (D $A)), $x),
                                   (Mul $alpha, (Op $trans, $A), (D $x))))];
}

class RankOneUpdate<string precisions, Turn turn>
    : Blas<precisions, (args Size:$m, Size:$n, (In Scalar):$alpha, (In (Vector $m)):$x,
                             (In (Vector $n)):$y, (InOut (Matrix $m, $n)):$A)> {
  let tangent = [(set (D $A), (Add (D $A), (Mul (D $alpha), $x, (turn $y)),
                                   (Mul $alpha, (D $x), (turn $y)),
                                   (Mul $alpha, $x, (turn (D $y)))))];
}

def ger : RankOneUpdate<"sd", T> { let summary = "A := alpha x y^T + A"; }
def geru : RankOneUpdate<"cz", T> { let summary = "A := alpha x y^T + A"; }
def gerc : RankOneUpdate<"cz", H> { let summary = "A := alpha x y^H + A"; }

class TriangleOnVector
    : Blas<"sdcz", (args Uplo:$uplo, Trans:$trans, Diag:$diag, Size:$n,
                         (In (Triangular $n, $uplo, $diag)):$A, (InOut (Vector $n)):$x)>;

def trmv : TriangleOnVector {
  let summary = "x := op(A) x";
  let tangent = [(set (D $x), (Add (Mul (Op $trans, $A), (D $x)), (Mul (Op $trans, (D $A)), $x)))];
}

def trsv : TriangleOnVector {
  let summary = "x := inv(op(A)) x";
  let tangent = [(set (D $x), (Solve (Op $trans, $A),
                                     (Sub (D $x), (Mul (Op $trans, (D $A)), (After $x)))))];
}
