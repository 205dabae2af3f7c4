// Finds the pattern of a matrix from a number of sweeps that grows with the logarithm of its size.
//
// The inputs begin as one block. Each round splits every block into parts, and finds which of those
// each output depends on. Only the parts of its own blocks come into question, so blocks that meet
// in no output share their signals, which a colouring arranges.
//
// If the entries are scattered, all large blocks meet. Each part then gets a few signals at random,
// as in a Bloom filter. That may leave an output with parts that it does not depend on, but never
// without one that it does, and the last round is always one by colours.
#ifndef LIGASE_SPARSE_SEARCH_HPP
#define LIGASE_SPARSE_SEARCH_HPP

#include "colouring.hpp"
#include "probe.hpp"

namespace ligase::detail::sparse {

template <class Sweeper> class search {
public:
  search(Sweeper &sweeper, side from, dye used, const selection &is_input)
      : is_left_out(count_outputs(sweeper, from)), inputs(indices_of(is_input)),
        input_bound(to_index(is_input.size())), prober(sweeper, from, used, inputs.size()),
        bounds({0, to_index(inputs.size())}), blocks_of(1) {
    for (int output = 0; output < count_outputs(sweeper, from); ++output) {
      if (!inputs.empty())
        blocks_of.indices.push_back(0);
      blocks_of.end_list();
    }
  }

  /// The inputs of each output. If it `may_leave_out` those that have very many, they get none.
  index_lists run(bool may_leave_out) {
    for (bool is_done = false; !is_done && !blocks_of.indices.empty();) {
      if (may_leave_out)
        leave_out_long();
      require_room();
      is_done = blocks_of.indices.empty() || refine();
    }
    for (int &block : blocks_of.indices)
      block = inputs[bounds[block]];
    blocks_of.bound = input_bound;
    return std::move(blocks_of);
  }

  selection is_left_out;

private:
  /// Where a signal travels.
  struct place {
    int word, bit;
  };

  static std::vector<int> indices_of(const selection &selected) {
    std::vector<int> indices;
    for (std::size_t index = 0; index < selected.size(); ++index)
      if (selected[index])
        indices.push_back(static_cast<int>(index));
    return indices;
  }

  void leave_out_long() {
    const selection is_long = sparse::choose_long_rows(blocks_of);
    if (!sparse::has_any(is_long))
      return;
    blocks_of = sparse::restricted(blocks_of, sparse::complement(is_long));
    for (std::size_t output = 0; output < is_long.size(); ++output)
      is_left_out[output] = static_cast<char>(is_left_out[output] || is_long[output]);
  }

  /// An output whose derivative is NaN even without a seed seems to depend on every input. Very
  /// many of those would fill the memory, so they are counted once the lists grow long.
  void require_room() {
    constexpr std::size_t long_on_average = 16;
    const auto most = static_cast<std::size_t>(std::numeric_limits<int>::max());
    if (has_room || inputs.size() * blocks_of.size() <= most ||
        blocks_of.indices.size() < long_on_average * blocks_of.size())
      return;
    std::size_t spoilt = 0;
    signals scratch;
    prober.send(
        1, scratch, nullptr, [](std::size_t, signals &) {},
        [&](std::size_t, const signals &got) {
          spoilt = got.size() - std::count(got.begin(), got.end(), 0);
        });
    if (spoilt * inputs.size() > most)
      fail<std::domain_error>("the derivatives of " + std::to_string(spoilt) +
                              " results are NaN in every direction, so they have no sparse "
                              "pattern; look for a NaN or an infinity at this point");
    has_room = true;
  }

  /// One round. Returns whether the blocks are now single inputs, and none is listed needlessly.
  bool refine() {
    std::size_t largest = 0;
    for (int block = 0; block < blocks_of.bound; ++block)
      largest = std::max<std::size_t>(largest, bounds[block + 1] - bounds[block]);
    const colouring shared = sparse::colour_greedily(sparse::transposed(blocks_of));
    const std::size_t colours = shared.count, longest = blocks_of.longest();
    const std::size_t in_sweep = prober.signals_in_sweep();
    const auto whole_sweeps = [&](std::size_t count) {
      return (count + in_sweep - 1) / in_sweep * in_sweep;
    };

    constexpr std::size_t fewest_parts = 4;
    if (largest > 1 && colours > 3 * longest && fewest_parts * colours > in_sweep) {
      // With 8 signals for each block of an output, 1 part in 40 is listed needlessly.
      constexpr int signals_of_part = 4;
      const std::size_t count = whole_sweeps(8 * longest);
      const std::uint64_t round = sparse::scramble(bounds.size());
      split(std::min({largest, 2 * count / longest, std::size_t{64}}), count, signals_of_part,
            [&](int block, std::size_t part, int nth) {
              return sparse::scramble(round + (std::uint64_t(block) << 8 | part << 2 | nth)) %
                     count;
            });
      return false;
    }
    const std::size_t parts = std::min(largest, whole_sweeps(fewest_parts * colours) / colours);
    split(parts, colours * parts, 1,
          [&](int block, std::size_t part, int) { return shared.colours[block] * parts + part; });
    return parts == largest;
  }

  /// Splits each block into at most `parts`. An output keeps a part if it receives all of the
  /// `each` signals that `signal_of` gives to that.
  template <class SignalOf>
  void split(std::size_t parts, std::size_t signal_count, int each, SignalOf signal_of) {
    const int bits = prober.bits_in_word();
    std::vector<int> part_bounds = {0}, first_part = {0};
    std::vector<place> places;
    for (int block = 0; block < blocks_of.bound; ++block) {
      const std::size_t size = bounds[block + 1] - bounds[block], count = std::min(parts, size);
      for (std::size_t part = 0; part < count; ++part) {
        part_bounds.push_back(bounds[block] + static_cast<int>(size * (part + 1) / count));
        for (int nth = 0; nth < each; ++nth) {
          const std::size_t signal = signal_of(block, part, nth);
          places.push_back({static_cast<int>(signal / bits), static_cast<int>(signal % bits)});
        }
      }
      first_part.push_back(static_cast<int>(part_bounds.size()) - 1);
    }

    std::vector<signals> received(prober.words_for(signal_count));
    signals scratch;
    prober.send(
        signal_count, scratch, nullptr,
        [&](std::size_t word, signals &sent) {
          for (std::size_t k = 0; k < places.size(); ++k)
            if (places[k].word == static_cast<int>(word))
              for (int at = part_bounds[k / each]; at < part_bounds[k / each + 1]; ++at)
                sent[inputs[at]] |= std::uint64_t{1} << places[k].bit;
        },
        [&](std::size_t word, const signals &got) { received[word] = got; });

    index_lists parts_of(first_part.back());
    for (int output = 0; output < blocks_of.size(); ++output) {
      const auto has = [&](place at) { return received[at.word][output] >> at.bit & 1; };
      for (const int block : blocks_of[output])
        for (int part = first_part[block]; part < first_part[block + 1]; ++part)
          if (const place *own = &places[std::size_t(part) * each];
              std::all_of(own, own + each, has))
            parts_of.indices.push_back(part);
      parts_of.end_list();
    }
    blocks_of = std::move(parts_of);
    bounds = std::move(part_bounds);
  }

  std::vector<int> inputs;
  int input_bound;
  bool has_room = false;
  probe<Sweeper> prober;
  /// Block b has the `inputs` from position `bounds[b]` up to `bounds[b + 1]`.
  std::vector<int> bounds;
  /// For each output, the blocks that it may depend on.
  index_lists blocks_of;
};

/// The columns of each row. Long rows are found through the transpose.
template <class Sweeper> index_lists find_pattern(Sweeper &sweeper, dye used) {
  const auto through_transpose = [&](const selection &rows) {
    return sparse::transposed(search<Sweeper>(sweeper, side::rows, used, rows).run(false));
  };
  if (!sweeper.has(side::columns))
    return through_transpose(selection(sweeper.rows(), true));
  search<Sweeper> of_short(sweeper, side::columns, used, selection(sweeper.cols(), true));
  index_lists by_row = of_short.run(sweeper.has(side::rows));
  if (sparse::has_any(of_short.is_left_out))
    return sparse::united(by_row, through_transpose(of_short.is_left_out));
  return by_row;
}

} // namespace ligase::detail::sparse

#endif
