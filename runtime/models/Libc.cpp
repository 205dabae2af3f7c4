// Models of the standard libraries' functions that move floats or write them through pointers.
#include "Model.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/// Reverse mode keeps each block that was left behind, so a block that grows gets room to double.
/// An allocator rounds sizes up, and a caller's shadow need not reach into what it added.
LIGASE_MODEL(void *, realloc)(void *Old, size_t Bytes) {
  const size_t Held = Old ? malloc_usable_size(Old) : 0, Rounding = Held / 4 + 32;
  if (Held > Rounding && Bytes <= Held - Rounding && Bytes > Held / 4)
    return Old;
  void *New = nullptr;
  const bool GrowsLittle = Old && Bytes > Held / 4 && Bytes < 2 * Held;
  for (size_t Wanted = GrowsLittle ? 2 * Bytes + 64 : Bytes; !Old || Bytes != 0; Wanted = Bytes)
    if ((New = malloc(Wanted)) || Wanted == Bytes)
      break;
  if (Old && New)
    memcpy(New, Old, Held < Bytes ? Held : Bytes);
  if (New || Bytes == 0)
    free(Old);
  return New;
}

LIGASE_MODEL(void *, reallocarray)(void *Old, size_t Count, size_t Size) {
  size_t Bytes = 0;
  return __builtin_mul_overflow(Count, Size, &Bytes) ? nullptr : __ligase_model_realloc(Old, Bytes);
}

LIGASE_MODEL(int, posix_memalign)(void **Result, size_t Alignment, size_t Bytes) {
  if (Alignment < sizeof(void *) || (Alignment & (Alignment - 1)) != 0)
    return EINVAL;
  void *Block = memalign(Alignment, Bytes);
  if (!Block)
    return ENOMEM;
  *Result = Block;
  return 0;
}

/// glibc's merge sort, with the same comparisons in the same order, so that the two agree even
/// where `Compare` is no ordering. It sorts indices, and then moves each record once.
template <class... Context>
[[gnu::always_inline]] static void mergeSort(void *Base, size_t Count, size_t Size,
                                             int (*Compare)(const void *, const void *, Context...),
                                             Context... Passed) {
  if (Count < 2)
    return;
  char *Records = static_cast<char *>(Base), *Sorted = static_cast<char *>(malloc(Count * Size));
  auto *Indices = static_cast<size_t *>(malloc(2 * Count * sizeof(size_t)));
  if (!Sorted || !Indices)
    abort();
  size_t *Order = Indices, *Merged = Indices + Count;
  for (size_t I = 0; I < Count; ++I)
    Order[I] = I;
  // A stack in the place of recursion, which would keep `Compare` from being inlined.
  struct Part {
    size_t Start, End;
    bool HasSortedHalves;
  } Pending[2 * 64 + 1];
  Pending[0] = {0, Count, false};
  for (size_t Depth = 1; Depth > 0;) {
    const auto [Start, End, HasSortedHalves] = Pending[--Depth];
    const size_t Middle = Start + (End - Start) / 2;
    if (HasSortedHalves) {
      for (size_t Left = Start, Right = Middle, Out = Start; Out < End; ++Out) {
        const bool TakesLeft =
            Right == End ||
            (Left < Middle &&
             Compare(Records + Order[Left] * Size, Records + Order[Right] * Size, Passed...) <= 0);
        Merged[Out] = Order[TakesLeft ? Left++ : Right++];
      }
      memcpy(Order + Start, Merged + Start, (End - Start) * sizeof(size_t));
    } else if (End - Start > 1) {
      Pending[Depth++] = {Start, End, true};
      Pending[Depth++] = {Middle, End, false};
      Pending[Depth++] = {Start, Middle, false};
    }
  }
  for (size_t I = 0; I < Count; ++I)
    memcpy(Sorted + I * Size, Records + Order[I] * Size, Size);
  memcpy(Records, Sorted, Count * Size);
  free(Sorted);
  free(Indices);
}

LIGASE_MODEL(void, qsort)(void *Base, size_t Count, size_t Size,
                          int (*Compare)(const void *, const void *)) {
  mergeSort<>(Base, Count, Size, Compare);
}

LIGASE_MODEL(void, qsort_r)(void *Base, size_t Count, size_t Size,
                            int (*Compare)(const void *, const void *, void *), void *Context) {
  mergeSort<void *>(Base, Count, Size, Compare, Context);
}

LIGASE_MODEL(void *, bsearch)(const void *Key, const void *Base, size_t Count, size_t Size,
                              int (*Compare)(const void *, const void *)) {
  for (size_t Low = 0, High = Count; Low < High;) {
    const size_t Middle = (Low + High) / 2;
    const char *Record = static_cast<const char *>(Base) + Middle * Size;
    const int Order = Compare(Key, Record);
    if (Order == 0)
      return const_cast<char *>(Record);
    (Order < 0 ? High : Low) = Order < 0 ? Middle : Middle + 1;
  }
  return nullptr;
}

// Input goes through memory of its own. Being constant, it then clears derivatives
// like any other constant that is moved.

LIGASE_MODEL(size_t, fread)(void *To, size_t Size, size_t Count, FILE *From) {
  void *Buffer = malloc(Size * Count + 1);
  const size_t Got = Buffer ? fread(Buffer, Size, Count, From) : 0;
  memcpy(To, Buffer, Got * Size);
  free(Buffer);
  return Got;
}

LIGASE_MODEL(ssize_t, read)(int From, void *To, size_t Bytes) {
  void *Buffer = malloc(Bytes + 1);
  const ssize_t Got = Buffer ? read(From, Buffer, Bytes) : -1;
  memcpy(To, Buffer, Got > 0 ? size_t(Got) : 0);
  free(Buffer);
  return Got;
}

/// `istream::read`. The stream keeps the count of what it has read in its second word.
extern "C" void *_ZNSi4readEPcl(void *, char *, long);
LIGASE_MODEL(void *, _ZNSi4readEPcl)(void *Stream, char *To, long Bytes) {
  char *Buffer = static_cast<char *>(malloc(size_t(Bytes > 0 ? Bytes : 0) + 1));
  _ZNSi4readEPcl(Stream, Buffer, Buffer ? Bytes : 0);
  memcpy(To, Buffer, static_cast<const size_t *>(Stream)[1]);
  free(Buffer);
  return Stream;
}

/// `istream >> x`, which leaves x alone if the stream has already failed.
#define LIGASE_EXTRACTION_MODEL(T, Name)                                                           \
  extern "C" void *Name(void *, T *);                                                              \
  LIGASE_MODEL(void *, Name)(void *Stream, T *To) {                                                \
    T Value = NAN;                                                                                 \
    Name(Stream, &Value);                                                                          \
    if (!isnan(Value))                                                                             \
      *To = Value;                                                                                 \
    return Stream;                                                                                 \
  }

LIGASE_EXTRACTION_MODEL(float, _ZNSi10_M_extractIfEERSiRT_)
LIGASE_EXTRACTION_MODEL(double, _ZNSi10_M_extractIdEERSiRT_)
LIGASE_EXTRACTION_MODEL(long double, _ZNSi10_M_extractIeEERSiRT_)
LIGASE_EXTRACTION_MODEL(long double, _ZNSirsERe)
LIGASE_EXTRACTION_MODEL(float, _ZNSirsERf)
LIGASE_EXTRACTION_MODEL(double, _ZNSirsERd)
