// LAPACK: eigenvalues and singular values. If the caller asks for values alone, the rule
// computes the vectors itself. An array that the routine destroys has no derivative.

def Job : Flag<"NV">;
defvar WantsVectors = (Is $jobz, "V");

//===--- Hermitian matrices -----------------------------------------------===//

// runtime/linalg/procedures/Spectrum.h
def Eigensystem : Derived<"eigensystem", 1, "r0", "?">;
def OffsetAmong : Test<"offsetAmong", 2>;
def OverGaps : LinearMap<"overGaps", 3>;
def HalfDiagonal : LinearMap<"halfDiagonal">;

// runtime/linalg/procedures/Phases.h
def HoldRow : LinearMap<"holdRow", 3>;
def HoldRowOfProduct : LinearMap<"holdRowOfProduct", 3>;
defvar RealRow = (Pick (Is $uplo, "L"), 0, (Minus $n, 1));

defvar IntoVectors = (InOut (Hermitian $n, $uplo), (Matrix $n, $n));
defvar Simple = (args Work:$work, WorkSize:$lwork, ComplexWork:$rwork);
defvar Divide = !con(Simple, (args ComplexWorkSize:$lrwork, Work:$iwork, WorkSize:$liwork));
defvar HasCloseVectors = (HasCloseValues (After $w));
defvar NoValues = (Abandon (D (After $w)), (D $A));
// The other triangle is overwritten only by vectors.
defvar NoSpectrum = [NoValues, (If WantsVectors, (Undefine (D (After $A))),
                                   (Undefine (Lower (AsLower $uplo, (D (After $A))))))];

// F is V^H dA V. Going through half of dA saves a quarter of its flops.
class HermitianSpectrum<string real, dag space>
    : Lapack<"sdcz", !con((args Job:$jobz, Uplo:$uplo, Size:$n, IntoVectors:$A,
                                (Out (RealList $n)):$w), space, (args Info:$info))> {
  let realName = real;
  let summary = "w := the eigenvalues of A, and A := its eigenvectors V";
  let tangent = [
      (define $V, (Pick WantsVectors, (After $A), (Block (Eigensystem $A), 0, 0, $n, $n))),
      (define $M, (Mul (H $V), (Lower (HalfLower (D $A))), $V)), (define $F, (Add $M, (H $M))),
      (set (D $w), (Diagonal $F)),
      (If WantsVectors,
          (set (D $A), (HoldRow RealRow, $V, (Mul $V, (OverGaps (After $w), (After $w), $F)))),
          (Undefine (D $A)))];
  let tangentOnFailure = NoSpectrum;
  let vectors = (args $A);
  let hasCloseValues = HasCloseVectors;
}

def heev : HermitianSpectrum<"syev", Simple>;
def heevd : HermitianSpectrum<"syevd", Divide>;

def Selection : Flag<"AVI">;

// The chosen vectors turn towards all the others, so the rule needs the whole spectrum.
def heevr : Lapack<"sdcz", !con((args Job:$jobz, Selection:$range, Uplo:$uplo, Size:$n,
      (InOut (Hermitian $n, $uplo)):$A, (In RealScalar):$vl, (In RealScalar):$vu, Int:$il, Int:$iu,
      (In RealScalar):$abstol, Count:$m, (Out (RealList $m)):$w,
      (Out (Pick WantsVectors, (Matrix $n, $m), (Matrix 0, 0))):$Z, Report:$isuppz), Divide,
      (args Info:$info))> {
  let realName = "syevr";
  let summary = "w := some eigenvalues of A, and Z := their eigenvectors";
  let tangent = [(define $E, (Eigensystem $A)), (define $V, (Block $E, 0, 0, $n, $n)),
      (define $all, (Block $E, 0, $n, $n, 1)),
      (define $X, (Pick WantsVectors, (After $Z),
                        (Block $E, 0, (OffsetAmong $all, (After $w)), $n, $m))),
      (define $G, (Mul (D $A), $X)), (set (D $w), (Diagonal (Mul (H $X), $G))),
      (If WantsVectors,
          (set (D $Z),
               (HoldRow RealRow, $X, (Mul $V, (OverGaps $all, (After $w), (Mul (H $V), $G)))))),
      (Undefine (D $A))];
  let tangentOnFailure = [(Abandon (D (After $Z)), (D $A)), NoValues, (Undefine (D $A))];
  let vectors = (args $Z);
  let hasCloseValues = HasCloseVectors;
}

