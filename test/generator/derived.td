// What the generator makes of a formula by itself.
// RUN: %tblgen --gen-rules %s | FileCheck %s
// RUN: %tblgen --gen-routine-table %s | FileCheck %s --check-prefix=TABLE

include "Formula.td"

def example : Blas<"dz", (args Uplo:$uplo, Size:$n, (In (Triangle $n, $uplo)):$A,
                               (InOut (Vector $n)):$x)> {
  let summary = "x := inv(A) x";
  let tangent = [(set (D $x), (Solve $A, (Sub (D $x), (Mul (D $A), (After $x)))))];
}

// The second term is dropped when A is inactive, and all is done in place.
// CHECK-LABEL: void tangent(
// CHECK-NOT: Temporary
// CHECK: if (Turn.has(1)) if (A.isActive()) Turn.addProduct(1, Ctx, x.shadow()
// CHECK-NEXT: if (Turn.has(2)) Turn.solve(2, Ctx, x.shadow(), A.before());

// The adjoint of x is solved for before that of A is formed from it, which may wait.
// CHECK-LABEL: void adjoint(
// CHECK: if (Turn.has(1)) Turn.solve(1, Ctx, x.shadow(), A.before().turned(true, true));
// CHECK-NEXT: if (A.isActive()) Sums.addProduct(2, Ctx, A.shadow()

// The tangent of x comes from both operands. A is always needed, and the solution only for A.
// TABLE: {"A", {{.*}}, 0xffffffff, 0x0, "Triangle(n)", std::nullopt},
// TABLE-NEXT: {"x", {{.*}}, 0xc, 0x0, 0x4, "Vector(n)", std::nullopt},
