// LAPACK: linear systems, their factorisations, and inverses.
//
// A driver's solution is differentiated by the matrix itself, and its factors afterwards.
// Both modes skip factors that are not wanted, and reverse mode those whose shadow is zero. The
// derivative then costs one solve and one product.

defvar RightHandSides = (InOut (Matrix $n, $nrhs));
// What a change of A and B does to the solution X, before it is solved for.
defvar Imbalance = (Sub (D $B), (Mul (D $A), (After $B)));

// With no right-hand side, libraries disagree on whether these factorise: runtime/linalg/kernels/Library.h.
def GesvFactorises : Test<"gesvFactorises", 1>;
def GtsvFactorises : Test<"gtsvFactorises", 1>;
def PtsvFactorises : Test<"ptsvFactorises", 1>;

//===--- Triangles --------------------------------------------------------===//

def trtrs : Lapack<"sdcz", (args Uplo:$uplo, Trans:$trans, Diag:$diag, Size:$n, Size:$nrhs,
                                 (In (Triangular $n, $uplo, $diag)):$A,
                                 (InOut (Matrix $n, $nrhs)):$B, Info:$info)> {
  let summary = "B := inv(op(A)) B";
  let tangent = [(set (D $B), (Solve (Op $trans, $A),
                                     (Sub (D $B), (Mul (Op $trans, (D $A)), (After $B)))))];
}

def trtri : Lapack<"sdcz", (args Uplo:$uplo, Diag:$diag, Size:$n,
                                 (InOut (Triangular $n, $uplo, $diag)):$A, Info:$info)> {
  let summary = "A := inv(A)";
  let tangent = [(set (D $A), (Neg (Mul (After $A), (D $A), (After $A))))];
}

class OnFactor : Lapack<"sdcz", (args Uplo:$uplo, Size:$n,
                                      (InOut (RealDiagonalTriangle $n, $uplo)):$A, Info:$info)>;

def lauum : OnFactor {
  let summary = "A := L^H L, in one triangle";
  let tangent = [(define $M, (Mul (H (AsLower $uplo, $A)), (AsLower $uplo, (D $A)))),
                 (set (D $A), (Add $M, (H $M)))];
}

//===--- Cholesky ---------------------------------------------------------===//

def Cholesky : Procedure<"cholesky", 2>; // runtime/linalg/procedures/Cholesky.h

defvar Factor = (AsLower $uplo, (After $A));

// From dA = dL L^H + L dL^H, inv(L) dA inv(L)^H is the lower triangular inv(L) dL
// plus its adjoint.
class CholeskyFactor<dag widths, dag matrix, dag factor>
    : Lapack<"sdcz", !con((args Uplo:$uplo, Size:$n), widths,
                          (args (InOut matrix, factor):$A, Info:$info))> {
  let summary = "A := L, where A = L L^H";
  let tangent = [(set (AsLower $uplo, (D $A)),
                      (Mul Factor, (HalfLower (Solve Factor, (H (Solve Factor, (D $A)))))))];
  let tuned = [(Cholesky Factor, (AsLower $uplo, (D (After $A))))];
  let tangentOnFailure = [(Undefine (D $A))];
}

defvar HermitianBand = (Band (Hermitian $n, $uplo), $kd, $kd);
defvar FactorBand = (Band (RealDiagonalTriangle $n, $uplo), $kd, $kd);

def potrf : CholeskyFactor<(args), (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)> {
  let factors = (Makes $A, 1);
}
def pbtrf : CholeskyFactor<(args Size:$kd), HermitianBand, FactorBand>;

// Two solves: L Y = B, then L^H X = Y.
class CholeskySolve<dag widths, dag factor>
    : Lapack<"sdcz", !con((args Uplo:$uplo, Size:$n), widths,
                          (args Size:$nrhs, (In factor):$A, RightHandSides:$B, Info:$info))> {
  let summary = "B := inv(L L^H) B";
  let tangent = [(define $L, (AsLower $uplo, $A)), (define $dL, (AsLower $uplo, (D $A))),
                 (set (D $B), (Solve $L, (Sub (D $B), (Mul $dL, (Mul (H $L), (After $B)))))),
                 (set (D $B), (Solve (H $L), (Sub (D $B), (Mul (H $dL), (After $B)))))];
}

def potrs : CholeskySolve<(args), (Triangle $n, $uplo)> {
  let factors = (Takes $A, $nrhs);
  let fused = [(set (D $B), (Solve (H (AsLower $uplo, $A)),
                                   (Solve (AsLower $uplo, $A), Imbalance)))];
}
def pbtrs : CholeskySolve<(args Size:$kd), (Band (Triangle $n, $uplo), $kd, $kd)>;

