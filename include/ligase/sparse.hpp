// `sparse_jacobian`, `sparse_hessian`, and the `sparsity` that keeps their pattern.
#ifndef LIGASE_SPARSE_HPP
#define LIGASE_SPARSE_HPP

#include "hessian.hpp"
#include "sparse/plan.hpp"
#include "sparse/sweeper.hpp"
#include "sparse_matrix.hpp"

#include <atomic>

namespace ligase {
namespace detail::sparse {

/// All that is kept for one type of function.
template <class Sweeper> struct workspace {
  using real = typename Sweeper::real;
  /// Its address stands for the type.
  static inline char tag = 0;

  /// Fresh memory costs more than a sweep, so this takes an array that no matrix holds any longer.
  /// There are two, since a program assigns the new matrix to the old.
  std::shared_ptr<std::vector<real>> take_values() {
    std::swap(recent[0], recent[1]);
    if (recent[0].use_count() != 1 && recent[1].use_count() == 1)
      std::swap(recent[0], recent[1]);
    if (recent[0].use_count() != 1)
      recent[0] = std::make_shared<std::vector<real>>();
    // Another thread may have been the last to read it.
    std::atomic_thread_fence(std::memory_order_acquire);
    recent[0]->resize(planned.pattern()->indices.size());
    return recent[0];
  }

  Sweeper sweeps;
  plan planned;
  std::array<std::shared_ptr<std::vector<real>>, 2> recent;
};

struct access;

} // namespace detail::sparse

/// Keeps a pattern, its colours and the sweeps' arrays from one call to the next. Each call checks
/// the pattern at its own point, and searches again if an entry is missing.
class sparsity {
public:
  /// How often a pattern has been searched for.
  std::size_t searches() const { return search_count; }
  /// How many lanes the entries of the latest matrix took.
  std::size_t colours() const { return colour_count; }

private:
  friend detail::sparse::access;

  std::unique_ptr<void, void (*)(void *)> kept = {nullptr, nullptr};
  const char *kept_type = nullptr;
  std::size_t search_count = 0, colour_count = 0;
};

namespace detail::sparse {

struct access {
  /// A `sparsity` that has served another type of function, or other sizes, begins again.
  template <class Sweeper, class Handle, class Point>
  static sparse_matrix<typename Sweeper::real> compute(const char *caller, sparsity &pattern,
                                                       Handle f, typename Sweeper::requester bound,
                                                       Point &p) {
    using space = workspace<Sweeper>;
    if (__ligase_implicit_order() > 0)
      fail<std::logic_error>(std::string(caller) + " is called in a function that is itself "
                                                   "differentiated; use jacobian or hessian there");
    for (bool is_new = !pattern.kept || pattern.kept_type != &space::tag;; is_new = true) {
      if (is_new) {
        pattern.kept = {new space, [](void *old) { delete static_cast<space *>(old); }};
        pattern.kept_type = &space::tag;
      }
      space &own = *static_cast<space *>(pattern.kept.get());
      if (!own.sweeps.move_to(f, bound, p))
        continue;
      pattern.search_count += own.planned.update(own.sweeps);
      auto values = own.take_values();
      own.planned.evaluate(own.sweeps, values->data());
      if (!own.sweeps.is_resized()) {
        pattern.colour_count = own.planned.colour_count();
        return {own.planned.pattern(), std::move(values)};
      }
      if (is_new)
        fail(std::string(caller) + ": the function's value has changed its size between two calls "
                                   "with the same arguments");
    }
  }
};

template <class Function, mode Mode, std::size_t Width, class F, class... Args>
LIGASE_DETAIL_INLINE auto differentiate(const char *caller, sparsity &pattern, F &f,
                                        Args &&...args) {
  using sweeps = sweeper<Function, Mode, Width>;
  typename Function::point p(std::in_place, std::forward<Args>(args)...);
  return access::compute<sweeps>(caller, pattern, detail::handle_of(f),
                                 detail::bind<sweeps::make_request>(detail::as_plain_function(f)),
                                 p);
}

template <class F> using not_sparsity_t = std::enable_if_t<!std::is_same_v<bare_t<F>, sparsity>>;

} // namespace detail::sparse

/// The entries of `jacobian(f, args...)` that the code of `f` can make nonzero on the path that it
/// takes. Each sweep gives `Width` colours. By default rows with very many entries come from
/// reverse mode, and so both modes are compiled.
template <mode Mode = mode::automatic, std::size_t Width = automatic_width, class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto sparse_jacobian(sparsity &pattern, F &&f, Args &&...args) {
  using namespace detail;
  if constexpr (check_call<false, F, Args...>() && check_width<Width>())
    return sparse::differentiate<function_of<std::remove_reference_t<F>, bare_t<Args>...>, Mode,
                                 Width>("ligase::sparse_jacobian", pattern, f,
                                        std::forward<Args>(args)...);
}

template <mode Mode = mode::automatic, std::size_t Width = automatic_width, class F, class... Args,
          class = detail::sparse::not_sparsity_t<F>>
[[nodiscard]] LIGASE_DETAIL_INLINE auto sparse_jacobian(F &&f, Args &&...args) {
  sparsity pattern;
  return ligase::sparse_jacobian<Mode, Width>(pattern, f, std::forward<Args>(args)...);
}

/// The same for `hessian(f, args...)`. Both triangles are stored.
template <std::size_t Width = automatic_width, class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto sparse_hessian(sparsity &pattern, F &&f, Args &&...args) {
  using namespace detail;
  if constexpr (check_call<true, F, Args...>() && check_width<Width>())
    return sparse::differentiate<
        gradient_of<function_of<std::remove_reference_t<F>, bare_t<Args>...>>, mode::forward,
        Width>("ligase::sparse_hessian", pattern, f, std::forward<Args>(args)...);
}

template <std::size_t Width = automatic_width, class F, class... Args,
          class = detail::sparse::not_sparsity_t<F>>
[[nodiscard]] LIGASE_DETAIL_INLINE auto sparse_hessian(F &&f, Args &&...args) {
  sparsity pattern;
  return ligase::sparse_hessian<Width>(pattern, f, std::forward<Args>(args)...);
}

} // namespace ligase

#endif
