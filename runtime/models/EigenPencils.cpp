// Gives Eigen's QZ decomposition and generalised eigenpairs their derivatives.
//
// With (A, B) scaled and turned to (P, D) = (c A + s B, c B - s A), so that P is regular, the
// pencil has the eigenvectors of inv(P) D. Z follows those as Schur's vectors do, and Q follows P
// Z. The gauge of a block is that which makes T's block diagonal.
#include "EigenSchur.h"
#include "Matrix.h"

namespace ligase::rt::eigen {

namespace {

/// A = Q S Z^T and B = Q T Z^T, where Eigen's Z is the transpose of this one.
template <class R> class Pencil {
  using C = Complex<R>;

public:
  LIGASE_INLINE Pencil(R *First, R *Second, const Operand<R> &S, const Operand<R> &T,
                       const Operand<R> &Q, const Operand<R> &Z)
      : N(S.Rows), A(packedAt(First, N, N)), B(packedAt(Second, N, N)), S(S.view()), T(T.view()),
        Q(Q.view()), Z(Z.view().transposed()), P(allocated<R>(N, N)), Quotient(allocated<R>(N, N)) {
  }
  Pencil(const Pencil &) = delete;
  Pencil &operator=(const Pencil &) = delete;
  LIGASE_INLINE ~Pencil() { free(A.Data), free(B.Data), free(P.Data), free(Quotient.Data); }

  /// Finds P and inv(P) D, and returns whether the pencil is regular.
  LIGASE_OUTLINE bool standardise() {
    if (N == 0 || !isFinite(A) || !isFinite(B))
      return false;
    ScaleA = largestOf(A) > 0 ? 1 / largestOf(A) : 1,
    ScaleB = largestOf(B) > 0 ? 1 / largestOf(B) : 1;
    chooseAngle();
    dense::Matrix Regular(N, N), Other(N, N);
    for (Index J = 0; J < N; ++J)
      for (Index I = 0; I < N; ++I) {
        const R OfA = ScaleA * A.get(I, J), OfB = ScaleB * B.get(I, J);
        put(P, I, J, Cosine * OfA + Sine * OfB);
        Regular(I, J) = P.get(I, J), Other(I, J) = Cosine * OfB - Sine * OfA;
      }
    const dense::Matrix Inverse = dense::inverse(Regular);
    if (!Inverse || !(frozen(dense::distance(Inverse)) * Epsilon<R> < 1e-3))
      return false;
    const dense::Matrix Product = Inverse * Other;
    fill(Quotient, [&](Index I, Index J) { return R(Product(I, J)); });
    return true;
  }

  LIGASE_INLINE Eigenpairs<R> eigenpairs() const {
    return {Quotient, [this](Index J) {
              const auto [Alpha, Beta] = givenPair(J);
              return (C(Cosine * Beta) - C(Sine) * Alpha) / (C(Cosine) * Alpha + C(Sine * Beta));
            }};
  }

  /// Some alpha and beta for an eigenvalue of inv(P) D.
  LIGASE_INLINE C alphaOf(C Value) const { return (C(Cosine) - C(Sine) * Value) * C(ScaleB); }
  LIGASE_INLINE C betaOf(C Value) const { return (C(Sine) + C(Cosine) * Value) * C(ScaleA); }

  /// Gives Q, Z, S and T their derivatives. Where T's block has one singular value twice, the gauge
  /// has none, unless it is `Held`.
  LIGASE_OUTLINE void derive(const Eigenpairs<R> &Pairs, bool IsHeld) const {
    freeze(Q), freeze(Z);
    for (const bool IsRight : {true, false})
      followBasis(IsRight ? Z : Q, S, IsRight ? Pairs.basis(S) : productOf(P, Z));
    for (Index J = 0; J < N; J = blockOf(S, J).End)
      if (blockOf(S, J).size() > 1)
        diagonalise(J, IsHeld);
    for (const bool IsFirst : {true, false})
      deriveForm(IsFirst ? S : T, S, Q, IsFirst ? A : B, Z);
  }

  LIGASE_INLINE R undefined() const { return undefinedBy(A) + undefinedBy(B); }

  /// Eigen's alpha and beta for the scaled pencil, without derivatives.
  LIGASE_OUTLINE std::pair<C, R> givenPair(Index J) const {
    const Range Block = blockOf(S, J);
    const auto Beta = [&](Index I) { return ScaleB * frozen(T.get(I, I)); };
    if (Block.size() == 1)
      return {ScaleA * frozen(S.get(J, J)), Beta(J)};
    R Entries[4];
    const View<R> Divided = packedAt(Entries, 2, 2);
    fill(Divided, [&](Index I, Index K) {
      return ScaleA * frozen(S.get(Block.Begin + I, Block.Begin + K)) / Beta(Block.Begin + K);
    });
    return {valueOf(Divided, {0, 2}, J - Block.Begin), 1};
  }

  const Index N;
  const View<R> A, B, S, T, Q, Z;

private:
  /// Of more angles than there are eigenvalues, takes that which is furthest from all.
  LIGASE_OUTLINE void chooseAngle() {
    R Best = -1;
    for (Index Each = 0; Each <= 2 * N; ++Each) {
      const double Angle = M_PI * (double(Each) + 0.4) / double(2 * N + 1);
      const R Along = R(cos(Angle)), Across = R(sin(Angle));
      R Nearest = 2;
      for (Index J = 0; J < N; ++J) {
        const auto [Alpha, Beta] = givenPair(J);
        Nearest = least(
            sizeOf(C(Along) * Alpha + C(Across * Beta)) / (sizeOf(Alpha) + sizeOf(Beta)), Nearest);
      }
      if (Nearest > Best)
        Best = Nearest, Cosine = Along, Sine = Across;
    }
  }

  /// Turns the block that starts at `J` by angles whose values are zero. For T's block (a, p; q, b)
  /// the tangent of their sum is (q + p) / (a - b), and that of their difference (q - p) / (a + b).
  LIGASE_OUTLINE void diagonalise(Index J, bool IsHeld) const {
    const View<R> Moved = productOf(B, Z.columns({J, J + 2}));
    const View<R> Block = productOf(Q.columns({J, J + 2}).transposed(), Moved);
    const auto Angle = [&](R Sign) {
      const R Off = withValue(Block.get(1, 0) + Sign * Block.get(0, 1), R(0));
      const R Gap = Block.get(0, 0) - Sign * Block.get(1, 1);
      if (sizeOf(Gap) > rootOfEpsilon<R>() * largestOf(Block))
        return R(atan(Off / Gap));
      return IsHeld ? R(0) : undefinedBy(B);
    };
    const R Sum = Angle(1), Difference = Angle(-1);
    for (const bool IsLeft : {true, false}) {
      const View<R> X = IsLeft ? Q : Z;
      const R Own = (IsLeft ? Sum + Difference : Sum - Difference) / 2;
      const R Along = R(cos(Own)), Across = R(sin(Own));
      for (Index I = 0; I < N; ++I) {
        const R First = X.get(I, J), Second = X.get(I, J + 1);
        put(X, I, J, withValue(Along * First + Across * Second, First));
        put(X, I, J + 1, withValue(Along * Second - Across * First, Second));
      }
    }
    free(Moved.Data), free(Block.Data);
  }

  const View<R> P, Quotient;
  R ScaleA = 1, ScaleB = 1, Cosine = 1, Sine = 0;
};

template <class R> LIGASE_INLINE void deriveQz(Pencil<R> &&Of, bool Succeeded) {
  Index First = 0;
  if (Succeeded && Of.standardise()) {
    Of.derive(Of.eigenpairs(), /*IsHeld=*/false);
    First = firstRepeated<R>(Of.N, [&](Index J) { return Of.givenPair(J); });
  }
  if (First == Of.N)
    return;
  const R Any = Of.undefined();
  for (const View<R> *Each : {&Of.S, &Of.T, &Of.Q, &Of.Z})
    undefine(Each->columns({First, Of.N}), Any);
}

template <class R>
LIGASE_INLINE bool hasEqualQuotients(const View<Complex<R>> &Alpha, const R *Beta) {
  const auto Pair = [&](Index J) { return std::pair(Alpha.get(J, 0), Beta[J]); };
  return firstRepeated<R>(Alpha.Rows, Pair) < Alpha.Rows;
}

/// `X` may have no columns. Where values repeat, only the quotients of `Alphas` and `Beta` get
/// their derivatives.
template <class R>
LIGASE_INLINE void deriveGeneralised(Pencil<R> &&Of, Complex<R> *Alphas, R *Beta,
                                     const View<Complex<R>> &X) {
  using C = Complex<R>;
  const View<C> Alpha = packedAt(Alphas, Of.N, 1);
  if (!Of.standardise()) {
    const R Any = Of.undefined();
    undefine(Alpha, C(Any, Any)), undefine(X, C(Any, Any)), undefine(packedAt(Beta, Of.N, 1), Any);
    return;
  }
  const Eigenpairs<R> Pairs = Of.eigenpairs();
  const bool HasRepeats = hasEqualQuotients(Alpha, Beta);
  Of.derive(Pairs, /*IsHeld=*/true);
  for (Index J = 0; J < Of.N; ++J) {
    const Range Block = blockOf(Of.S, J);
    const bool IsPair = Block.size() > 1;
    const auto OfT = [&](Index I, Index K) { return Of.T.get(Block.Begin + I, Block.Begin + K); };
    const C Given = frozen(Alpha.get(J, 0));
    C Value = Pairs.value(J), Over = Of.S.get(J, J);
    R Under = IsPair ? OfT(0, 0) * OfT(1, 1) - OfT(0, 1) * OfT(1, 0) : OfT(0, 0);
    if (IsPair) {
      Under = HasRepeats ? frozen(Under) : Under;
      Over = C(Under) * Of.alphaOf(Value) / Of.betaOf(Value);
      Over = (frozen(Over.Im) < 0) == (Given.Im < 0) ? Over : conj(Over);
    } else if (HasRepeats) {
      const R First = Of.alphaOf(Value.Re).Re, Second = Of.betaOf(Value.Re).Re;
      const R Factor =
          frozen((Given.Re * First + Beta[J] * Second) / (First * First + Second * Second));
      Over = Factor * First, Under = Factor * Second;
    }
    put(Alpha, J, 0, withValue(Over, Given));
    Beta[J] = withValue(Under, Beta[J]);
    if (X.Cols == 0)
      continue;
    // For an infinite value Eigen gives the Schur vector.
    const View<C> Own = columnOf(X, J);
    if (sizeOf(Beta[J]) < std::numeric_limits<R>::min()) {
      update(Own, [&](Index I, Index, C Old) { return withValue(C(Of.Z.get(I, J)), Old); });
      continue;
    }
    // Eigen's first value of a pair is the lower, and a real vector needs no gauge.
    const bool IsUpper = Given.Im * frozen(Beta[J]) > 0;
    const View<R> Anchor = allocated<R>(Of.N, 1);
    fill(Anchor, [&](Index I, Index) {
      return IsPair ? Of.Z.get(I, Block.End - 1) : frozen(Own.get(I, 0).Re);
    });
    const View<C> Vector = Pairs.anchored(IsUpper ? Block.Begin : Block.End - 1, Anchor, false,
                                          [&](Index I) { return Own.get(I, 0); });
    fill(Own, [&](Index I, Index) { return Vector.get(I, 0); });
    free(Vector.Data), free(Anchor.Data);
  }
}

} // namespace

#define LIGASE_PENCILS(Letter, R)                                                                  \
  LIGASE_EIGEN_MODEL(void, qz, Letter)(R * A, R * B, const Operand<R> &S, const Operand<R> &T,     \
                                       const Operand<R> &Q, const Operand<R> &Z,                   \
                                       Index Succeeded) {                                          \
    deriveQz<R>({A, B, S, T, Q, Z}, Succeeded);                                                    \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, generalised,                                                            \
                     Letter)(R * A, R * B, const Operand<R> &S, const Operand<R> &T,               \
                             const Operand<R> &Q, const Operand<R> &Z, Index Succeeded,            \
                             Complex<R> *Alpha, R *Beta, const Operand<Complex<R>> &X) {           \
    Pencil<R> Of(A, B, S, T, Q, Z);                                                                \
    if (Succeeded)                                                                                 \
      deriveGeneralised(std::move(Of), Alpha, Beta, X.view());                                     \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, unscaled_pairs, Letter)(const Operand<Complex<R>> &Alpha, R *Beta) {    \
    if (!hasEqualQuotients(Alpha.view(), Beta))                                                    \
      return;                                                                                      \
    const View<R> Betas = packedAt(Beta, Alpha.Rows, 1);                                           \
    const R Any = undefinedBy(Alpha.view()).Re + undefinedBy(Betas);                               \
    undefine(Alpha.view(), Complex<R>(Any, Any)), undefine(Betas, Any);                            \
  }

LIGASE_PENCILS(s, float)
LIGASE_PENCILS(d, double)

} // namespace ligase::rt::eigen
