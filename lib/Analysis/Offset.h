// Places within an object.
#ifndef LIGASE_ANALYSIS_OFFSET_H
#define LIGASE_ANALYSIS_OFFSET_H

#include <cstdint>
#include <numeric>

namespace ligase {

/// The remainder that is not negative. A divisor of 0 leaves the number as it is.
inline int64_t modulo(int64_t Number, int64_t Divisor) {
  return Divisor == 0 ? Number : (Number % Divisor + Divisor) % Divisor;
}

/// The byte offsets `At + k * Stride`, for every whole k.
struct Offset {
  int64_t At = 0, Stride = 0;

  Offset operator+(Offset Other) const { return {At + Other.At, std::gcd(Stride, Other.Stride)}; }
  /// Whether `Position` is one of them.
  bool contains(int64_t Position) const { return modulo(Position - At, Stride) == 0; }
  bool meets(Offset Other) const {
    return Offset{At, std::gcd(Stride, Other.Stride)}.contains(Other.At);
  }
  /// Whether `Length` bytes here may share one with `OtherLength` bytes at `Other`.
  bool overlaps(int64_t Length, Offset Other, int64_t OtherLength) const {
    const int64_t Period = std::gcd(Stride, Other.Stride), Ahead = modulo(Other.At - At, Period);
    return Period == 0 ? Ahead < Length && -Ahead < OtherLength
                       : Ahead < Length || Period - Ahead < OtherLength;
  }
  /// Grows to contain `Other`, and returns whether it had to.
  bool absorb(Offset Other) {
    const int64_t Old = Stride;
    Stride = std::gcd(std::gcd(Stride, Other.Stride), At - Other.At);
    return Stride != Old;
  }
};

/// One bit for each byte of a value. Those of a value of more than 64 bytes are all alike.
using ByteMask = uint64_t;
constexpr ByteMask AllBytes = ~ByteMask(0);

/// All the bytes of each word of eight in which `Bytes` has one.
inline ByteMask wholeWords(ByteMask Bytes) {
  for (unsigned Word = 0; Word < 64; Word += 8)
    Bytes |= Bytes >> Word & 0xFF ? ByteMask(0xFF) << Word : 0;
  return Bytes;
}

} // namespace ligase

#endif
