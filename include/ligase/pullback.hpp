// `pullback`: a forward sweep now, and its reverse sweep later.
#ifndef LIGASE_PULLBACK_HPP
#define LIGASE_PULLBACK_HPP

#include "products.hpp"

#include <memory>

namespace ligase {

/// Promises that what a function captures, and its constant arguments, will stay alive and
/// unchanged until its pullback is reversed or destroyed. They then need not be taped.
struct not_overwritten_t {
  explicit not_overwritten_t() = default;
};
inline constexpr not_overwritten_t not_overwritten{};

/// A function's value, with the tape that can turn one seed into a gradient.
template <class Value, class Gradient> class pullback {
  using real = std::common_type_t<detail::real_t<Value>, detail::real_t<Gradient>>;

public:
  /// Calls `f` and records its tape.
  template <class F, class First, class... Rest,
            class = std::enable_if_t<!std::is_same_v<detail::bare_t<F>, not_overwritten_t>>>
  LIGASE_DETAIL_INLINE pullback(F &&f, First &&first, Rest &&...rest) {
    record<false>(f, std::forward<First>(first), std::forward<Rest>(rest)...);
  }

  template <class F, class... Args>
  LIGASE_DETAIL_INLINE pullback(not_overwritten_t, F &&f, Args &&...args) {
    static_assert(std::is_lvalue_reference_v<F> || std::is_pointer_v<F> || std::is_empty_v<F>,
                  "with ligase::not_overwritten the function must outlive the pullback, so it "
                  "cannot be a temporary; give it a name");
    record<true>(f, std::forward<Args>(args)...);
  }

  /// The function's value, which outlives the tape.
  const Value &value() const {
    if (!result)
      detail::fail<std::logic_error>("ligase::pullback: it has been moved from");
    return *result;
  }

  /// Whether it can still be reversed.
  explicit operator bool() const noexcept { return recorded != nullptr; }

  /// Returns the gradient of the value's inner product with `seed`, and frees the tape.
  template <class Seed> [[nodiscard]] LIGASE_DETAIL_INLINE Gradient operator()(const Seed &seed) {
    if (!recorded)
      detail::fail<std::logic_error>("ligase::pullback: its tape is gone, since it has been "
                                     "reversed before or moved from; a tape serves one seed");
    if constexpr (detail::check_directions<Seed>()) {
      const auto &plain = detail::to_plain(seed);
      detail::require_same_shape("ligase::pullback", "the seed", plain, "the function's value",
                                 *result);
      detail::write_reals(plain, recorded->dy.data());
    }
    const std::unique_ptr<recording> used = std::move(recorded);
    __ligase_reverse(std::exchange(used->tape, nullptr));
    return used->take_gradient();
  }

private:
  /// What the tape points to, which is why it stays where it is when a pullback moves.
  struct recording {
    recording() = default;
    recording(const recording &) = delete;
    recording &operator=(const recording &) = delete;
    virtual ~recording() = default;
    virtual Gradient take_gradient() = 0;

    void *tape = nullptr;
    detail::buffer<detail::real_t<Value>, Value> y{}, dy{};
  };

  template <class Point> struct recording_at final : recording {
    template <class... Args>
    explicit recording_at(std::in_place_t, Args &&...args)
        : p(std::in_place, std::forward<Args>(args)...), x(detail::flatten<real>(p.at)),
          dx(detail::zeros<real, typename Point::variables>(x.size())) {}
    ~recording_at() override { __ligase_drop_tape(this->tape); }

    Gradient take_gradient() override {
      detail::read_reals(p.at, dx.data());
      return Point::to_gradient(std::move(p.at));
    }

    Point p;
    detail::buffer<real, typename Point::variables> x, dx;
    detail::result_shape<Value> shape;
  };

  template <bool IsKept, class F, class... Args>
  LIGASE_DETAIL_INLINE void record(F &f, Args &&...args) {
    if constexpr (detail::check_call<false, F, Args...>()) {
      using function = detail::function_of<F, detail::bare_t<Args>...>;
      using point = typename function::point;
      static_assert(std::is_same_v<Value, typename function::result> &&
                        std::is_same_v<Gradient, typename point::gradient>,
                    "ligase::pullback<Value, Gradient> is not given the types of this function's "
                    "value and gradient");
      auto made = std::make_unique<recording_at<point>>(std::in_place, std::forward<Args>(args)...);
      auto &r = *made;
      // Without the promise, a marker that changes nothing stands in its place.
      int *const promise =
          IsKept ? &ligase_detail_not_overwritten : &ligase_detail_runtime_activity;
      ligase_detail_record(reinterpret_cast<ligase_detail_function>(function::to_buffer),
                           &ligase_detail_tape, &r.tape, promise, &ligase_detail_unmarked,
                           detail::handle_of(f), promise, &ligase_detail_const, &r.p,
                           &ligase_detail_const, &r.shape, &ligase_detail_not_overwritten,
                           r.x.data(), r.dx.data(), &r.y, &r.dy);
      result = std::make_unique<const Value>(detail::with_reals(r.shape.get(), r.y.data()));
      recorded = std::move(made);
    }
  }

  std::unique_ptr<const Value> result;
  std::unique_ptr<recording> recorded;
};

namespace detail {

/// After a mistake any types will do, since the constructor reports it.
template <class F, class... Args> auto pullback_types() {
  if constexpr (check_call<false, F, Args...>()) {
    using function = function_of<std::remove_reference_t<F>, bare_t<Args>...>;
    return static_cast<std::pair<typename function::result, typename function::point::gradient> *>(
        nullptr);
  } else {
    return static_cast<std::pair<double, double> *>(nullptr);
  }
}
template <class F, class... Args>
using pullback_types_t = std::remove_pointer_t<decltype(pullback_types<F, Args...>())>;

} // namespace detail

template <class F, class First, class... Rest,
          class = std::enable_if_t<!std::is_same_v<detail::bare_t<F>, not_overwritten_t>>>
pullback(F &&, First &&, Rest &&...)
    -> pullback<typename detail::pullback_types_t<F, First, Rest...>::first_type,
                typename detail::pullback_types_t<F, First, Rest...>::second_type>;
template <class F, class... Args>
pullback(not_overwritten_t, F &&, Args &&...)
    -> pullback<typename detail::pullback_types_t<F, Args...>::first_type,
                typename detail::pullback_types_t<F, Args...>::second_type>;

} // namespace ligase

#endif
