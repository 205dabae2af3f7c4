// Models of Flang's runtime: the intrinsic functions on arrays. Each allocates its
// result. A name that ends in a number serves the calls whose result has that type code.
#include "Descriptor.h"
#include "Number.h"

#include <math.h>

using namespace ligase::rt;
using namespace ligase::rt::flang;

namespace {

using Array = const Descriptor;

/// Element order, split at one dimension: `Inner` elements come before each step
/// along it, and it has `Length` steps. Along 0, the whole array is one line.
struct Lines {
  Index Inner, Length;

  LIGASE_INLINE Lines(Array &X, int Dim)
      : Inner(Dim ? X.elementsBelow(Dim - 1) : 1), Length(Dim ? X.extent(Dim - 1) : X.elements()) {}

  LIGASE_INLINE Index position(Index Line, Index Step) const {
    return Line % Inner + (Line / Inner * Length + Step) * Inner;
  }
  LIGASE_INLINE Index lineOf(Index Position) const {
    return Position % Inner + Position / Inner / Length * Inner;
  }
  LIGASE_INLINE Index stepOf(Index Position) const { return Position / Inner % Length; }
};

/// Allocates `Result`, whose extents are set, and fills it from `Source(position)`.
/// A null source gives zeros, or blanks.
template <class Function>
LIGASE_INLINE void fill(Descriptor &Result, Array &Like, Function Source) {
  Result.takeTypeOf(Like);
  allocate(Result);
  for (Index I = 0, Count = Result.elements(); I < Count; ++I) {
    char *To = Result.Base + I * Result.ElementBytes;
    if (const char *From = Source(I))
      memcpy(To, From, size_t(Result.ElementBytes));
    else
      memset(To, Like.isCharacter() ? ' ' : 0, size_t(Result.ElementBytes));
  }
}

LIGASE_INLINE void takeShapeOf(Descriptor &Result, Array &X) {
  for (int Along = 0; Along < X.Rank; ++Along)
    Result.setExtent(Along, X.extent(Along));
}

template <class Function>
LIGASE_INLINE void shift(Descriptor &Result, Array &X, int Dim, bool Wraps, Array *Boundary,
                         Function AmountOf) {
  const Lines Along(X, Dim);
  takeShapeOf(Result, X);
  fill(Result, X, [&](Index I) {
    const Index Line = Along.lineOf(I), Length = Along.Length;
    Index Step = Along.stepOf(I) + AmountOf(Line);
    Step = Wraps ? (Step % Length + Length) % Length : Step;
    return Step >= 0 && Step < Length ? X.at(Along.position(Line, Step))
           : Boundary                 ? Boundary->at(Line)
                                      : nullptr;
  });
}

// A reduction takes the elements of a line one by one.

template <class T> struct Sum {
  T Value = 0;
  LIGASE_INLINE void take(T X) { Value += X; }
};

template <class T> struct Product {
  T Value = 1;
  LIGASE_INLINE void take(T X) { Value = Value * X; }
};

template <class T> struct Norm2 {
  T Value = 0;
  LIGASE_INLINE void take(T X) { Value = T(hypot(Value, X)); }
};

/// NaN counts only if there is nothing else.
template <class T, bool IsMax> struct Extremum {
  T Value = (IsMax ? -1 : 1) * T(sizeof(T) == 4 ? __FLT_MAX__ : __DBL_MAX__);
  bool IsEmpty = true;
  LIGASE_INLINE void take(T X) {
    Value = IsEmpty || isnan(Value) || (IsMax ? X > Value : X < Value) ? X : Value;
    IsEmpty = false;
  }
};
template <class T> using Maxval = Extremum<T, true>;
template <class T> using Minval = Extremum<T, false>;

template <template <class> class Reduction, class T>
LIGASE_INLINE T reduce(Array &X, Array *Mask, int Dim = 0, Index Line = 0) {
  const Lines Along(X, Dim);
  Reduction<T> Total;
  for (Index Step = 0; Step < Along.Length; ++Step)
    if (const Index I = Along.position(Line, Step); !Mask || Mask->integer(I))
      Total.take(X.get<T>(I));
  return Total.Value;
}

template <template <class> class Reduction, class T>
LIGASE_INLINE void reduceAlong(Descriptor &Result, Array &X, int Dim, Array *Mask) {
  for (int Along = 0; Along + 1 < X.Rank; ++Along)
    Result.setExtent(Along, X.extent(Along + (Along >= Dim - 1)));
  allocate(Result);
  for (Index Line = 0, Count = Result.elements(); Line < Count; ++Line)
    reinterpret_cast<T *>(Result.Base)[Line] = reduce<Reduction, T>(X, Mask, Dim, Line);
}

template <class T> LIGASE_INLINE T innerProduct(Array &X, Array &Y) {
  if (X.Type != Y.Type)
    stop("DOT_PRODUCT of two different types has no derivative at -O0; convert one of them");
  T Total = 0;
  for (Index I = 0; I < X.extent(0); ++I)
    Total += conj(X.get<T>(I)) * Y.get<T>(I);
  return Total;
}

template <class T, class OfX, class OfY>
LIGASE_INLINE void matmul(Descriptor &Result, Array &X, Array &Y, bool TransposesX) {
  const Index Inner = Y.extent(0), Cols = Y.Rank == 2 ? Y.extent(1) : 1;
  const Index Rows = X.Rank == 2 ? X.extent(TransposesX) : 1;
  const Index XRow = X.Rank == 2 ? X.Dims[TransposesX].Step : 0,
              XInner = X.Dims[X.Rank == 2 && !TransposesX].Step;
  const Index YInner = Y.Dims[0].Step, YCol = Y.Rank == 2 ? Y.Dims[1].Step : 0;
  Result.setExtent(Result.Rank - 1, Cols);
  if (X.Rank == 2)
    Result.setExtent(0, Rows);
  allocate(Result);
  for (Index J = 0; J < Cols; ++J)
    for (Index I = 0; I < Rows; ++I) {
      T Total = 0;
      for (Index K = 0; K < Inner; ++K)
        Total += T(*reinterpret_cast<OfX *>(X.Base + I * XRow + K * XInner)) *
                 T(*reinterpret_cast<OfY *>(Y.Base + K * YInner + J * YCol));
      reinterpret_cast<T *>(Result.Base)[I + J * Rows] = Total;
    }
}

template <class R> LIGASE_INLINE Complex<R> integerPower(Complex<R> Base, int64_t Exponent) {
  Complex<R> Result = 1;
  for (int64_t Left = Exponent; Left != 0; Left /= 2, Base = Base * Base)
    if (Left % 2 != 0)
      Result = Result * Base;
  return Exponent < 0 ? Complex<R>(1) / Result : Result;
}

} // namespace

