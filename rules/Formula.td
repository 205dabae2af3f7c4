// The language of the records. docs/adding-a-rule.md explains it by example.

//===--- Signatures -------------------------------------------------------===//

// A signature lists a routine's Fortran arguments in order. An array's increment
// or leading dimension follows it and is not listed.
def args;

// An argument that is not an operand.
class Plain<string role_> {
  string role = role_;
  // The interfaces that have it: Fortran's and LAPACKE's `_work`; the LAPACKE
  // function that allocates; and the real and the complex precisions.
  bit inFortran = 1;
  bit inManaged = 1;
  bit inReal = 1;
  bit inComplex = 1;
  // The routine may change it. A formula has an integer's value on entry, and a flag's on exit.
  bit isUpdated = 0;
}

def Size : Plain<"Size">;   // Illegal if negative.
def Int : Plain<"Integer">;
def Updated : Plain<"Integer"> { let isUpdated = 1; }
// A function that selects eigenvalues: see lib/Library/Callbacks.h. In a formula it stands for the
// bytes of the logical that it returns.
def Callback : Plain<"Callback">;
def Count : Plain<"Count">; // An integer that the routine sets.
def Position : Plain<"Position">; // An integer that it returns.
def Info : Plain<"Info">;
// The `info` that LAPACKE returns for a routine that has none.
def Status : Plain<"Info"> { let inFortran = 0; }
// An array that the routine fills with numbers that have no derivative.
def Report : Plain<"Work">;
def ManagedReport : Plain<"Work"> { let inFortran = 0; }
let inManaged = 0 in {
  def Work : Plain<"Work">;
  def WorkSize : Plain<"WorkSize">; // -1 makes the call a query.
  def ComplexWork : Plain<"Work"> { let inReal = 0; }
  def ComplexWorkSize : Plain<"WorkSize"> { let inReal = 0; }
  def RealWork : Plain<"Work"> { let inComplex = 0; }
  def RealWorkSize : Plain<"WorkSize"> { let inComplex = 0; }
}

// A flag's letters, the CBLAS codes of the leading ones, and the letters at which `Op`
// transposes and conjugates.
class Flag<string letters_, list<int> codes_ = [], string transposes_ = "", string conjugates_ = "">
    : Plain<"Flag"> {
  string letters = letters_;
  list<int> codes = codes_;
  string transposes = transposes_;
  string conjugates = conjugates_;
  // Letters that only the real precisions accept, and only the complex ones.
  string realOnly = "";
  string complexOnly = "";
  // Letters that only some libraries accept. The rule finds out whether the user's does.
  string extensions = "";
  // Any other letter means what the last one does.
  bit isOpen = 0;
  // It takes the place of the layout that the C interfaces add.
  bit isLayout = 0;
  // The flag in whose place a shape takes it.
  string kind = NAME;
}

def Uplo : Flag<"UL", [121, 122], "U", "U">;
def Diag : Flag<"NU", [131, 132]>;
def Side : Flag<"LR", [141, 142], "R">;
def Order : Flag<"CR", [102, 101], "R"> { let isLayout = 1; }
// R, for conjugation alone, is OpenBLAS's.
def Trans : Flag<"NTCR", [111, 112, 113, 114], "TC", "CR"> { let extensions = "R"; }
// Of a symmetric update, which cannot conjugate.
def PlainTrans : Flag<"NTCR", [111, 112, 113, 114], "TC"> {
  let realOnly = "CR";
  let extensions = "R";
}
// Of a Hermitian update or a unitary factor, which must.
def Adjoint : Flag<"NTC", [111, 112, 113], "TC", "TC"> {
  let realOnly = "T";
  let complexOnly = "C";
}

// An operand is (In shape), (Out shape) or (InOut shape). A second shape gives
// its structure on exit where that differs. (Result shape) is a function's value.
// (Over shape) is an output at the address of the array before it.
class Access<bit reads_, bit writes_> {
  bit reads = reads_;
  bit writes = writes_;
}

def In : Access<1, 0>;
def Out : Access<0, 1>;
def InOut : Access<1, 1>;
def Result : Access<0, 1>;
def Over : Access<0, 1>;

//===--- Operators that the runtime defines -------------------------------===//

