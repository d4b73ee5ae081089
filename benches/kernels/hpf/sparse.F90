! Conjugate gradients on a sparse, symmetric matrix in compressed rows.
program sparse
  implicit none
  integer, parameter :: reach = 4, most = 2 * reach + 2
  real(8) :: entry(most * N)
  real(8), dimension(N) :: x, r, p, q
  integer :: column(most * N), first(N + 1)
  !HPF$ DISTRIBUTE (BLOCK) :: entry, column, x
  !HPF$ ALIGN (i) WITH x(i) :: r, p, q
  real(8) :: rho, last, alpha, total
  integer :: step, i, k, number
  integer(8) :: start, finish, rate

  first(1) = 1
  do i = 1, N
    first(i + 1) = first(i) + most - merge(0, 1, mod(i, 5) == 0)
  end do
  !HPF$ INDEPENDENT, NEW(k, number), ON HOME(x(i))
  do i = 1, N
    do k = first(i), first(i + 1) - 1
      number = k - first(i) - reach
      column(k) = modulo(i - 1 + merge(N / 2, number * abs(number), number > reach), N) + 1
      entry(k) = merge(most - 0.999d0, -1d0, number == 0)
    end do
  end do
  x = 0
  forall (i = 1:N) r(i) = 1 + mod(7 * i, 23)
  p = r

  call system_clock(start, rate)
  rho = dot_product(r, r)
  do step = 1, STEPS
    do i = 1, N
      total = 0
      do k = first(i), first(i + 1) - 1
        total = total + entry(k) * p(column(k))
      end do
      q(i) = total
    end do
    alpha = rho / dot_product(p, q)
    x = x + alpha * p
    r = r - alpha * q
    last = rho
    rho = dot_product(r, r)
    p = r + rho / last * p
  end do
  print '(es22.14)', sum(x * x)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program sparse
