! OpenMP as flang lowers it.
module models
  use, intrinsic :: iso_c_binding, only: c_double
  use omp_lib
  implicit none
  integer, parameter :: dp = c_double, n = 12
  real(dp) :: kept(2)
  !$omp threadprivate(kept)

contains

  real(dp) function arrays(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp) :: y(n), z(n), total
    real(dp), allocatable :: w(:), bins(:)
    complex(dp) :: c
    integer :: i
    !$omp parallel workshare
    y = sin(x*x(1))
    z = y*y(n:1:-1) + sum(y)
    !$omp end parallel workshare
    allocate (w(3), bins(2))
    bins = 0; c = 0; total = 0; kept(1) = x(2)*x(3)
    !$omp parallel do private(w) copyin(kept) reduction(+:bins, c, total)
    do i = 1, n
      w = x(1:3)*z(i)
      kept(2) = sum(w*w)
      bins(mod(i, 2) + 1) = bins(mod(i, 2) + 1) + kept(2)
      c = c + cmplx(w(1), y(i), dp)
      total = total + sin(kept(1)*kept(2))
    end do
    arrays = bins(1)*bins(2) + abs(c) + total
  end function

  subroutine smooth(u, v, rate)
    real(dp), intent(in) :: u(:), rate
    real(dp), intent(inout) :: v(:)
    integer :: i
    !$omp parallel do if (size(u) > 6)
    do i = 2, size(u) - 1
      v(i) = u(i) + rate*u(i - 1)*u(i + 1)
    end do
  end subroutine

  real(dp) function loops(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp) :: total, most, product, scale, t, last, bins(3)
    real(dp), allocatable :: y(:)
    integer :: i
    y = x
    call smooth(x, y, x(2))
    call smooth(x(1::2), y(2::2), x(3))
    total = 0; most = -9; product = 1; bins = 0; scale = x(1)*x(4)
    !$omp parallel firstprivate(scale) private(t)
    !$omp do schedule(dynamic, 2) reduction(+:total, bins) reduction(max:most)
    do i = 1, 40
      t = sin(scale*y(mod(i, n) + 1) + i)
      total = total + t*t
      most = max(most, t)
      bins(mod(i, 3) + 1) = bins(mod(i, 3) + 1) + t
    end do
    !$omp do schedule(guided) reduction(*:product) lastprivate(last)
    do i = 1, n
      last = y(i)*bins(2)
      product = product*(1 + last/5)
    end do
    !$omp end parallel
    !$omp simd reduction(+:total)
    do i = 1, n
      total = total + y(i)*x(i)
    end do
    loops = total*most + product + last*bins(1)
  end function

  real(dp) function sections(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp) :: y(n), mean, sums, product, scaled
    integer :: i
    sums = 0; product = 1; scaled = 1
    !$omp parallel private(i)
    do i = omp_get_thread_num() + 1, n, omp_get_num_threads()
      y(i) = sin(x(i)*x(1))
    end do
    !$omp barrier
    !$omp single
    mean = sum(y)/n
    !$omp end single
    !$omp do
    do i = 1, n
      !$omp atomic
      sums = sums + (y(i) - mean)**2
      !$omp atomic
      scaled = scaled*(1 + y(i))
      !$omp critical
      product = product*(1 + mean*x(i))
      !$omp end critical
    end do
    !$omp end parallel
    sections = sums + product*scaled
  end function

  real(dp) function products(x) bind(C)
    real(dp), intent(in) :: x(n)
    real(dp), external :: ddot
    real(dp) :: total, w(3), b(3)
    integer :: k
    total = 0
    !$omp parallel do private(w, b) reduction(+:total)
    do k = 1, 9
      b = cos(k*x(10:12))
      call dgemv('N', 3, 3, x(12), x, 3, b, 1, 0.0_dp, w, 1)
      total = total + ddot(3, w, 1, x(4), 1)**2
    end do
    products = total
  end function
end module
