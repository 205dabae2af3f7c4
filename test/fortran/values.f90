! Under a derivative the intrinsics give the bits of a plain call, and their derivatives are right.
! RUN: %scratch
! RUN: %flang -O0 %s && ./a.out
! RUN: %flang -O2 %s && ./a.out
module intrinsics
  implicit none
  integer, parameter :: n = 12, m = 66
contains
  subroutine reductions(x, y)
    real(8), intent(in) :: x(n)
    real(8), intent(out) :: y(m)
    real(8) :: a(3, 4), p(3, 3)
    real(4) :: s(3, 4), q(2, 2)
    complex(8) :: z(2, 3), w(4)
    complex(4) :: c(6)
    integer :: three
    three = size(a, 1)
    a = reshape(x, shape(a))
    s = real(a, 4)
    z = reshape(cmplx(x(1:6), x(7:), 8), shape(z))
    c = cmplx(x(1:6), x(7:), 4)
    y(1:5) = [sum(a), product(a), maxval(a), minval(a), norm2(a)]
    y(6:10) = [sum(s), product(s), maxval(s), minval(s), norm2(s)]
    y(11:20) = [sum(a, 2), product(a, 1, a > -0.5), maxval(a, 2)]
    y(21:30) = [norm2(s, 2), sum(s, 1), minval(s, 2, s < 5)]
    y(31:32) = [dot_product(x(1:6), x(7:)), real(dot_product(s(1, :), s(2, :)), 8)]
    p = matmul(a, transpose(a))
    q = matmul(s(1:3:2, :), transpose(s(2:3, :)))
    y(33:42) = [p(:, 2), real(q, 8), matmul(a, x(1:4))]
    w = [sum(z), product(z), dot_product(z(1, :), z(2, :)), z(1, 1)**three]
    y(43:50) = [w%re, w%im]
    w = [cmplx([sum(c), dot_product(c, c(6:1:-1))], kind=8), z(2, 2)**(-int(three, 8)), sum(z(:, 1))]
    y(51:58) = [w%re, w%im]
    y(59:62) = [maxval(x(three:1)), real(minval(s, s > huge(s)), 8), norm2(x(three:1)), product(x(three:1))]
    y(63:66) = [mod(x(1), 0.25d0), modulo(x(2), -0.3d0), mod(7d0, 2 + abs(x(3))), real(modulo(s(1, 2), 0.7), 8)]
  end subroutine

  ! In single precision, a plain sum of so many terms is wrong in the second digit.
  subroutine long_sums(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y(4)
    real(4), allocatable :: a(:)
    allocate (a(3000000))
    a = real(x, 4)
    y = [norm2(a), sum(norm2(reshape(a, [size(a), 1]), 1)), sum(a), sqrt(dot_product(a, a))]
  end subroutine
end module

program values
  use, intrinsic :: ieee_arithmetic
  use ligase
  use intrinsics
  implicit none
  real(8) :: x(n), dx(n), v(n), y(m), dy(m), above(m), below(m), want(m), seed(m), odd(8), exact(4), one, done
  real(8), parameter :: h = 1d-3
  integer :: i, round

  x = [(sin(1.7d0*i), i=1, n)]
  v = [(cos(2.3d0*i), i=1, n)]
  do round = 1, 2
    call reductions(x + h*v, above)
    call reductions(x - h*v, below)
    want = (above - below)/(2*h)
    dx = v
    call ligase_forward(reductions, x, dx, y, dy)
    if (any(.not. abs(dy - want) <= 1d-3*max(1d0, abs(want)))) error stop 'tangents'
    seed = [(sin(1d0*i), i=1, m)]
    want = seed*dy
    dx = 0
    call ligase_reverse(reductions, x, dx, y, seed)
    if (.not. abs(sum(dx*v) - sum(want)) <= 1d-6*sum(abs(want))) error stop 'gradient'
    ! The library's product stops at a zero, and its derivative must not.
    x(5) = 0
  end do

  odd = [0d0, -0d0, 1d200, 1d-200, 1d16, ieee_value(h, ieee_quiet_nan), &
         ieee_value(h, ieee_positive_inf), ieee_value(h, ieee_negative_inf)]
  do round = 1, 300
    x = [(sin(1.7d0*i*round), i=1, n)]
    do i = 1, mod(round, 4)
      x(1 + mod(round*i/4, n)) = odd(1 + mod(round/5 + 3*i, size(odd)))
    end do
    if (round > 300 - size(odd)) x = odd(301 - round)
    call reductions(x, want)
    call ligase_forward(reductions, x, dx, y, dy)
    call require_same()
    call ligase_reverse(reductions, x, dx, y, dy)
    call require_same()
  end do

  one = 0.1d0
  done = 0.1d0
  call long_sums(one, want(1:4))
  call ligase_forward(long_sums, one, done, y(1:4), dy(1:4))
  ! Each is its own tangent. Where flang inlines the plain sum, the value is itself far off.
  exact = 0.1d0*[sqrt(3d6), sqrt(3d6), 3d6, sqrt(3d6)]
  if (any(y(1:4) /= want(1:4))) error stop 'long sums'
  if (any(abs(y(1:4)/exact - 1) < 1d-6 .and. .not. abs(dy(1:4)/exact - 1) < 1d-6)) error stop 'long tangents'
contains
  subroutine require_same()
    do i = 1, m
      if (transfer(y(i), 0_8) == transfer(want(i), 0_8) .or. ieee_is_nan(y(i)) .and. ieee_is_nan(want(i))) cycle
      print *, 'round', round, 'result', i, y(i), 'is not', want(i)
      error stop 'values'
    end do
  end subroutine
end program
