// LAPACK: the Schur forms of a matrix and of a pencil, and their reordering.
//
// Each routine turns its input into a form by unitary bases. The input of a reordering is a form
// already, and its bases multiply the caller's. runtime/linalg/procedures/Schur.h has the equations.

// runtime/linalg/procedures/Clusters.h
def Clusters : Derived<"clustersOf", 2>;
def PencilClusters : Derived<"clustersOf", 3>;
def SplitsCluster : Test<"splitsCluster", 2>;

// runtime/linalg/procedures/Schur.h and SchurValues.h
def SchurForm : Procedure<"schurForm", 7>;
def PencilForm : Procedure<"pencilForm", 12>;
def SchurValues : Procedure<"schurValues", 7>;
def PencilValues : Procedure<"pencilValues", 11>;
defvar Decomposed = 0;
defvar Reordered = 1;
defvar Exchanged = 2;

// runtime/linalg/procedures/SchurBases.h
def SchurBasis : Derived<"schurBasis", 4, "r2", "c2">;
def ReorderingBasis : Derived<"reorderingBasis", 5, "r1", "c1">;
def ExchangeBasis : Derived<"exchangeBasis", 6, "r2", "c2">;
def PencilBases : Derived<"pencilBases<false>", 9, "r3", "?">;
def BlockedPencilBases : Derived<"pencilBases<true>", 9, "r3", "?">;
def ReorderingBases : Derived<"reorderingBases", 9, "r1", "?">;
def ExchangeBases : Derived<"exchangeBases", 10, "r2", "?">;

def Sort : Flag<"NS">;
def Sense : Flag<"NEVB">;

class BasisIf<dag condition> { dag shape = (Pick condition, (Matrix $n, $n), (Matrix 0, 0)); }

// None of these outputs has a derivative if any of the first few moves.
class Lost<list<dag> inputs, list<dag> others> {
  list<dag> tangent = !foreach(x, !tail(inputs), (Taint inputs[0], x)) # [(Undefine inputs[0])] #
                      !foreach(y, !tail(inputs) # others, (Abandon y, inputs[0]));
}

//===--- One matrix -------------------------------------------------------===//

defvar Spectrum = (args (Out (List $n)):$w, (Out (ImaginaryParts $n)):$wi);
defvar OfSpectrum = [(D (After $w)), (D (After $wi))];
defvar SchurSpectrum =
    (SchurValues (Hint $A), $held, (After $A), (After $wi), (D $A), (D (After $w)), (D (After $wi)));
defvar Separation = (args Estimates<(Is $sense, "EB")>.operand:$rconde,
                          Estimates<(Is $sense, "VB")>.operand:$rcondv);
defvar OfSeparation = [(D (After $rconde)), (D (After $rcondv))];

class SchurDriver<dag sense, dag separation, dag space, list<dag> estimates>
    : LargeLapack<"sdcz", !con((args Job:$jobvs, Sort:$sort, Callback:$select), sense,
          (args Size:$n, (InOut (IntoSchurForm $n)):$A, Count:$sdim), Spectrum,
          (args (Out BasisIf<(Is $jobvs, "V")>.shape):$VS), separation, Simple, space,
          (args Work:$bwork, Info:$info))> {
  let summary = "A := T and VS := Z, where A = Z T Z^H, and w + i wi := the eigenvalues";
  let returnsEarly = (Equal $n, 0);
  let forms = (Forms (Clusters (After $A), $sdim), $A);
  let tangent = Estimated<estimates, [(D $A)]>.tangent # [
      (define $Z, (Pick (Is $jobvs, "V"), (After $VS), (SchurBasis $select, $sdim, $A, (After $A)))),
      (define $held, !getdagarg<dag>(forms, 0)),
      (SchurForm Decomposed, (Hint $A), $held, (After $A), $Z, (D $A),
                 (D (After $VS))),
      SchurSpectrum, (If (SplitsCluster $held, $sdim), Lost<[(D $A), (D $VS)], []>.tangent)];
  let tangentOnFailure = Lost<[(D $A)], [(D (After $VS))] # OfSpectrum # estimates>.tangent;
}

def gees : SchurDriver<(args), (args), (args), []>;
def geesx : SchurDriver<(args Sense:$sense), Separation, (args RealWork:$iwork, RealWorkSize:$liwork),
                        OfSeparation>;

