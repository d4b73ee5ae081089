! An eighth-order acoustic wave from a point source, with three time levels in one array.
program wave
  implicit none
  real(8), parameter :: c(0:4) = [-205d0 / 72, 8d0 / 5, -1d0 / 5, 8d0 / 315, -1d0 / 560]
  real(8) :: p(N, N, N, 0:2), speed(N, N, N), total
  !HPF$ DISTRIBUTE p(*, *, BLOCK, *)
  !HPF$ DISTRIBUTE speed(*, *, BLOCK)
  integer :: i, j, k, m, step, old, now, new
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N, k = 1:N) speed(i, j, k) = 0.05d0 + 1d-3 * mod(i + 2 * j + 3 * k, 17)
  forall (i = 1:N, j = 1:N, k = 1:N, m = 0:2) p(i, j, k, m) = mod(3 * i + 5 * j + 7 * k, 31)
  call system_clock(start, rate)
  do step = 1, STEPS
    old = mod(step - 1, 3)
    now = mod(step, 3)
    new = mod(step + 1, 3)
    do k = 5, N - 4
      do j = 5, N - 4
        do i = 5, N - 4
          total = 3 * c(0) * p(i, j, k, now)
          do m = 1, 4
            total = total + c(m) * (p(i - m, j, k, now) + p(i + m, j, k, now) + p(i, j - m, k, now) &
                                    + p(i, j + m, k, now) + p(i, j, k - m, now) + p(i, j, k + m, now))
          end do
          p(i, j, k, new) = 2 * p(i, j, k, now) - p(i, j, k, old) + speed(i, j, k) * total
        end do
      end do
    end do
    p(N / 2, N / 3, N / 4, new) = p(N / 2, N / 3, N / 4, new) + sin(0.3d0 * step)
  end do
  print '(es22.14)', sum(p(:, :, :, mod(STEPS + 1, 3))**2)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program wave
