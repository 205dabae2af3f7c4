// BLAS level 3: matrices.

defvar GeneralProduct = (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                          (Mul (D $alpha), (Op $transa, $A), (Op $transb, $B)),
                                          (Mul $alpha, (Op $transa, (D $A)), (Op $transb, $B)),
                                          (Mul $alpha, (Op $transa, $A), (Op $transb, (D $B)))));

def gemm : Blas<"sdcz", (args Trans:$transa, Trans:$transb, Size:$m, Size:$n, Size:$k,
                              (In Weight):$alpha, (In (Op $transa, (Matrix $m, $k))):$A,
                              (In (Op $transb, (Matrix $k, $n))):$B, (In Scalar):$beta,
                              (InOut (Matrix $m, $n)):$C)> {
  let summary = "C := alpha op(A) op(B) + beta C";
  let idleAt = [0, 1];
  let tangent = [GeneralProduct];
  let hasDirectKernel = 1;
}

class MirroredOnMatrix<string precisions, Shape mirrored>
    : Blas<precisions, (args Side:$side, Uplo:$uplo, Size:$m, Size:$n, (In Weight):$alpha,
                             (In (mirrored (Either $side, $m, $n), $uplo)):$A,
                             (In (Matrix $m, $n)):$B, (In Scalar):$beta,
                             (InOut (Matrix $m, $n)):$C)> {
  let summary = "C := alpha A B + beta C, or alpha B A + beta C";
  let idleAt = [0, 1];
  let tangent = [(Sided $side, (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                                 (Mul (D $alpha), $A, $B), (Mul $alpha, (D $A), $B),
                                                 (Mul $alpha, $A, (D $B)))))];
}

def symm : MirroredOnMatrix<"sdcz", Symmetric>;
def hemm : MirroredOnMatrix<"cz", Hermitian>;

//===--- Updates ----------------------------------------------------------===//

// What tells a symmetric update from a Hermitian one.
class Symmetry<string precisions_, Turn turn_, Flag trans_, Shape real_, Shape weight_,
               Shape triangle_, list<dag> last_> {
  string precisions = precisions_;
  Turn turn = turn_;
  Flag trans = trans_;
  Shape real = real_;
  Shape weight = weight_;
  Shape triangle = triangle_;
  list<dag> last = last_;
}

def Symmetrical : Symmetry<"sdcz", T, PlainTrans, Scalar, Weight, Triangle, []>;
// Unless they return at once, these zero the imaginary parts of the diagonal.
def SelfAdjoint : Symmetry<"cz", H, Adjoint, RealScalar, RealWeight, RealDiagonalTriangle,
    [(If (Not (And (Holds $beta, 1), (Or (Holds $alpha, 0), (Equal $k, 0)))),
         (DropImaginaryDiagonal (D $C)))]>;

class RankKUpdate<Symmetry s, Turn turn = s.turn>
    : Blas<s.precisions, (args Uplo:$uplo, s.trans:$trans, Size:$n, Size:$k, (In s.weight):$alpha,
                               (In (Op $trans, (Matrix $n, $k))):$A, (In s.real):$beta,
                               (InOut !setdagop((? $n, $uplo), s.triangle)):$C)> {
  let summary = "C := alpha op(A) op(A)^" # turn # " + beta C, in one triangle";
  let idleAt = [0, 1];
  let tangent = [(define $X, (Op $trans, $A)), (define $dX, (Op $trans, (D $A))),
                 (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
                                   (Mul (D $alpha), $X, (turn $X)), (Mul $alpha, $dX, (turn $X)),
                                   (Mul $alpha, $X, (turn $dX))))] # s.last;
}

def syrk : RankKUpdate<Symmetrical>;
def herk : RankKUpdate<SelfAdjoint>;

class RankTwoKUpdate<Symmetry s, Turn turn = s.turn>
    : Blas<s.precisions, (args Uplo:$uplo, s.trans:$trans, Size:$n, Size:$k, (In Weight):$alpha,
                               (In (Op $trans, (Matrix $n, $k))):$A,
                               (In (Op $trans, (Matrix $n, $k))):$B, (In s.real):$beta,
                               (InOut !setdagop((? $n, $uplo), s.triangle)):$C)> {
  let summary = "C := M + M^" # turn # " + beta C, in one triangle, for M = alpha op(A) op(B)^"
                # turn;
  let idleAt = [0, 1];
  let tangent = [(define $X, (Op $trans, $A)), (define $dX, (Op $trans, (D $A))),
                 (define $Y, (Op $trans, $B)), (define $dY, (Op $trans, (D $B))),
      (set (D $C), (Add (Mul $beta, (D $C)), (Mul (D $beta), $C),
          (Mul (D $alpha), $X, (turn $Y)), (Mul (turn (D $alpha)), $Y, (turn $X)),
          (Mul $alpha, $dX, (turn $Y)), (Mul (turn $alpha), $Y, (turn $dX)),
          (Mul $alpha, $X, (turn $dY)), (Mul (turn $alpha), $dY, (turn $X))))] # s.last;
}

def syr2k : RankTwoKUpdate<Symmetrical>;
def her2k : RankTwoKUpdate<SelfAdjoint>;

//===--- Triangles --------------------------------------------------------===//

class TriangleOnMatrix
    : Blas<"sdcz", (args Side:$side, Uplo:$uplo, Trans:$transa, Diag:$diag, Size:$m, Size:$n,
                         (In Weight):$alpha,
                         (In (Triangular (Either $side, $m, $n), $uplo, $diag)):$A,
                         (InOut (Matrix $m, $n)):$B)>;

// With a weight of zero the triangle is not read, and may be singular.
class UnlessZero<dag unweighted, dag general> {
  list<dag> tangent = [(Sided $side, (If (Vanishes $alpha),
                                         (set (D $B), (Mul (D $alpha), unweighted)),
                                         (set (D $B), general)))];
}

def trmm : TriangleOnMatrix {
  let summary = "B := alpha op(A) B, or alpha B op(A)";
  let tangent = UnlessZero<(Mul (Op $transa, $A), $B),
      (Add (Mul (Op $transa, $A), (Add (Mul $alpha, (D $B)), (Mul (D $alpha), $B))),
           (Mul $alpha, (Op $transa, (D $A)), $B))>.tangent;
}

def trsm : TriangleOnMatrix {
  let summary = "B := alpha inv(op(A)) B, or alpha B inv(op(A))";
  let tangent = UnlessZero<(Solve (Op $transa, $A), $B),
      (Solve (Op $transa, $A), (Sub (Add (Mul $alpha, (D $B)), (Mul (D $alpha), $B)),
                                    (Mul (Op $transa, (D $A)), (After $B))))>.tangent;
}
