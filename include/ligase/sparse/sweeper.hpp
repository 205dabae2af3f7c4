// The sweeper of a C++ function, as probe.hpp describes one. It makes the requests, and keeps their
// arrays from one point to the next.
#ifndef LIGASE_SPARSE_SWEEPER_HPP
#define LIGASE_SPARSE_SWEEPER_HPP

#include "../jacobian.hpp"
#include "probe.hpp"

namespace ligase::detail::sparse {

template <class T> using row_major_t = std::enable_if_t<T::IsRowMajor && !T::IsVectorAtCompileTime>;
template <class T, class Real>
using array_t = std::enable_if_t<std::is_same_v<decltype(std::declval<T &>().data()), Real *> &&
                                 is_own_shadow<T> && !is_detected<row_major_t, T>>;

/// Whether the one variable of a function is an array of its reals, which it cannot change. Seeds
/// are then kept in values of that type, and a sweep copies none.
template <class Function> inline constexpr bool takes_one_array = false;
template <class F, class... Args>
inline constexpr bool takes_one_array<function_of<F, Args...>> =
    std::tuple_size_v<typename function_of<F, Args...>::variables> == 1 &&
    ((is_constant<Args> || is_detected<array_t, Args, typename function_of<F, Args...>::real>) &&
     ...);

/// `Function` is a `function_of`, or for a Hessian a `gradient_of`. That is its own transpose.
template <class Function, mode Mode, std::size_t Width> class sweeper {
  using handle = typename Function::handle;
  using point = typename Function::point;
  using variables = typename Function::variables;
  using shape_type = result_shape<typename Function::result>;

public:
  using real = typename Function::real;
  using requester = void (*)(handle, sweeper *, side, sweep_kind);

  /// A request must see which function it is for, so a caller binds this to that.
  static void make_request(handle f, sweeper *self, side from, sweep_kind kind) {
    if constexpr (Mode != mode::reverse) {
      if (kind == sweep_kind::sets)
        return self->ask_forward<set_width>(f, kind, &ligase_detail_dependences, &self->asked_bits);
      if (kind == sweep_kind::wide)
        return self->ask_forward<wide_width>(f, kind, &ligase_detail_strong_zero);
      if (from == side::columns || is_hessian)
        return self->ask_forward<narrow_width>(f, kind);
    }
    if constexpr (Mode != mode::forward)
      self->ask_reverse(f);
  }

  /// Sweeps are at `p` from now on. Returns false if it has had arguments of another size, or
  /// another function of the same type whose sets differ.
  bool move_to(handle f, requester bound, point &p) {
    function = f;
    request = bound;
    at = &p;
    std::string given_shape;
    if constexpr (seeds_in_place)
      given_shape = detail::shape_of(p.at);
    else
      x = detail::flatten<real>(p.at);
    const int count = to_index(detail::count_reals(p.at));
    const int allowed_bits = ask_for_set_bits();
    if (is_sized)
      return count == column_count && given_shape == argument_shape && allowed_bits == bits;
    bits = allowed_bits;
    column_count = row_count = count;
    argument_shape = std::move(given_shape);
    if constexpr (!is_hessian)
      row_count =
          to_index(detail::count_reals(Function::call(f, p, detail::flatten<real>(p.at).data())));
    y.resize(row_count);
    return is_sized = true;
  }

  /// Whether the function's value has changed its size. Every sweep has given zeros since.
  bool is_resized() const { return has_other_size; }

  int rows() const { return row_count; }
  int cols() const { return column_count; }
  bool has(side from) const {
    return is_hessian || Mode != (from == side::columns ? mode::reverse : mode::forward);
  }
  int set_bits(side from) const { return is_forward(from) ? bits : 0; }

  int width(side from, sweep_kind kind) const {
    if (kind == sweep_kind::narrow)
      return is_forward(from) ? narrow_width : reverse_width;
    if (kind == sweep_kind::sets)
      return set_width;
    return is_forward(from) && y.size() + column_count <= most_reals_of_wide ? wide_width : 0;
  }

  lanes<real> &lanes_of(side from, sweep_kind kind) {
    storage &own = storage_of(from, kind);
    const std::size_t count = width(from, kind), inputs = count_inputs(*this, from),
                      length = count_outputs(*this, from);
    if (own.all.seeds.empty()) {
      std::vector<real *> seeds(count);
      if constexpr (seeds_in_place)
        own.values.resize(is_forward(from) ? count : 0, at->at);
      own.reals.resize(own.values.empty() ? count * inputs : 0);
      for (std::size_t lane = 0; lane < count; ++lane)
        seeds[lane] = own.seeds_of(lane, inputs);
      own.all.seeds = std::move(seeds);
    }
    outputs.resize(std::max(outputs.size(), count * length));
    own.all.outputs.resize(count);
    for (std::size_t lane = 0; lane < count; ++lane)
      own.all.outputs[lane] = outputs.data() + lane * length;
    return own.all;
  }

  void sweep(side from, sweep_kind kind) {
    // A reverse sweep consumes its seeds, and adds to its outputs.
    if (!is_forward(from)) {
      storage_of(from, kind).all.owner = nullptr;
      std::fill_n(outputs.begin(), reverse_width * column_count, real(0));
    }
    if (!has_other_size) {
      asked_bits = bits;
      request(function, this, from, kind);
      has_other_size =
          !is_hessian && detail::count_reals(storage_of(from, kind).shape.get()) != y.size();
    }
    if (has_other_size)
      std::fill(outputs.begin(), outputs.end(), real(0));
  }

  void disown_seeds() {
    for (storage &each : storages)
      each.all.owner = nullptr;
  }

private:
  static constexpr bool is_hessian = Function::makes_request,
                        seeds_in_place = takes_one_array<Function>;
  static constexpr std::size_t narrow_width = Width == automatic_width ? 5 : Width,
                               reverse_width = Width == automatic_width ? 8 : Width,
                               wide_width = 64, most_reals_of_wide = 1 << 19;
  /// Enough for the 105 signals that check five colours of a million columns.
  static constexpr std::size_t set_width = std::is_same_v<real, float> ? 5 : 2;

  struct storage {
    real *seeds_of(std::size_t lane, std::size_t length) {
      if constexpr (seeds_in_place)
        if (!values.empty())
          return std::get<0>(values[lane]).data();
      return reals.data() + lane * length;
    }

    lanes<real> all;
    /// The seeds are in one of these.
    std::vector<variables> values;
    std::vector<real> reals;
    /// It holds a copy of the function's value, which is made while the sweep's heap is at its
    /// highest. That keeps the allocator from handing those pages back after each sweep.
    shape_type shape;
  };

  static bool is_forward(side from) { return is_hessian || from == side::columns; }
  storage &storage_of(side from, sweep_kind kind) {
    return is_forward(from) ? storages[static_cast<int>(kind)] : storages.back();
  }

  int ask_for_set_bits() {
    if constexpr (Mode == mode::reverse)
      return 0;
    // No set is this large, so the request runs nothing, and only says how large one may be.
    asked_bits = std::numeric_limits<int>::max();
    request(function, this, side::columns, sweep_kind::sets);
    return std::min(asked_bits, std::numeric_limits<real>::digits);
  }

  static void values_to_array(handle f, const point *p, shape_type *shape, std::size_t m,
                              variables *values, real *y) {
    detail::store_result(Function::call(f, *p, *values, typename Function::every_argument()),
                         *shape, y, m);
  }

  template <std::size_t Lanes, class... Markers>
  LIGASE_DETAIL_INLINE void ask_forward(handle f, sweep_kind kind, Markers... markers) {
    storage &own = storage_of(side::columns, kind);
    if constexpr (seeds_in_place)
      detail::request<mode::forward>(
          values_to_array, markers..., &ligase_detail_private, &ligase_detail_width, Lanes,
          &ligase_detail_unmarked, f, &ligase_detail_const, at, &ligase_detail_const, &own.shape,
          y.size(), &ligase_detail_dupv, sizeof(variables), &at->at, own.values.data(),
          &ligase_detail_dupv, y.size() * sizeof(real), y.data(), outputs.data());
    else
      detail::sweep_arrays<mode::forward, Function, Lanes>(
          f, *at, own.shape, {x.size(), x.data(), own.reals.data()},
          {y.size(), y.data(), outputs.data()}, &ligase_detail_private, markers...);
  }

  LIGASE_DETAIL_INLINE void ask_reverse(handle f) {
    if constexpr (seeds_in_place)
      x = detail::flatten<real>(at->at);
    detail::sweep_arrays<mode::reverse, Function, reverse_width>(
        f, *at, storages.back().shape, {x.size(), x.data(), outputs.data()},
        {y.size(), y.data(), storages.back().reals.data()}, &ligase_detail_private,
        &ligase_detail_strong_zero);
  }

  handle function = nullptr;
  requester request = nullptr;
  point *at = nullptr;
  bool is_sized = false, has_other_size = false;
  int row_count = 0, column_count = 0, bits = 0, asked_bits = 0;
  std::string argument_shape;
  buffer<real, variables> x{};
  std::vector<real> y, outputs;
  /// One for each kind of forward sweep, and the last for reverse mode.
  std::array<storage, 4> storages;
};

} // namespace ligase::detail::sparse

#endif
