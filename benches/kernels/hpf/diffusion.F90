! Seven-point diffusion in three dimensions.
program diffusion
  implicit none
  real(8), dimension(N, N, N) :: u, v
  !HPF$ DISTRIBUTE (*, *, BLOCK) :: u, v
  integer :: i, j, k, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N, k = 1:N) u(i, j, k) = mod(3 * i + 5 * j + 7 * k, 31)
  v = u
  call system_clock(start, rate)
  do step = 1, STEPS
    do k = 2, N - 1
      do j = 2, N - 1
        do i = 2, N - 1
          v(i, j, k) = 0.4d0 * u(i, j, k) + 0.1d0 * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) &
                       + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1))
        end do
      end do
    end do
    u(2:N-1, 2:N-1, 2:N-1) = v(2:N-1, 2:N-1, 2:N-1)
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program diffusion
