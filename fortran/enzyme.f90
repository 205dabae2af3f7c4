! The names of Enzyme's Fortran module. The interfaces are implicit, so everything goes by address.
! The module ligase also serves procedures that take assumed-shape arrays.

module enzyme_function_hooks
  implicit none

  external :: f__enzyme_autodiff, f__enzyme_fwddiff, f__enzyme_function_like
end module

module enzyme
  use, intrinsic :: iso_c_binding, only: c_int
  use enzyme_function_hooks, only: enzyme_autodiff => f__enzyme_autodiff, &
                                   enzyme_fwddiff => f__enzyme_fwddiff, &
                                   enzyme_function_like => f__enzyme_function_like
  implicit none
  private :: c_int

  integer(c_int), bind(C) :: enzyme_const, enzyme_dup, enzyme_dupnoneed, enzyme_out
  integer(c_int), bind(C) :: enzyme_scalar, enzyme_vector, enzyme_width
end module
