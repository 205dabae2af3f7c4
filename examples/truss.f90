! Designs the stiffest truss that a given volume of material allows.
!
! Bars join the neighbours of a grid of 3 by 5 nodes, whose left edge is fixed to a wall. A weight
! hangs from the middle of the right edge. The displacements come from LAPACK, and Ligase gives the
! derivative of the compliance with respect to every bar's cross-section. The optimum is known: two
! straight members at 45 degrees, with a compliance of 16.
!
!   flang-22 -O2 -fpass-plugin=build/lib/Ligase.so -Ibuild/lib/ligase examples/truss.f90 -lopenblas
module trusses
  implicit none

  type truss
    real(8), allocatable :: position(:, :), load(:), length(:)
    integer, allocatable :: ends(:, :)
    ! The first nodes do not move.
    integer :: fixed
  end type

contains

  function cantilever(columns, rows) result(t)
    integer, intent(in) :: columns, rows
    type(truss) :: t
    integer :: i, j, nodes
    integer, allocatable :: pairs(:)

    nodes = columns*rows
    t%fixed = rows
    t%position = reshape([((real(i, 8), real(j, 8), j=1, rows), i=1, columns)], [2, nodes])
    allocate (t%load(2*nodes), source=0d0)
    t%load(2*(nodes - rows/2)) = -1
    allocate (pairs(0), t%length(0))
    do j = rows + 1, nodes
      do i = 1, j - 1
        if (maxval(abs(t%position(:, j) - t%position(:, i))) > 1) cycle
        pairs = [pairs, i, j]
        t%length = [t%length, norm2(t%position(:, j) - t%position(:, i))]
      end do
    end do
    t%ends = reshape(pairs, [2, size(t%length)])
  end function

  ! The work that the load does: f' inv(K) f.
  real(8) function compliance(t, area)
    type(truss), intent(in) :: t
    real(8), intent(in) :: area(:)
    real(8) :: stiffness(size(t%load), size(t%load)), u(size(t%load)), stretch(4)
    integer :: bar, k, n, first, info, dofs(4)

    stiffness = 0
    do bar = 1, size(area)
      associate (i => t%ends(1, bar), j => t%ends(2, bar))
        dofs = [2*i - 1, 2*i, 2*j - 1, 2*j]
        stretch(3:) = (t%position(:, j) - t%position(:, i))/t%length(bar)
      end associate
      stretch(:2) = -stretch(3:)
      do k = 1, 4
        stiffness(dofs, dofs(k)) = stiffness(dofs, dofs(k)) + area(bar)/t%length(bar)*stretch*stretch(k)
      end do
    end do

    n = size(u)
    first = 2*t%fixed + 1
    u = t%load
    call dposv('L', n - first + 1, 1, stiffness(first, first), n, u(first), n, info)
    if (info /= 0) error stop 'the truss is a mechanism'
    compliance = dot_product(t%load(first:), u(first:))
  end function
end module

program design
  use ligase
  use trusses
  implicit none
  type(truss) :: t
  real(8), allocatable :: area(:), gradient(:)
  real(8) :: work
  integer :: step, bar

  t = cantilever(3, 5)
  allocate (area(size(t%length)), source=1/sum(t%length))
  allocate (gradient, mold=area)

  do step = 0, 200
    gradient = 0
    call ligase_reverse(compliance, ligase_const, t, ligase_dup, area, gradient, value=work)
    if (step == 0) call compare_with_differences()
    if (mod(step, 50) == 0) print '(a, i4, a, f9.4)', 'Step', step, ': compliance', work
    ! At the optimum, material is worth the same in every bar that has any.
    area = max(area*sqrt(max(-gradient, 0d0)/(work*t%length)), 1d-9)
    area = area/dot_product(area, t%length)
  end do

  do bar = 1, size(area)
    if (area(bar) > 1d-3) print '(a, 2(" (", i0, ", ", i0, ")"), a, f7.4)', 'Bar', &
      nint(t%position(:, t%ends(:, bar))), ': area', area(bar)
  end do

contains

  subroutine compare_with_differences()
    real(8), parameter :: h = 1d-6
    real(8) :: nudge(size(area)), worst
    integer :: i

    worst = 0
    do i = 1, size(area)
      nudge = 0
      nudge(i) = h
      worst = max(worst, abs((compliance(t, area + nudge) - compliance(t, area - nudge))/(2*h) - gradient(i)))
    end do
    worst = worst/maxval(abs(gradient))
    print '(a, es8.1)', 'Gradient against central differences: relative error', worst
    if (.not. worst < 1d-6) error stop 'the gradient is wrong'
  end subroutine
end program
