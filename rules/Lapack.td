// LAPACK: triangular systems and the Cholesky factorisation.

def trtrs : Lapack<"sdcz", (args Uplo:$uplo, Trans:$trans, Diag:$diag, Size:$n, Size:$nrhs,
                                 (In (Triangular $n, $uplo, $diag)):$A,
                                 (InOut (Matrix $n, $nrhs)):$B, Info:$info)> {
  let summary = "B := inv(op(A)) B";
  let tangent = [(set (D $B), (Solve (Op $trans, $A),
                                     (Sub (D $B), (Mul (Op $trans, (D $A)), (After $B)))))];
}

// From dA = dL L^H + L dL^H, inv(L) dA inv(L)^H is the lower triangular inv(L) dL
// plus its adjoint.
def potrf : Lapack<"sdcz", (args Uplo:$uplo, Size:$n,
                                 (InOut (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)):$A,
                                 Info:$info)> {
  let summary = "A := L, where A = L L^H";
  let tangent = [(define $L, (AsLower $uplo, (After $A))),
                 (set (AsLower $uplo, (D $A)),
                      (Mul $L, (HalfLower (Solve $L, (H (Solve $L, (D $A)))))))];
  let tuned = (Tuned<"Cholesky"> (AsLower $uplo, (After $A)), (AsLower $uplo, (D $A)));
  let tangentOnFailure = [(set (D $A), (Undefined (D $A)))];
}

// Two solves: L Y = B, then L^H X = Y.
def potrs : Lapack<"sdcz", (args Uplo:$uplo, Size:$n, Size:$nrhs, (In (Triangle $n, $uplo)):$A,
                                 (InOut (Matrix $n, $nrhs)):$B, Info:$info)> {
  let summary = "B := inv(L L^H) B";
  let tangent = [(define $L, (AsLower $uplo, $A)), (define $dL, (AsLower $uplo, (D $A))),
                 (set (D $B), (Solve $L, (Sub (D $B), (Mul $dL, (Mul (H $L), (After $B)))))),
                 (set (D $B), (Solve (H $L), (Sub (D $B), (Mul (H $dL), (After $B)))))];
}
