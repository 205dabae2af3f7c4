// The language of the records. docs/adding-a-rule.md explains it by example.

//===--- Signatures -------------------------------------------------------===//

// A signature lists a routine's Fortran arguments in order. An array's increment
// or leading dimension follows it and is not listed.
def args;

def Size;
def Info;

// A flag's legal letters and their CBLAS codes, and the letters at which `Op`
// transposes and conjugates.
class Flag<string letters_, list<int> codes_, string transposes_ = "", string conjugates_ = ""> {
  string letters = letters_;
  list<int> codes = codes_;
  string transposes = transposes_;
  string conjugates = conjugates_;
  // Letters that only the real precisions accept.
  string realOnly = "";
  // Letters that only some libraries accept.
  string extensions = "";
}

def Uplo : Flag<"UL", [121, 122], "U", "U">;
def Diag : Flag<"NU", [131, 132]>;
def Side : Flag<"LR", [141, 142], "R">;
// R, for conjugation alone, is OpenBLAS's.
def Trans : Flag<"NTCR", [111, 112, 113, 114], "TC", "CR"> { let extensions = "R"; }
// Of a symmetric update, which cannot conjugate.
def PlainTrans : Flag<"NTC", [111, 112, 113], "TC"> { let realOnly = "C"; }

// An operand is (In shape), (Out shape) or (InOut shape). A second shape gives
// its structure on exit where that differs. (Result shape) is a function's value.
class Access<bit reads_, bit writes_> {
  bit reads = reads_;
  bit writes = writes_;
}

def In : Access<1, 0>;
def Out : Access<0, 1>;
def InOut : Access<1, 1>;
def Result : Access<0, 1>;

// A shape takes `extents` sizes, then `flags`. `build` is its function in the
// runtime's namespace `shapes`. A size is a Size argument, or (Either $flag, a, b):
// b where the flag transposes and a elsewhere.
class Shape<string build_, int rank_, int extents_, list<Flag> flags_ = []> {
  string build = build_;
  int rank = rank_;
  int extents = extents_;
  list<Flag> flags = flags_;
  // Real in the complex precisions too.
  bit isReal = 0;
  bit isTriangular = 0;
}

def Either;

def Scalar : Shape<"", 0, 0>;
def RealScalar : Shape<"", 0, 0> { let isReal = 1; }
def Vector : Shape<"vector", 1, 1>;
// The routine takes it for empty unless its increment is positive.
def AscendingVector : Shape<"ascendingVector", 1, 1>;
// With a flag after them, as in (Matrix $m, $k, $trans), the sizes are op(A)'s.
def Matrix : Shape<"matrix", 2, 2>;
def Symmetric : Shape<"symmetric", 2, 1, [Uplo]>;
def Hermitian : Shape<"hermitian", 2, 1, [Uplo]>;
let isTriangular = 1 in {
  def Triangular : Shape<"triangular", 2, 1, [Uplo, Diag]>;
  def Triangle : Shape<"triangle", 2, 1, [Uplo]>;
  def RealDiagonalTriangle : Shape<"realDiagonalTriangle", 2, 1, [Uplo]>;
}

//===--- Formulas ---------------------------------------------------------===//

// Statements run in order.
def set;    // (set (D $x), e): the tangent of an output, which (D $x) means from then on.
def define; // (define $name, e): a name for e.
def Sided;  // (Sided $side, statement): as written on the left, and mirrored on the right.

// $x is an operand's value on entry. An integer stands for itself.
def After; // (After $x): its value on exit.
def D;     // (D $x): its tangent.

def Add;
def Sub;
def Neg;
def Mul;   // Of any number of scalars and matrices.
def Solve; // (Solve A, X) is inv(A) X, for a triangular A.

// (Op $flag, X) is X, transposed and conjugated as the flag says.
class FlagTurn;
def Op : FlagTurn;
// (AsLower $uplo, X) is X for a lower triangle and X^H for an upper one.
def AsLower : FlagTurn;

class Turn<bit transposes_, bit conjugates_> {
  bit transposes = transposes_;
  bit conjugates = conjugates_;
}

def T : Turn<1, 0>;
def H : Turn<1, 1>;
def Conj : Turn<0, 1>;

// A function of the runtime, applied to each entry of a value.
class EntryMap<string function_> { string function = function_; }

def SignOfParts : EntryMap<"signOfParts">;
def ReciprocalOrZero : EntryMap<"reciprocalOrZero">;

// A linear function of the runtime and its transpose, both in place.
class LinearMap<string function_, string transpose_ = function_> {
  string function = function_;
  string transpose = transpose_;
}

// The lower triangle, with the diagonal halved.
def HalfLower : LinearMap<"halfLower">;
// No derivative exists: zero if the operand is, and NaN otherwise.
def Undefined : LinearMap<"undefined">;

// A class in runtime/tuned/<name>.h whose `tangent` and `adjoint` take the
// context and then the given views.
class Tuned<string name_> { string name = name_; }

// The condition that an operand has no entries.
def IsEmpty;

//===--- Routines ---------------------------------------------------------===//

class Routine<string precisions_, dag signature_, bit isLapack_> {
  string precisions = precisions_;
  dag signature = signature_;
  bit isLapack = isLapack_;
  // One for each precision, unless each is its letter and the record's name.
  list<string> names = [];
  string summary = ?;
  list<dag> tangent = ?;
  // Takes the place of `tangent`, and is tested against it.
  dag tuned = ?;
  // The tangent when info > 0. With none, the routine then has written nothing.
  list<dag> tangentOnFailure = [];
  // When the routine returns at once although the formula would change something.
  dag returnsEarly = ?;
}

class Blas<string precisions, dag signature> : Routine<precisions, signature, 0>;
class Lapack<string precisions, dag signature> : Routine<precisions, signature, 1>;

//===--- Scalar functions -------------------------------------------------===//

// A function of libm in every precision, and LLVM's intrinsic of the same name,
// with its derivative by each parameter. In those, $r is the function's value
// and a string is a decimal number.
class Function<dag parameters_, list<dag> partials_> {
  dag parameters = parameters_;
  list<dag> partials = partials_;
  // Other names of the same function.
  list<string> aliases = [];
  // The parameters are complex and the partials holomorphic: dr = sum of p dz,
  // or its real part if the function's value is real.
  bit isComplex = 0;
}

// A function that is constant between its jumps.
class Step<dag parameters> : Function<parameters, []>;

class ComplexFunction<dag parameters, list<dag> partials> : Function<parameters, partials> {
  let isComplex = 1;
}

// Besides Add, Sub, Mul, Neg and Conj:
def Just;      // (Just a) is a.
def Div;
def TimesI;    // (TimesI z) is i z.
def IfEqual;   // (IfEqual a, b, then, else)
def IfLess;    // (IfLess a, b, then, else)
def Integer;   // The derivative by an integer parameter: (Integer).
// A call of another function that has a record.
class Call<string callee_> { string callee = callee_; }
// A call of a function of doubles in runtime/Special.cpp.
class Special<string callee_> { string callee = callee_; }