LIGASE_MODEL(void, _FortranAReshape_plain)(Descriptor &Result, Array &X, Array &Shape, Array *Pad,
                                           Array *Order) {
  for (int Along = 0; Along < Result.Rank; ++Along)
    Result.setExtent(Along, Shape.integer(Along));
  fill(Result, X, [&](Index I) {
    Index Position = Order ? 0 : I;
    for (int Turn = Result.Rank - 1; Order && Turn >= 0; --Turn) {
      const Lines Along(Result, int(Order->integer(Turn)));
      Position = Position * Along.Length + Along.stepOf(I);
    }
    return Position < X.elements() ? X.at(Position)
                                   : Pad->at((Position - X.elements()) % Pad->elements());
  });
}

LIGASE_MODEL(void, _FortranATranspose_plain)(Descriptor &Result, Array &X) {
  Result.setExtent(0, X.extent(1)), Result.setExtent(1, X.extent(0));
  fill(Result, X, [&](Index I) { return X.at(I / X.extent(1) + I % X.extent(1) * X.extent(0)); });
}

LIGASE_MODEL(void, _FortranASpread_plain)(Descriptor &Result, Array &X, int Dim, Index Copies) {
  for (int Along = 0; Along <= X.Rank; ++Along)
    Result.setExtent(Along, Along == Dim - 1 ? (Copies > 0 ? Copies : 0)
                                             : X.extent(Along - (Along >= Dim)));
  const Lines Along(Result, Dim);
  fill(Result, X, [&](Index I) { return X.at(Along.lineOf(I)); });
}

LIGASE_MODEL(void, _FortranACshiftVector_plain)(Descriptor &Result, Array &X, Index Amount) {
  shift(Result, X, 1, true, nullptr, [&](Index) { return Amount; });
}

LIGASE_MODEL(void, _FortranACshift_plain)(Descriptor &Result, Array &X, Array &Amounts, int Dim) {
  shift(Result, X, Dim, true, nullptr, [&](Index Line) { return Amounts.integer(Line); });
}

LIGASE_MODEL(void, _FortranAEoshiftVector_plain)(Descriptor &Result, Array &X, Index Amount,
                                                 Array *Boundary) {
  shift(Result, X, 1, false, Boundary, [&](Index) { return Amount; });
}

LIGASE_MODEL(void, _FortranAEoshift_plain)(Descriptor &Result, Array &X, Array &Amounts,
                                           Array *Boundary, int Dim) {
  shift(Result, X, Dim, false, Boundary, [&](Index Line) { return Amounts.integer(Line); });
}

LIGASE_MODEL(void, _FortranAPack_plain)(Descriptor &Result, Array &X, Array &Mask, Array *Rest) {
  Index Chosen = 0, Next = 0;
  for (Index I = 0; I < X.elements(); ++I)
    Chosen += Mask.integer(I) != 0;
  Result.setExtent(0, Rest ? Rest->extent(0) : Chosen);
  fill(Result, X, [&](Index I) {
    while (I < Chosen && !Mask.integer(Next))
      ++Next;
    return I < Chosen ? X.at(Next++) : Rest->at(I);
  });
}

LIGASE_MODEL(void, _FortranAUnpack_plain)(Descriptor &Result, Array &X, Array &Mask, Array &Field) {
  Index Next = 0;
  takeShapeOf(Result, Mask);
  fill(Result, X, [&](Index I) { return Mask.integer(I) ? X.at(Next++) : Field.at(I); });
}

