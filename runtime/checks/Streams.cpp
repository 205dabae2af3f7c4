// Looks behind a stream. The offsets belong to the ABIs of libstdc++ and glibc.
#include "tape/Context.h"

#include <stdio.h>
#include <string.h>

namespace ligase::rt {

template <class T = const char *> static T memberAt(const void *Object, Index Offset) {
  return *reinterpret_cast<const T *>(static_cast<const char *>(Object) + Offset);
}

/// The `std::basic_ios` of a stream, which is a virtual base.
static const char *baseOf(const char *Stream) {
  constexpr Index BaseInTable = -24;
  return Stream + memberAt<Index>(memberAt(Stream, 0), BaseInTable);
}

/// The mangled name of an object's class. It is empty if that has no type information.
static const char *classOf(const char *Object) {
  constexpr Index TypeInTable = -8, NameInType = 8;
  const char *Type = memberAt(memberAt(Object, 0), TypeInTable);
  const char *Name = Type ? memberAt(Type, NameInType) : "";
  // A star marks a class that is private to its file.
  return Name + (*Name == '*');
}

LIGASE_ENTRY const char *__ligase_stream_buffer(const char *Stream) {
  constexpr Index BufferInBase = 232;
  return memberAt(baseOf(Stream), BufferInBase);
}

/// Null unless the buffer is a `std::filebuf`.
LIGASE_ENTRY FILE *__ligase_stream_file(const char *Buffer) {
  constexpr Index FileInBuffer = 104;
  return Buffer && strcmp(classOf(Buffer), "St13basic_filebufIcSt11char_traitsIcEE") == 0
             ? memberAt<FILE *>(Buffer, FileInBuffer)
             : nullptr;
}

/// `Trusted` has the beginning and the end of each of some virtual tables, and then a null pointer.
LIGASE_ENTRY bool __ligase_stream_distrusts_object(const char *Object, const char *const *Trusted) {
  if (!Object)
    return false;
  for (const char *Table = memberAt(Object, 0); *Trusted; Trusted += 2)
    if (uintptr_t(Table) >= uintptr_t(Trusted[0]) && uintptr_t(Table) < uintptr_t(Trusted[1]))
      return false;
  static constexpr const char *Standard[] = {"St", "NSt", "N9__gnu_cxx"};
  for (const char *Prefix : Standard)
    if (strncmp(classOf(Object), Prefix, strlen(Prefix)) == 0)
      return false;
  return true;
}

/// A locale loses its name when it is given a facet.
static bool distrustsLocale(const char *Locale, const char *const *Trusted) {
  constexpr Index Facets = 8, FacetCount = 16, Names = 32;
  if (memberAt(memberAt(Locale, Names), 0))
    return false;
  for (Index I = 0; I < memberAt<Index>(Locale, FacetCount); ++I)
    if (__ligase_stream_distrusts_object(memberAt<const char *const *>(Locale, Facets)[I], Trusted))
      return true;
  return false;
}

/// Tests the buffer and the facets of a stream, and of those that it flushes first.
LIGASE_ENTRY bool __ligase_stream_distrusts(const char *Stream, const char *const *Trusted) {
  constexpr Index LocaleInBase = 208, TieInBase = 216;
  for (; Stream; Stream = memberAt(baseOf(Stream), TieInBase))
    if (__ligase_stream_distrusts_object(__ligase_stream_buffer(Stream), Trusted) ||
        distrustsLocale(memberAt(baseOf(Stream), LocaleInBase), Trusted))
      return true;
  return false;
}

namespace {

/// The four functions of a stream with a cookie. Glibc encrypts them, so they can only be compared
/// with those of another such stream.
struct CookieFunctions {
  static CookieFunctions of(const FILE *Stream) {
    constexpr Index FunctionsInFile = sizeof(FILE) + 2 * sizeof(void *);
    return memberAt<CookieFunctions>(Stream, FunctionsInFile);
  }

  static CookieFunctions takenFrom(FILE *Stream) {
    if (!Stream)
      stop("out of memory: a stream cannot be examined");
    const CookieFunctions Found = of(Stream);
    fclose(Stream);
    return Found;
  }

  static uintptr_t encrypt(const void *Function) {
    auto *Reader = reinterpret_cast<cookie_read_function_t *>(const_cast<void *>(Function));
    return takenFrom(fopencookie(nullptr, "r", {Reader, nullptr, nullptr, nullptr})).Encrypted[0];
  }

  uintptr_t Encrypted[4];
};

} // namespace

/// `Trusted` has functions, and then a null pointer.
LIGASE_ENTRY bool __ligase_stream_distrusts_cookie(FILE *Stream, const void *const *Trusted) {
  constexpr int DescriptorOfCookies = -2;
  if (!Stream || Stream->_fileno != DescriptorOfCookies)
    return false;
  const CookieFunctions Own = CookieFunctions::of(Stream);
  char Unused = 0;
  if (Own.Encrypted[0] == CookieFunctions::takenFrom(fmemopen(&Unused, 1, "r")).Encrypted[0])
    return false;
  for (const uintptr_t Each : Own.Encrypted)
    for (const void *const *Next = Trusted; Each != CookieFunctions::encrypt(*Next); ++Next)
      if (!*Next)
        return true;
  return false;
}

} // namespace ligase::rt
