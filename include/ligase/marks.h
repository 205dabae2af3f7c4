/* Marks on functions and globals, in C and C++. Each stands at file scope. */
#ifndef LIGASE_MARKS_H
#define LIGASE_MARKS_H

#define LIGASE_DETAIL_PASTE(a, b) a##b
#define LIGASE_DETAIL_JOIN(a, b) LIGASE_DETAIL_PASTE(a, b)

/* Clang's -Wpedantic objects to __COUNTER__. */
#ifdef __clang__
#define LIGASE_DETAIL_PRAGMA(text) _Pragma(#text)
#else
#define LIGASE_DETAIL_PRAGMA(text)
#endif

/* A global in Enzyme's convention, with a name of its own. */
/* clang-format off */
#define LIGASE_DETAIL_REGISTER(key, ...)                                                           \
  LIGASE_DETAIL_PRAGMA(clang diagnostic push)                                                      \
  LIGASE_DETAIL_PRAGMA(clang diagnostic ignored "-Wpedantic")                                      \
  static __typeof__(__VA_ARGS__) const LIGASE_DETAIL_JOIN(key, __COUNTER__) __attribute__((used))  \
  LIGASE_DETAIL_PRAGMA(clang diagnostic pop) = (__VA_ARGS__)
/* clang-format on */

/* Calls of the function still run, but what they return and write is constant. */
#define LIGASE_INACTIVE_FUNCTION(...) LIGASE_DETAIL_REGISTER(__enzyme_inactivefn_, &*(__VA_ARGS__))

/* What is read from the variable is constant, whatever was stored there. */
#define LIGASE_INACTIVE_GLOBAL(...)                                                                \
  LIGASE_DETAIL_REGISTER(__enzyme_inactive_global_, &(__VA_ARGS__))

/* Reverse mode runs each call of the function a second time, and holds its tape only then. */
#define LIGASE_RECOMPUTED_FUNCTION(...) LIGASE_DETAIL_REGISTER(__ligase_recompute_, &*(__VA_ARGS__))

#endif