// `function` is the runtime's, and takes the operands in order. `rows` and `cols`
// give the size of the result: "1"; "#2" for the integer that is operand 2; "r0"
// and "c0" for the rows and columns of operand 0; "?" if only the function knows.
class Operator<string function_, int arity_, string rows_ = "?", string cols_ = "?"> {
  string function = function_;
  int arity = arity_;
  string rows = rows_;
  string cols = cols_;
  bit isTriangular = 0;
  // Not every entry of the result is a stored number of its own.
  bit isStructured = 0;
}

// How an operand is stored: runtime/linalg/Shapes.h. (Op $flag, shape) is the shape of
// an A for which op(A) has the given one.
class Shape<string function, int arity, string rows, string cols, list<Flag> flags_ = []>
    : Operator<function, arity, rows, cols> {
  // The kinds of its last operands.
  list<Flag> flags = flags_;
  let isStructured = !not(!empty(flags_));
  // What an entry is: a "Number" of the routine's type, a "Real", a "Double" or an "Integer".
  string holds = "Number";
  bit hasStride = 1;
  bit isWeight = 0;
  // A complex routine lacks the argument, and its formula finds it empty.
  bit inComplex = 1;
  // The runtime's class for the operand, if the rule is to work on copies that that makes.
  string stagedBy = "";
}

def Scalar : Shape<"", 0, "1", "1">;
def RealScalar : Shape<"", 0, "1", "1"> { let holds = "Real"; }
def DoubleScalar : Shape<"", 0, "1", "1"> { let holds = "Double"; }
// Where a weight is zero, the routine does not read the arrays between it and the next scalar.
// Every term of the formula that reads one must have the weight or its tangent as a factor.
let isWeight = 1 in {
  def Weight : Shape<"", 0, "1", "1">;
  def RealWeight : Shape<"", 0, "1", "1"> { let holds = "Real"; }
}

def Vector : Shape<"vector", 1, "#0", "1">;
// What `scal` takes: empty in most libraries, unless its increment is positive.
def AscendingVector : Shape<"ascendingVector", 1, "#0", "1">;
let hasStride = 0 in {
  def List : Shape<"vector", 1, "#0", "1">;
  def RealList : Shape<"vector", 1, "#0", "1"> { let holds = "Real"; }
  def ImaginaryParts : Shape<"vector", 1, "#0", "1"> { let inComplex = 0; }
}

let holds = "Integer" in {
  def Pivots : Shape<"vector", 1, "#0", "1"> { let hasStride = 0; }
  def Logicals : Shape<"vector", 1, "#0", "1"> { let hasStride = 0; }
  def Interchanges : Shape<"interchanges", 2, "?", "1">; // Of the rows from and to, counted from 1.
}

def Matrix : Shape<"matrix", 2, "#0", "#1">;
def Symmetric : Shape<"symmetric", 2, "#0", "#0", [Uplo]>;
def Hermitian : Shape<"hermitian", 2, "#0", "#0", [Uplo]>;
let isTriangular = 1 in {
  def Triangular : Shape<"triangular", 3, "#0", "#0", [Uplo, Diag]>;
  def Triangle : Shape<"triangle", 2, "#0", "#0", [Uplo]>;
  def RealDiagonalTriangle : Shape<"realDiagonalTriangle", 2, "#0", "#0", [Uplo]>;
}

// A matrix that is overwritten by a Schur form; such a form, with blocks of order 2 if it is real;
// and the second matrix of a pencil's. lib/Analysis/SchurForms.h finds (Hint $A) for all three. The
// last two are general matrices in a formula: see runtime/linalg/SchurOperand.h.
def IntoSchurForm : Shape<"squareMatrix", 1, "#0", "#0">;
def QuasiTriangular : Shape<"squareMatrix", 1, "#0", "#0"> { let stagedBy = "QuasiTriangularOperand"; }
def SchurTriangle : Shape<"squareMatrix", 1, "#0", "#0"> { let stagedBy = "SchurTriangleOperand"; }

