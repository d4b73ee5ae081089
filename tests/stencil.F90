! A five-point stencil. Its bounds or its size may come from the input.
program stencil
  implicit none
  integer :: steps, step, i, j
#if defined(READ_SIZE)
  integer :: n, first, last
  real(8), allocatable :: u(:, :), next(:, :)
#elif defined(READ_BOUNDS)
  integer, parameter :: n = 40
  integer :: first, last
  real(8) :: u(n, n), next(n, n)
#else
  integer, parameter :: n = 40, first = 2, last = n - 1
  real(8) :: u(n, n), next(n, n)
#endif
  !HPF$ DISTRIBUTE u(BLOCK, BLOCK)
  !HPF$ ALIGN next(i, j) WITH u(i, j)

#if defined(READ_SIZE)
  read *, steps, n
  allocate (u(n, n), next(n, n))
  first = 2
  last = n - 1
#elif defined(READ_BOUNDS)
  read *, steps, first, last
#else
  read *, steps
#endif
  forall (i = 1:n, j = 1:n) u(i, j) = mod(i * i + 3 * i * j, 19)
  do step = 1, steps
    forall (i = first:last, j = first:last)
      next(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 3 * u(i, j)
    end forall
    u(first:last, first:last) = next(first:last, first:last)
  end do
  print '(f0.1)', sum(abs(u))
end program stencil
