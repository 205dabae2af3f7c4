// LAPACK: symmetric and Hermitian matrices that need not be definite.

// runtime/linalg/procedures/Indefinite.h
def IndefiniteSolve : LinearMap<"indefiniteSolve", 4>;
def IndefiniteFactors : Procedure<"indefiniteFactors", 4>;
def IndefiniteSolution : Procedure<"indefiniteSolution", 6>;
def IndefiniteInverse : Procedure<"indefiniteInverse", 5>;

class Pivoting<bit isHermitian, bit isRook> {
  int kind = !add(isHermitian, !mul(2, isRook));
  string precisions = !if(isHermitian, "cz", "sdcz");
  string product = !if(isHermitian, "L D L^H", "L D L^T");
  dag matrix = !if(isHermitian, (Hermitian $n, $uplo), (Symmetric $n, $uplo));
  dag factors = !if(isHermitian, (RealDiagonalTriangle $n, $uplo), (Triangle $n, $uplo));
  dag factorise = (IndefiniteFactors kind, (After $A), (After $ipiv), (D (After $A)));
}

def OfSymmetric : Pivoting<0, 0>;
def OfHermitian : Pivoting<1, 0>;
def OfSymmetricByRook : Pivoting<0, 1>;
def OfHermitianByRook : Pivoting<1, 1>;

class IndefiniteDriver<Pivoting by>
    : Lapack<by.precisions, (args Uplo:$uplo, Size:$n, Size:$nrhs, (InOut by.matrix, by.factors):$A,
                                  (Out (Pivots $n)):$ipiv, RightHandSides:$B, Work:$work,
                                  WorkSize:$lwork, Info:$info)> {
  let summary = "B := inv(A) B and A := L and D, where A = " # by.product;
  let tangent = [(set (D $B), (IndefiniteSolve by.kind, (After $A), (After $ipiv), Imbalance)),
                 (If (Wanted $A), by.factorise)];
  let tangentOnFailure = [(Undefine (D $A))];
}

class IndefiniteFactorisation<Pivoting by>
    : Lapack<by.precisions, (args Uplo:$uplo, Size:$n, (InOut by.matrix, by.factors):$A,
                                  (Out (Pivots $n)):$ipiv, Work:$work, WorkSize:$lwork, Info:$info)> {
  let summary = "A := L and D, where A = " # by.product;
  let tangent = [by.factorise];
  let tangentOnFailure = [(Undefine (D $A))];
}

class IndefiniteSubstitution<Pivoting by>
    : Lapack<by.precisions, (args Uplo:$uplo, Size:$n, Size:$nrhs, (In by.factors):$A,
                                  (In (Pivots $n)):$ipiv, RightHandSides:$B, Info:$info)> {
  let summary = "B := inv(" # by.product # ") B";
  let tangent = [(IndefiniteSolution by.kind, $A, $ipiv, (After $B), (D $A), (D $B))];
}

class IndefiniteInversion<Pivoting by>
    : Lapack<by.precisions, (args Uplo:$uplo, Size:$n, (InOut by.factors, by.matrix):$A,
                                  (In (Pivots $n)):$ipiv, Work:$work, Info:$info)> {
  let summary = "A := inv(" # by.product # "), in one triangle";
  let tangent = [(IndefiniteInverse by.kind, $A, $ipiv, (After $A), (D $A))];
}

def sysv : IndefiniteDriver<OfSymmetric>;
def hesv : IndefiniteDriver<OfHermitian>;

def sytrf : IndefiniteFactorisation<OfSymmetric>;
def hetrf : IndefiniteFactorisation<OfHermitian>;
def sytrf_rook : IndefiniteFactorisation<OfSymmetricByRook>;
def hetrf_rook : IndefiniteFactorisation<OfHermitianByRook>;

def sytrs : IndefiniteSubstitution<OfSymmetric>;
def hetrs : IndefiniteSubstitution<OfHermitian>;
def sytrs_rook : IndefiniteSubstitution<OfSymmetricByRook>;
def hetrs_rook : IndefiniteSubstitution<OfHermitianByRook>;

def sytri : IndefiniteInversion<OfSymmetric>;
def hetri : IndefiniteInversion<OfHermitian>;
def sytri_rook : IndefiniteInversion<OfSymmetricByRook>;
def hetri_rook : IndefiniteInversion<OfHermitianByRook>;
