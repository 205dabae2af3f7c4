! Under a derivative, statements give the statuses, messages and characters of a plain call.
! RUN: %scratch
! RUN: %flang -O0 %s && ./a.out && not --crash ./a.out unchecked 2>&1 | FileCheck %s
! RUN: %flang -O2 %s && ./a.out
module statements
  implicit none
  type :: base
    real(8) :: w
  end type
  type, extends(base) :: child
    real(8) :: more(9)
  end type
  integer :: statuses(12)
  character(80) :: messages(12), text
  integer(8) :: vast = 2_8**50
contains
  real(8) function failing(x) result(f)
    real(8), intent(in) :: x
    real(8), allocatable :: a(:), b(:)
    real(8), pointer :: p(:), part(:), grid(:, :)
    class(base), allocatable :: one, many(:)
    class(base), pointer :: none
    statuses = -1
    messages = 'untouched'
    allocate (a(vast), stat=statuses(1), errmsg=messages(1))
    allocate (a(vast), source=x, stat=statuses(2), errmsg=messages(2))
    allocate (p(vast), stat=statuses(3), errmsg=messages(3))
    allocate (many(vast), stat=statuses(4), errmsg=messages(4))
    deallocate (a, stat=statuses(5), errmsg=messages(5))
    deallocate (one, stat=statuses(6), errmsg=messages(6))
    nullify (none)
    deallocate (none, stat=statuses(7), errmsg=messages(7))
    allocate (a(2), source=x, stat=statuses(8), errmsg=messages(8))
    allocate (a(3), source=2*x, stat=statuses(9), errmsg=messages(9))
    allocate (p(6), source=x*x)
    part => p(2:3)
    deallocate (part, stat=statuses(10), errmsg=messages(10))
    call move(a, a, 11)
    call move(a, b, 12)
    grid(1:2, 1:3) => p
    f = b(2)*grid(2, 3)
    deallocate (p)
  end function

  subroutine move(from, to, which)
    real(8), allocatable, target :: from(:), to(:)
    integer, intent(in) :: which
    call move_alloc(from, to, stat=statuses(which), errmsg=messages(which))
  end subroutine

  real(8) function resized(x) result(f)
    real(8), intent(in) :: x
    character(5), allocatable :: words(:)
    character(:), allocatable :: short(:)
    character(2, 4) :: wide(2)
    class(*), allocatable :: anything
    class(base), allocatable :: extended(:)
    type(base), allocatable :: cut(:)
    short = ['ab', 'cd']
    allocate (words(2), source=short)
    wide = [4_'ab', 4_'cd']
    wide = eoshift(wide, size(short) - 1)
    text = words(2)//merge('blank', 'other', wide(2) == 4_'  ')
    words = [character(5) :: pack(short, short /= ''), 'longer text']
    text = trim(text)//words(1)//words(3)
    anything = 'abc'
    anything = 'abcdefghijklmnopqrstuvwxyz0123456789'
    select type (anything)
    type is (character(*))
      text = trim(text)//anything
    end select
    allocate (extended(3), source=child(x, 7))
    cut = [base :: base(2*x), extended]
    f = cut(1)%w*cut(3)%w*cut(4)%w
  end function

  real(8) function unchecked(x) result(f)
    real(8), intent(in) :: x
    class(base), allocatable :: many(:)
    ! CHECK: statuses.f90:[[#@LINE+1]]): Memory allocation failed
    allocate (many(vast))
    many(1)%w = x
    f = many(1)%w
  end function
end module

program main
  use ligase
  use statements
  implicit none
  real(8) :: x = 3, dx = 0, slope
  integer :: plain_statuses(12)
  character(80) :: plain_messages(12), plain_text

  if (command_argument_count() > 0) call ligase_reverse(unchecked, x, dx)
  slope = failing(x) + resized(x)
  plain_statuses = statuses
  plain_messages = messages
  plain_text = text
  if (count(statuses == 0) /= 2) error stop 'the statements must fail'

  call ligase_reverse(failing, x, dx)
  call ligase_reverse(resized, x, dx)
  call require(dx)
  dx = 1
  call ligase_forward(failing, x, dx, tangent=slope)
  call require(slope + 54)
  call ligase_forward(resized, x, dx, tangent=slope)
  call require(slope + 27)
contains
  subroutine require(found)
    real(8), intent(in) :: found
    if (found == 81 .and. all(statuses == plain_statuses .and. messages == plain_messages) .and. text == plain_text) return
    print *, found, statuses, messages, text
    error stop 'differs'
  end subroutine
end program
