// LAPACK: the QR factorisation and least squares.

// runtime/linalg/procedures/Householder.h
def QrFactors : Procedure<"qrFactors", 4>;
def FormReflectors : Procedure<"formReflectors", 5>;
def ApplyReflectors : Procedure<"applyReflectors", 9>;
// runtime/rules/FusedQr.h
def FusedQrFactors : Procedure<"fusedQrFactors", 5>;
def ApplyFusedReflectors : Procedure<"applyFusedReflectors", 8>;

// The factors tau of reflectors. lib/Analysis/Reflectors.h follows operands of this shape from the
// routines that write them to those that read them, and (Hint $tau) is what it finds.
def Taus : Shape<"vector", 1, "#0", "1"> { let hasStride = 0; }

def geqrf : Lapack<"sdcz", (args Size:$m, Size:$n, (InOut (Matrix $m, $n)):$A,
                                 (Out (Taus (Min $m, $n))):$tau, Work:$work, WorkSize:$lwork,
                                 Info:$info)> {
  let summary = "A := R and the reflectors of Q, where A = Q R";
  let tangent = [(QrFactors (After $A), (After $tau), (D $A), (D (After $tau)))];
  let factors = (Makes $A, 1, $tau);
  let fused = [(FusedQrFactors (Hint $A), (After $A), (After $tau), (D $A), (D (After $tau)))];
}

def ungqr : Lapack<"sdcz", (args Size:$m, Size:$n, Size:$k, (InOut (Matrix $m, $n)):$A,
                                 (In (Taus $k)):$tau, Work:$work, WorkSize:$lwork, Info:$info)> {
  let realName = "orgqr";
  let summary = "A := the leading columns of Q, from its reflectors";
  let tangent = [(FormReflectors (Hint $tau), $A, $tau, (D $tau), (D $A))];
}

def unmqr : Lapack<"sdcz", (args Side:$side, Adjoint:$trans, Size:$m, Size:$n, Size:$k,
                                 (In (Matrix (Either $side, $m, $n), $k)):$A, (In (Taus $k)):$tau,
                                 (InOut (Matrix $m, $n)):$C, Work:$work, WorkSize:$lwork,
                                 Info:$info)> {
  let realName = "ormqr";
  let summary = "C := op(Q) C, or C op(Q), from the reflectors of Q";
  let tangent = [(ApplyReflectors (Hint $tau), $side, $trans, $A, $tau, $C, (D $A), (D $tau),
                                  (D $C))];
  let factors = (Takes $A, (Either $side, $n, $m), $tau);
  let fused = [(ApplyFusedReflectors $side, $trans, $A, $tau, $C, (After $C), (D $A), (D $C))];
}

// runtime/linalg/procedures/LeastSquares.h
def LeastSquaresByQr : Procedure<"leastSquaresByQr", 8>;
def LeastSquares : Procedure<"leastSquares", 5>;
def TruncatedSolution : Procedure<"truncatedSolution", 4>;

defvar Solutions = (InOut (Matrix (Max $m, $n), $nrhs));
defvar NoSolution = [(Abandon (D $B), (D $A))];

def gels : Lapack<"sdcz", (args Adjoint:$trans, Size:$m, Size:$n, Size:$nrhs,
                                (InOut (Matrix $m, $n)):$A, Solutions:$B, Work:$work,
                                WorkSize:$lwork, Info:$info)> {
  let summary = "B := pinv(op(A)) B above the residual, and A := its QR or LQ factors";
  let returnsEarly = (Equal $nrhs, 0);
  let tangent = [(If (Equal (Min $m, $n), 0), (set (D $B), 0),
                     (LeastSquaresByQr $trans, (Wanted $A), $A, (After $A), $B, (After $B), (D $A),
                                       (D $B)))];
  let tangentOnFailure = NoSolution # [(Undefine (D $A))];
}

def gelsd : Lapack<"sdcz", (args Size:$m, Size:$n, Size:$nrhs, (InOut (Matrix $m, $n)):$A,
                                 Solutions:$B, (Out (RealList (Min $m, $n))):$S,
                                 (In RealScalar):$rcond, Count:$rank, Work:$work, WorkSize:$lwork,
                                 ComplexWork:$rwork, Work:$iwork, Info:$info)> {
  let summary = "B := pinv(A) B above the residual, and S := the singular values of A";
  let returnsEarly = (Equal (Min $m, $n), 0);
  let tangent = [(If (Less $rank, (Min $m, $n)),
                     [(TruncatedSolution $rank, $A, (After $S), (D $B)), (Taint (D $B), (D $A))],
                     (LeastSquares $A, $B, (After $B), (D $A), (D $B))),
                 (SingularValues $A, (D $A), (D (After $S))), (Undefine (D $A))];
  let tangentOnFailure = NoSolution # [(Abandon (D (After $S)), (D $A)), (Undefine (D $A))];
}