// Other storage for one of the shapes above.
let isStructured = 1 in {
  def Packed : Shape<"packed", 1, "r0", "c0"> { let hasStride = 0; } // (Packed shape)
  def Band : Shape<"band", 3, "r0", "c0">; // (Band shape, below, above)
  def WithFillIn : Shape<"withFillIn", 2, "r0", "c0">; // (WithFillIn band, more diagonals on top)
  // A band that LAPACKE lays out in row-major order as CBLAS does.
  def ByRows : Shape<"byRows", 1, "r0", "c0">;
}

// An integer or a condition, from flags, sizes and values: runtime/rules/Conditions.h.
class Test<string function, int arity> : Operator<function, arity, "1", "1">;

def Is : Test<"isOneOf", 2>; // (Is $flag, "letters")
def Equal : Test<"isEqual", 2>;
def Less : Test<"isLess", 2>;
def And : Test<"both", 2>;
def Or : Test<"either", 2>;
def Not : Test<"isFalse", 1>;
def Min : Test<"least<Index>", 2>;
def Max : Test<"greatest<Index>", 2>;
def Plus : Test<"plus", 2>;
def Minus : Test<"minus", 2>;
def IsEmpty : Test<"isEmpty", 1>; // Of a shape.
def Holds : Test<"holds", 2>;     // (Holds $x, n): the first entry of x is the integer n.
// (Vanishes $x): the scalar x is zero, and no outer derivative needs the terms that it scales.
def Vanishes : Test<"vanishes", 1>;
// Of a list of values, and of their real and imaginary parts: runtime/linalg/Jitter.h.
def HasCloseValues : Test<"hasCloseValues", 1>;
def HasClosePairs : Test<"hasCloseValues", 2>;
def IsBelowOne : Test<"isBelowOne", 1>;

def Wanted; // (Wanted $A): false if the compiler can tell that nothing reads this output.
def Hint;   // (Hint $x): what the pass knows of this array. See runtime/linalg/Hints.h.
def Pick;   // (Pick condition, a, b), of integers, shapes or values.
def Either; // (Either $flag, a, b): b where the flag transposes, and a elsewhere.

// Part of its first operand, which may be a value or a tangent: runtime/linalg/Subviews.h.
class Subview<string function, int arity = 1, string rows = "r0", string cols = "c0">
    : Operator<function, arity, rows, cols>;

def At : Subview<"at", 3, "1", "1">;              // (At X, row, column), counted from 0.
def Block : Subview<"block", 5, "#3", "#4">;      // (Block X, row, column, rows, columns)

def Diagonal : Subview<"diagonal", 1, "?", "1">;  // As a vector.
def Broadcast : Subview<"broadcast", 3, "#1", "#2">; // (Broadcast scalar, rows, columns)
def ConjIf : Subview<"conjugatedIf", 2>;          // (ConjIf X, condition)
def ReversedIf : Subview<"reversedIf", 2>;        // Its rows and its columns.
let isStructured = 1 in {
  def StrictLower : Subview<"strictLower">;
  def AsHermitian : Subview<"asHermitian">; // Of a triangle.
  // The Hermitian matrix with this vector below its diagonal, and nothing else.
  def AsOffDiagonals : Subview<"asOffDiagonals", 1, "?", "?">;
  let isTriangular = 1 in {
    def Lower : Subview<"lower">;
    def Upper : Subview<"upper">;
    def UnitLower : Subview<"unitLower">;
    def AsDiagonal : Subview<"asDiagonal", 1, "r0", "r0">;
    def AsUnitBidiagonal : Subview<"asUnitBidiagonal", 1, "?", "?">;
  }
}

// A value computed from values.
class Derived<string function, int arity, string rows = "r0", string cols = "c0">
    : Operator<function, arity, rows, cols>;

// A function of the runtime, applied to each entry of a value.
class EntryMap<string function> : Operator<function, 1, "r0", "c0">;

def SignOfParts : EntryMap<"signOfParts">;
def ReciprocalOrZero : EntryMap<"reciprocalOrZero">;

// A linear function of its last operand, a general matrix. The function works in
// place, and is written once for both modes: see runtime/linalg/Steps.h.
class LinearMap<string function, int arity = 1>
    : Operator<function, arity, "r" # !sub(arity, 1), "c" # !sub(arity, 1)>;

