! A periodic nine-point average, written with CSHIFT and temporaries.
program nine
  implicit none
  real(8), dimension(N, N) :: u, t, above, below
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: u, t, above, below
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N) u(i, j) = mod(7 * i + 13 * j, 101) + i / 8
  call system_clock(start, rate)
  do step = 1, STEPS
    below = cshift(u, 1, 1)
    above = cshift(u, -1, 1)
    t = u + below + above
    t = t + cshift(u, -1, 2) + cshift(below, -1, 2) + cshift(above, -1, 2)
    t = t + cshift(u, 1, 2) + cshift(below, 1, 2) + cshift(above, 1, 2)
    u = t * (1d0 / 9)
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program nine