// One of the three generalised problems. F is inv(Z) dM Z for the matrix M whose eigenvectors
// Z are, and the lengths of the vectors change by the diagonal of G. So dZ = Z K, and X = inv(Z)^H
// has dX = X (K + G). The row that is real in the vectors of the standard problem is real in Z for
// the triangle `direct`, and in X for the other.
class Pencil<dag f, dag g, string direct> {
  defvar K = (Sub (OverGaps (After $w), (After $w), $F), (HalfDiagonal $G));
  list<dag> tangent = [(define $G, g), (define $F, f), (set (D $w), (Diagonal $F)),
      (If WantsVectors,
          (If (Is $uplo, direct), (set (D $A), (Mul $Z, (HoldRowOfProduct RealRow, $Z, K))),
              (set (D $A), (Mul $Z, (Sub (HoldRowOfProduct RealRow, $X, (Add K, $G)), $G)))),
          (Undefine (D $A)))];
}

defvar Values = (AsDiagonal (After $w));

class HermitianPencil<string real, dag space>
    : Lapack<"sdcz", !con((args Int:$itype, Job:$jobz, Uplo:$uplo, Size:$n, IntoVectors:$A,
          (InOut (Hermitian $n, $uplo), (RealDiagonalTriangle $n, $uplo)):$B,
          (Out (RealList $n)):$w), space, (args Info:$info))> {
  let realName = real;
  let summary = "w and A := the eigenvalues and vectors Z of inv(B) A, A B or B A, and B := L";
  let tangent = [(define $L, (AsLower $uplo, (After $B))),
      (define $Y, (Block (Eigensystem (Pick (Equal $itype, 1), (Solve $L, (H (Solve $L, $A))),
                                            (Mul (H $L), $A, $L))), 0, 0, $n, $n)),
      (define $Z, (Pick WantsVectors, (After $A),
                        (Pick (Equal $itype, 3), (Mul $L, $Y), (Solve (H $L), $Y)))),
      (define $X, (Pick (Equal $itype, 3), (Solve (H $L), (Solve $L, $Z)), (Mul $L, (H $L), $Z))),
      (If (Equal $itype, 1),
          Pencil<(Sub (Mul (H $Z), (D $A), $Z), (Mul $G, Values)), (Mul (H $Z), (D $B), $Z),
                 "U">.tangent,
      (If (Equal $itype, 2),
          Pencil<(Add (Mul (H $X), (D $A), $X), (Mul Values, $G)), (Mul (H $Z), (D $B), $Z),
                 "U">.tangent,
          Pencil<(Sub (Mul (H $Z), (D $A), $Z), (Mul $G, Values)), (Neg (Mul (H $X), (D $B), $X)),
                 "L">.tangent)),
      (Cholesky $L, (AsLower $uplo, (D (After $B))))];
  let tangentOnFailure = [(If (Less $n, $info), (Undefine (D $B)),
                              [(Taint (D $A), (D $B)), (Undefine (D $B))] # NoSpectrum)];
  let vectors = (args $A);
  let hasCloseValues = HasCloseVectors;
}

def hegv : HermitianPencil<"sygv", Simple>;
def hegvd : HermitianPencil<"sygvd", Divide>;

//===--- Singular values --------------------------------------------------===//

// runtime/linalg/procedures/Singular.h
def PairsOf : Derived<"pairsOf", 2, "?", "?">;
def CompletedPairs : Derived<"completedPairs", 3, "?", "?">;
def SingularSystem : Procedure<"singularSystem", 6>;
def SingularValues : Procedure<"singularValues", 3>;

// The conditions say where each side's vectors go: all to their array, only the first
// min(m, n), or those to A.
class Singular<dag jobs, dag allU, dag someU, dag uInA, dag allV, dag someV, dag vInA, dag space>
    : Lapack<"sdcz", !con(jobs, (args Size:$m, Size:$n, (InOut (Matrix $m, $n)):$A,
        (Out (RealList (Min $m, $n))):$S,
        (Out (Pick allU, (Matrix $m, $m),
                   (Pick someU, (Matrix $m, (Min $m, $n)), (Matrix 0, 0)))):$U,
        (Out (Pick allV, (Matrix $n, $n),
                   (Pick someV, (Matrix (Min $m, $n), $n), (Matrix 0, 0)))):$VT),
        space, (args Info:$info))> {
  let summary = "S, U and VT := the singular values and vectors of A = U S VT";
  let returnsEarly = (Equal (Min $m, $n), 0);
  let tangent = [(define $left, (Pick uInA, (After $A), (After $U))),
      (define $right, (Pick vInA, (After $A), (After $VT))),
      (define $pairs, (Pick (And (Or uInA, (Or allU, someU)), (Or vInA, (Or allV, someV))),
                            (PairsOf $left, $right), (CompletedPairs $A, $left, $right))),
      (If uInA,
          (SingularSystem $pairs, (After $S), (D $A), (D (After $S)), (D $A), (D (After $VT))),
      (If vInA,
          (SingularSystem $pairs, (After $S), (D $A), (D (After $S)), (D (After $U)), (D $A)),
          (SingularSystem $pairs, (After $S), (D $A), (D (After $S)), (D (After $U)),
                          (D (After $VT)))))];
  let tangentOnFailure = [(Abandon (D (After $S)), (D $A)), (Abandon (D (After $U)), (D $A)),
                          (Abandon (D (After $VT)), (D $A)), (Undefine (D $A))];
  let vectors = (args $A, $U, $VT);
  let hasCloseValues = (HasCloseValues (After $S));
}

def Vectors : Flag<"ASON">;

def gesvd : Singular<(args Vectors:$jobu, Vectors:$jobvt),
                     (Is $jobu, "A"), (Is $jobu, "S"), (Is $jobu, "O"),
                     (Is $jobvt, "A"), (Is $jobvt, "S"), (Is $jobvt, "O"),
                     !con(Simple, (args ManagedReport:$superb))>;

defvar WideInPlace = (And (Is $jobz, "O"), (Less $m, $n));
defvar TallInPlace = (And (Is $jobz, "O"), (Not (Less $m, $n)));

def gesdd : Singular<(args Vectors:$jobz),
                     (Or (Is $jobz, "A"), WideInPlace), (Is $jobz, "S"), TallInPlace,
                     (Or (Is $jobz, "A"), TallInPlace), (Is $jobz, "S"), WideInPlace,
                     !con(Simple, (args Work:$iwork))>;

//===--- General matrices -------------------------------------------------===//

// runtime/linalg/procedures/Eigenvectors.h
def Eigenpairs : Procedure<"eigenpairs", 8>;
def RealEigenpairs : Procedure<"realEigenpairs", 10>;

class GeneralSpectrum<string precisions, dag values>
    : Lapack<precisions, !con((args Job:$jobvl, Job:$jobvr, Size:$n, (InOut (Matrix $n, $n)):$A),
        values, (args (Out (Pick (Is $jobvl, "V"), (Matrix $n, $n), (Matrix 0, 0))):$VL,
                      (Out (Pick (Is $jobvr, "V"), (Matrix $n, $n), (Matrix 0, 0))):$VR),
        Simple, (args Info:$info))> {
  let returnsEarly = (Equal $n, 0);
  let vectors = (args $VL, $VR);
}

defvar NoEigenpairs = [(Abandon (D (After $VL)), (D $A)), (Abandon (D (After $VR)), (D $A)),
                       NoValues, (Undefine (D $A))];

def geev : GeneralSpectrum<"sd", (args (Out (List $n)):$w, (Out (List $n)):$wi)> {
  let summary = "w + i wi := the eigenvalues of A, and VL and VR := its eigenvectors";
  let tangent = [(RealEigenpairs $A, (After $w), (After $wi), (After $VL), (After $VR), (D $A),
                                 (D (After $w)), (D (After $wi)), (D (After $VL)), (D (After $VR))),
                 (Undefine (D $A))];
  let tangentOnFailure = [(Abandon (D (After $wi)), (D $A))] # NoEigenpairs;
  let hasCloseValues = (HasClosePairs (After $w), (After $wi));
}

def complexGeev : GeneralSpectrum<"cz", (args (Out (List $n)):$w)> {
  let names = ["cgeev", "zgeev"];
  let summary = "w := the eigenvalues of A, and VL and VR := its eigenvectors";
  let tangent = [(Eigenpairs $A, (After $w), (After $VL), (After $VR), (D $A), (D (After $w)),
                             (D (After $VL)), (D (After $VR))), (Undefine (D $A))];
  let tangentOnFailure = NoEigenpairs;
  let hasCloseValues = (HasCloseValues (After $w));
}
