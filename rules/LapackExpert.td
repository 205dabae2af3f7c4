// LAPACK: the expert drivers, which may equilibrate a system, refine its solution and bound the error.
//
// With fact = F the caller gives factors, and A as it was equilibrated. Refinement makes the solution
// that of A, so the factors have no part in its derivative. What a driver equilibrates itself has none,
// but the solution does not depend on it. In row-major order LAPACKE does not even hand back a scaled B.

// runtime/linalg/procedures/Expert.h
def Equilibration : Derived<"equilibration", 3, "#1", "1">;
def BandSolveBy : LinearMap<"bandSolveBy", 4>;

def Fact : Flag<"NEF">;
def PlainFact : Flag<"NF">;
def SystemTrans : Flag<"NTC", [], "TC", "C">;
let isUpdated = 1 in {
  def Equilibrated : Flag<"NRCB">;
  def BothEquilibrated : Flag<"NY">;
}

defvar HasFactors = (Is $fact, "F");
defvar Bounds = (args (Out (Matrix $n, $nrhs)):$X, (Out RealScalar):$rcond,
                      (Out (RealList $nrhs)):$ferr, (Out (RealList $nrhs)):$berr);
defvar EachBound = [(D (After $rcond)), (D (After $ferr)), (D (After $berr))];
defvar OfBounds = Estimated<EachBound, [(D $A), (D $B)]>.tangent #
                  [(If HasFactors, !foreach(y, EachBound, (Estimate y, (D $AF))))];
defvar NoExpertSolution = [(Taint (D (After $X)), (D $B)), (Abandon (D (After $X)), (D $A)),
                           (If (Not HasFactors), (Abandon (D $AF), (D $A)))];

// Solves for the tangent of X in place, and refines that once by the matrix, as the driver would.
class Refined<dag matrix, dag solve> {
  list<dag> tangent = [(define $side, (D $X)), solve, (define $first, (D $X)),
      (set (D $X), (Sub $side, (Mul matrix, $first))), solve, (set (D $X), (Add (D $X), $first))];
}

// The factors of one side of A, and the letters of equed at which they count.
class Scaling<string letters, dag factors, dag change> {
  dag counts = (Is $equed, letters);
  dag value = factors;
  dag tangent = change;
  dag operand = (InOut (RealList (Pick (Or (Is $fact, "E"), (And HasFactors, counts)), $n, 0)));
}

// `first` scales B, and `last` the solution. Where `swaps` holds they change places.
class ExpertSystem<dag change, dag matrix, dag solve, dag factorise, Scaling first, Scaling last,
                   dag swaps> {
  defvar ScalesB = (Pick swaps, last.counts, first.counts);
  defvar ScalesX = (Pick swaps, first.counts, last.counts);
  defvar OfB = (Pick swaps, last.value, first.value);
  defvar OfX = (Pick swaps, first.value, last.value);
  defvar IsScaled = (Not (Is $equed, "N"));
  defvar Scaled = [(If ScalesB,
        [(set (D $B), (Mul (AsDiagonal (Equilibration 1, $n, OfB)), (D $B))),
         (If HasFactors, [(Taint (D $B), first.tangent), (Taint (D $B), last.tangent)],
             (Abandon (D $B), (D $A)))]),
      (If (Is $fact, "E"), [(Abandon first.tangent, (D $A)), (Abandon last.tangent, (D $A)),
                            (If IsScaled, (Undefine (D $A)))])];
  defvar ByFactors = [(If HasFactors, [(Taint (D $X), first.tangent), (Taint (D $X), last.tangent)])];
  defvar Bounded = OfBounds # [(If HasFactors, !foreach(y, EachBound, (Estimate y, first.tangent)) #
                                               !foreach(y, EachBound, (Estimate y, last.tangent)))];
  list<dag> tangent = Bounded # [
      (set (D $X), (Sub (Mul (AsDiagonal (Equilibration ScalesB, $n, OfB)), (D $B)),
          (Mul (AsDiagonal (Equilibration (And ScalesB, (Not HasFactors)), $n, OfB)),
               (Mul change, (Solve (AsDiagonal (Equilibration (And ScalesX, HasFactors), $n, OfX)),
                                   (After $X))))))] # Refined<matrix, solve>.tangent # [
      (set (D $X), (Mul (AsDiagonal (Equilibration ScalesX, $n, OfX)), (D $X))),
      (If (Not HasFactors), (If (Or IsScaled, (Not (Wanted $AF))), (Abandon (D $AF), (D $A)),
                                [(set (D $AF), (D $A)), factorise]))] # ByFactors # Scaled;
  list<dag> tangentOnFailure = Bounded # NoExpertSolution # ByFactors # Scaled;
}

