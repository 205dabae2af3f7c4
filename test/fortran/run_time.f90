! RUN: %scratch
! RUN: cat %S/Inputs/procedures.f90 %s > whole.f90
! RUN: %flang -O1 -g whole.f90 -lopenblas
program run_time
  use ligase
  use procedures
  implicit none
  character(16) :: mistake
  real(8) :: x(4), dx(4), a(2, 3), da(3, 2), dv
  real(8), allocatable :: none(:)
  real(4), allocatable :: single(:), dsingle(:)
  class(layer), allocatable :: l, dl

  x = 1
  dx = 0
  dv = 0
  l = layer([1d0, 2d0])
  call get_command_argument(1, mistake)
  select case (mistake)
  case ('shape')
    ! RUN: not --crash ./a.out shape 2>&1 | FileCheck %s --check-prefix=SHAPE
    ! SHAPE: whole.f90:{{[0-9]+}}: cannot differentiate '{{.*}}multiply': its argument 1 has extent 2 in dimension 1, but its shadow has 3
    call ligase_reverse(multiply, a, da, ligase_const, x(:3), x(3:), dx(3:))
  case ('overlap')
    ! RUN: not --crash ./a.out overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
    ! OVERLAP: its argument 1 overlaps its shadow
    call ligase_forward(assumed, x, x, tangent=dv)
  case ('absent')
    ! RUN: not --crash ./a.out absent 2>&1 | FileCheck %s --check-prefix=ABSENT
    ! ABSENT: its argument 1 has a shadow that is absent
    call handed_on()
  case ('unallocated')
    ! RUN: not --crash ./a.out unallocated 2>&1 | FileCheck %s --check-prefix=UNALLOCATED
    ! UNALLOCATED: its argument 1 has a shadow that is absent or not allocated
    call ligase_reverse(assumed, x, none)
  case ('kind')
    ! RUN: not --crash ./a.out kind 2>&1 | FileCheck %s --check-prefix=KIND
    ! KIND: assumed': its argument 1 is real(8), but what is passed is of another type
    allocate (single(2), dsingle(2))
    call ligase_reverse(assumed, single, dsingle)
  case ('type')
    ! RUN: not --crash ./a.out type 2>&1 | FileCheck %s --check-prefix=TYPE
    ! TYPE: its argument 1 has a shadow of another type
    dl = scaled_layer([0d0, 0d0])
  case ('component')
    ! RUN: not --crash ./a.out component 2>&1 | FileCheck %s --check-prefix=COMPONENT
    ! COMPONENT: its argument 1, in its component 'weights', has extent 2 in dimension 1, but its shadow has 1
    dl = layer([0d0])
  case ('inherited')
    ! RUN: not --crash ./a.out inherited 2>&1 | FileCheck %s --check-prefix=INHERITED
    ! INHERITED: its argument 1, in its component 'weights', has a shadow that is not allocated
    l = scaled_layer([1d0, 2d0])
    allocate (dl, mold=l)
  case ('rank')
    ! RUN: not --crash ./a.out rank 2>&1 | FileCheck %s --check-prefix=RANK
    ! RANK: its argument 2 is of assumed rank
    call any_rank(x, dx)
  case default
    ! RUN: ./a.out
    dl = layer([0d0, 0d0])
  end select
  call ligase_reverse(dispatch, l, dl, 2d0, dv)

contains

  subroutine handed_on(shadow)
    real(8), optional :: shadow(:)
    call ligase_reverse(assumed, x, shadow)
  end subroutine

  subroutine any_rank(primal, shadow)
    real(8) :: primal(..), shadow(..)
    call ligase_reverse(explicit, 4, primal, shadow)
  end subroutine
end program
