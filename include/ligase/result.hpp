// Brings a function's value out of a request.
//
// The reals leave in a flat buffer, which has a shadow. The shape leaves beside them, through a
// call that has no derivative. So no shadow of the user's type is ever built or destroyed.
#ifndef LIGASE_RESULT_HPP
#define LIGASE_RESULT_HPP

#include "shape.hpp"

#include <optional>

namespace ligase {

template <class Value> struct value_and_tangent {
  Value value, tangent;
};

template <class Value, class Gradient> struct value_with_gradient {
  Value value;
  Gradient gradient;
};

namespace detail {

template <class T, bool = layout<T>::size != dynamic> class result_shape {
public:
  void note(const T &) {}
  T get() const { return T(); }
};

template <class T> class result_shape<T, false> {
public:
  void note(const T &value) { call_inactive<keep>(this, value); }
  const T &get() const { return *kept; }

private:
  static void keep(result_shape *self, const T &value) {
    detail::require_ownership(value);
    self->kept.emplace(value);
  }

  std::optional<T> kept;
};

/// Stores a value whose size is not known beforehand.
template <class T, class Buffer>
void store_result(const T &value, result_shape<T> &shape, Buffer &reals) {
  shape.note(value);
  reals = detail::flatten<typename Buffer::value_type>(value);
}

/// Stores a value if it has the expected size. The caller learns from the shape whether it had.
template <class T, class Real>
void store_result(const T &value, result_shape<T> &shape, Real *reals, std::size_t expected) {
  shape.note(value);
  if (detail::count_reals(value) == expected)
    detail::write_reals(value, reals);
}

/// What a forward sweep fills.
template <class T> struct forward_result {
  result_shape<T> shape;
  buffer<real_t<T>, T> value{}, tangent{};

  value_and_tangent<T> get() const {
    return {detail::with_reals(shape.get(), value.data()),
            detail::with_reals(shape.get(), tangent.data())};
  }
};

} // namespace detail
} // namespace ligase

#endif
