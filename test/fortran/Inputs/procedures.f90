! A procedure for each way of taking an argument.
module procedures
  implicit none

  type layer
    real(8), allocatable :: weights(:)
    integer :: power = 2
  contains
    procedure :: apply
  end type

  type, extends(layer) :: scaled_layer
    real(8) :: scale = 1
  contains
    procedure :: apply => apply_scaled
  end type

  real(8) :: shared(2) = [2, 3]

contains

  real(8) function assumed(x)
    real(8), intent(in) :: x(0:)
    assumed = sum(x**2) + x(0)*size(x)
  end function

  real(8) function explicit(n, x)
    integer, intent(in) :: n
    real(8), intent(in) :: x(n)
    explicit = sum(x**2) + x(1)*n
  end function

  real(8) function packed(x)
    real(8), intent(in), contiguous :: x(:)
    packed = explicit(size(x), x)
  end function

  ! y = A x
  subroutine multiply(a, x, y)
    real(8), intent(in) :: a(:, :), x(*)
    real(8), intent(out) :: y(:)
    call dgemv('N', size(a, 1), size(a, 2), 1d0, a, size(a, 1), x, 1, 0d0, y, 1)
  end subroutine

  real(8) function log_determinant(triangle, a)
    character(*), intent(in) :: triangle
    real(8), intent(in) :: a(:, :)
    real(8), allocatable :: factor(:, :)
    integer :: i, info
    factor = a
    call dpotrf(triangle, size(a, 1), factor, size(a, 1), info)
    log_determinant = len(triangle)*sum([(log(factor(i, i)), i=1, size(a, 1))])
  end function

  real(4) function scalars(a, b, count, negated)
    real(4), value :: a
    real(8), intent(in) :: b
    integer(8), value :: count
    logical, intent(in) :: negated
    scalars = real(merge(-1, 1, negated)*count*a*a*b, 4)
  end function

  real(8) function modulus(z)
    complex(8), intent(in) :: z(:)
    modulus = sum(real(z*conjg(z)))
  end function

  real(8) function apply(self, x)
    class(layer), intent(in) :: self
    real(8), intent(in) :: x
    apply = sum(self%weights**self%power)*x
  end function

  real(8) function apply_scaled(self, x)
    class(scaled_layer), intent(in) :: self
    real(8), intent(in) :: x
    apply_scaled = self%scale*self%layer%apply(x)
  end function

  real(8) function dispatch(self, x)
    class(layer), intent(in) :: self
    real(8), intent(in) :: x
    dispatch = self%apply(x)
  end function

  real(8) function chain(layers)
    type(layer), intent(in) :: layers(:)
    chain = layers(1)%weights(1)*layers(2)%weights(2)
  end function

  real(8) function with_options(x, ignored, weight)
    real(8), intent(in) :: x, ignored(:)
    real(8), intent(in), optional :: weight(:)
    with_options = x
    if (present(weight)) with_options = x*weight(2)
  end function

  ! It is given `shared`, and uses it by name too.
  real(8) function twice_reached(x)
    real(8), intent(in) :: x(:)
    twice_reached = x(1)*shared(2)
  end function

  real(8) function for_c(x) bind(C)
    real(8), intent(in) :: x(:)
    for_c = x(1)*x(2)
  end function
end module
