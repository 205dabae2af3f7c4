// Each malformed record is an error at its own line.

include "Formula.td"

class Example
    : Blas<"d", (args Trans:$t, Size:$m, Size:$n, (In Scalar):$a, (In (Matrix $m, $n)):$A,
                      (In (Vector $n)):$x, (InOut (Vector $m)):$y)> {
  let summary = "an example";
}

// RUN: not %tblgen --gen-rules -DCASE1 %s 2>&1 | FileCheck %s --check-prefix=CASE1
#ifdef CASE1
def bad : Example {
// CASE1: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': unknown operand '$z'
  let tangent = [(set (D $y), (Mul $A, (D $z)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE2 %s 2>&1 | FileCheck %s --check-prefix=CASE2
#ifdef CASE2
def bad : Example {
// CASE2: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': wrong shape: a product of m by n and m by 1
  let tangent = [(set (D $y), (Mul $A, (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE3 %s 2>&1 | FileCheck %s --check-prefix=CASE3
#ifdef CASE3
def bad : Example {
// CASE3: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': wrong shape: a product of n by m and n by 1 when $t is T
  let tangent = [(set (D $y), (Mul (Op $t, $A), (D $x)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE4 %s 2>&1 | FileCheck %s --check-prefix=CASE4
#ifdef CASE4
def bad : Example {
// CASE4: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': wrong shape: a sum of m by 1 and n by 1
  let tangent = [(set (D $y), (Add (D $y), (D $x)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE5 %s 2>&1 | FileCheck %s --check-prefix=CASE5
#ifdef CASE5
def bad : Example {
// CASE5: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': wrong shape: a tangent that is m by 1 is set to one that is n by 1
  let tangent = [(set (D $y), (D $x))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE6 %s 2>&1 | FileCheck %s --check-prefix=CASE6
#ifdef CASE6
def bad : Example {
// CASE6: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the formula is not linear: it multiplies two tangents
  let tangent = [(set (D $y), (Mul (D $A), (D $x)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE7 %s 2>&1 | FileCheck %s --check-prefix=CASE7
#ifdef CASE7
def bad : Example {
// CASE7: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the formula is not linear: a term of a sum has no tangent in it
  let tangent = [(set (D $y), (Add (D $y), $y))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE8 %s 2>&1 | FileCheck %s --check-prefix=CASE8
#ifdef CASE8
def bad : Example {
// CASE8: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the formula is not linear: it has no tangent in it
  let tangent = [(set (D $y), (Mul $A, $x))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE9 %s 2>&1 | FileCheck %s --check-prefix=CASE9
#ifdef CASE9
def bad : Example {
// CASE9: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the formula is not linear: it takes 'SignOfParts' of a tangent
  let tangent = [(set (D $y), (SignOfParts (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE10 %s 2>&1 | FileCheck %s --check-prefix=CASE10
#ifdef CASE10
def bad : Example {
// CASE10: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the formula is not linear: it solves with a tangent
  let tangent = [(set (D $y), (Solve (D $A), $y))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE11 %s 2>&1 | FileCheck %s --check-prefix=CASE11
#ifdef CASE11
def bad : Example {
// CASE11: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'Solve' needs a triangular matrix
  let tangent = [(set (D $y), (Solve $A, (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE12 %s 2>&1 | FileCheck %s --check-prefix=CASE12
#ifdef CASE12
def bad : Example {
// CASE12: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'HalfLower' applies to a tangent
  let tangent = [(set (D $y), (Mul (HalfLower $A), (D $x)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE13 %s 2>&1 | FileCheck %s --check-prefix=CASE13
#ifdef CASE13
def bad : Example {
// CASE13: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$x' is only read
  let tangent = [(set (D $x), (D $x))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE14 %s 2>&1 | FileCheck %s --check-prefix=CASE14
#ifdef CASE14
def bad : Example {
// CASE14: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$n' is not a scalar, a vector or a matrix
  let tangent = [(set (D $y), (Mul $n, (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE15 %s 2>&1 | FileCheck %s --check-prefix=CASE15
#ifdef CASE15
def bad : Example {
// CASE15: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$n' is not a flag
  let tangent = [(set (D $y), (Op $n, (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE16 %s 2>&1 | FileCheck %s --check-prefix=CASE16
#ifdef CASE16
def bad : Example {
// CASE16: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'Sub' takes 2 operand(s), not 1
  let tangent = [(set (D $y), (Sub (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE17 %s 2>&1 | FileCheck %s --check-prefix=CASE17
#ifdef CASE17
def bad : Example {
// CASE17: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'Div' is not an operator on matrices
  let tangent = [(set (D $y), (Div (D $y), $a))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE18 %s 2>&1 | FileCheck %s --check-prefix=CASE18
#ifdef CASE18
def bad : Example {
// CASE18: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'set' assigns to a tangent
  let tangent = [(set (After $y), (D $y))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE19 %s 2>&1 | FileCheck %s --check-prefix=CASE19
#ifdef CASE19
def bad : Example {
// CASE19: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'define' needs a new name
  let tangent = [(define $x, $A)];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE20 %s 2>&1 | FileCheck %s --check-prefix=CASE20
#ifdef CASE20
def bad : Example {
// CASE20: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the output '$y' is given no tangent
  let tangent = [(define $B, $A)];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE21 %s 2>&1 | FileCheck %s --check-prefix=CASE21
#ifdef CASE21
def bad : Example {
// CASE21: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': a statement is 'set', 'define', 'Sided', 'If' or a procedure
  let tangent = [(Add (D $y), (D $y))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE22 %s 2>&1 | FileCheck %s --check-prefix=CASE22
#ifdef CASE22
// CASE22: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': unknown operand '$k'
def bad : Blas<"d", (args Size:$n, (In (Vector $k)):$x)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE23 %s 2>&1 | FileCheck %s --check-prefix=CASE23
#ifdef CASE23
// CASE23: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$d' is not of the kind Uplo
def bad : Blas<"d", (args Diag:$d, Size:$n, (In (Triangle $n, $d)):$A)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE24 %s 2>&1 | FileCheck %s --check-prefix=CASE24
#ifdef CASE24
// CASE24: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': two arguments are named '$n'
def bad : Blas<"d", (args Size:$n, Size:$n)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE25 %s 2>&1 | FileCheck %s --check-prefix=CASE25
#ifdef CASE25
// CASE25: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the shape 'Vector' needs its sizes
def bad : Blas<"d", (args (In Vector):$x)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE26 %s 2>&1 | FileCheck %s --check-prefix=CASE26
#ifdef CASE26
// CASE26: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$info' must come last
def bad : Blas<"d", (args Info:$info, Size:$n)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE27 %s 2>&1 | FileCheck %s --check-prefix=CASE27
#ifdef CASE27
// CASE27: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': precisions are letters of "sdcz"
def bad : Blas<"q", (args Size:$n)>;
#endif

// RUN: not %tblgen --gen-rules -DCASE28 %s 2>&1 | FileCheck %s --check-prefix=CASE28
#ifdef CASE28
// CASE28: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': the record has no 'tangent'
def bad : Blas<"d", (args Size:$n)>;
#endif

// RUN: not %tblgen --gen-function-table -DCASE29 %s 2>&1 | FileCheck %s --check-prefix=CASE29
#ifdef CASE29
// CASE29: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': unknown operand '$y'
def bad : Function<(args $x), [(Just $y)]>;
#endif

// RUN: not %tblgen --gen-function-table -DCASE30 %s 2>&1 | FileCheck %s --check-prefix=CASE30
#ifdef CASE30
// CASE30: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'nothing' has no record
def bad : Function<(args $x), [(Call<"nothing"> $x)]>;
#endif

// RUN: not %tblgen --gen-function-table -DCASE31 %s 2>&1 | FileCheck %s --check-prefix=CASE31
#ifdef CASE31
// CASE31: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': give one derivative for each parameter
def bad : Function<(args $x, $y), [(Just $y)]>;
#endif

// RUN: not %tblgen --gen-function-table -DPOWER %s 2>&1 | FileCheck %s --check-prefix=POWER
#ifdef POWER
// POWER: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'PowerOfTwo' takes an integer parameter
def bad : Function<(args $x), [(PowerOfTwo $x)]>;
#endif

// RUN: not %tblgen --gen-function-table -DSLOPE %s 2>&1 | FileCheck %s --check-prefix=SLOPE
#ifdef SLOPE
// SLOPE: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'nothing' is not computed
def bad : Function<(args $x), [(Slope "nothing", 0, $x)]>;
#endif

// RUN: not %tblgen --gen-function-table -DFIVE %s 2>&1 | FileCheck %s --check-prefix=FIVE
#ifdef FIVE
// FIVE: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'bad' has too many parameters
def bad : Computed<(args $a, $b, $c, $d, $e)>;
#endif

// RUN: not %tblgen --gen-function-table -DSYMBOLS %s 2>&1 | FileCheck %s --check-prefix=SYMBOLS
#ifdef SYMBOLS
// SYMBOLS: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': give a symbol for each precision
def bad : Function<(args $x), [(Just 1)]> { let symbols = ["bad"]; }
#endif

// RUN: not %tblgen --gen-rules -DCASE32 %s 2>&1 | FileCheck %s --check-prefix=CASE32
#ifdef CASE32
def bad : Example {
// CASE32: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'If' starts with a condition
  let tangent = [(If $a, (set (D $y), (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE33 %s 2>&1 | FileCheck %s --check-prefix=CASE33
#ifdef CASE33
def bad : Example {
// CASE33: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'If' takes a condition and one or two statements
  let tangent = [(If (Less $m, $n))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE34 %s 2>&1 | FileCheck %s --check-prefix=CASE34
#ifdef CASE34
def bad : Example {
// CASE34: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': expected a statement, not 3
  let tangent = [(If (Less $m, $n), 3)];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE35 %s 2>&1 | FileCheck %s --check-prefix=CASE35
#ifdef CASE35
def bad : Example {
// CASE35: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': choose between tangents with 'If'
  let tangent = [(set (D $y), (Pick (Less $m, $n), (D $y), (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE36 %s 2>&1 | FileCheck %s --check-prefix=CASE36
#ifdef CASE36
def bad : Example {
// CASE36: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'Undefine' works in place: give it tangents, not expressions
  let tangent = [(Undefine (Neg (D $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE37 %s 2>&1 | FileCheck %s --check-prefix=CASE37
#ifdef CASE37
def bad : Example {
// CASE37: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'D' takes an operand, as in (D $x)
  let tangent = [(set (D $y), (D (Neg $y)))];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE38 %s 2>&1 | FileCheck %s --check-prefix=CASE38
#ifdef CASE38
def bad : Example {
// CASE38: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': 'Add' needs operands
  let tangent = [(set (D $y), Add)];
}
#endif

// RUN: not %tblgen --gen-rules -DCASE39 %s 2>&1 | FileCheck %s --check-prefix=CASE39
#ifdef CASE39
// CASE39: errors.td:[[#@LINE+1]]:{{[0-9]+}}: error: in 'bad': '$y' has no array before it
def bad : Blas<"d", (args Size:$n, (Over (Vector $n)):$y)>;
#endif
