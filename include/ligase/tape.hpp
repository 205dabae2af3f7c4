// The memory that reverse mode takes, and how to trade it for time.
#ifndef LIGASE_TAPE_HPP
#define LIGASE_TAPE_HPP

#include "support.hpp"

namespace ligase {
namespace detail {

template <class Step> void run_step(long i, void *step) { (*static_cast<Step *>(step))(i); }

template <class Step> LIGASE_DETAIL_INLINE void checkpoint(long steps, long snapshots, Step &step) {
  constexpr bool is_callable = is_detected<call_t, Step, long>;
  static_assert(is_callable, "ligase::checkpointed calls step(i), with the number of the step; "
                             "capture the state by reference");
  if constexpr (is_callable) {
    static_assert(std::is_void_v<call_t<Step, long>>,
                  "ligase::checkpointed would ignore what the step returns; let it change a state "
                  "that it captures by reference");
    auto call = [&step](long i) { step(i); };
    __ligase_checkpoint(steps, snapshots, run_step<decltype(call)>, &call);
  }
}

template <class F> decltype(auto) run_recomputed(F &f) { return f(); }
template <class F> [[gnu::used]] inline constexpr auto __ligase_recompute_call = run_recomputed<F>;

} // namespace detail

/// The bytes of the largest tape that a request on this thread has held since the last release.
[[nodiscard]] LIGASE_DETAIL_INLINE std::size_t tape_peak() { return __ligase_tape_peak(); }

/// Frees the memory that this thread keeps for its next tape, and resets the peak.
LIGASE_DETAIL_INLINE void release_tape() { __ligase_release_tape(); }

/// Calls `step(i)` for each `i` below `steps`. Reverse mode keeps at most `snapshots` copies of
/// what the steps write, and the tape of one step, and runs steps again as it needs them.
template <class Step>
LIGASE_DETAIL_INLINE void checkpointed(long steps, long snapshots, Step &&step) {
  if (snapshots < 1)
    detail::fail("ligase::checkpointed needs at least 1 snapshot");
  detail::checkpoint<Step>(steps, snapshots, step);
}

struct memory_limit {
  std::size_t bytes;
};

/// The same with as many copies as fit, beside that tape, into `limit`.
template <class Step>
LIGASE_DETAIL_INLINE void checkpointed(long steps, memory_limit limit, Step &&step) {
  detail::checkpoint<Step>(steps, ligase_detail_limit(limit.bytes), step);
}

/// Returns `f()`. Reverse mode runs it a second time, and holds its tape only then.
template <class F> decltype(auto) recomputed(F &&f) {
  constexpr bool is_callable = detail::is_detected<detail::call_t, F>;
  static_assert(is_callable, "ligase::recomputed calls f() with no arguments; capture them");
  if constexpr (is_callable) {
    using result = detail::call_t<F>;
    static_assert(std::is_void_v<result> || std::is_trivially_destructible_v<result>,
                  "ligase::recomputed cannot return what owns memory; give the result its size "
                  "first, capture it by reference, and copy into it");
    static_cast<void>(&detail::__ligase_recompute_call<std::remove_reference_t<F>>);
    return detail::run_recomputed(f);
  }
}

} // namespace ligase

#endif
