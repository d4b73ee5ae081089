! Two arrays take turns, so nothing is copied.
program diffusion
  use twin
  implicit none
  real(8), allocatable :: u(:, :, :), v(:, :, :), spare(:, :, :)
  integer :: k0, k1, i, j, k, step

  call join()
  call split(rank, ranks, k0, k1)
  allocate (u(N, N, k0-1:k1+1))
  forall (i = 1:N, j = 1:N, k = k0-1:k1+1) u(i, j, k) = mod(3 * i + 5 * j + 7 * k, 31)
  v = u
  call start_clock()
  do step = 1, STEPS
    call swap_edges(u, N * N, k1 - k0 + 1, 1)
    call sweep(u, v)
    call move_alloc(u, spare)
    call move_alloc(v, u)
    call move_alloc(spare, v)
  end do
  call finish(sum(u(:, :, k0:k1)**2))
contains
  subroutine sweep(u, v)
    real(8) :: u(N, N, k0-1:k1+1), v(N, N, k0-1:k1+1)
    integer :: i, j, k
    do k = max(k0, 2), min(k1, N - 1)
      do j = 2, N - 1
        do i = 2, N - 1
          v(i, j, k) = 0.4d0 * u(i, j, k) + 0.1d0 * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) &
                       + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1))
        end do
      end do
    end do
  end subroutine
end program diffusion
