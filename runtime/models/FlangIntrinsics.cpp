// Models of Flang's runtime: the intrinsic functions on arrays. Each allocates its
// result. A name that ends in a number serves the calls whose result has that type code.
//
// Those that compute take their values from the library, which has its own ways to accumulate and
// to treat NaNs and empty arrays. Plain code gives the derivatives, always in double precision.
#include "Descriptor.h"
#include "linalg/Number.h"

#include <math.h>
#include <type_traits>

using namespace ligase::rt;
using namespace ligase::rt::flang;

using Array = const Descriptor;

extern "C" {
using ReductionAlong = void(Descriptor &, Array &, int, const char *, int, Array *);
ReductionAlong _FortranASumDim, _FortranAProductDim, _FortranAMaxvalDim, _FortranAMinvalDim;
void _FortranANorm2Dim(Descriptor &, Array &, int, const char *, int);
void _FortranACopyOutAssign(Descriptor *, Descriptor &, const char *, int);
void _FortranAEoshiftVector(Descriptor &, Array &, Index, Array *, const char *, int);
void _FortranAEoshift(Descriptor &, Array &, Array &, Array *, int, const char *, int);
}

namespace {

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
/// A null source gives zeros.
template <class Function>
LIGASE_INLINE void fill(Descriptor &Result, Array &Like, Function Source) {
  Result.takeTypeOf(Like);
  allocate(Result);
  for (Index I = 0, Count = Result.elements(); I < Count; ++I) {
    char *To = Result.Base + I * Result.ElementBytes;
    if (const char *From = Source(I))
      memcpy(To, From, size_t(Result.ElementBytes));
    else
      memset(To, 0, size_t(Result.ElementBytes));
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

template <class T> using Wide = std::conditional_t<IsComplex<T>, Complex<double>, double>;

template <class T> LIGASE_INLINE Wide<T> widened(T X) {
  if constexpr (IsComplex<T>)
    return {X.Re, X.Im};
  else
    return X;
}

/// `Value`, with the derivative of `Formula`.
template <class T> LIGASE_INLINE T combined(Wide<T> Formula, T Value) {
  if constexpr (IsComplex<T>)
    return {combined(Formula.Re, Value.Re), combined(Formula.Im, Value.Im)};
  else
    return withValue(T(Formula), Value);
}

/// `Library(descriptor)` allocates and computes an array. `Result` becomes a copy of that, with the
/// derivatives of `Formula(position, value)`. The library also copies and frees its array, so that
/// no code with a derivative touches memory that has no shadow.
template <class T, class Call, class Function>
LIGASE_INLINE void combineAll(Descriptor &Result, Call Library, Function Formula) {
  Descriptor Values = {};
  Values.takeHeaderOf(Result);
  Library(Values);
  takeShapeOf(Result, Values);
  allocate(Result);
  _FortranACopyOutAssign(&Result, Values, nullptr, 0);
  T *Elements = reinterpret_cast<T *>(Result.Base);
  for (Index I = 0, Count = Result.elements(); I < Count; ++I)
    Elements[I] = combined(Formula(I, Elements[I]), Elements[I]);
}

// A reduction starts from the value that the library has found, and takes the elements of a line
// one by one.

template <class T> struct Sum {
  T Total = 0;
  LIGASE_INLINE explicit Sum(T) {}
  LIGASE_INLINE void take(T X) { Total += X; }
  LIGASE_INLINE T result() const { return Total; }
};

/// Unlike the library, it goes on after a zero.
template <class T> struct Product {
  T Total = 1;
  LIGASE_INLINE explicit Product(T) {}
  LIGASE_INLINE void take(T X) { Total = Total * X; }
  LIGASE_INLINE T result() const { return Total; }
};

/// |x| = s |x / s| for any constant s > 0, and with s = |x| no square overflows.
template <class T> struct Norm2 {
  T Scale, Squares = 0;
  LIGASE_INLINE explicit Norm2(T Value) : Scale(Value == 0 ? 1 : Value) {}
  LIGASE_INLINE void take(T X) { Squares += (X / Scale) * (X / Scale); }
  LIGASE_INLINE T result() const { return Scale * sqrt(Squares); }
};

/// The first of the best elements. A NaN counts only if there is nothing else.
template <class T, bool IsMax> struct Extremum {
  T Best = 0;
  bool IsEmpty = true;
  LIGASE_INLINE explicit Extremum(T) {}
  LIGASE_INLINE void take(T X) {
    Best = IsEmpty || isnan(Best) || (IsMax ? X > Best : X < Best) ? X : Best;
    IsEmpty = false;
  }
  LIGASE_INLINE T result() const { return Best; }
};
template <class T> using Maxval = Extremum<T, true>;
template <class T> using Minval = Extremum<T, false>;

template <template <class> class Reduction, class T>
LIGASE_INLINE Wide<T> reduce(T Value, Array &X, Array *Mask, int Dim = 0, Index Line = 0) {
  const Lines Along(X, Dim);
  Reduction<Wide<T>> Total(widened(Value));
  for (Index Step = 0; Step < Along.Length; ++Step)
    if (const Index I = Along.position(Line, Step); !Mask || Mask->integer(I))
      Total.take(widened(X.get<T>(I)));
  return Total.result();
}

template <class T> LIGASE_INLINE T innerProduct(T Value, Array &X, Array &Y) {
  if (X.Type != Y.Type)
    stop("DOT_PRODUCT of two different types has no derivative at -O0; convert one of them");
  Wide<T> Total = 0;
  for (Index I = 0; I < X.extent(0); ++I)
    Total += conj(widened(X.get<T>(I))) * widened(Y.get<T>(I));
  return combined(Total, Value);
}

using Matmul = void(Descriptor &, Array &, Array &, const char *, int);

template <class T, class OfX, class OfY>
LIGASE_INLINE void matmul(Matmul Library, bool TransposesX, Descriptor &Result, Array &X, Array &Y,
                          const char *File, int Line) {
  const Index Inner = Y.extent(0), Rows = X.Rank == 2 ? X.extent(TransposesX) : 1;
  const Index XRow = X.Rank == 2 ? X.Dims[TransposesX].Step : 0,
              XInner = X.Dims[X.Rank == 2 && !TransposesX].Step;
  const Index YInner = Y.Dims[0].Step, YCol = Y.Rank == 2 ? Y.Dims[1].Step : 0;
  combineAll<T>(
      Result, [&](Descriptor &Values) { Library(Values, X, Y, File, Line); },
      [&](Index I, T) {
        const char *Row = X.Base + I % Rows * XRow, *Col = Y.Base + I / Rows * YCol;
        Wide<T> Total = 0;
        for (Index K = 0; K < Inner; ++K)
          Total += Wide<T>(widened(*reinterpret_cast<const OfX *>(Row + K * XInner))) *
                   Wide<T>(widened(*reinterpret_cast<const OfY *>(Col + K * YInner)));
        return Total;
      });
}

LIGASE_INLINE Complex<double> integerPower(Complex<double> Base, int64_t Exponent) {
  Complex<double> Result = 1;
  for (int64_t Left = Exponent; Left != 0; Left /= 2, Base = Base * Base)
    if (Left % 2 != 0)
      Result = Result * Base;
  return Exponent < 0 ? Complex<double>(1) / Result : Result;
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

// The library fills characters with the blanks of their kind.

LIGASE_MODEL(void, _FortranAEoshiftVector_plain)(Descriptor &Result, Array &X, Index Amount,
                                                 Array *Boundary, const char *File, int Line) {
  if (X.isCharacter())
    return _FortranAEoshiftVector(Result, X, Amount, Boundary, File, Line);
  shift(Result, X, 1, false, Boundary, [&](Index) { return Amount; });
}

LIGASE_MODEL(void, _FortranAEoshift_plain)(Descriptor &Result, Array &X, Array &Amounts,
                                           Array *Boundary, int Dim, const char *File, int Line) {
  if (X.isCharacter())
    return _FortranAEoshift(Result, X, Amounts, Boundary, Dim, File, Line);
  shift(Result, X, Dim, false, Boundary, [&](Index Each) { return Amounts.integer(Each); });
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
                                                  const char *File, int Line, Array *Mask) {       \
    combineAll<T>(                                                                                 \
        Result,                                                                                    \
        [&](Descriptor &Values) { _FortranA##Name##Dim(Values, X, Dim, File, Line, Mask); },       \
        [&](Index I, T Value) { return reduce<Name>(Value, X, Mask, Dim, I); });                   \
  }

#define LIGASE_REAL_REDUCTION(Name, T, Kind, Code)                                                 \
  LIGASE_REDUCTION_ALONG(Name, T, Code)                                                            \
  extern "C" T _FortranA##Name##Real##Kind(Array &, const char *, int, int, Array *);              \
  LIGASE_MODEL(T, _FortranA##Name##Real##Kind)(Array & X, const char *File, int Line, int Dim,     \
                                               Array *Mask) {                                      \
    const T Value = _FortranA##Name##Real##Kind(X, File, Line, Dim, Mask);                         \
    return combined(reduce<Name>(Value, X, Mask), Value);                                          \
  }

#define LIGASE_COMPLEX_REDUCTION(Name, T, Kind, Code)                                              \
  LIGASE_REDUCTION_ALONG(Name, Complex<T>, Code)                                                   \
  extern "C" void _FortranACpp##Name##Complex##Kind(Complex<T> &, Array &, const char *, int, int, \
                                                    Array *);                                      \
  LIGASE_MODEL(void, _FortranACpp##Name##Complex##Kind)(                                           \
      Complex<T> & Result, Array & X, const char *File, int Line, int Dim, Array *Mask) {          \
    Complex<T> Value = 0;                                                                          \
    _FortranACpp##Name##Complex##Kind(Value, X, File, Line, Dim, Mask);                            \
    Result = combined(reduce<Name>(Value, X, Mask), Value);                                        \
  }

#define LIGASE_PRODUCT(Name, TransposesX, ...)                                                     \
  extern "C" Matmul Name;                                                                          \
  LIGASE_MODEL(void, Name)(Descriptor & Result, Array & X, Array & Y, const char *File,            \
                           int Line) {                                                             \
    matmul<__VA_ARGS__>(Name, TransposesX, Result, X, Y, File, Line);                              \
  }

#define LIGASE_MATMUL(Types, T, OfX, OfY)                                                          \
  LIGASE_PRODUCT(_FortranAMatmul##Types, false, T, OfX, OfY)                                       \
  LIGASE_PRODUCT(_FortranAMatmulTranspose##Types, true, T, OfX, OfY)

#define LIGASE_REMAINDER(Name, T)                                                                  \
  extern "C" T Name(T, T, const char *, int);                                                      \
  LIGASE_MODEL(T, Name)(T X, T Y, const char *File, int Line) {                                    \
    return remainderWithValue(X, Y, Name(X, Y, File, Line));                                       \
  }

#define LIGASE_POWER(Name, T, Integer)                                                             \
  extern "C" T _Complex Name(T _Complex, Integer);                                                 \
  LIGASE_MODEL(T _Complex, Name)(T _Complex Base, Integer Exponent) {                              \
    const T _Complex Value = Name(Base, Exponent);                                                 \
    const auto Power = combined<Complex<T>>(                                                       \
        integerPower({__real__ Base, __imag__ Base}, Exponent), {__real__ Value, __imag__ Value}); \
    return __builtin_complex(Power.Re, Power.Im);                                                  \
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
  LIGASE_REMAINDER(_FortranAModReal##Kind, T)                                                      \
  LIGASE_REMAINDER(_FortranAModuloReal##Kind, T)                                                   \
  LIGASE_POWER(_FortranA##Letter##powi, T, int32_t)                                                \
  LIGASE_POWER(_FortranA##Letter##powk, T, int64_t)                                                \
  extern "C" T _FortranANorm2_##Kind(Array &, const char *, int, int);                             \
  LIGASE_MODEL(T, _FortranANorm2_##Kind)(Array & X, const char *File, int Line, int Dim) {         \
    const T Value = _FortranANorm2_##Kind(X, File, Line, Dim);                                     \
    return combined(reduce<Norm2>(Value, X, nullptr), Value);                                      \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranANorm2Dim_##RealCode)(Descriptor & Result, Array & X, int Dim,        \
                                                   const char *File, int Line) {                   \
    combineAll<T>(                                                                                 \
        Result, [&](Descriptor &Values) { _FortranANorm2Dim(Values, X, Dim, File, Line); },        \
        [&](Index I, T Value) { return reduce<Norm2>(Value, X, nullptr, Dim, I); });               \
  }                                                                                                \
  extern "C" T _FortranADotProductReal##Kind(Array &, Array &, const char *, int);                 \
  LIGASE_MODEL(T, _FortranADotProductReal##Kind)(Array & X, Array & Y, const char *File,           \
                                                 int Line) {                                       \
    return innerProduct(_FortranADotProductReal##Kind(X, Y, File, Line), X, Y);                    \
  }                                                                                                \
  extern "C" void _FortranACppDotProductComplex##Kind(Complex<T> &, Array &, Array &,              \
                                                      const char *, int);                          \
  LIGASE_MODEL(void, _FortranACppDotProductComplex##Kind)(Complex<T> & Result, Array & X,          \
                                                          Array & Y, const char *File, int Line) { \
    Complex<T> Value = 0;                                                                          \
    _FortranACppDotProductComplex##Kind(Value, X, Y, File, Line);                                  \
    Result = innerProduct(Value, X, Y);                                                            \
  }

LIGASE_KIND(float, 4, 27, 34, c)
LIGASE_KIND(double, 8, 28, 35, z)
LIGASE_MATMUL(Real4Real8, double, float, double)
LIGASE_MATMUL(Real8Real4, double, double, float)
