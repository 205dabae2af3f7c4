! Derived types with allocatable parts, classes, pointers and module variables.
module shapes
  use, intrinsic :: iso_c_binding, only: c_double
  implicit none
  integer, parameter :: dp = c_double, n = 8
  real(dp), allocatable :: remembered(:)

  type, abstract :: shape
    real(dp) :: scale = 1
  contains
    procedure(measure), deferred :: area
  end type

  abstract interface
    real(dp) function measure(s)
      import
      class(shape), intent(in) :: s
    end function
  end interface

  type, extends(shape) :: polygon
    integer :: corners = 3
    real(dp), allocatable :: sides(:)
  contains
    procedure :: area => polygon_area
  end type

  type, extends(shape) :: disc
    real(dp) :: radius
  contains
    procedure :: area => disc_area
  end type

  type :: holder
    class(shape), allocatable :: held
  end type

  type :: link
    real(dp) :: value
    type(link), pointer :: next => null()
  end type

contains

  real(dp) function polygon_area(s)
    class(polygon), intent(in) :: s
    polygon_area = s%scale*s%corners*sum(s%sides**2)
  end function

  real(dp) function disc_area(s)
    class(disc), intent(in) :: s
    disc_area = s%scale*s%radius**2
  end function

  real(dp) function classes(x) bind(C)
    real(dp), intent(in) :: x(n)
    type(polygon) :: first, second
    type(holder) :: all(3), copies(3)
    class(shape), allocatable :: last
    integer :: i
    first = polygon(x(1), 4, x(2:5))
    second = first
    first%sides = 2*first%sides
    allocate (all(1)%held, source=second)
    all(2)%held = disc(x(6), x(7))
    all(3)%held = first
    copies = all
    allocate (polygon :: last)
    select type (last)
    type is (polygon)
      last%sides = x(1::2)*x(8)
    end select
    call move_alloc(last, all(1)%held)
    classes = 0
    do i = 1, 3
      classes = classes + all(i)%held%area()*sin(copies(i)%held%area())
    end do
    deallocate (all(2)%held)
  end function

  real(dp) function pointers(x) bind(C)
    real(dp), intent(in), target :: x(n)
    real(dp), pointer :: view(:), work(:)
    type(link), pointer :: head, added
    integer :: i
    view => x(n:1:-2)
    allocate (work(size(view)))
    work = sin(view)
    remembered = work*view
    nullify (head)
    do i = 1, size(work)
      allocate (added)
      added%value = work(i)*remembered(5 - i)
      added%next => head
      head => added
    end do
    pointers = 0
    do while (associated(head))
      pointers = cos(pointers) + head%value
      added => head
      head => head%next
      deallocate (added)
    end do
    deallocate (work)
  end function
end module