def RealPart : LinearMap<"keepRealPart">;
// (Divided v, X) is X / v for a scalar v, but zero wherever X is.
def Divided : LinearMap<"divide", 2>;
// The lower triangle, with the diagonal halved.
def HalfLower : LinearMap<"halfLower">;

// The row interchanges that pivots list, and their inverse.
def Permute : LinearMap<"permute", 2>;
def Unpermute : LinearMap<"unpermute", 2>;
def Permuted : Derived<"permuted", 2, "r1", "c1">; // Of a value.

// The same as a statement, which changes the tangents among its operands.
class Procedure<string function, int arity> : Operator<function, arity>;

// No derivative exists: the tangent stays zero if it is, and becomes NaN otherwise.
def Undefine : Procedure<"undefine", 1>;
// (Taint Y, X): Y has no derivative by X, and becomes NaN unless X is zero.
def Taint : Procedure<"taint", 2>;
// (Abandon Y, X): the routine may have overwritten any of Y with unfinished work on X.
def Abandon : Procedure<"abandon", 2>;
def DropImaginaryDiagonal : Procedure<"dropImaginaryDiagonal", 1>;

//===--- Formulas ---------------------------------------------------------===//

// Statements run in order. Wherever one is expected, a list of them may stand.
def set;    // (set (D $x), e): the tangent of an output, which (D $x) means from then on.
def define; // (define $name, e): a name for e.
def Sided;  // (Sided $side, statement): as written on the left, and mirrored on the right.
def If;     // (If condition, statement) or (If condition, statement, statement).

// $x is an operand's value on entry. An integer stands for itself.
def After; // (After $x): its value on exit.
def D;     // (D $x): its tangent. (D (After $x)) has the shape on exit.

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

//===--- Routines ---------------------------------------------------------===//

def Forms;
def Makes;
def Takes;

class Routine<string precisions_, dag signature_, bit isLapack_> {
  string precisions = precisions_;
  dag signature = signature_;
  bit isLapack = isLapack_;
  // A routine's name is its precision's letter and then the record's name, or in
  // the real precisions `realName`. Where that does not do, `names` has each.
  string realName = "";
  list<string> names = [];
  string summary = ?;
  list<dag> tangent = ?;
  // Takes the place of `tangent`, and is tested against it.
  list<dag> tuned = [];
  // The tangent when info > 0. With none, the routine then has written nothing.
  list<dag> tangentOnFailure = [];
  // When the routine returns at once although the formula would change something.
  dag returnsEarly = ?;
  // A value for each of its scalars, if there are some at which it changes nothing.
  list<int> idleAt = [];
  // BLAS forbids an input to overlap an output. But routines on vectors alone work entry by entry,
  // as do those that copy a matrix, and programs rely on that. Their rules read every input first.
  bit isCopy = 0;
  // It computes in double precision, although its numbers are floats.
  bit isExtended = 0;
  // A library has a kernel for it that comes before the checks: see runtime/rules/Legality.h.
  bit hasDirectKernel = 0;
  // Its rule is called and not inlined: see runtime/rules/Outlined.h.
  bit isOutlined = 0;
  // Its outputs are estimates, fit to steer branches and for nothing else.
  bit isEstimate = 0;
  // A solve is fused with the factorisation before it: see runtime/rules/Factorisation.h. A
  // factorisation says (Makes $factors, condition). A solve says (Takes $factors, columns), and
  // gives its tangent again as `fused`, where (D $factors) is that of the original matrix.
  // Reflectors have their $tau as a third operand, and are (H $factors) if they lie in rows. Their
  // factorisation has a `fused` too, in which (Hint $factors) finds the terms that it is handed.
  dag factors = ?;
  list<dag> fused = [];
  // The outputs that may hold eigenvectors or singular vectors, and a condition that holds wherever
  // some of those may lack a derivative: see lib/Emit/Jitter.h.
  dag vectors = (args);
  dag hasCloseValues = (Equal 0, 0);
  // (Forms clusters, $A, ...): the members of the Schur form that it leaves, and which of their
  // eigenvalues are repeated. See lib/Handlers/Routines/FormReads.h.
  dag forms = ?;
}

