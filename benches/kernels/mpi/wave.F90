! Each time level is contiguous, and goes to the sweep as an array of its own.
program wave
  use twin
  implicit none
  real(8), parameter :: c(0:4) = [-205d0 / 72, 8d0 / 5, -1d0 / 5, 8d0 / 315, -1d0 / 560]
  real(8), allocatable :: p(:, :, :, :), speed(:, :, :)
  integer :: k0, k1, i, j, k, m, step, now, new

  call join()
  call split(rank, ranks, k0, k1)
  allocate (p(N, N, k0-4:k1+4, 0:2), speed(N, N, k0:k1))
  forall (i = 1:N, j = 1:N, k = k0:k1) speed(i, j, k) = 0.05d0 + 1d-3 * mod(i + 2 * j + 3 * k, 17)
  forall (i = 1:N, j = 1:N, k = k0-4:k1+4, m = 0:2) p(i, j, k, m) = mod(3 * i + 5 * j + 7 * k, 31)
  call start_clock()
  do step = 1, STEPS
    now = mod(step, 3)
    new = mod(step + 1, 3)
    call swap_edges(p(:, :, :, now), N * N, k1 - k0 + 1, 4)
    call sweep(p(:, :, :, mod(step - 1, 3)), p(:, :, :, now), p(:, :, :, new), speed)
    if (k0 <= N / 4 .and. N / 4 <= k1) p(N / 2, N / 3, N / 4, new) = p(N / 2, N / 3, N / 4, new) + sin(0.3d0 * step)
  end do
  call finish(sum(p(:, :, k0:k1, new)**2))
contains
  subroutine sweep(old, now, new, speed)
    real(8), dimension(N, N, k0-4:k1+4) :: old, now, new
    real(8) :: speed(N, N, k0:k1), total
    integer :: i, j, k, m
    do k = max(k0, 5), min(k1, N - 4)
      do j = 5, N - 4
        do i = 5, N - 4
          total = 3 * c(0) * now(i, j, k)
          do m = 1, 4
            total = total + c(m) * (now(i - m, j, k) + now(i + m, j, k) + now(i, j - m, k) &
                                    + now(i, j + m, k) + now(i, j, k - m) + now(i, j, k + m))
          end do
          new(i, j, k) = 2 * now(i, j, k) - old(i, j, k) + speed(i, j, k) * total
        end do
      end do
    end do
  end subroutine
end program wave