class CholeskyDriver<dag widths, dag matrix, dag factor>
    : Lapack<"sdcz", !con((args Uplo:$uplo, Size:$n), widths,
                          (args Size:$nrhs, (InOut matrix, factor):$A, RightHandSides:$B,
                                Info:$info))> {
  let summary = "B := inv(A) B and A := L, where A = L L^H";
  let tangent = [(set (D $B), (Solve (H Factor), (Solve Factor, Imbalance))),
                 (If (Wanted $A), potrf.tuned)];
  let tangentOnFailure = potrf.tangentOnFailure;
}

def posv : CholeskyDriver<(args), (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)> {
  let factors = (Makes $A, 1);
}
def pbsv : CholeskyDriver<(args Size:$kd), HermitianBand, FactorBand>;

def potri : OnFactor {
  let summary = "A := inv(L L^H), in one triangle";
  let tangent = [(define $M, (Solve (H (AsLower $uplo, $A)),
                                    (Mul (H (AsLower $uplo, (D $A))), (AsHermitian (After $A))))),
                 (set (D $A), (Neg (Add $M, (H $M))))];
}

//===--- LU ---------------------------------------------------------------===//

// runtime/linalg/procedures/Lu.h
def LuFactors : Procedure<"luFactors", 3>;


// With a zero pivot the factors are still smooth if nothing is divided by it.
class UnlessSingular<dag isLastRow, dag statement> {
  list<dag> tangent = [(If isLastRow, statement, (Undefine (D (After $A))))];
}

defvar Steps = (Min $m, $n);
defvar Leading = (Block (After $A), 0, 0, Steps, Steps);
defvar Top = (Block (D $A), 0, 0, Steps, $n);
defvar Left = (Block (D $A), 0, 0, $m, Steps);
defvar Right = (Block (D $A), 0, Steps, Steps, (Minus $n, Steps));
defvar Bottom = (Block (D $A), Steps, 0, (Minus $m, Steps), Steps);
defvar Corner = (Block (D $A), 0, 0, Steps, Steps);

// F = inv(L) P dA inv(U) is the strictly lower inv(L) dL plus the upper dU inv(U).
def getrf : Lapack<"sdcz", (args Size:$m, Size:$n, (InOut (Matrix $m, $n)):$A,
                                 (Out (Pivots Steps)):$ipiv, Info:$info)> {
  let summary = "A := L and U, where P A = L U";
  let tangent = [(define $L, (UnitLower Leading)), (define $U, (Upper Leading)),
      (set (D $A), (Permute (After $ipiv), (D $A))),
      (set Top, (Solve $L, Top)), (set (T Left), (Solve (T $U), (T Left))), (define $F, Corner),
      (set Right, (Sub Right, (Mul (StrictLower $F),
                                   (Block (After $A), 0, Steps, Steps, (Minus $n, Steps))))),
      (set Bottom, (Sub Bottom, (Mul (Block (After $A), Steps, 0, (Minus $m, Steps), Steps),
                                     (Upper $F)))),
      (set Corner, (Add (Mul $L, (StrictLower $F)), (Mul (Upper $F), $U)))];
  let tuned = [(LuFactors (After $A), (After $ipiv), (D $A))];
  let factors = (Makes $A, 1);
  let tangentOnFailure = UnlessSingular<(Equal $info, $m), tuned[0]>.tangent;
}

def getrs : Lapack<"sdcz", (args Trans:$trans, Size:$n, Size:$nrhs, (In (Matrix $n, $n)):$A,
                                 (In (Pivots $n)):$ipiv, RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(op(P^T L U)) B";
  let tangent = [(define $L, (Op $trans, (UnitLower $A))), (define $U, (Op $trans, (Upper $A))),
      (define $dL, (Op $trans, (StrictLower (D $A)))), (define $dU, (Op $trans, (Upper (D $A)))),
      (If (Is $trans, "NR"),
          [(set (D $B), (Solve $L, (Sub (Permute $ipiv, (D $B)), (Mul $dL, (Mul $U, (After $B)))))),
           (set (D $B), (Solve $U, (Sub (D $B), (Mul $dU, (After $B)))))],
          [(define $Y, (Permuted $ipiv, (After $B))),
           (set (D $B), (Solve $U, (Sub (D $B), (Mul $dU, (Mul $L, $Y))))),
           (set (D $B), (Unpermute $ipiv, (Solve $L, (Sub (D $B), (Mul $dL, $Y)))))])];
  let factors = (Takes $A, $nrhs);
  let fused = [(define $L, (Op $trans, (UnitLower $A))), (define $U, (Op $trans, (Upper $A))),
      (set (D $B), (Sub (D $B), (Mul (Op $trans, (D $A)), (After $B)))),
      (If (Is $trans, "NR"), (set (D $B), (Solve $U, (Solve $L, (Permute $ipiv, (D $B))))),
                             (set (D $B), (Unpermute $ipiv, (Solve $L, (Solve $U, (D $B))))))];
}