#define LIGASE_REDUCTION_ALONG(Name, T, Code)                                                      \
  LIGASE_MODEL(void, _FortranA##Name##Dim_##Code)(Descriptor & Result, Array & X, int Dim,         \
                                                  const char *, int, Array *Mask) {                \
    reduceAlong<Name, T>(Result, X, Dim, Mask);                                                    \
  }

#define LIGASE_REAL_REDUCTION(Name, T, Kind, Code)                                                 \
  LIGASE_REDUCTION_ALONG(Name, T, Code)                                                            \
  LIGASE_MODEL(T, _FortranA##Name##Real##Kind)(Array & X, const char *, int, int, Array *Mask) {   \
    return reduce<Name, T>(X, Mask);                                                               \
  }

#define LIGASE_COMPLEX_REDUCTION(Name, T, Kind, Code)                                              \
  LIGASE_REDUCTION_ALONG(Name, Complex<T>, Code)                                                   \
  LIGASE_MODEL(void, _FortranACpp##Name##Complex##Kind)(Complex<T> & Result, Array & X,            \
                                                        const char *, int, int, Array *Mask) {     \
    Result = reduce<Name, Complex<T>>(X, Mask);                                                    \
  }

#define LIGASE_MATMUL(Types, T, OfX, OfY)                                                          \
  LIGASE_MODEL(void, _FortranAMatmul##Types)(Descriptor & Result, Array & X, Array & Y) {          \
    matmul<T, OfX, OfY>(Result, X, Y, false);                                                      \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranAMatmulTranspose##Types)(Descriptor & Result, Array & X, Array & Y) { \
    matmul<T, OfX, OfY>(Result, X, Y, true);                                                       \
  }

#define LIGASE_KIND(T, Kind, RealCode, ComplexCode, Letter)                                        \
  LIGASE_REAL_REDUCTION(Sum, T, Kind, RealCode)                                                    \
  LIGASE_REAL_REDUCTION(Product, T, Kind, RealCode)                                                \
  LIGASE_REAL_REDUCTION(Maxval, T, Kind, RealCode)                                                 \
  LIGASE_REAL_REDUCTION(Minval, T, Kind, RealCode)                                                 \
  LIGASE_COMPLEX_REDUCTION(Sum, T, Kind, ComplexCode)                                              \
  LIGASE_COMPLEX_REDUCTION(Product, T, Kind, ComplexCode)                                          \
  LIGASE_MATMUL(Real##Kind##Real##Kind, T, T, T)                                                   \
  LIGASE_MATMUL(Integer4Real##Kind, T, int32_t, T)                                                 \
  LIGASE_MATMUL(Real##Kind##Integer4, T, T, int32_t)                                               \
  LIGASE_MATMUL(Complex##Kind##Complex##Kind, Complex<T>, Complex<T>, Complex<T>)                  \
  LIGASE_MATMUL(Real##Kind##Complex##Kind, Complex<T>, T, Complex<T>)                              \
  LIGASE_MATMUL(Complex##Kind##Real##Kind, Complex<T>, Complex<T>, T)                              \
  LIGASE_MODEL(T, _FortranANorm2_##Kind)(Array & X) { return reduce<Norm2, T>(X, nullptr); }       \
  LIGASE_MODEL(void, _FortranANorm2Dim_##RealCode)(Descriptor & Result, Array & X, int Dim) {      \
    reduceAlong<Norm2, T>(Result, X, Dim, nullptr);                                                \
  }                                                                                                \
  LIGASE_MODEL(T, _FortranADotProductReal##Kind)(Array & X, Array & Y) {                           \
    return innerProduct<T>(X, Y);                                                                  \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranACppDotProductComplex##Kind)(Complex<T> & Result, Array & X,          \
                                                          Array & Y) {                             \
    Result = innerProduct<Complex<T>>(X, Y);                                                       \
  }                                                                                                \
  LIGASE_MODEL(T, _FortranAModReal##Kind)(T X, T Y) { return T(fmod(X, Y)); }                      \
  LIGASE_MODEL(T, _FortranAModuloReal##Kind)(T X, T Y) {                                           \
    const T Rest = T(fmod(X, Y));                                                                  \
    return Rest != 0 && (Rest < 0) != (Y < 0) ? Rest + Y : Rest;                                   \
  }                                                                                                \
  LIGASE_MODEL(T _Complex, _FortranA##Letter##powi)(T _Complex Base, int32_t Exponent) {           \
    const Complex<T> Power = integerPower<T>({__real__ Base, __imag__ Base}, Exponent);            \
    return __builtin_complex(Power.Re, Power.Im);                                                  \
  }

LIGASE_KIND(float, 4, 27, 34, c)
LIGASE_KIND(double, 8, 28, 35, z)
LIGASE_MATMUL(Real4Real8, double, float, double)
LIGASE_MATMUL(Real8Real4, double, double, float)
