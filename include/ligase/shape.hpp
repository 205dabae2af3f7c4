// Shapes and entries in words, and the checks that are made at run time.
#ifndef LIGASE_SHAPE_HPP
#define LIGASE_SHAPE_HPP

#include "reals.hpp"

namespace ligase::detail {

template <class T> using element_t = typename layout<T>::element;
template <class T> using numbers_t = std::enable_if_t<is_number<element_t<T>>>;

/// Trailing extents of 1 are left out, so that a column is like any other vector.
template <class T> std::vector<std::size_t> extents_of(const T &x) {
  const auto all = layout<T>::extents(x);
  std::vector<std::size_t> extents(all.begin(), all.end());
  while (extents.size() > 1 && extents.back() == 1)
    extents.pop_back();
  return extents;
}

/// Such as "real[2, 3]" or "(real, complex[4])". Values with the same text have matching reals.
template <class T> std::string shape_of([[maybe_unused]] const T &x) {
  std::string list;
  const auto add = [&](const std::string &item) { list += (list.empty() ? "" : ", ") + item; };
  if constexpr (is_number<T>) {
    return std::is_floating_point_v<T> ? "real" : "complex";
  } else if constexpr (is_detected<numbers_t, T>) {
    for (const std::size_t extent : detail::extents_of(x))
      add(std::to_string(extent));
    return detail::shape_of(element_t<T>()) + "[" + list + "]";
  } else {
    layout<T>::for_each(
        x, [&](const auto &part, const char * = nullptr) -> void { add(detail::shape_of(part)); });
    return "(" + list + ")";
  }
}

/// Such as "[3]" or "(0, 2)".
template <class T> std::string subscript([[maybe_unused]] const T &x, std::size_t position) {
  if constexpr (is_detected<element_t, T>) {
    if (const std::vector<std::size_t> extents = detail::extents_of(x); extents.size() > 1) {
      std::string list;
      for (const std::size_t extent : extents) {
        list += (list.empty() ? "" : ", ") + std::to_string(position % extent);
        position /= extent;
      }
      return "(" + list + ")";
    }
  }
  return "[" + std::to_string(position) + "]";
}

/// The way from `x` to its real at `index`, such as ".weights(0, 2).imag".
template <class T>
std::string path_to([[maybe_unused]] const T &x, [[maybe_unused]] std::size_t index) {
  std::string path;
  if constexpr (!std::is_floating_point_v<T>) {
    std::size_t position = 0, first = 0;
    layout<T>::for_each(x, [&](const auto &part, const char *name = nullptr) -> void {
      const std::size_t count = detail::count_reals(part);
      if (first <= index && index < first + count)
        path = (name ? "." + std::string(name) : detail::subscript(x, position)) +
               detail::path_to(part, index - first);
      first += count;
      ++position;
    });
  }
  return path;
}

template <void (&Report)(const std::string &), class A, class B>
void compare_shapes(const char *caller, const char *a_is, const A &a, const char *b_is,
                    const B &b) {
  const std::string of_a = detail::shape_of(a), of_b = detail::shape_of(b);
  if (of_a != of_b)
    Report(std::string(caller) + ": " + a_is + " is " + of_a + ", but " + b_is + " is " + of_b);
}

template <void (&Report)(const std::string &) = fail<>, class A, class B>
void require_same_shape([[maybe_unused]] const char *caller, [[maybe_unused]] const char *a_is,
                        [[maybe_unused]] const A &a, [[maybe_unused]] const char *b_is,
                        [[maybe_unused]] const B &b) {
  if constexpr (!std::is_same_v<A, B> || layout<A>::size == dynamic)
    call_inactive<compare_shapes<Report, A, B>>(caller, a_is, a, b_is, b);
}

template <class T> void compare_with_copy(const T &x) {
  std::vector<const void *> places;
  detail::for_each_real(x, [&](const auto &entry) { places.push_back(&entry); });
  const T copy = x; // NOLINT(performance-unnecessary-copy-initialization)
  std::size_t index = 0;
  detail::for_each_real(copy, [&](const auto &entry) {
    if (index < places.size() && places[index] == &entry)
      fail("ligase::traits<T>::for_each visits a number that copies of T share; visit only what "
           "a T owns");
    ++index;
  });
}

/// Derivatives are written into copies, which must not reach back into the user's value.
template <class T> void require_ownership([[maybe_unused]] const T &x) {
  if constexpr (!layout<T>::is_own_shadow)
    call_inactive<compare_with_copy<T>>(x);
}

} // namespace ligase::detail

#endif
