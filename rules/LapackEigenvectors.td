// LAPACK: the eigenvectors of a pencil, the expert driver for one matrix, and balancing.

// runtime/linalg/procedures/PencilVectors.h
def PencilEigenpairs : Procedure<"pencilEigenpairs", 14>;
def HasCloseRatios : Test<"hasCloseRatios", 3>;
def GeneralEigenpairs : Procedure<"generalEigenpairs", 10>;

defvar Eigenvectors = (args (Out BasisIf<(Is $jobvl, "V")>.shape):$VL,
                            (Out BasisIf<(Is $jobvr, "V")>.shape):$VR);
defvar OfEigenvectors = [(D (After $VL)), (D (After $VR))];

class PencilEigenproblem
    : LargeLapack<"sdcz", !con((args Job:$jobvl, Job:$jobvr, Size:$n, (InOut (Matrix $n, $n)):$A,
                                     (InOut (Matrix $n, $n)):$B), Ratios, Eigenvectors, Simple,
                               (args Info:$info))> {
  let summary = "(alpha + i alphai) / beta := the eigenvalues of (A, B), and VL and VR := its vectors";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(PencilEigenpairs $A, $B, (After $alpha), (After $alphai), (After $beta), (After $VL),
                     (After $VR), (D $A), (D $B), (D (After $alpha)), (D (After $alphai)),
                     (D (After $beta)), (D (After $VL)), (D (After $VR)))] # Lost<OfPencil, []>.tangent;
  let tangentOnFailure = Lost<OfPencil, OfRatios # OfEigenvectors>.tangent;
  let vectors = (args $VL, $VR);
  let hasCloseValues = (HasCloseRatios (After $alpha), (After $alphai), (After $beta));
}

def ggev : PencilEigenproblem;
def ggev3 : PencilEigenproblem;

def BalanceJob : Flag<"NPSB">;

def geevx : LargeLapack<"sdcz", !con((args BalanceJob:$balanc, Job:$jobvl, Job:$jobvr, Sense:$sense,
      Size:$n, (InOut (Matrix $n, $n)):$A), Spectrum, Eigenvectors,
      (args Count:$ilo, Count:$ihi, (Out (RealList $n)):$scales, (Out (RealList 1)):$abnrm,
            (Out (RealList (Pick (Is $sense, "EB"), $n, 0))):$rconde,
            (Out (RealList (Pick (Is $sense, "VB"), $n, 0))):$rcondv, Work:$work, WorkSize:$lwork,
            Work:$work2, Info:$info))> {
  let summary = "w + i wi := the eigenvalues of A, and VL and VR := its eigenvectors, with balancing";
  let returnsEarly = (Equal $n, 0);
  defvar OfConditions = [(D (After $abnrm))] # OfSeparation;
  let tangent = Estimated<OfConditions, [(D $A)]>.tangent # [(set (D $scales), 0),
      (GeneralEigenpairs $A, (After $w), (After $wi), (After $VL), (After $VR), (D $A), (D (After $w)),
                         (D (After $wi)), (D (After $VL)), (D (After $VR))),
      (Undefine (D $A))];
  let tangentOnFailure = [(set (D $scales), 0)] #
                         Lost<[(D $A)], OfSpectrum # OfEigenvectors # OfConditions>.tangent;
  let vectors = (args $VL, $VR);
  let hasCloseValues = (HasClosePairs (After $w), (After $wi));
}

// runtime/linalg/procedures/Balancing.h
def Balance : LinearMap<"balance", 5>;
def Unbalance : LinearMap<"unbalance", 6>;
def RatesOfScaling : LinearMap<"ratesOfScaling", 6>;

// The factors are powers of 2 that the library chooses.
def gebal : LargeLapack<"sdcz", (args BalanceJob:$job, Size:$n, (InOut (Matrix $n, $n)):$A,
                                      Count:$ilo, Count:$ihi, (Out (RealList $n)):$scales,
                                      Info:$info)> {
  let summary = "A := inv(P D) A P D, and scales := the permutation P and the diagonal D";
  let tangent = [(set (D $A), (Balance $job, $ilo, $ihi, (After $scales), (D $A))),
                 (set (D $scales), 0)];
}

def gebak : LargeLapack<"sdcz", (args BalanceJob:$job, Side:$side, Size:$n, Int:$ilo, Int:$ihi,
                                      (In (RealList $n)):$scales, Size:$m,
                                      (InOut (Matrix $n, $m)):$V, Info:$info)> {
  let summary = "V := P D V for right eigenvectors, and P inv(D) V for left ones";
  let tangent = [(define $rates, (RatesOfScaling $job, $side, $ilo, $ihi, $scales, (D $scales))),
      (set (D $V), (Unbalance $job, $side, $ilo, $ihi, $scales,
                              (Add (D $V), (Mul (AsDiagonal $rates), $V))))];
}
