! Red-black successive over-relaxation in three dimensions.
program sor
  implicit none
  real(8), parameter :: omega = 1.5d0
  real(8) :: u(N, N, N)
  !HPF$ DISTRIBUTE u(*, *, BLOCK)
  integer :: i, j, k, colour, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N, k = 1:N) u(i, j, k) = mod(3 * i + 5 * j + 7 * k, 31)
  call system_clock(start, rate)
  do step = 1, STEPS
    do colour = 0, 1
      !HPF$ INDEPENDENT, NEW(i, j)
      do k = 2, N - 1
        do j = 2, N - 1
          do i = 2 + mod(j + k + colour, 2), N - 1, 2
            u(i, j, k) = (1 - omega) * u(i, j, k) + omega / 6 * (u(i - 1, j, k) + u(i + 1, j, k) &
                         + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1))
          end do
        end do
      end do
    end do
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program sor
