// Places within an object.
#ifndef LIGASE_ANALYSIS_OFFSET_H
#define LIGASE_ANALYSIS_OFFSET_H

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>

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
    // Most calls bring no news, and the greatest common divisor is slow.
    if (Stride == 1 || (At == Other.At && Stride == Other.Stride))
      return false;
    const int64_t Old = Stride;
    Stride = std::gcd(std::gcd(Stride, Other.Stride), At - Other.At);
    return Stride != Old;
  }
};

/// The words that begin at those offsets of `Starts` that lie from `Begin` up to `End`.
struct Words {
  static constexpr int64_t Bytes = 8, Far = int64_t(1) << 60;

  Offset Starts;
  int64_t Begin = -Far, End = Far;

  /// Those in the first `Length` bytes.
  static Words in(int64_t Length) {
    return Length > Bytes ? Words{{0, Bytes}, 0, Length} : Words{{}, 0, 1};
  }

  Words shifted(Offset By) const {
    const auto Shifted = [&](int64_t Bound) {
      return std::abs(Bound) >= Far / 2 ? Bound : Bound + By.At;
    };
    return By.Stride == 0 ? Words{Starts + By, Shifted(Begin), Shifted(End)} : Words{Starts + By};
  }

  /// Those that lie from `From` up to `To`, if any do.
  std::optional<Words> within(int64_t From, int64_t To) const {
    From = std::max(From, Begin), To = std::min(To, End);
    if (Starts.Stride != 0 && From <= -Far / 2)
      return Words{Starts, From, To};
    const int64_t First = From + modulo(Starts.At - From, Starts.Stride);
    if (First < From || First >= To)
      return std::nullopt;
    const bool IsSingle = Starts.Stride == 0 || First + Starts.Stride >= To;
    return IsSingle ? Words{{First, 0}, First, First + 1}
                    : Words{{First, Starts.Stride}, First, To};
  }

  bool meets(Words Other) const {
    const std::optional<Words> Own = within(Other.Begin, Other.End),
                               Theirs = Other.within(Begin, End);
    return Own && Theirs && Own->Starts.meets(Theirs->Starts);
  }

  /// Grows to contain `Other`, and returns whether it had to. A bound that has to move is dropped,
  /// so that a loop cannot push it for ever.
  bool absorb(Words Other) {
    const bool Falls = Other.Begin<Begin, Rises = Other.End> End;
    Begin = Falls ? -Far : Begin, End = Rises ? Far : End;
    return Starts.absorb(Other.Starts) || Falls || Rises;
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
