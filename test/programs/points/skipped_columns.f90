! A product that skips zeros as reference BLAS does, and a guard that is marked as intended.
module columns
  use ligase
  implicit none
contains
  real(8) function loss(a, x)
    real(8), intent(in) :: a(:, :), x(:)
    real(8) :: y(3)
    integer :: i, j
    y = 1
    do j = 1, size(x)
      if (x(j) == 0) cycle
      do i = 1, 3
        y(i) = y(i) + x(j) * a(i, j)
      end do
    end do
    loss = sum(y**2)
    if (ligase_ignore_derivatives(x(1)) /= 0) loss = loss + x(1)**2 * log(x(1)**2)
  end function
end module

program main
  use columns
  implicit none
  real(8) :: a(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2]), x(2) = [0, 1], dx(2) = 0, along
  call ligase_reverse(loss, ligase_const, a, ligase_dup, x, dx)
  if (any(dx /= [76, 184])) error stop 1
  dx = [1, 0]
  call ligase_forward(loss, ligase_const, a, ligase_dup, x, dx, tangent=along)
  if (along /= 76) error stop 2
end program
