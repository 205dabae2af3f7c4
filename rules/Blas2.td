// BLAS level 2: a matrix and vectors. Dense, band and packed storage share each formula.

// OpenBLAS's O, U, S and D are N, T, R and C with the vector conjugated.
def VectorTrans : Flag<"NTCROUSD", Trans.codes, "TCUD", "CRSD"> {
  let extensions = "ROUSD";
  let complexOnly = "OUSD";
}

defvar Given = (ConjIf $x, (Is $trans, "OUSD"));

class GeneralOnVector<dag widths, dag shape>
    : Blas<"sdcz", !con((args VectorTrans:$trans, Size:$m, Size:$n), widths,
                        (args (In Weight):$alpha, (In shape):$A,
                              (In (Vector (Either $trans, $n, $m))):$x, (In Scalar):$beta,
                              (InOut (Vector (Either $trans, $m, $n))):$y))> {
  let summary = "y := alpha op(A) x + beta y";
  let returnsEarly = (IsEmpty shape);
  let idleAt = [0, 1];
  let tangent = [(set (D $y), (Add (Mul $beta, (D $y)), (Mul (D $beta), $y),
                                   (Mul (D $alpha), (Op $trans, $A), Given),
                                   (Mul $alpha, (Op $trans, (D $A)), Given),
                                   (Mul $alpha, (Op $trans, $A),
                                        (ConjIf (D $x), (Is $trans, "OUSD")))))];
}

def gemv : GeneralOnVector<(args), (Matrix $m, $n)>;
def gbmv : GeneralOnVector<(args Size:$kl, Size:$ku), (Band (Matrix $m, $n), $kl, $ku)>;

// OpenBLAS's V and M are U and L with the matrix conjugated.
def ConjugatingUplo : Flag<"ULVM", Uplo.codes> {
  let kind = "Uplo";
  let extensions = "VM";
  let complexOnly = "VM";
}

class HermitianOnVector<string real, dag widths, dag shape>
    : Blas<"sdcz", !con((args ConjugatingUplo:$uplo, Size:$n), widths,
                        (args (In Weight):$alpha, (In shape):$A, (In (Vector $n)):$x,
                              (In Scalar):$beta, (InOut (Vector $n)):$y))> {
  let realName = real;
  let summary = "y := alpha A x + beta y";
  defvar M = (ConjIf $A, (Is $uplo, "VM"));
  let idleAt = [0, 1];
  let tangent = [(set (D $y), (Add (Mul $beta, (D $y)), (Mul (D $beta), $y),
                                   (Mul (D $alpha), M, $x),
                                   (Mul $alpha, (ConjIf (D $A), (Is $uplo, "VM")), $x),
                                   (Mul $alpha, M, (D $x))))];
}

def hemv : HermitianOnVector<"symv", (args), (Hermitian $n, $uplo)>;
def hbmv : HermitianOnVector<"sbmv", (args Size:$k), (Band (Hermitian $n, $uplo), $k, $k)>;
def hpmv : HermitianOnVector<"spmv", (args), (Packed (Hermitian $n, $uplo))>;

//===--- Triangles --------------------------------------------------------===//

class TriangleOnVector<dag widths, dag shape>
    : Blas<"sdcz", !con((args Uplo:$uplo, Trans:$trans, Diag:$diag, Size:$n), widths,
                        (args (In shape):$A, (InOut (Vector $n)):$x))>;

class TriangleTimesVector<dag widths, dag shape> : TriangleOnVector<widths, shape> {
  let summary = "x := op(A) x";
  let tangent = [(set (D $x), (Add (Mul (Op $trans, $A), (D $x)), (Mul (Op $trans, (D $A)), $x)))];
}

def trmv : TriangleTimesVector<(args), (Triangular $n, $uplo, $diag)>;
def tbmv : TriangleTimesVector<(args Size:$k), (Band (Triangular $n, $uplo, $diag), $k, $k)>;
def tpmv : TriangleTimesVector<(args), (Packed (Triangular $n, $uplo, $diag))>;

class TriangleIntoVector<dag widths, dag shape> : TriangleOnVector<widths, shape> {
  let summary = "x := inv(op(A)) x";
  let tangent = [(set (D $x), (Solve (Op $trans, $A),
                                     (Sub (D $x), (Mul (Op $trans, (D $A)), (After $x)))))];
}

def trsv : TriangleIntoVector<(args), (Triangular $n, $uplo, $diag)>;
def tbsv : TriangleIntoVector<(args Size:$k), (Band (Triangular $n, $uplo, $diag), $k, $k)>;
def tpsv : TriangleIntoVector<(args), (Packed (Triangular $n, $uplo, $diag))>;

//===--- Updates ----------------------------------------------------------===//

class RankOneUpdate<string precisions, Turn turn>
    : Blas<precisions, (args Size:$m, Size:$n, (In Weight):$alpha, (In (Vector $m)):$x,
                             (In (Vector $n)):$y, (InOut (Matrix $m, $n)):$A)> {
  let summary = "A := alpha x y^" # turn # " + A";
  let idleAt = [0];
  let tangent = [(set (D $A), (Add (D $A), (Mul (D $alpha), $x, (turn $y)),
                                   (Mul $alpha, (D $x), (turn $y)),
                                   (Mul $alpha, $x, (turn (D $y)))))];
}

def ger : RankOneUpdate<"sd", T>;
def geru : RankOneUpdate<"cz", T>;
def gerc : RankOneUpdate<"cz", H>;

// Unless they return at once, these zero the imaginary parts of the diagonal.
defvar MakeDiagonalReal = (If (Not (Holds $alpha, 0)), (DropImaginaryDiagonal (D $A)));

class HermitianRankOne<string real, dag shape>
    : Blas<"sdcz", (args Uplo:$uplo, Size:$n, (In RealWeight):$alpha, (In (Vector $n)):$x,
                         (InOut shape):$A)> {
  let realName = real;
  let summary = "A := alpha x x^H + A, in one triangle";
  let idleAt = [0];
  let tangent = [(set (D $A), (Add (D $A), (Mul (D $alpha), $x, (H $x)),
                                   (Mul $alpha, (D $x), (H $x)), (Mul $alpha, $x, (H (D $x))))),
                 MakeDiagonalReal];
}

def her : HermitianRankOne<"syr", (RealDiagonalTriangle $n, $uplo)>;
def hpr : HermitianRankOne<"spr", (Packed (RealDiagonalTriangle $n, $uplo))>;

class HermitianRankTwo<string real, dag shape>
    : Blas<"sdcz", (args Uplo:$uplo, Size:$n, (In Weight):$alpha, (In (Vector $n)):$x,
                         (In (Vector $n)):$y, (InOut shape):$A)> {
  let realName = real;
  let summary = "A := alpha x y^H + conj(alpha) y x^H + A, in one triangle";
  let idleAt = [0];
  let tangent = [(set (D $A), (Add (D $A),
      (Mul (D $alpha), $x, (H $y)), (Mul (H (D $alpha)), $y, (H $x)),
      (Mul $alpha, (D $x), (H $y)), (Mul (H $alpha), $y, (H (D $x))),
      (Mul $alpha, $x, (H (D $y))), (Mul (H $alpha), (D $y), (H $x)))), MakeDiagonalReal];
}

def her2 : HermitianRankTwo<"syr2", (RealDiagonalTriangle $n, $uplo)>;
def hpr2 : HermitianRankTwo<"spr2", (Packed (RealDiagonalTriangle $n, $uplo))>;
