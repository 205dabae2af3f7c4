// LAPACK: the QR and Cholesky factorisations with pivots, and the other drivers for least squares.

// runtime/linalg/procedures/Constrained.h
def OrderColumns : LinearMap<"orderColumns", 2>;
def ConstrainedSolution : Procedure<"constrainedSolution", 9>;

def geqp3 : LargeLapack<"sdcz", !con((args Size:$m, Size:$n, (InOut (Matrix $m, $n)):$A,
      (InOut (Pivots $n)):$jpvt, (Out (Taus (Min $m, $n))):$tau), Simple, (args Info:$info))> {
  let summary = "A := R and the reflectors of Q, where A P = Q R";
  defvar Reorder = [(set (D $A), (OrderColumns (After $jpvt), (D $A)))];
  let tangent = Reorder # geqrf.tangent;
  let factors = geqrf.factors;
  let fused = Reorder # geqrf.fused;
}

defvar Factors = (AsLower $uplo, (After $A));
defvar DFactors = (AsLower $uplo, (D (After $A)));
defvar Unused = (Minus $n, $rank);

// Where the rank is not full, info is 1 and the last columns are not finished.
def pstrf : Lapack<"sdcz", (args Uplo:$uplo, Size:$n,
      (InOut (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)):$A, (Out (Pivots $n)):$piv,
      Count:$rank, (In RealScalar):$tol, Work:$work, Info:$info)> {
  let summary = "A := the leading columns of L, where P^T A P = L L^H";
  let returnsEarly = (Equal $n, 0);
  defvar L = (Lower (Block Factors, 0, 0, $rank, $rank));
  defvar DL = (Lower (Block DFactors, 0, 0, $rank, $rank));
  defvar DBelow = (Block DFactors, $rank, 0, Unused, $rank);
  defvar DRest = (Lower (Block DFactors, $rank, $rank, Unused, Unused));
  let tangent = [
      (set (D $A), (OrderColumns (After $piv), (H (OrderColumns (After $piv), (D $A))))),
      (DropImaginaryDiagonal (D (After $A))), (Taint DRest, DL), (Abandon DRest, DBelow),
      (Cholesky L, DL),
      (set (H DBelow), (Solve L, (Sub (H DBelow), (Mul DL, (H (Block Factors, $rank, 0, Unused, $rank))))))];
  let tangentOnFailure = tangent;
}

// Of A it leaves the right singular vectors, which get no derivative here.
def gelss : LargeLapack<"sdcz", !con((args Size:$m, Size:$n, Size:$nrhs, (InOut (Matrix $m, $n)):$A,
      Solutions:$B, (Out (RealList (Min $m, $n))):$S, (In RealScalar):$rcond, Count:$rank), Simple,
      (args Info:$info))> {
  let summary = gelsd.summary;
  let returnsEarly = gelsd.returnsEarly;
  let tangent = gelsd.tangent;
  let tangentOnFailure = gelsd.tangentOnFailure;
}

def gelsy : LargeLapack<"sdcz", !con((args Size:$m, Size:$n, Size:$nrhs, (InOut (Matrix $m, $n)):$A,
      Solutions:$B, (InOut (Pivots $n)):$jpvt, (In RealScalar):$rcond, Count:$rank), Simple,
      (args Info:$info))> {
  let summary = "B := pinv(A) B, by a complete orthogonal factorisation";
  let returnsEarly = (Equal (Min (Min $m, $n), $nrhs), 0);
  let tangent = [(If (Less $rank, (Min $m, $n)), NoSolution,
                     [(LeastSquares $A, $B, (After $B), (D $A), (D $B)),
                      (Abandon (Block (D $B), $n, 0, (Minus (Max $m, $n), $n), $nrhs), (D $A))]),
                 (Undefine (D $A))];
}

defvar OfProblem = [(D $A), (D $B), (D $c), (D $d)];

def gglse : LargeLapack<"sdcz", (args Size:$m, Size:$n, Size:$p, (InOut (Matrix $m, $n)):$A,
      (InOut (Matrix $p, $n)):$B, (InOut (List $m)):$c, (InOut (List $p)):$d, (Out (List $n)):$x,
      Work:$work, WorkSize:$lwork, Info:$info)> {
  let summary = "x := that which makes c - A x least, where B x = d";
  let returnsEarly = (Equal $n, 0);
  defvar Destroyed = !foldl([]<dag>, OfProblem, all, y, all # !foreach(x, OfProblem, (Taint y, x)));
  let tangent = [(ConstrainedSolution $A, $B, $c, (After $x), (D $A), (D $B), (D $c), (D $d),
                                      (D (After $x)))] # Destroyed;
  let tangentOnFailure = Destroyed # [(Undefine (D (After $x)))] #
                         !foreach(x, OfProblem, (Taint (D (After $x)), x));
}
