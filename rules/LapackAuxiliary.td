// LAPACK: copies, scalings, norms and condition estimates.

def Half : Flag<"ULA"> { let isOpen = 1; }
def Trapezoid : Shape<"trapezoid", 3, "#0", "#1", [Half]>;

def lacpy : Lapack<"sdcz", (args Half:$uplo, Size:$m, Size:$n, (In (Trapezoid $m, $n, $uplo)):$A,
                                 (Out (Trapezoid $m, $n, $uplo)):$B, Status:$info)> {
  let summary = "B := A, in one half or in both";
  let isCopy = 1;
  let tangent = [(set (D $B), (D $A))];
}

def laset : Lapack<"sdcz", (args Half:$uplo, Size:$m, Size:$n, (In Scalar):$alpha,
                                 (In Scalar):$beta, (Out (Trapezoid $m, $n, $uplo)):$A,
                                 Status:$info)> {
  let summary = "A := beta on the diagonal and alpha off it, in one half or in both";
  let tangent = [(set (D $A), (Broadcast (D $alpha), $m, $n)),
                 (set (Diagonal (D $A)), (Broadcast (D $beta), (Min $m, $n), 1))];
}

def RowsReached : Test<"rowsReached", 1>;

// With no columns, the pivots are not read.
defvar RowsExchanged = (Pick (Less 0, $n), (RowsReached $ipiv), 0);

def laswp : Lapack<"sdcz", (args Size:$n, (InOut (Matrix RowsExchanged, $n)):$A, Int:$k1,
                                 Int:$k2, (In (Interchanges $k1, $k2)):$ipiv, Status:$info)> {
  let summary = "A := P A";
  let tangent = [(set (D $A), (Permute $ipiv, (D $A)))];
}

// runtime/linalg/procedures/Norms.h
def Rescale : Procedure<"rescale", 3>;
def MatrixNorm : Procedure<"matrixNorm", 5>;
def MatrixNormAtKink : Procedure<"matrixNormAtKink", 6>;
def Estimate : Procedure<"estimate", 2>; // runtime/linalg/procedures/Estimates.h

// An output of a driver that has this many estimates where the condition holds, and their tangents.
class Estimates<dag condition, int count = 1> {
  dag operand = (Out (RealList (Pick condition, count, 0)));
}
class Estimated<list<dag> estimates, list<dag> inputs> {
  list<dag> tangent = !foldl([]<dag>, estimates, all, y,
                             all # [(set y, 0)] # !foreach(x, inputs, (Estimate y, x)));
}

def MatrixType : Flag<"GLUHBQZ">;
def OfType : Shape<"ofType", 5, "#1", "#2"> { let isStructured = 1; }

def lascl : Lapack<"sdcz", (args MatrixType:$type, Int:$kl, Int:$ku, (In RealScalar):$cfrom,
                                 (In RealScalar):$cto, Size:$m, Size:$n,
                                 (InOut (OfType $type, $m, $n, $kl, $ku)):$A, Info:$info)> {
  let summary = "A := A cto / cfrom";
  let tangent = [(Rescale $cfrom, $cto, (D $A)),
                 (set (D $A), (Add (D $A), (Mul (Divided $cfrom, (D $cto)), $A),
                                   (Mul (Neg (Divided $cfrom, (D $cfrom))), (After $A))))];
}

def NormKind : Flag<"M1OIFE">;
def OpenUplo : Flag<"UL"> {
  let kind = "Uplo";
  let isOpen = 1;
}

class Norm<dag sizes, dag shape, string precisions = "sdcz">
    : Lapack<precisions, !con((args NormKind:$norm), sizes,
                              (args (In shape):$A, Work:$work, (Result Length):$r))> {
  let summary = "the largest entry, column sum or row sum of |A|, or its Frobenius norm";
  let tangent = [(set (D $r), 0),
                 (If (Equal (Hint $A), 0), (MatrixNorm $norm, $A, (After $r), (D $A), (D $r)),
                     (MatrixNormAtKink (Hint $A), $norm, $A, (After $r), (D $A), (D $r)))];
}

def lange : Norm<(args Size:$m, Size:$n), (Matrix $m, $n)>;
def lansy : Norm<(args OpenUplo:$uplo, Size:$n), (Symmetric $n, $uplo)>;
def lanhe : Norm<(args OpenUplo:$uplo, Size:$n), (Hermitian $n, $uplo), "cz">;
def langb : Norm<(args Size:$n, Size:$kl, Size:$ku), (ByRows (Band (Matrix $n, $n), $kl, $ku))>;

def OperatorNorm : Flag<"1OI">;

class Condition<dag first, dag shape, dag more, list<dag> byMore>
    : Lapack<"sdcz", !con(first, (args (In shape):$A), more,
                          (args (Out RealScalar):$rcond, Work:$work, Work:$work2, Info:$info))> {
  let summary = "rcond := an estimate that has no derivative, and may only steer branches";
  let isEstimate = 1;
  let tangent = [(set (D $rcond), 0), (Estimate (D $rcond), (D $A))] # byMore;
  let tangentOnFailure = tangent;
}

class ConditionOfFactors<dag first, dag shape, dag pivots = (args)>
    : Condition<first, shape, !con(pivots, (args (In RealScalar):$anorm)),
                [(Estimate (D $rcond), (D $anorm))]>;

def gecon : ConditionOfFactors<(args OperatorNorm:$norm, Size:$n), (Matrix $n, $n)>;
def pocon : ConditionOfFactors<(args Uplo:$uplo, Size:$n), (Triangle $n, $uplo)>;
def gbcon : ConditionOfFactors<(args OperatorNorm:$norm, Size:$n, Size:$kl, Size:$ku),
                               BandLu<(Matrix $n, $n)>.factors, (args (In (Pivots $n)):$ipiv)>;
def trcon : Condition<(args OperatorNorm:$norm, Uplo:$uplo, Diag:$diag, Size:$n),
                      (Triangular $n, $uplo, $diag), (args), []>;
