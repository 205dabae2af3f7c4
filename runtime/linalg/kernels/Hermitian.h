// The update of a Hermitian matrix by two products, and its transpose.
//
// The library's symmetric routines pack their operands once, and so beat the halving of
// `addProduct` on large real blocks.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_HERMITIAN_H
#define LIGASE_RUNTIME_LINALG_KERNELS_HERMITIAN_H

#include "linalg/kernels/Product.h"

namespace ligase::rt {

namespace detail {

/// 'N' if the library is to take all three as columns, 'T' if as rows, and otherwise zero.
template <class T> char symmetricOrder(const View<T> &Y, const View<T> &X, const View<T> &M) {
  const char Trans = LibraryMatrix<T>(M).Trans;
  return Y.Rows > LeafOrder && LibraryMatrix<T>(X).Trans == Trans &&
                 LibraryMatrix<T>(Y).Trans == Trans
             ? Trans
             : 0;
}

template <class T> Index strideOf(const View<T> &X) { return LibraryMatrix<T>(X).stride(); }

} // namespace detail

/// Y += alpha (X M^H + M X^H), for a lower triangle Y and a real alpha.
template <class T>
void addProductAndAdjoint(Context &Ctx, const View<T> &Y, T Alpha, const View<T> &X,
                          const View<T> &M) {
  using detail::strideOf;
  const T One = 1;
  if constexpr (!IsComplex<T>)
    if (const char Trans = detail::symmetricOrder(Y, X, M))
      return library::syr2k(Trans == 'N' ? 'L' : 'U', Trans, M.Rows, M.Cols, &Alpha, X.Data,
                            strideOf(X), M.Data, strideOf(M), &One, Y.Data, strideOf(Y));
  addProduct(Ctx, Y, Alpha, X, M.adjoint());
  addProduct(Ctx, Y, Alpha, M, X.adjoint());
}

/// X += alpha (Y + Y^H) M, for a lower triangle Y, which is changed meanwhile.
template <class T>
void addSymmetrizedProduct(Context &Ctx, const View<T> &X, T Alpha, const View<T> &Y,
                           const View<T> &M) {
  using detail::strideOf;
  const T One = 1;
  // Y + Y^H is the Hermitian matrix with the diagonal doubled.
  const View<T> Doubled = Y.diagonalVector();
  scale(Doubled, T(2));
  const char Trans = IsComplex<T> ? 0 : detail::symmetricOrder(Y, X, M);
  if (!Trans) {
    addProduct(
        Ctx, X, Alpha,
        Y.with({Part::Lower, Mirror::Hermitian, IsComplex<T> ? Diagonal::Real : Diagonal::Stored}),
        M);
  } else if constexpr (!IsComplex<T>) {
    const View<T> Stored = M.turned(Trans == 'T', false);
    library::symm(Trans == 'N' ? 'L' : 'R', Trans == 'N' ? 'L' : 'U', Stored.Rows, Stored.Cols,
                  &Alpha, Y.Data, strideOf(Y), M.Data, strideOf(M), &One, X.Data, strideOf(X));
  }
  scale(Doubled, T(0.5));
}

} // namespace ligase::rt

#endif
