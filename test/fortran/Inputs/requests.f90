! Each derivative is compared with its exact value.
program requests
  use ligase
  use procedures
  implicit none

  call shapes()
  call sections()
  call outputs()
  call strings()
  call scalar_kinds()
  call derived_types()
  call surroundings()
  print '(a)', 'All are right.'

contains

  subroutine expect(what, got, wanted)
    character(*), intent(in) :: what
    real(8), intent(in) :: got(:)
    real, intent(in) :: wanted(:)
    if (all(abs(got - wanted) < 1d-12)) return
    print *, what, ': got', got, 'but wanted', wanted
    error stop
  end subroutine

  subroutine shapes()
    real(8) :: x(3), dx(3), v, t
    real(8), allocatable, target :: heap(:), dheap(:)
    real(8), pointer :: p(:), dp(:)
    integer, allocatable :: n

    x = [1, 2, 3]
    dx = 1
    call ligase_reverse(assumed, x, dx, value=v)
    call expect('assumed shape', [v, dx], [17., 6., 5., 7.])
    dx = 0
    call ligase_reverse(explicit, 3, ligase_dup, x, dx)
    call expect('explicit shape', dx, [5., 4., 6.])
    call ligase_forward(assumed, x, [1d0, 0d0, 2d0], value=v, tangent=t)
    call expect('forward', [v, t], [17., 17.])

    allocate (heap(-1:1), source=x)
    allocate (dheap(3), source=0d0)
    n = 3
    call ligase_reverse(explicit, n, heap, dheap)
    call expect('allocatable', dheap, [5., 4., 6.])
    dx = 0
    call ligase_reverse(assumed, heap, dx)
    call expect('allocatable, with a plain shadow', dx, [5., 4., 6.])
    p => heap(1:-1:-2)
    dp => dheap(:2)
    dheap = 0
    call ligase_reverse(assumed, p, dp)
    call expect('pointer', dheap, [8., 2., 0.])
    call ligase_reverse(total, x(:0), dx(:0), value=v)
    call expect('empty', [v], [0.])
  end subroutine

  real(8) function total(x)
    real(8), intent(in) :: x(:)
    total = sum(x)
  end function

  ! A shadow's strides are its own.
  subroutine sections()
    real(8) :: x(5), d(3, 3)

    x = [1, -1, 2, -1, 3]
    d = 0
    call ligase_reverse(assumed, x(::2), d(1, :))
    call ligase_reverse(explicit, 3, x(::2), d(2, 3:1:-1))
    call handed_on(x(5:1:-2), d(3, :))
    call expect('sections', [transpose(d)], [5., 4., 6., 6., 4., 5., 9., 4., 2.])
  end subroutine

  subroutine handed_on(x, dx)
    real(8), intent(in) :: x(:)
    real(8), intent(inout), optional :: dx(:)
    call ligase_reverse(packed, x, dx)
  end subroutine

  subroutine outputs()
    real(8) :: a(2, 3), da(2, 3), x(3), dx(3), y(3), dy(2)

    a = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    x = [1, 2, 3]
    y = 0
    da = 0
    dx = 0
    dy = [1, 10]
    call ligase_reverse(multiply, a, da, x, dx, y(::2), dy)
    call expect('seeds', [y, dy, dx, da], [22., 0., 28., 0., 0., 21., 43., 65., 1., 10., 2., 20., 3., 30.])
    dx = 0
    call ligase_reverse(multiply, ligase_const, a, x, dx, y(:2), [0d0, 1d0])
    call expect('a constant for a seed', dx, [2., 4., 6.])
    dx = [0, 1, 0]
    call ligase_forward(multiply, ligase_const, a, x, dx, y(:2), dy)
    call expect('tangents', dy, [3., 4.])
  end subroutine

  subroutine strings()
    real(8) :: a(2, 2), da(2, 2)

    a = reshape([4, 2, 2, 5], [2, 2])
    da = 0
    call ligase_reverse(log_determinant, 'Lo', a, da)
    call expect('potrf', [da], [5., -4., 0., 4.]/16)
  end subroutine

  subroutine scalar_kinds()
    real(4) :: da, v
    real(8) :: db
    complex(8) :: dz(2)

    da = 0
    db = 0
    call ligase_reverse(scalars, 3., da, 5d0, db, 2_8, .true., value=v)
    call expect('scalars', [real(8) :: v, da, db], [-90., -60., -18.])
    dz = 0
    call ligase_reverse(modulus, [(1d0, 2d0), (3d0, -4d0)], dz)
    call expect('complex', [real(dz), aimag(dz)], [2., 6., 4., -8.])
  end subroutine

  subroutine derived_types()
    class(layer), allocatable :: l, dl
    type(layer) :: pair(2), dpair(2)
    real(8) :: dx

    l = scaled_layer([1d0, 2d0], 3, 10d0)
    dl = scaled_layer([0d0, 0d0], 3, 0d0)
    dx = 0
    call ligase_reverse(dispatch, l, dl, 2d0, dx)
    select type (dl)
    type is (scaled_layer)
      dx = dx + 1000*dl%scale
    end select
    call expect('class', [dl%weights, dx], [60., 240., 18090.])

    pair = layer([2d0, 3d0])
    dpair = layer([0d0, 0d0])
    call ligase_reverse(chain, pair, dpair)
    call expect('array of types', [dpair(1)%weights, dpair(2)%weights], [3., 0., 0., 2.])
  end subroutine

  subroutine surroundings()
    real(8) :: dx, d(2)

    dx = 0
    d = 0
    call ligase_reverse(with_options, 2d0, dx, ligase_const, shared, [5d0, 7d0], d)
    call expect('optional', [dx, d], [7., 0., 2.])
    d = 0
    call ligase_reverse(for_c, [5d0, 7d0], d)
    call expect('bind(C)', d, [7., 5.])
    call global()
    call hosted(4d0)
  end subroutine

  subroutine global()
    real(8), save :: d(2) = 0
    call ligase_reverse(twice_reached, shared, d)
    call expect('global', d, [3., 2.])
  end subroutine
end program

subroutine hosted(weight)
  use ligase
  implicit none
  real(8), intent(in) :: weight
  real(8) :: dx(2), squares(2)

  dx = 0
  call ligase_reverse(inner, [1d0, 2d0], dx)
  if (any(dx /= [8, 16])) error stop 'an internal procedure'
contains
  real(8) function inner(x)
    real(8), intent(in) :: x(:)
    call square(x)
    inner = weight*sum(squares)
  end function

  subroutine square(x)
    real(8), intent(in) :: x(:)
    squares = x**2
  end subroutine
end subroutine
