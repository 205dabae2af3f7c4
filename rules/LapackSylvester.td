// LAPACK: Sylvester equations whose coefficients are in Schur form. The factor by which the
// routines avoid overflow, is a choice of the library's.

// runtime/linalg/procedures/Sylvester.h
def Sylvester : LinearMap<"sylvester", 6>;
def CoupledSylvester : Procedure<"coupledSylvester", 7>;
def WithSign : LinearMap<"withSign", 2>;

def FormTrans : Flag<"NTC", [], "TC", "TC"> { let realOnly = "T"; }

def trsyl : LargeLapack<"sdcz", (args FormTrans:$trana, FormTrans:$tranb, Int:$isgn, Size:$m, Size:$n,
                                 (In (QuasiTriangular $m)):$A, (In (QuasiTriangular $n)):$B,
                                 (InOut (Matrix $m, $n)):$C, (Out RealScalar):$factor, Info:$info)> {
  let summary = "C := X, where op(A) X + isgn X op(B) = factor C";
  let tangent = [(set (D $factor), 0),
      (set (D $C), (Sylvester $trana, $tranb, $isgn, $A, $B,
          (Sub (Mul (After $factor), (D $C)),
               (Add (Mul (Op $trana, (D $A)), (After $C)),
                    (WithSign $isgn, (Mul (After $C), (Op $tranb, (D $B))))))))];
  let tangentOnFailure = [(set (D $factor), 0), (Taint (D $C), (D $A)), (Abandon (D $C), (D $B))];
}

defvar Unknowns = (InOut (Matrix $m, $n));
defvar IsPlain = (Is $trans, "N");
defvar NoUnknowns = !foreach(x, [(D $A), (D $B), (D $D), (D $E), (D $F)], (Taint (D $C), x)) #
                    [(Undefine (D $C)), (Abandon (D $F), (D $C))];

def tgsyl : LargeLapack<"sdcz", (args Adjoint:$trans, Int:$ijob, Size:$m, Size:$n,
      (In (QuasiTriangular $m)):$A, (In (QuasiTriangular $n)):$B, Unknowns:$C,
      (In (SchurTriangle $m)):$D, (In (SchurTriangle $n)):$E, Unknowns:$F, (Out RealScalar):$factor,
      Estimates<(And IsPlain, (Less 0, $ijob))>.operand:$dif, Work:$work, WorkSize:$lwork,
      Work:$iwork, Info:$info)> {
  let summary = "(C, F) := (R, L), where (A R - L B, D R - L E) = factor (C, F), or the adjoint";
  defvar R = (After $C);
  defvar L = (After $F);
  defvar Fixed = [(set (D $factor), 0)] #
                 Estimated<[(D (After $dif))], [(D $A), (D $B), (D $D), (D $E)]>.tangent;
  let tangent = Fixed # [(If (And IsPlain, (Less 2, $ijob)), NoUnknowns, [
      (set (D $C), (Mul (After $factor), (D $C))), (set (D $F), (Mul (After $factor), (D $F))),
      (If IsPlain,
          [(set (D $C), (Add (D $C), (Sub (Mul L, (D $B)), (Mul (D $A), R)))),
           (set (D $F), (Add (D $F), (Sub (Mul L, (D $E)), (Mul (D $D), R))))],
          [(set (D $C), (Sub (D $C), (Add (Mul (H (D $A)), R), (Mul (H (D $D)), L)))),
           (set (D $F), (Add (D $F), (Mul R, (H (D $B))), (Mul L, (H (D $E)))))]),
      (CoupledSylvester $trans, $A, $B, $D, $E, (D $C), (D $F))])];
  let tangentOnFailure = Fixed # NoUnknowns;
}
