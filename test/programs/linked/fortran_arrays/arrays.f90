! The intrinsic functions on arrays, and assignments that overlap or reallocate.
module arrays
  use, intrinsic :: iso_c_binding, only: c_double
  implicit none
  integer, parameter :: dp = c_double, n = 12

contains

  ! Each element counts with a weight of its own.
  real(dp) function weighed(v)
    real(dp), intent(in) :: v(:)
    integer :: i
    weighed = sum([(sin(v(i) + i), i=1, size(v))])
  end function

  real(dp) function flat(a)
    real(dp), intent(in) :: a(:, :)
    flat = weighed(reshape(a, [size(a)]))
  end function

  real(dp) function moves(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp), allocatable :: a(:, :), v(:), w(:)
    a = reshape(x, [3, 4])
    moves = flat(transpose(a)) + flat(reshape(x(1:5), [3, 3], pad=x(7:8), order=[2, 1]))
    moves = moves + weighed(cshift(x, 5)) + weighed(eoshift(x, -2, x(3)))
    moves = moves + flat(cshift(a, [1, -1, 2], 2)) + flat(eoshift(a, 1, dim=1))
    moves = moves + weighed(pack(a, a > 0)) + flat(unpack(x, a < 0, 2*a)) + flat(spread(x(1:3), 1, 2))
    allocate (v, source=x(2::3))
    v = [v, x(1), v**2]
    v(2:) = v(:size(v) - 1)
    where (v > 0) v = -v*x(5)
    call move_alloc(v, w)
    moves = moves + weighed(w) + weighed(merge(x, x**3, x > 0))
  end function

  real(dp) function reductions(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp) :: a(3, 4)
    a = reshape(x, shape(a))
    reductions = sum(x, mask=x > 0)*product(1 + x/4) + maxval(a)*minval(a, mask=a > 0) + norm2(x)
    reductions = reductions + weighed(sum(a, 1)) + weighed(product(a, 2)) + weighed(norm2(a, 2))
    reductions = reductions + weighed(maxval(a, 1)) + weighed(minval(a, 2, mask=a < 2))
    reductions = reductions + x(maxloc(x, 1))*count(x > 0) + dot_product(x(1::2), x(2::2))
    reductions = reductions + modulo(7*x(1), 2 + x(2)) + mod(9*x(3), 2 + x(4)) + sign(x(5), x(6))
    reductions = reductions + flat(matmul(transpose(a), a)) + weighed(matmul(a, x(1:4))) + weighed(matmul(x(1:3), a))
    if (any(x > 5)) print *, 'large', x
  end function

  real(dp) function complexes(x) bind(C)
    real(dp), intent(in) :: x(n)
    complex(dp), allocatable :: z(:, :)
    complex(dp) :: total
    z = reshape(cmplx(x(1:6), x(7:12), dp), [2, 3])
    total = sum(matmul(z, conjg(transpose(z)))) + dot_product(z(1, :), z(2, :)) + product(sum(z, 1))
    total = total + z(1, 1)**size(z) + exp(z(2, 1))/sqrt(z(1, 2) + 3)
    complexes = real(total) + 2*aimag(total) + abs(total)
  end function

  real(dp) function singles(x) bind(C)
    real(dp), intent(in) :: x(n)
    real, allocatable :: a(:, :), b(:, :)
    a = reshape(real(x), [4, 3])
    b = a
    b = matmul(transpose(b), a(4:1:-1, :))
    singles = sum(sum(b, 2)**2)/10 + norm2(cshift(a(:, 1), 1) - a(:, 2))
  end function
end module
