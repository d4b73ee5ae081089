! LU factorisation of a diagonally dominant matrix, with its columns dealt out in turn.
program lu
  implicit none
  real(8) :: a(N, N)
  !HPF$ DISTRIBUTE a(*, CYCLIC)
  integer :: i, j, k
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N) a(i, j) = 1d-1 * mod(7 * i + 13 * j, 19) + merge(N, 0, i == j)
  call system_clock(start, rate)
  do k = 1, min(STEPS, N - 1)
    a(k+1:N, k) = a(k+1:N, k) * (1 / a(k, k))
    forall (i = k+1:N, j = k+1:N) a(i, j) = a(i, j) - a(i, k) * a(k, j)
  end do
  print '(es22.14)', sum(abs(a))
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program lu
