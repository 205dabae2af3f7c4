// LAPACK: the spectrum of a real symmetric tridiagonal matrix, with d on its diagonal and e beside it.

// runtime/linalg/procedures/Tridiagonal.h
def TridiagonalEigensystem : Derived<"tridiagonalEigensystem", 2, "r0", "?">;
def IsSame : Test<"isSame", 2>;

defvar Beside = (Block (D $e), 0, 0, (Minus $n, 1), 1);
defvar AllVectors = (Block (TridiagonalEigensystem $d, $e), 0, 0, $n, $n);
defvar Moved = (define $G, (Add (Mul (AsDiagonal (D $d)), $X), (Mul (AsOffDiagonals Beside), $X)));
defvar LostInput = [(Taint (D $d), (D $e)), (Undefine (D $d)), (Taint (D $e), (D $d))];

class WholeSpectrum<dag space>
    : Lapack<"sd", !con((args Job:$jobz, Size:$n, (InOut (List $n)):$d, OffDiagonal:$e,
                              (Out (Pick WantsVectors, (Matrix $n, $n), (Matrix 0, 0))):$Z),
                        space, (args Info:$info))> {
  let summary = "d := the eigenvalues of a tridiagonal matrix, and Z := its eigenvectors";
  let returnsEarly = (Equal $n, 0);
  let tangent = [(define $X, (Pick WantsVectors, (After $Z), AllVectors)), Moved,
      (Abandon (D $e), (D $d)), (set (D $d), (Diagonal (Mul (H $X), $G))),
      (If WantsVectors, (set (D $Z), (Mul $X, (OverGaps (After $d), (After $d), (Mul (H $X), $G)))))];
  let tangentOnFailure = LostInput # [(Abandon (D (After $Z)), (D $d))];
  let vectors = (args $Z);
  let hasCloseValues = (HasCloseValues (After $d));
}

def stev : WholeSpectrum<(args Work:$work)>;
def stevd : WholeSpectrum<(args Work:$work, WorkSize:$lwork, Work:$iwork, WorkSize:$liwork)>;

// The routine may leave its input alone, or scale it, or destroy it.
class ChosenSpectrum<string precisions, dag beside>
    : Lapack<precisions, (args Job:$jobz, Selection:$range, Size:$n, (InOut (RealList $n)):$d,
          (InOut beside):$e, (In RealScalar):$vl, (In RealScalar):$vu, Int:$il, Int:$iu,
          (In RealScalar):$abstol, Count:$m, (Out (RealList $m)):$w,
          (Out (Pick WantsVectors, (Matrix $n, $m), (Matrix 0, 0))):$Z, Report:$isuppz, Work:$work,
          WorkSize:$lwork, Work:$iwork, WorkSize:$liwork, Info:$info)> {
  let summary = "w := some eigenvalues of a tridiagonal matrix, and Z := their eigenvectors";
  let returnsEarly = (Equal $n, 0);
  defvar Changed = (If (Not (And (IsSame $d, (After $d)), (IsSame $e, (After $e)))), LostInput);
  let tangent = [(define $E, (TridiagonalEigensystem $d, $e)), (define $V, (Block $E, 0, 0, $n, $n)),
      (define $all, (Block $E, 0, $n, $n, 1)),
      (define $X, (Pick WantsVectors, (After $Z),
                        (Block $E, 0, (OffsetAmong $all, (After $w)), $n, $m))),
      Moved, (set (D $w), (Diagonal (Mul (H $X), $G))),
      (If WantsVectors, (set (D $Z), (Mul $V, (OverGaps $all, (After $w), (Mul (H $V), $G))))),
      Changed];
  let tangentOnFailure = [(Taint (D (After $w)), (D $e)), (Abandon (D (After $w)), (D $d)),
                          (Taint (D (After $Z)), (D $e)), (Abandon (D (After $Z)), (D $d)), Changed];
  let vectors = (args $Z);
  let hasCloseValues = HasCloseVectors;
}

def stevr : ChosenSpectrum<"sd", (RealList (Minus $n, 1))>;
def stegr : ChosenSpectrum<"sdcz", (RealList $n)>;
