// LAPACK: the other products of reflectors, which all come down to those of a QR factorisation.

//===--- LQ: the QR factorisation of the adjoint --------------------------===//

def gelqf : Lapack<"sdcz", geqrf.signature> {
  let summary = "A := L and the reflectors of Q, where A = L Q";
  let tangent = [(QrFactors (H (After $A)), (After $tau), (H (D $A)), (D (After $tau)))];
  let factors = (Makes (H $A), 1, $tau);
  let fused = [(FusedQrFactors (Hint $A), (H (After $A)), (After $tau), (H (D $A)),
                               (D (After $tau)))];
}

def unglq : Lapack<"sdcz", ungqr.signature> {
  let realName = "orglq";
  let summary = "A := the leading rows of Q, from its reflectors";
  let tangent = [(FormReflectors (Hint $tau), (H $A), $tau, (D $tau), (H (D $A)))];
}

defvar OrderOfQ = (Either $side, $m, $n);
defvar Multiplied = (args (InOut (Matrix $m, $n)):$C, Work:$work, WorkSize:$lwork, Info:$info);
// The letters C and N.
defvar OtherTrans = (Pick (Is $trans, "N"), 67, 78);

def unmlq : Lapack<"sdcz", !con((args Side:$side, Adjoint:$trans, Size:$m, Size:$n, Size:$k,
                                      (In (Matrix $k, OrderOfQ)):$A, (In (Taus $k)):$tau), Multiplied)> {
  let realName = "ormlq";
  let summary = unmqr.summary;
  let tangent = [(ApplyReflectors (Hint $tau), $side, OtherTrans, (H $A), $tau, $C, (H (D $A)),
                                  (D $tau), (D $C))];
  let factors = (Takes (H $A), (Either $side, $n, $m), $tau);
  let fused = [(ApplyFusedReflectors $side, OtherTrans, (H $A), $tau, $C, (After $C), (D $A), (D $C))];
}

//===--- Blocks: I - V T V^H ----------------------------------------------===//

// runtime/linalg/procedures/BlockReflectors.h
def BlockFactors : Procedure<"blockFactors", 4>;
def ApplyBlocks : Procedure<"applyBlocks", 9>;
// runtime/rules/FusedQr.h
def FusedBlockFactors : Procedure<"fusedBlockFactors", 5>;
def TausOfBlocks : Derived<"tausOfBlocks", 1, "c0", "1">;

// The triangles T side by side, whose diagonals are `Taus`. The rest is neither read nor written.
def TausInBlocks : Shape<"matrix", 2, "#0", "#1">;

def geqrt : Lapack<"sdcz", (args Size:$m, Size:$n, Int:$nb, (InOut (Matrix $m, $n)):$A,
                                 (InOut (TausInBlocks $nb, (Min $m, $n))):$tau, Work:$work, Info:$info)> {
  let summary = "A := R and the reflectors of Q, where A = Q R, and tau := their blocks";
  let tangent = [(BlockFactors (After $A), (After $tau), (D $A), (D $tau))];
  let factors = geqrf.factors;
  let fused = [(FusedBlockFactors (Hint $A), (After $A), (After $tau), (D $A), (D $tau))];
}

def gemqrt : Lapack<"sdcz", (args Side:$side, Adjoint:$trans, Size:$m, Size:$n, Size:$k, Int:$nb,
                                  (In (Matrix OrderOfQ, $k)):$A, (In (TausInBlocks $nb, $k)):$tau,
                                  (InOut (Matrix $m, $n)):$C, Work:$work, Info:$info)> {
  let summary = "C := op(Q) C, or C op(Q), from the blocks of the reflectors of Q";
  let tangent = [(ApplyBlocks (Hint $tau), $side, $trans, $A, $tau, $C, (D $A), (D $tau), (D $C))];
  let factors = unmqr.factors;
  let fused = [(ApplyFusedReflectors $side, $trans, $A, (TausOfBlocks $tau), $C, (After $C), (D $A),
                                     (D $C))];
}

//===--- Hessenberg and tridiagonal forms ---------------------------------===//

// runtime/linalg/procedures/Hessenberg.h
def HessenbergForm : Procedure<"hessenbergForm", 6>;
def TridiagonalForm : Procedure<"tridiagonalForm", 6>;

