// The entries of a pattern that come from one side, and the proof that they are all that there are.
//
// Among the inputs of one colour, each gets its own choice of half of that colour's signals. No
// such choice contains another, and an output has at most one input of each colour. So an output
// that depends on any input outside its pattern receives a signal that the pattern does not send
// it. By Sperner's theorem no such code is shorter: 21 signals serve 352,716 inputs.
#ifndef LIGASE_SPARSE_COMPRESSION_HPP
#define LIGASE_SPARSE_COMPRESSION_HPP

#include "colouring.hpp"
#include "probe.hpp"

namespace ligase::detail::sparse {

class compression {
public:
  /// `inputs_of` has the inputs of each output, and `by_column` the whole matrix. The inputs that
  /// are not selected get no seed, and the outputs that are not are ignored.
  compression(side from, const index_lists &inputs_of, const selection &is_input,
              selection is_output, const index_lists &by_column)
      : from(from), outputs_of(sparse::transposed(inputs_of)), is_output(std::move(is_output)),
        shared(sparse::colour_columns(outputs_of, inputs_of)) {
    for (int input = 0; input < outputs_of.size(); ++input)
      if (!is_input[input])
        shared.colours[input] = no_colour;
    assign_codes();
    if (from == side::columns && outputs_of.indices.size() == by_column.indices.size())
      return;
    for (int input = 0; input < outputs_of.size(); ++input)
      for (const int output : outputs_of[input])
        positions.push_back(from == side::columns ? by_column.find(input, output)
                                                  : by_column.find(output, input));
  }

  int colour_count() const { return shared.count; }

  /// Whether each output depends on the inputs of its pattern alone, at the sweeper's point.
  template <class Sweeper> bool holds(Sweeper &sweeper) {
    probe<Sweeper> prober(sweeper, from, dye::numbers, first_signals.back());
    const int bits = prober.bits_in_word();
    const std::size_t word_count = prober.words_for(first_signals.back());
    const bool keeps = word_count <= most_kept_words;
    forbidden.resize(keeps ? word_count : 1);
    std::uint64_t strays = 0;
    prober.send(
        first_signals.back(), scratch, &codes,
        [&](std::size_t word, signals &sent) {
          for (int input = 0; input < outputs_of.size(); ++input)
            sent[input] = signals_of(input, word, bits);
        },
        [&](std::size_t word, const signals &received) {
          signals &barred = forbidden[keeps ? word : 0];
          if (!keeps || barred.empty())
            find_forbidden(word, bits, barred);
          strays |= common_signals(received, barred);
        });
    return strays == 0;
  }

  /// Writes its entries among the `values` of the whole matrix.
  template <class Sweeper> void evaluate(Sweeper &sweeper, typename Sweeper::real *values) const {
    const int width = sweeper.width(from, sweep_kind::narrow);
    for (int first = 0; first < shared.count; first += width) {
      auto &all = sweeper.lanes_of(from, sweep_kind::narrow);
      if (all.owner != &shared) {
        for (int lane = 0; lane < width; ++lane)
          for (int input = 0; input < outputs_of.size(); ++input)
            all.seeds[lane][input] = shared.colours[input] == first + lane;
        all.owner = shared.count <= width ? &shared : nullptr;
      }
      sweeper.sweep(from, sweep_kind::narrow);
      if (positions.empty())
        gather(all.outputs, first, values, [](int entry) { return entry; });
      else
        gather(all.outputs, first, values, [this](int entry) { return positions[entry]; });
    }
  }

private:
  static constexpr std::size_t most_kept_words = 16;

  void assign_codes() {
    std::vector<std::uint64_t> sizes(shared.count), next_codes;
    for (const int colour : shared.colours)
      if (colour != no_colour)
        ++sizes[colour];
    for (const std::uint64_t size : sizes) {
      std::uint64_t length = 1;
      for (std::uint64_t choices = 1; choices < size; ++length)
        choices = length % 2 ? 2 * choices : choices * (length + 1) / (length / 2 + 1);
      first_signals.push_back(first_signals.back() + length);
      next_codes.push_back((std::uint64_t{1} << (length + 1) / 2) - 1);
    }
    for (const int colour : shared.colours)
      codes.push_back(colour == no_colour
                          ? 0
                          : std::exchange(next_codes[colour], next_choice(next_codes[colour])));
  }

  /// The next number with as many bits set, by Gosper's method.
  static std::uint64_t next_choice(std::uint64_t code) {
    const std::uint64_t carried = code + (code & -code);
    return carried | (code ^ carried) >> 2 >> __builtin_ctzll(code);
  }

  std::uint64_t signals_of(int input, std::size_t word, int bits) const {
    if (shared.colours[input] == no_colour)
      return 0;
    const auto shift =
        static_cast<std::ptrdiff_t>(first_signals[shared.colours[input]] - word * bits);
    if (shift >= bits || shift <= -64)
      return 0;
    const std::uint64_t moved = shift < 0 ? codes[input] >> -shift : codes[input] << shift;
    return moved & ~std::uint64_t{0} >> (64 - bits);
  }

  void find_forbidden(std::size_t word, int bits, signals &barred) const {
    barred.resize(is_output.size());
    for (std::size_t output = 0; output < barred.size(); ++output)
      barred[output] = is_output[output] ? ~std::uint64_t{0} : 0;
    for (int input = 0; input < outputs_of.size(); ++input)
      if (const std::uint64_t sent = signals_of(input, word, bits))
        for (const int output : outputs_of[input])
          barred[output] &= ~sent;
  }

  static std::uint64_t common_signals(const signals &a, const signals &b) {
    std::uint64_t common = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
      common |= a[i] & b[i];
    return common;
  }

  template <class Real, class Position>
  void gather(const std::vector<Real *> &outputs, int first_colour, Real *values,
              Position position_of) const {
    const int *starts = outputs_of.starts.data(), *indices = outputs_of.indices.data();
    for (int input = 0, count = outputs_of.size(); input < count; ++input)
      if (const std::size_t lane = shared.colours[input] - first_colour; lane < outputs.size()) {
        const Real *found = outputs[lane];
        LIGASE_DETAIL_ROLLED
        for (int entry = starts[input], end = starts[input + 1]; entry < end; ++entry)
          values[position_of(entry)] = found[indices[entry]];
      }
  }

  side from;
  index_lists outputs_of;
  selection is_output;
  colouring shared;
  /// Where each entry stands in the whole matrix. There are none if that is this part.
  std::vector<int> positions;
  /// Colour c has the signals from `first_signals[c]` on, and each input a choice of those.
  std::vector<std::size_t> first_signals = {0};
  std::vector<std::uint64_t> codes;
  /// By word, the signals that each output may not receive.
  std::vector<signals> forbidden;
  signals scratch;
};

} // namespace ligase::detail::sparse

#endif
