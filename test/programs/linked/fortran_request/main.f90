! flags: -lopenblas
! Requests made from Fortran, where everything goes by address.
module markers
  use, intrinsic :: iso_c_binding, only: c_int
  integer(c_int), bind(C) :: enzyme_const, enzyme_dup
end module

subroutine energy(n, q, e)
  integer, intent(in) :: n
  real(8), intent(in) :: q(n)
  real(8), intent(out) :: e
  real(8), external :: ddot
  e = ddot(n, q, 1, q, 1)*q(1)
end subroutine

program main
  use markers
  implicit none
  external :: energy, __enzyme_autodiff, __enzyme_fwddiff
  real(8) :: q(3) = [1, 2, 3], dq(3) = 0, e, de = 1
  call __enzyme_autodiff(energy, enzyme_const, 3, enzyme_dup, q, dq, enzyme_dup, e, de)
  if (any(abs(dq - [16, 4, 6]) > 1e-12)) error stop 'reverse mode'
  dq = [0, 1, 1]
  call __enzyme_fwddiff(energy, enzyme_const, 3, enzyme_dup, q, dq, enzyme_dup, e, de)
  if (abs(de - 10) > 1e-12) error stop 'forward mode'
end program