class Blas<string precisions, dag signature> : Routine<precisions, signature, 0>;
class Lapack<string precisions, dag signature> : Routine<precisions, signature, 1>;
class LargeLapack<string precisions, dag signature> : Lapack<precisions, signature> {
  let isOutlined = 1;
}

// Routines without a record. In a name, ? is any letter and a final * any ending.
class Others<string names_> { string names = names_; }
// These only answer questions about the library or the machine.
class Inquiries<string names> : Others<names>;
// These are refused, and the record is suggested. The precision's letter is left out.
class Nearest<Routine routine_, string names> : Others<names> { Routine routine = routine_; }

//===--- Scalar functions -------------------------------------------------===//

// The type of a parameter or of a result, in C.
class CType<string letter_> { string letter = letter_; }
def CReal : CType<"r">;
def CComplex : CType<"c">;
def CInt : CType<"i">;
def CLong : CType<"l">;

// How a function behaves at infinity. It decides what is done about an infinite slope: see
// lib/Analysis/Infinities.h.
class Growth;
def Linear : Growth;    // Piecewise, so that its slope is never infinite.
def Product : Growth;   // Its slope is infinite only if an operand is.
def Power : Growth;     // It has a pole at 0 or below, or nears a limit as slowly as a power does.
def Levelling : Growth; // It nears a limit faster than any power.
def General : Growth;

// A function of libm in every precision, and LLVM's intrinsic of the same name,
// with its derivative by each parameter. In those, $r is the function's value
// and a string is a decimal number. A parameter that is an integer has a type.
class Function<dag parameters_, list<dag> partials_> {
  dag parameters = parameters_;
  list<dag> partials = partials_;
  CType returns = CReal;
  Growth growth = General;
  // Other names of the same function.
  list<string> aliases = [];
  // Each name is a symbol for `double`, and with f and l at its end for `float` and `long double`.
  bit isInLibm = 1;
  // The symbols for `float`, `double` and `long double`, if they are spelt another way.
  list<string> symbols = [];
  // The parameters are complex and the partials holomorphic: dr = sum of p dz,
  // or its real part if the function's value is real.
  bit isComplex = 0;
}

// A function that is constant between its jumps.
class Step<dag parameters> : Function<parameters, []> { let growth = Linear; }

class ComplexFunction<dag parameters, list<dag> partials> : Function<parameters, partials> {
  let isComplex = 1;
  let returns = CComplex;
}

// Besides Add, Sub, Mul, Neg and Conj:
def Just;      // (Just a) is a.
def Div;
def TimesI;    // (TimesI z) is i z.
def IfEqual;   // (IfEqual a, b, then, else)
def IfLess;    // (IfLess a, b, then, else)
def Integer;   // The derivative by an integer parameter: (Integer).
def PowerOfTwo; // (PowerOfTwo $n) is 2^n, for an integer parameter. It need not fit in a float.
// A call of another function that has a record.
class Call<string callee_> { string callee = callee_; }
// A call of a function in runtime/special/Slopes.cpp. If it has a record, a higher derivative
// follows that, and otherwise its code.
class Special<string callee_> { string callee = callee_; }
// (Slope "f", i, operands): the derivative of the `Computed` f by its parameter i, counted from 0.
// The runtime is also given $r.
def Slope;

class SlopesAt<string function, dag operands> {
  list<dag> all = !foreach(i, !range(!size(operands)),
                           !con((Slope function, i), !setdagop(operands, Slope)));
}

// A function of up to four parameters whose derivatives have no formula. The runtime computes them,
// up to the third, from an expression of the same name: see runtime/special/Computed.h.
class Computed<dag parameters> : Function<parameters, SlopesAt<NAME, parameters>.all>;

// 1 - f.
class Complement<Function f> : Function<f.parameters, !foreach(p, f.partials, (Neg p))>;

// The `Computed` inverse of that name, at 1 less its last parameter, which is $level.
class InverseOfComplement<string inverse, dag parameters> : Function<parameters, []> {
  defvar last = !sub(!size(parameters), 1);
  defvar slopes = SlopesAt<inverse, !setdagarg(parameters, last, (Sub 1, $level))>.all;
  let partials = !foreach(i, !range(slopes), !if(!eq(i, last), (Neg slopes[i]), slopes[i]));
}
