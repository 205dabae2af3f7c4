// Routines that several libraries add to BLAS. No rule calls them.

def axpby : Blas<"sdcz", (args Size:$n, (In Weight):$alpha, (In (Vector $n)):$x, (In Scalar):$beta,
                               (InOut (Vector $n)):$y)> {
  let summary = "y := alpha x + beta y";
  let idleAt = [0, 1];
  let tangent = [(set (D $y), (Add (Mul $beta, (D $y)), (Mul (D $beta), $y),
                                   (Mul $alpha, (D $x)), (Mul (D $alpha), $x)))];
}

class ProductInTriangle
    : Blas<"sdcz", (args Uplo:$uplo, Trans:$transa, Trans:$transb, Size:$n, Size:$k,
                         (In Weight):$alpha, (In (Op $transa, (Matrix $n, $k))):$A,
                         (In (Op $transb, (Matrix $k, $n))):$B, (In Scalar):$beta,
                         (InOut (Triangle $n, $uplo)):$C)> {
  let summary = "C := alpha op(A) op(B) + beta C, in one triangle";
  let tangent = [GeneralProduct];
}

def gemmt : ProductInTriangle;
def gemmtr : ProductInTriangle;

// Every library that has these routines takes R.
def CopyTrans : Flag<Trans.letters, Trans.codes, Trans.transposes, Trans.conjugates>;

// Row-major order transposes both matrices, which leaves the formula as it is.
class MatrixCopy<Access target>
    : Blas<"sdcz", (args Order:$order, CopyTrans:$trans, Size:$rows, Size:$cols,
                         (In Weight):$alpha, (In (Op $order, (Matrix $rows, $cols))):$A,
                         (target (Op $trans, (Op $order, (Matrix $rows, $cols)))):$B)> {
  let isCopy = 1;
  let tangent = [(set (D $B), (Add (Mul $alpha, (Op $trans, (D $A))),
                                   (Mul (D $alpha), (Op $trans, $A))))];
}

def omatcopy : MatrixCopy<Out> { let summary = "B := alpha op(A)"; }
def imatcopy : MatrixCopy<Over> { let summary = "B := alpha op(A), in the memory of A"; }
