// A model is a body for a library function, which the engine differentiates like
// the user's own code. A request calls it in the place of the function it names.
//
// A model may call a function that has a model, even the one it stands for, or any of
// Flang's. That call goes to the library and is taken to move no active floats, so it
// serves for the part of the work that has no derivative.
//
// A call must have its model's parameters. Only Flang's may have more, which are dropped.
#ifndef LIGASE_RUNTIME_MODELS_MODEL_H
#define LIGASE_RUNTIME_MODELS_MODEL_H

#define LIGASE_MODEL(Result, Name) extern "C" Result __ligase_model_##Name

/// Declares a function that returns `Value`, and has the derivative of a record in rules/Math.td.
/// With these a model gives the library's own result, to the last bit.
#define LIGASE_LIKE(T, Name, Record)                                                               \
  __attribute__((const)) T Name(T X, T Value) __asm__("__ligase_like_" #Record "." #T)

namespace ligase::rt {

using Extended = long double;

// `Value`, with the derivative of `X`.
LIGASE_LIKE(float, withValue, with_value);
LIGASE_LIKE(double, withValue, with_value);
LIGASE_LIKE(Extended, withValue, with_value);

// `Value`, with the derivative of `lgamma(X)`.
LIGASE_LIKE(float, lgammaWithValue, lgamma_with_value);
LIGASE_LIKE(double, lgammaWithValue, lgamma_with_value);
LIGASE_LIKE(Extended, lgammaWithValue, lgamma_with_value);

/// `Rest`, which the library has found to be `X` less a whole multiple of `Y`, with its derivative.
template <class T> T remainderWithValue(T X, T Y, T Rest) {
  return withValue(X - __builtin_elementwise_round((X - Rest) / Y) * Y, Rest);
}

} // namespace ligase::rt

#endif