def OfRows : Scaling<"RB", (After $r), (D $r)>;
def OfColumns : Scaling<"CB", (After $c), (D $c)>;
def OfBothSides : Scaling<"Y", (After $s), (D $s)>;

class GeneralExpert<dag widths, dag matrix, dag factors, dag solve, dag factorise>
    : LargeLapack<"sdcz", !con((args Fact:$fact, SystemTrans:$trans, Size:$n), widths,
          (args Size:$nrhs, (InOut matrix):$A, (InOut factors):$AF, (InOut (Pivots $n)):$ipiv,
                Equilibrated:$equed, OfRows.operand:$r, OfColumns.operand:$c, RightHandSides:$B),
          Bounds, (args ManagedReport:$rpivot, Work:$work, Work:$work2, Info:$info))> {
  let summary = "X := inv(op(A)) B, refined, and AF := the LU factors of A";
  defvar System = ExpertSystem<(Op $trans, (D $A)), (Op $trans, (After $A)), solve, factorise, OfRows,
                               OfColumns, (Is $trans, "TC")>;
  let tangent = System.tangent;
  let tangentOnFailure = System.tangentOnFailure;
}

defvar LowerFactor = (Op $trans, (UnitLower (After $AF)));
defvar UpperFactor = (Op $trans, (Upper (After $AF)));

def gesvx : GeneralExpert<(args), (Matrix $n, $n), (Matrix $n, $n),
    (If (Is $trans, "N"),
        (set (D $X), (Solve UpperFactor, (Solve LowerFactor, (Permute (After $ipiv), (D $X))))),
        (set (D $X), (Unpermute (After $ipiv), (Solve LowerFactor, (Solve UpperFactor, (D $X)))))),
    (LuFactors (After $AF), (After $ipiv), (D $AF))>;

def gbsvx : GeneralExpert<(args Size:$kl, Size:$ku), (Band (Matrix $n, $n), $kl, $ku),
    BandLu<(Matrix $n, $n)>.factors,
    (set (D $X), (BandSolveBy $trans, (After $AF), (After $ipiv), (D $X))),
    (BandLuFactors (After $AF), (After $ipiv), $ku, (D $AF))>;

def posvx : LargeLapack<"sdcz", !con((args Fact:$fact, Uplo:$uplo, Size:$n, Size:$nrhs,
      (InOut (Hermitian $n, $uplo)):$A, (InOut (RealDiagonalTriangle $n, $uplo)):$AF,
      BothEquilibrated:$equed, OfBothSides.operand:$s, RightHandSides:$B), Bounds,
      (args Work:$work, Work:$work2, Info:$info))> {
  let summary = "X := inv(A) B, refined, and AF := L, where A = L L^H";
  defvar L = (AsLower $uplo, (After $AF));
  defvar System = ExpertSystem<(D $A), (After $A), (set (D $X), (Solve (H L), (Solve L, (D $X)))),
      (Cholesky L, (AsLower $uplo, (D $AF))), OfBothSides, OfBothSides, (Is $uplo, "U")>;
  let tangent = System.tangent;
  let tangentOnFailure = System.tangentOnFailure;
}

def sysvx : LargeLapack<"sdcz", !con((args PlainFact:$fact, Uplo:$uplo, Size:$n, Size:$nrhs,
      (In (Symmetric $n, $uplo)):$A, (InOut (Triangle $n, $uplo)):$AF, (InOut (Pivots $n)):$ipiv,
      (In (Matrix $n, $nrhs)):$B), Bounds,
      (args Work:$work, WorkSize:$lwork, Work:$work2, Info:$info))> {
  let summary = "X := inv(A) B, refined, and AF := L and D, where A = L D L^T";
  let tangent = OfBounds # [(set (D $X), (Sub (D $B), (Mul (D $A), (After $X))))] #
      Refined<(Mul 1, $A), (set (D $X), (IndefiniteSolve 0, (After $AF), (After $ipiv), (D $X)))>.tangent #
      [(If (Not HasFactors), [(set (D $AF), (D $A)),
          (If (Wanted $AF), (IndefiniteFactors 0, (After $AF), (After $ipiv), (D $AF)))])];
  let tangentOnFailure = OfBounds # NoExpertSolution;
}
