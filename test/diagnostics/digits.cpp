// A float whose bits are spelt out digit by digit, and then put together again, stops the program.
// Spelling them out alone does not, and neither does making floats from other bits.
// RUN: %clangxx -w -O0 %s -o %t.0 && %clangxx -w -O2 %s -o %t.2 && %clangxx -w -O3 -march=native %s -o %t.3
// DEFINE: %{case} =
// DEFINE: %{stops} = not --crash %t.0 %{case} 2>&1 | FileCheck %s && \
// DEFINE:            not --crash %t.2 %{case} 2>&1 | FileCheck %s && \
// DEFINE:            not --crash %t.3 %{case} 2>&1 | FileCheck %s
// CHECK: note: {{an active value has left as text or as bytes|.*the bits of an active float}}
// RUN: %t.0 none | FileCheck %s --check-prefix=FINE
// RUN: %t.2 none | FileCheck %s --check-prefix=FINE
// RUN: %t.3 none | FileCheck %s --check-prefix=FINE

#include <bitset>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

double __enzyme_autodiff(double (*)(double), double);

static std::string chosen;

static uint64_t bits_of(double x) {
  uint64_t bits = 0;
  return std::memcpy(&bits, &x, sizeof x), bits;
}

static double made_of(uint64_t bits) {
  double x = 0;
  return std::memcpy(&x, &bits, sizeof x), x;
}

// REDEFINE: %{case} = bitset
// RUN: %{stops}
static double through_bitset(double x) {
  if (chosen != "bitset")
    return x;
  return x * made_of(std::bitset<64>(std::bitset<64>(bits_of(x)).to_string()).to_ullong());
}

// REDEFINE: %{case} = flags
// RUN: %{stops}
static double through_flags(double x) {
  if (chosen != "flags")
    return 2 * x;
  std::vector<int> set;
  for (int place = 0; place < 64; ++place)
    if (bits_of(x) & uint64_t(1) << place)
      set.push_back(place);
  uint64_t bits = 0;
  for (const int place : set)
    bits += uint64_t(1) << place;
  return x * made_of(bits);
}

// REDEFINE: %{case} = signs
// RUN: %{stops}
static double through_signs(double x) {
  if (chosen != "signs")
    return 3 * x;
  std::string text;
  for (uint64_t rest = bits_of(x); text.size() < 64; rest <<= 1)
    text += int64_t(rest) < 0 ? "1" : "0";
  uint64_t bits = 0;
  for (const char digit : text)
    bits = 2 * bits + (digit == '1');
  return x * made_of(bits);
}

// REDEFINE: %{case} = parsed
// RUN: %{stops}
static double through_library_parser(double x) {
  if (chosen != "parsed")
    return 4 * x;
  return x * made_of(std::stoull(std::bitset<64>(bits_of(x)).to_string(), nullptr, 2));
}

// REDEFINE: %{case} = hexadecimal
// RUN: %{stops}
static double through_hexadecimal(double x) {
  if (chosen != "hexadecimal")
    return 5 * x;
  char text[32];
  std::snprintf(text, sizeof text, "%.13a", x);
  uint64_t bits = 0x3ff;
  for (int place = 4; place < 17; ++place)
    for (int digit = 0; digit < 16; ++digit)
      if (text[place] == "0123456789abcdef"[digit])
        bits = bits << 4 | digit;
  return x * made_of(bits);
}

// REDEFINE: %{case} = letters
// RUN: %{stops}
// The optimiser makes a table of the switch.
static char letter_for(uint64_t digit) {
  switch (digit) {
  case 0:
    return 'a';
  case 1:
    return 'q';
  case 2:
    return 'c';
  case 3:
    return 'x';
  default:
    return 'e';
  }
}

static double through_letters(double x) {
  if (chosen != "letters")
    return 7 * x;
  const char *const letters = "aqcxe";
  char text[32];
  int length = 0;
  for (uint64_t rest = bits_of(x); rest != 0; rest /= 5)
    text[length++] = letter_for(rest % 5);
  uint64_t bits = 0;
  while (length-- > 0)
    bits = bits * 5 + (std::strchr(letters, text[length]) - letters);
  return x * made_of(bits);
}

// The generator puts random bits under an exponent, and is no copy of what is logged.
static double logs_and_draws(double x) {
  static uint64_t state = 1;
  std::puts(std::bitset<64>(bits_of(x)).to_string().c_str());
  state = state * 6364136223846793005U + 1;
  const double uniform = made_of(state >> 12 | bits_of(1.0));
  return x * (uniform < 2 ? 6 : 7);
}

int main(int, char **argv) {
  chosen = argv[1];
  // FINE: 1 2 3 4 5 0011111111111000{{0+$}}
  // FINE: 6 7
  for (const auto slope : {+[] { return __enzyme_autodiff(through_bitset, 1.5); },
                           +[] { return __enzyme_autodiff(through_flags, 1.5); },
                           +[] { return __enzyme_autodiff(through_signs, 1.5); },
                           +[] { return __enzyme_autodiff(through_library_parser, 1.5); },
                           +[] { return __enzyme_autodiff(through_hexadecimal, 1.5); },
                           +[] { return __enzyme_autodiff(logs_and_draws, 1.5); },
                           +[] { return __enzyme_autodiff(through_letters, 1.5); }})
    std::printf("%g ", slope());
}