// Q := Q U, for the basis U of the reordering.
class SchurReordering<dag basis, dag forms> {
  defvar clusters = !getdagarg<dag>(forms, 0);
  defvar Outcome = !setdagop((args $A, (After $A), $Q, (After $Q)), !getdagop(basis));
  list<dag> tangent = [(define $U, !con(basis, Outcome)), (define $held, clusters),
      (define $dU, (D $A)), (SchurForm Reordered, (Hint $A), $held, (After $A), $U, (D $A), $dU),
      (If (Is $compq, "V"), (set (D $Q), (Add (Mul (D $Q), $U), (Mul $Q, $dU))))];
}

defvar FormAndBasis = (args Size:$n, (InOut (QuasiTriangular $n)):$A,
                            (InOut BasisIf<(Is $compq, "V")>.shape):$Q);

def trsen : LargeLapack<"sdcz", !con((args Sense:$sense, Job:$compq, (In (Logicals $n)):$select),
      FormAndBasis, Spectrum, (args Count:$m), Separation,
      (args Work:$work, WorkSize:$lwork, RealWork:$iwork, RealWorkSize:$liwork, Info:$info))> {
  let summary = "A := U^H A U, with the selected eigenvalues first, and Q := Q U";
  let forms = (Forms (Clusters (After $A), $m), $A);
  let tangent = Estimated<OfSeparation, [(D $A)]>.tangent # [(If (Less 0, $n),
      SchurReordering<(ReorderingBasis $select), forms>.tangent #
      [SchurSpectrum, (If (SplitsCluster $held, $m), Lost<[(D $A)], [(D $Q)]>.tangent)])];
  let tangentOnFailure = Lost<[(D $A)], [(D $Q)] # OfSpectrum # OfSeparation>.tangent;
}

class SchurExchange<string precisions, dag rows>
    : LargeLapack<precisions, !con((args Job:$compq), FormAndBasis, rows, (args Info:$info))> {
  let summary = "A := U^H A U, with the block at ifst moved to ilst, and Q := Q U";
  let returnsEarly = (Less $n, 2);
  let forms = (Forms (Clusters (After $A), 0), $A);
  let tangent = SchurReordering<(ExchangeBasis $ifst, $ilst), forms>.tangent;
}

def trexc : SchurExchange<"sd", (args Updated:$ifst, Updated:$ilst, Work:$work)> {
  let tangentOnFailure = Lost<[(D $A)], [(D $Q)]>.tangent;
}
def complexTrexc : SchurExchange<"cz", (args Int:$ifst, Int:$ilst)> {
  let names = ["ctrexc", "ztrexc"];
}

//===--- Pencils ----------------------------------------------------------===//

defvar Ratios = (args (Out (List $n)):$alpha, (Out (ImaginaryParts $n)):$alphai,
                      (Out (List $n)):$beta);
defvar OfRatios = [(D (After $alpha)), (D (After $alphai)), (D (After $beta))];
defvar PencilSpectrum =
    (PencilValues $held, (After $A), (After $B), (After $alpha), (After $alphai), (After $beta),
                  (D $A), (D $B), (D (After $alpha)), (D (After $alphai)), (D (After $beta)));
defvar OfPencil = [(D $A), (D $B)];
defvar LeftBasis = (Block $bases, 0, 0, $n, $n);
defvar RightBasis = (Block $bases, 0, $n, $n, $n);

