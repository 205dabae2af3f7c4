// BLAS level 3: matrices.

def gemm : Blas<"sdcz", (args Trans:$transa, Trans:$transb, Size:$m, Size:$n, Size:$k,
                              (In Scalar):$alpha, (In (Matrix $m, $k, $transa)):$A,
                              (In (Matrix $k, $n, $transb)):$B, (In Scalar):$beta,
                              (InOut (Matrix $m, $n)):$C)> {
  let summary = "C := alpha op(A) op(B) + beta C";
  let tangent = [(set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                   (Mul (D $alpha), (Op $transa, $A), (Op $transb, $B)),
                                   (Mul $alpha, (Op $transa, (D $A)), (Op $transb, $B)),
                                   (Mul $alpha, (Op $transa, $A), (Op $transb, (D $B)))))];
}

def symm : Blas<"sdcz", (args Side:$side, Uplo:$uplo, Size:$m, Size:$n, (In Scalar):$alpha,
                              (In (Symmetric (Either $side, $m, $n), $uplo)):$A,
                              (In (Matrix $m, $n)):$B, (In Scalar):$beta,
                              (InOut (Matrix $m, $n)):$C)> {
  let summary = "C := alpha A B + beta C, or alpha B A + beta C";
  let tangent = [(Sided $side, (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                                 (Mul (D $alpha), $A, $B), (Mul $alpha, (D $A), $B),
                                                 (Mul $alpha, $A, (D $B)))))];
}

def syrk : Blas<"sdcz", (args Uplo:$uplo, PlainTrans:$trans, Size:$n, Size:$k, (In Scalar):$alpha,
                              (In (Matrix $n, $k, $trans)):$A, (In Scalar):$beta,
                              (InOut (Triangle $n, $uplo)):$C)> {
  let summary = "C := alpha op(A) op(A)^T + beta C, in one triangle";
  let tangent = [(define $X, (Op $trans, $A)), (define $dX, (Op $trans, (D $A))),
                 (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                   (Mul (D $alpha), $X, (T $X)), (Mul $alpha, $dX, (T $X)),
                                   (Mul $alpha, $X, (T $dX))))];
}

class TriangleOnMatrix
    : Blas<"sdcz", (args Side:$side, Uplo:$uplo, Trans:$transa, Diag:$diag, Size:$m, Size:$n,
                         (In Scalar):$alpha,
                         (In (Triangular (Either $side, $m, $n), $uplo, $diag)):$A,
                         (InOut (Matrix $m, $n)):$B)>;

def trmm : TriangleOnMatrix {
  let summary = "B := alpha op(A) B, or alpha B op(A)";
  let tangent = [(Sided $side, (set (D $B),
                    (Add (Mul (Op $transa, $A), (Add (Mul $alpha, (D $B)), (Mul (D $alpha), $B))),
                         (Mul $alpha, (Op $transa, (D $A)), $B))))];
}

def trsm : TriangleOnMatrix {
  let summary = "B := alpha inv(op(A)) B, or alpha B inv(op(A))";
  let tangent = [(Sided $side, (set (D $B),
                    (Solve (Op $transa, $A), (Sub (Add (Mul $alpha, (D $B)), (Mul (D $alpha), $B)),
                                                  (Mul (Op $transa, (D $A)), (After $B))))))];
}
