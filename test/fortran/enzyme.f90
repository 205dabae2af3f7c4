! RUN: %scratch
! RUN: %flang -w -O0 %s -lopenblas && ./a.out
! RUN: %flang -w -O2 %s -lopenblas && ./a.out
! RUN: %flang -w -O2 %lto %s -lopenblas && ./a.out

! The bodies of these round their arguments, so only a registration can give their derivatives.
module rounded
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none

  integer(c_int), bind(C, name="enzyme_math_log1p") :: like_log1p
  procedure(rough_sin), pointer :: rough__enzyme_function_like__sin => rough_sin

  type tangent_rule
    procedure(rough_square), pointer, nopass :: primal => rough_square
    procedure(square_tangent), pointer, nopass :: tangent => square_tangent
  end type
  type(tangent_rule) :: square__enzyme_register_derivative

contains

  real(8) function rough_log1p(x)
    real(8), value :: x
    rough_log1p = log(1d0 + nint(x))
  end function

  real(8) function rough_sin(x)
    real(8), value :: x
    rough_sin = sin(real(nint(x), 8))
  end function

  subroutine rough_square(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    y = nint(x)**2
  end subroutine

  subroutine square_tangent(x, dx, y, dy)
    real(8), intent(in) :: x, dx
    real(8), intent(out) :: y, dy
    call rough_square(x, y)
    dy = 2*x*dx
  end subroutine

  subroutine likenesses(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    y = rough_log1p(x) + rough_sin(x)
  end subroutine

  subroutine ruled(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    call rough_square(5*x, y)
  end subroutine

  subroutine energy(n, q, e)
    integer, intent(in) :: n
    real(8), intent(in) :: q(n)
    real(8), intent(out) :: e
    real(8), external :: ddot
    e = ddot(n, q, 1, q, 1)*q(1)
  end subroutine
end module

program main
  use enzyme
  use rounded
  implicit none
  real(8) :: q(5), dq(3), x, dx, e, de

  q = [1, 0, 2, 0, 3]
  dq = 0
  de = 1
  call enzyme_autodiff(energy, enzyme_const, 3, enzyme_dup, q(::2), dq, enzyme_dupnoneed, e, de)
  if (any(dq /= [16, 4, 6])) error stop 'reverse mode'
  dq = [0, 1, 1]
  call enzyme_fwddiff(energy, enzyme_const, 3, q(::2), dq, e, de)
  if (de /= 10) error stop 'forward mode'

  call enzyme_function_like(rough_log1p, like_log1p)
  x = 3
  dx = 0
  de = 1
  call enzyme_autodiff(likenesses, x, dx, e, de)
  if (.not. abs(dx - (0.25d0 + cos(x))) < 1d-14) error stop 'function_like'

  dx = 1
  call enzyme_fwddiff(ruled, x, dx, e, de)
  if (de /= 150) error stop 'a rule'
end program
