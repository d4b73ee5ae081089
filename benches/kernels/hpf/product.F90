! Products of dense matrices.
program product
  implicit none
  real(8), dimension(N, N) :: a, b, c
  !HPF$ DISTRIBUTE (*, BLOCK) :: a, b, c
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N)
    a(i, j) = mod(3 * i + 5 * j, 31) / (15d0 * N)
    b(i, j) = mod(7 * i + 2 * j, 29)
  end forall
  c = 0
  call system_clock(start, rate)
  do step = 1, STEPS
    c = matmul(a, b)
    b = matmul(a, c)
  end do
  print '(es22.14)', sum(b * b)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program product