// Reflectors that lie one row below those of a QR factorisation, and act on `count` rows after the
// first `ahead`. An upper tridiagonal form has them in reverse.
class Shifted<dag ahead, dag count, dag reverses> {
  defvar Before = (Minus ahead, 1);
  defvar Vectors = (Block (ReversedIf $A, reverses), ahead, Before, count, count);
  defvar DVectors = (Block (ReversedIf (D $A), reverses), ahead, Before, count, count);
  defvar Tau = (Block (ReversedIf $tau, reverses), Before, 0, count, 1);
  defvar DTau = (Block (ReversedIf (D $tau), reverses), Before, 0, count, 1);
  defvar Part = (Block (Either $side, ahead, 0), (Either $side, 0, ahead), (Either $side, count, $m),
                       (Either $side, $n, count));
  list<dag> form = [(define $dQ, DVectors), (FormReflectors (Hint $tau), Vectors, Tau, DTau, $dQ),
                    (set (D $A), 0),
                    (set (Block (ReversedIf (D $A), reverses), ahead, ahead, count, count), $dQ)];
  list<dag> apply = [(ApplyReflectors (Hint $tau), $side, $trans, Vectors, Tau,
                                      !con((Block (ReversedIf $C, reverses)), Part), DVectors, DTau,
                                      !con((Block (ReversedIf (D $C), reverses)), Part))];
}

def OfHessenberg : Shifted<(Plus $ilo, 0), (Minus $ihi, $ilo), (Equal 0, 1)>;
class OfTridiagonal<dag order> : Shifted<(Plus 1, 0), (Minus order, 1), (Is $uplo, "U")>;

defvar Square = (InOut (Matrix $n, $n));
defvar Space = (args Work:$work, WorkSize:$lwork, Info:$info);
defvar ShiftedReflectors = (args (In (Matrix OrderOfQ, OrderOfQ)):$A, (In (Taus (Minus OrderOfQ, 1))):$tau);

def gehrd : Lapack<"sdcz", !con((args Size:$n, Int:$ilo, Int:$ihi, Square:$A,
                                      (Out (Taus (Minus $n, 1))):$tau), Space)> {
  let summary = "A := H and the reflectors of Q, where A = Q H Q^H";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(HessenbergForm $ilo, $ihi, (After $A), (After $tau), (D $A), (D (After $tau)))];
}

def unghr : Lapack<"sdcz", !con((args Size:$n, Int:$ilo, Int:$ihi, Square:$A,
                                      (In (Taus (Minus $n, 1))):$tau), Space)> {
  let realName = "orghr";
  let summary = "A := Q, from the reflectors of a Hessenberg form";
  let returnsEarly = (Equal $n, 0);
  let tangent = OfHessenberg.form;
}

def unmhr : Lapack<"sdcz", !con((args Side:$side, Adjoint:$trans, Size:$m, Size:$n, Int:$ilo, Int:$ihi),
                                ShiftedReflectors, Multiplied)> {
  let realName = "ormhr";
  let summary = "C := op(Q) C, or C op(Q), from the reflectors of a Hessenberg form";
  let tangent = OfHessenberg.apply;
}

def hetrd : Lapack<"sdcz", !con((args Uplo:$uplo, Size:$n,
      (InOut (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)):$A, (Out (RealList $n)):$d,
      (Out (RealList (Minus $n, 1))):$e, (Out (Taus (Minus $n, 1))):$tau), Space)> {
  let realName = "sytrd";
  let summary = "A, d and e := the tridiagonal T and the reflectors of Q, where A = Q T Q^H";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(TridiagonalForm (After $A), (After $tau), (D $A), (D (After $d)), (D (After $e)),
                                  (D (After $tau)))];
}

def ungtr : Lapack<"sdcz", !con((args Uplo:$uplo, Size:$n, Square:$A,
                                      (In (Taus (Minus $n, 1))):$tau), Space)> {
  let realName = "orgtr";
  let summary = "A := Q, from the reflectors of a tridiagonal form";
  let returnsEarly = (Equal $n, 0);
  let tangent = OfTridiagonal<(Plus $n, 0)>.form;
}

def unmtr : Lapack<"sdcz", !con((args Side:$side, Uplo:$uplo, Adjoint:$trans, Size:$m, Size:$n),
                                ShiftedReflectors, Multiplied)> {
  let realName = "ormtr";
  let summary = "C := op(Q) C, or C op(Q), from the reflectors of a tridiagonal form";
  let tangent = OfTridiagonal<OrderOfQ>.apply;
}
