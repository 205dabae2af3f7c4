! RUN: %scratch
! RUN: cat %S/Inputs/procedures.f90 %s > whole.f90
! RUN: not %flang -O0 -c whole.f90 2>&1 | FileCheck %s
! RUN: not %flang -O2 -g -c whole.f90 2>&1 | FileCheck %s
module awkward
contains
  subroutine grows(x)
    real(8), allocatable :: x(:)
    x = [x, x]
  end subroutine

  real(8) function reads_bounds(x)
    real(8), pointer :: x(:)
    reads_bounds = x(0)
  end function

  complex(8) function rotated(x)
    real(8) :: x
    rotated = cmplx(0, x, 8)
  end function
end module

subroutine mistakes(unknown, x, dx, a, da, s, ds, z, dz, v, n)
  use ligase
  use enzyme
  use procedures
  use awkward
  implicit none
  external :: unknown
  real(8) :: x(3), dx(3), a(3, 3), da(3, 3), v
  real(4) :: s(3), ds(3)
  complex(8) :: z(3), dz(3)
  integer :: n

  ! CHECK-DAG: cannot differentiate: the procedure is not known at compile time
  call ligase_reverse(unknown, x, dx)
  ! CHECK-DAG: assumed': its argument 1 has no shadow; pass one like it after it, or ligase_const
  call ligase_reverse(assumed, x)
  ! CHECK-DAG: explicit': its argument 2 is missing
  call ligase_reverse(explicit, 3, ligase_dup)
  ! CHECK-DAG: assumed': its argument 1 is real(8), but its shadow is real(4)
  call ligase_reverse(assumed, x, ds)
  ! CHECK-DAG: assumed': its argument 1 has rank 1, but its shadow has rank 2
  call ligase_reverse(assumed, x, da)
  ! CHECK-DAG: assumed': 'enzyme_dup' belongs to the module enzyme
  call ligase_reverse(assumed, enzyme_dup, x, dx)
  ! CHECK-DAG: assumed': 'value' and 'tangent' must be real(4) or real(8)
  call ligase_reverse(assumed, x, dx, value=n)

  ! CHECK-DAG: explicit': it takes 2 argument(s), but 1 are passed
  call ligase_reverse(explicit, x, dx)
  ! CHECK-DAG: assumed': it takes 1 argument(s), but 2 are passed
  call ligase_reverse(assumed, 3, x, dx)
  ! CHECK-DAG: assumed': its argument 1 has rank 1, but what is passed has rank 2
  call ligase_reverse(assumed, a, da)
  ! CHECK-DAG: assumed': its argument 1 is real(8), but what is passed is real(4)
  call ligase_reverse(assumed, s, ds)
  ! CHECK-DAG: explicit': its argument 2 is real(8), but what is passed is complex(8)
  call ligase_reverse(explicit, 3, z, dz)
  ! CHECK-DAG: explicit': its argument 1 is integer(4) or logical(4), but what is passed is integer(8)
  call ligase_reverse(explicit, 3_8, x, dx)
  ! CHECK-DAG: modulus': its argument 1 is complex(8), but what is passed is real(8)
  call ligase_reverse(modulus, x, dx)
  ! CHECK-DAG: chain': its argument 1 is of derived type, but what is passed is real(8)
  call ligase_reverse(chain, x, dx)
  ! CHECK-DAG: scalars': its argument 1 goes by value
  call ligase_reverse(scalars, s, ds, ligase_const, v, 1_8, .true.)
  ! CHECK-DAG: grows': its argument 1 is allocatable or a pointer
  call ligase_reverse(grows, x, dx)
  ! CHECK-DAG: reads_bounds': its argument 1 is allocatable or a pointer
  call ligase_reverse(reads_bounds, x, dx)
  ! CHECK-DAG: rotated': its result is neither real(4) nor real(8)
  call ligase_reverse(rotated, x(1), dx(1))
  ! CHECK-DAG: multiply': 'value' and 'tangent' are for functions
  call ligase_forward(multiply, a, da, x, dx, ligase_const, x, tangent=v)

  ! CHECK-DAG: assumed': its argument 1 is of assumed shape, {{.*}} use ligase_reverse
  call enzyme_autodiff(assumed, enzyme_dup, x, dx)
end subroutine