def gesv : Lapack<"sdcz", (args Size:$n, Size:$nrhs, (InOut (Matrix $n, $n)):$A,
                                (Out (Pivots $n)):$ipiv, RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(A) B and A := L and U, where P A = L U";
  let tangent = [(set (D $B), (Solve (Upper (After $A)),
                                     (Solve (UnitLower (After $A)),
                                            (Permute (After $ipiv), Imbalance)))),
                 (If (And (Wanted $A), (GesvFactorises (After $B))), getrf.tuned)];
  let factors = (Makes $A, (Less 0, $nrhs));
  let tangentOnFailure = UnlessSingular<(Equal $info, $n), getrf.tuned[0]>.tangent;
}

def getri : Lapack<"sdcz", (args Size:$n, (InOut (Matrix $n, $n)):$A, (In (Pivots $n)):$ipiv,
                                 Work:$work, WorkSize:$lwork, Info:$info)> {
  let summary = "A := inv(P^T L U)";
  let tangent = [(define $M, (Solve (UnitLower $A),
                                    (Mul (StrictLower (D $A)), (Mul (Upper $A), (After $A))))),
                 (set (D $A), (Neg (Solve (Upper $A),
                                          (Add $M, (Mul (Upper (D $A)), (After $A))))))];
}

//===--- Bands ------------------------------------------------------------===//

// runtime/linalg/procedures/Bands.h
def BandLuFactors : Procedure<"bandLuFactors", 4>;
def BandSolve : LinearMap<"bandSolve", 3>;
def BandSolution : Procedure<"bandSolution", 6>;
def TridiagonalSystem : Procedure<"tridiagonalSystem", 9>;
def TridiagonalFactors : Procedure<"tridiagonalFactors", 4>;

class BandLu<dag matrix> {
  dag factors = (Band matrix, $kl, (Plus $kl, $ku));
  dag operand = (InOut (WithFillIn (Band matrix, $kl, $ku), $kl), factors);
}

def gbtrf : Lapack<"sdcz", (args Size:$m, Size:$n, Size:$kl, Size:$ku,
                                 BandLu<(Matrix $m, $n)>.operand:$A, (Out (Pivots Steps)):$ipiv,
                                 Info:$info)> {
  let summary = "A := its band LU factors";
  let tangent = [(BandLuFactors (After $A), (After $ipiv), $ku, (D (After $A)))];
  let tangentOnFailure = UnlessSingular<(Equal $info, $m), tangent[0]>.tangent;
}

def gbtrs : Lapack<"sdcz", (args Trans:$trans, Size:$n, Size:$kl, Size:$ku, Size:$nrhs,
                                 (In BandLu<(Matrix $n, $n)>.factors):$A, (In (Pivots $n)):$ipiv,
                                 RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(op(M)) B, for the band LU factors A of M";
  let tangent = [(BandSolution $trans, $A, $ipiv, (After $B), (D $A), (D $B))];
}

def gbsv : Lapack<"sdcz", (args Size:$n, Size:$kl, Size:$ku, Size:$nrhs,
                                BandLu<(Matrix $n, $n)>.operand:$A, (Out (Pivots $n)):$ipiv,
                                RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(A) B and A := its band LU factors";
  let tangent = [(set (D $B), (BandSolve (After $A), (After $ipiv), Imbalance)),
                 (If (Wanted $A), gbtrf.tangent)];
  let tangentOnFailure = UnlessSingular<(Equal $info, $n), gbtrf.tangent[0]>.tangent;
}

defvar OffDiagonal = (InOut (List (Minus $n, 1)));

def gtsv : Lapack<"sdcz", (args Size:$n, Size:$nrhs, OffDiagonal:$dl, (InOut (List $n)):$d,
                                OffDiagonal:$du, RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(A) B and A := U, for the tridiagonal A = P^T L U";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(If (GtsvFactorises (After $B)),
      (TridiagonalSystem $dl, $d, $du, (After $d), (After $B), (D $dl), (D $d), (D $du), (D $B)))];
  let tangentOnFailure = [(Taint (D $d), (D $dl)), (Taint (D $d), (D $du)), (Undefine (D $d)),
                          (Taint (D $dl), (D $d)), (Taint (D $du), (D $d)), (Taint (D $B), (D $d)),
                          (Undefine (D $B))];
}

def ptsv : Lapack<"sdcz", (args Size:$n, Size:$nrhs, (InOut (RealList $n)):$d, OffDiagonal:$e,
                                RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(A) B and A := D and L, for the tridiagonal A = L D L^H";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(define $L, (AsUnitBidiagonal (After $e))),
      (set (D $B), (Solve (H $L), (Solve (AsDiagonal (After $d)), (Solve $L,
          (Sub (D $B), (Add (Mul (AsDiagonal (D $d)), (After $B)),
                            (Mul (AsOffDiagonals (D $e)), (After $B)))))))),
      (If (PtsvFactorises (After $B)),
          (TridiagonalFactors (After $d), (After $e), (D $d), (D $e)))];
  let tangentOnFailure = [(Taint (D $d), (D $e)), (Undefine (D $d)), (Taint (D $e), (D $d))];
}
