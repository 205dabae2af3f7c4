// Which outputs do some sets of inputs reach?
//
// A *signal* is one such question. Each input carries some signals, and each output gets those of
// the inputs that it depends on. Signals travel in words, and a sweep takes one or several words.
// No answer rests on a tolerance.
//
// The sweeps come from a *sweeper*, which has these members:
//
//   real                  its type of number;
//   rows(), cols()        the size of the matrix;
//   has(side)             whether it can multiply from that side;
//   set_bits(side)        how many signals a float carries in a sweep of sets, or 0 if it has none;
//   width(side, kind)     the lanes of a sweep, or 0 if it has none of that kind;
//   lanes_of(side, kind)  a `lanes<real> &`, whose outputs last until it is next called;
//   sweep(side, kind)     which fills those outputs from the seeds;
//   disown_seeds()        which clears the `owner` of all its lanes.
#ifndef LIGASE_SPARSE_PROBE_HPP
#define LIGASE_SPARSE_PROBE_HPP

#include "lists.hpp"

#include <cstdint>
#include <cstring>

namespace ligase::detail::sparse {

/// The inputs of a sweep are the columns of the matrix, or for its transpose the rows.
enum class side : std::uint8_t { columns, rows };

enum class sweep_kind : std::uint8_t {
  /// Ordinary derivatives.
  narrow,
  /// The same in at most 64 lanes, for probes alone.
  wide,
  /// Those of the marker `enzyme_dependences`.
  sets
};

template <class Real> struct lanes {
  std::vector<Real *> seeds, outputs;
  /// Whoever has left these seeds for its next sweep, or null.
  const void *owner = nullptr;
};

template <class Sweeper> int count_inputs(const Sweeper &sweeper, side from) {
  return from == side::columns ? sweeper.cols() : sweeper.rows();
}

template <class Sweeper> int count_outputs(const Sweeper &sweeper, side from) {
  return from == side::columns ? sweeper.rows() : sweeper.cols();
}

/// The finaliser of SplitMix64.
inline std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Where there are no sets, a signal is a lane, and its inputs are seeded with one of these.
enum class dye : std::uint8_t {
  /// It also passes a slope that is 0 at this point alone. But a rule that iterates may lose it.
  not_a_number,
  /// Numbers that are unrelated, and so do not cancel.
  numbers
};

/// A word of signals for each input, or for each output.
using signals = std::vector<std::uint64_t>;

template <class Sweeper> class probe {
  using real = typename Sweeper::real;

public:
  /// It will be given about `expected` signals at a time.
  probe(Sweeper &sweeper, side from, dye used, std::size_t expected)
      : sweeper(sweeper), from(from), used(used), bits(sweeper.set_bits(from)) {
    if (bits > 0)
      words = sweeper.width(from, kind);
    else if (sweeper.width(from, sweep_kind::wide) > 0 &&
             expected > 2 * static_cast<std::size_t>(sweeper.width(from, sweep_kind::narrow)))
      bits = sweeper.width(from, kind = sweep_kind::wide);
    else
      bits = std::min(sweeper.width(from, kind = sweep_kind::narrow), 64);
  }

  int bits_in_word() const { return bits; }
  std::size_t signals_in_sweep() const { return static_cast<std::size_t>(bits) * words; }
  std::size_t words_for(std::size_t signal_count) const { return (signal_count + bits - 1) / bits; }

  /// `give(word, sent)` sets the inputs' signals, which start as none, and `take(word, received)`
  /// gets the outputs'. An `owner` promises to give the same each time, which spares the seeding.
  template <class Give, class Take>
  void send(std::size_t signal_count, signals &scratch, const void *owner, Give give, Take take) {
    const std::size_t word_count = words_for(signal_count);
    for (std::size_t first = 0; first < word_count; first += words) {
      lanes<real> &all = sweeper.lanes_of(from, kind);
      if (!owner || all.owner != owner) {
        all.owner = nullptr;
        for (int word = 0; word < words; ++word) {
          scratch.assign(count_inputs(sweeper, from), 0);
          if (first + word < word_count)
            give(first + word, scratch);
          kind == sweep_kind::sets ? seed_sets(scratch, all.seeds[word]) : seed_dye(scratch, all);
        }
        all.owner = signal_count <= signals_in_sweep() ? owner : nullptr;
      }
      sweeper.sweep(from, kind);
      for (int word = 0; word < words && first + word < word_count; ++word) {
        scratch.resize(count_outputs(sweeper, from));
        kind == sweep_kind::sets ? read_sets(all.outputs[word], scratch) : read_dye(all, scratch);
        take(first + word, std::as_const(scratch));
      }
    }
  }

private:
  // As a double, a set has the exponent of 1. Its members are the sign and the leading bits of the
  // fraction.
  static constexpr int fraction_bits = 52;
  static constexpr std::uint64_t fraction = (std::uint64_t{1} << fraction_bits) - 1,
                                 one = std::uint64_t{0x3ff} << fraction_bits;

  static real from_bits(std::uint64_t pattern) {
    double x;
    std::memcpy(&x, &pattern, sizeof x);
    return static_cast<real>(x);
  }

  void seed_sets(const signals &sent, real *seeds) const {
    for (std::size_t i = 0; i < sent.size(); ++i) {
      const std::uint64_t members = sent[i] << (fraction_bits + 1 - bits);
      seeds[i] =
          from_bits(members ? members >> fraction_bits << 63 | one | (members & fraction) : 0);
    }
  }

  void read_sets(const real *outputs, signals &received) const {
    const int unused = fraction_bits + 1 - bits;
    for (std::size_t i = 0, count = received.size(); i < count; ++i) {
      const auto x = static_cast<double>(outputs[i]);
      std::uint64_t pattern;
      std::memcpy(&pattern, &x, sizeof x);
      received[i] = (pattern >> 63 << fraction_bits | (pattern & fraction)) >> unused;
    }
  }

  void seed_dye(const signals &sent, lanes<real> &all) const {
    constexpr std::uint64_t not_a_number = std::uint64_t{0xfff} << (fraction_bits - 1);
    for (std::size_t lane = 0; lane < all.seeds.size(); ++lane)
      for (std::size_t i = 0; i < sent.size(); ++i)
        all.seeds[lane][i] = lane >= 64 || !(sent[i] >> lane & 1) ? real(0)
                             : used == dye::not_a_number
                                 ? from_bits(not_a_number)
                                 : from_bits(one | (scramble(64 * i + lane) & fraction));
  }

  /// This looks at the bits, since a program may be compiled to assume that there is no NaN.
  void read_dye(const lanes<real> &all, signals &received) const {
    std::fill(received.begin(), received.end(), 0);
    for (int lane = 0; lane < bits; ++lane)
      for (std::size_t i = 0, count = received.size(); i < count; ++i)
        received[i] |= std::uint64_t{is_nonzero(all.outputs[lane][i])} << lane;
  }

  static bool is_nonzero(const real &x) {
    // The first eight bytes of a `long double` are its significand, and the others end in a sign.
    std::conditional_t<sizeof(real) == 4, std::uint32_t, std::uint64_t> pattern;
    std::memcpy(&pattern, &x, sizeof pattern);
    return sizeof(real) > sizeof pattern ? pattern != 0 || x != 0 : pattern << 1 != 0;
  }

  Sweeper &sweeper;
  side from;
  dye used;
  sweep_kind kind = sweep_kind::sets;
  int bits, words = 1;
};

} // namespace ligase::detail::sparse

#endif