class PencilDriver<Derived bases>
    : LargeLapack<"sdcz", !con((args Job:$jobvsl, Job:$jobvsr, Sort:$sort, Callback:$select, Size:$n,
          (InOut (IntoSchurForm $n)):$A, (InOut (IntoSchurForm $n)):$B, Count:$sdim), Ratios,
          (args (Out BasisIf<(Is $jobvsl, "V")>.shape):$VSL,
                (Out BasisIf<(Is $jobvsr, "V")>.shape):$VSR), Simple,
          (args Work:$bwork, Info:$info))> {
  let summary = "A, B, VSL and VSR := S, T, Q and Z, where (A, B) = Q (S, T) Z^H";
  let returnsEarly = (Equal $n, 0);
  defvar HasBoth = (And (Is $jobvsl, "V"), (Is $jobvsr, "V"));
  defvar OfBases = [(D (After $VSL)), (D (After $VSR))];
  let forms = (Forms (PencilClusters (After $A), (After $B), $sdim), $A, $B);
  let tangent = [
      (define $bases, (bases $sort, $select, $sdim, $A, $B, (After $A), (After $B), (After $VSL),
                             (After $VSR))),
      (define $held, !getdagarg<dag>(forms, 0)),
      (PencilForm Decomposed, (Hint $A), (Hint $B), $held,
                  (After $A), (After $B),
                  (Pick HasBoth, (After $VSL), LeftBasis), (Pick HasBoth, (After $VSR), RightBasis),
                  (D $A), (D $B), (D (After $VSL)), (D (After $VSR))),
      PencilSpectrum, (If (SplitsCluster $held, $sdim), Lost<OfPencil # OfBases, []>.tangent)];
  let tangentOnFailure = Lost<OfPencil, OfBases # OfRatios>.tangent;
}

def gges : PencilDriver<PencilBases>;
def gges3 : PencilDriver<BlockedPencilBases>;

// Q := Q U and Z := Z V, for the bases U and V of the reordering.
class PencilReordering<int kind, dag bases, dag forms> {
  defvar clusters = !getdagarg<dag>(forms, 0);
  defvar Outcome = !setdagop((args $A, $B, (After $A), (After $B), $Q, $Z, (After $Q), (After $Z)),
                             !getdagop(bases));
  list<dag> tangent = [(define $bases, !con(bases, Outcome)), (define $held, clusters),
      (define $dU, (D $A)), (define $dV, (D $B)),
      (PencilForm kind, (Hint $A), (Hint $B), $held, (After $A), (After $B), LeftBasis, RightBasis,
                  (D $A), (D $B), $dU, $dV),
      (If (Not (Equal $wantq, 0)), (set (D $Q), (Add (Mul (D $Q), LeftBasis), (Mul $Q, $dU)))),
      (If (Not (Equal $wantz, 0)), (set (D $Z), (Add (Mul (D $Z), RightBasis), (Mul $Z, $dV))))];
}

defvar PencilInForm = (args Size:$n, (InOut (QuasiTriangular $n)):$A, (InOut (SchurTriangle $n)):$B);
defvar GivenBases = (args (InOut BasisIf<(Not (Equal $wantq, 0))>.shape):$Q,
                          (InOut BasisIf<(Not (Equal $wantz, 0))>.shape):$Z);
defvar Projection = Estimates<(Or (Equal $ijob, 1), (Less 3, $ijob))>.operand;

def tgsen : LargeLapack<"sdcz", !con((args Int:$ijob, Int:$wantq, Int:$wantz,
      (In (Logicals $n)):$select), PencilInForm, Ratios, GivenBases,
      (args Count:$m, Projection:$pl, Projection:$pr, Estimates<(Less 1, $ijob), 2>.operand:$dif,
            Work:$work, WorkSize:$lwork, Work:$iwork, WorkSize:$liwork, Info:$info))> {
  let summary = "(A, B) := U^H (A, B) V, with the selected eigenvalues first, Q := Q U and Z := Z V";
  defvar OfEstimates = [(D (After $pl)), (D (After $pr)), (D (After $dif))];
  let forms = (Forms (PencilClusters (After $A), (After $B), $m), $A, $B);
  let tangent = Estimated<OfEstimates, OfPencil>.tangent # [(If (Less 0, $n),
      PencilReordering<Reordered, (ReorderingBases $select), forms>.tangent #
      [PencilSpectrum, (If (SplitsCluster $held, $m), Lost<OfPencil, [(D $Q), (D $Z)]>.tangent)])];
  let tangentOnFailure = Lost<OfPencil, [(D $Q), (D $Z)] # OfRatios # OfEstimates>.tangent;
}

class PencilExchange<string precisions, dag rows>
    : LargeLapack<precisions, !con((args Int:$wantq, Int:$wantz), PencilInForm, GivenBases, rows,
                              (args Info:$info))> {
  let summary = "(A, B) := U^H (A, B) V, with the block at ifst moved to ilst, Q := Q U and Z := Z V";
  let returnsEarly = (Less $n, 2);
  let forms = (Forms (PencilClusters (After $A), (After $B), 0), $A, $B);
  let tangent = PencilReordering<Exchanged, (ExchangeBases $ifst, $ilst), forms>.tangent;
  let tangentOnFailure = Lost<OfPencil, [(D $Q), (D $Z)]>.tangent;
}

def tgexc : PencilExchange<"sd", (args Updated:$ifst, Updated:$ilst, Work:$work, WorkSize:$lwork)>;
def complexTgexc : PencilExchange<"cz", (args Int:$ifst, Int:$ilst)> {
  let names = ["ctgexc", "ztgexc"];
}
