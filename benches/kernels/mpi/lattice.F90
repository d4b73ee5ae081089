! Only the three populations that cross an edge go to each neighbour, and two arrays take turns.
program lattice
  use twin
  implicit none
  integer, parameter :: cx(0:8) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(0:8) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  integer, parameter :: rising(3) = [2, 5, 6], falling(3) = [4, 7, 8]
  real(8), parameter :: w(0:8) = [16, 4, 4, 4, 4, 1, 1, 1, 1] / 36d0, omega = 1.2d0
  real(8), allocatable :: f(:, :, :), g(:, :, :), spare(:, :, :)
  real(8) :: edges(N, 3, 0:3)
  integer :: j0, j1, i, j, q, step

  call join()
  call split(rank, ranks, j0, j1)
  allocate (f(N, j0-1:j1+1, 0:8))
  forall (i = 1:N, j = j0-1:j1+1, q = 0:8) f(i, j, q) = w(q) * (1 + 1d-3 * mod(3 * i + 5 * j + q, 31))
  g = f
  edges = 0
  call start_clock()
  do step = 1, STEPS
    edges(:, :, 1) = f(:, j0, falling)
    edges(:, :, 2) = f(:, j1, rising)
    call swap_edges(edges, 3 * N, 2, 1)
    f(:, j0 - 1, rising) = edges(:, :, 0)
    f(:, j1 + 1, falling) = edges(:, :, 3)
    call sweep(f, g, j0, j1)
    call move_alloc(f, spare)
    call move_alloc(g, f)
    call move_alloc(spare, g)
  end do
  call finish(sum(f(:, j0:j1, :)**2))
contains
  subroutine sweep(f, g, j0, j1)
    integer, value :: j0, j1
    real(8), dimension(N, j0-1:j1+1, 0:8) :: f, g
    real(8) :: here(0:8), rho, ux, uy, cu
    integer :: i, j, q
    do j = max(j0, 2), min(j1, N - 1)
      !DIR$ IVDEP
      !DIR$ VECTOR ALWAYS
      do i = 2, N - 1
        rho = 0
        ux = 0
        uy = 0
        do q = 0, 8
          here(q) = f(i - cx(q), j - cy(q), q)
          rho = rho + here(q)
          ux = ux + cx(q) * here(q)
          uy = uy + cy(q) * here(q)
        end do
        ux = ux / rho
        uy = uy / rho
        do q = 0, 8
          cu = 3 * (cx(q) * ux + cy(q) * uy)
          g(i, j, q) = here(q) + omega * (w(q) * rho * (1 + cu + cu * cu / 2 - 1.5d0 * (ux * ux + uy * uy)) - here(q))
        end do
      end do
    end do
  end subroutine
end program lattice
