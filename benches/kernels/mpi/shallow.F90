! Two fused sweeps that update in place, and before each one message to either neighbour.
program shallow
  use twin
  implicit none
  real(8), parameter :: fs = 4d-5, vortex = 22.5d0, slope = 1.8d-3, alpha = 1d-3
  real(8), dimension(:, :), allocatable :: u, v, p, uold, vold, pold, cu, cv, z, h
  integer :: j0, j1, width, i, j, step

  call join()
  call split(rank, ranks, j0, j1)
  width = j1 - j0 + 1
  allocate (u(0:N+1, 0:width+1))
  allocate (v, p, uold, vold, pold, cu, cv, z, h, mold=u)
  do j = j0, j1
    do i = 0, N + 1
      associate (k => modulo(i - 1, N) + 1)
        u(i, j - j0 + 1) = 1d-2 * mod(3 * k + 5 * j, 31)
        v(i, j - j0 + 1) = 1d-2 * mod(7 * k + 2 * j, 29)
        p(i, j - j0 + 1) = 5d4 + mod(k + 11 * j, 37)
      end associate
    end do
  end do
  uold = u
  vold = v
  pold = p
  call start_clock()
  do step = 1, STEPS
    call exchange(p, u, v)
    call fluxes(u, v, p, cu, cv, z, h)
    call exchange(h, cu, cv, z)
    call advance(u, v, p, uold, vold, pold, cu, cv, z, h)
  end do
  call finish(sum(u(1:N, 1:width)**2 + v(1:N, 1:width)**2 + 1d-6 * p(1:N, 1:width)))
contains
  ! The first two arrays need the column before the block, and the others the column after it.
  subroutine exchange(a, b, c, d)
    real(8), dimension(0:N+1, 0:width+1) :: a, b, c, d
    optional :: d
    real(8), save :: out(0:N+1, 4), in(0:N+1, 4)
    integer :: requests(4), left, right, count
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    count = merge(2, 1, present(d)) * (N + 2)
    call MPI_Irecv(in(0, 1), 2 * (N + 2), double, left, 1, world, requests(1), error)
    call MPI_Irecv(in(0, 3), count, double, right, 2, world, requests(2), error)
    out(:, 1) = a(:, width)
    out(:, 2) = b(:, width)
    out(:, 3) = c(:, 1)
    if (present(d)) out(:, 4) = d(:, 1)
    call MPI_Isend(out(0, 1), 2 * (N + 2), double, right, 1, world, requests(3), error)
    call MPI_Isend(out(0, 3), count, double, left, 2, world, requests(4), error)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
    a(:, 0) = in(:, 1)
    b(:, 0) = in(:, 2)
    c(:, width + 1) = in(:, 3)
    if (present(d)) d(:, width + 1) = in(:, 4)
  end subroutine

  subroutine fluxes(u, v, p, cu, cv, z, h)
    real(8), dimension(0:N+1, 0:width+1) :: u, v, p, cu, cv, z, h
    integer :: i, j
    do j = 1, width
      do i = 1, N
        cu(i, j) = 0.5d0 * (p(i, j) + p(i - 1, j)) * u(i, j)
        cv(i, j) = 0.5d0 * (p(i, j) + p(i, j - 1)) * v(i, j)
        z(i, j) = fs * (v(i, j) - v(i - 1, j) - u(i, j) + u(i, j - 1)) &
                  / (p(i, j) + p(i - 1, j) + p(i, j - 1) + p(i - 1, j - 1))
        h(i, j) = p(i, j) + 0.25d0 * (u(i + 1, j)**2 + u(i, j)**2 + v(i, j + 1)**2 + v(i, j)**2)
      end do
      cu(N + 1, j) = cu(1, j)
      z(N + 1, j) = z(1, j)
      cv(0, j) = cv(N, j)
      h(0, j) = h(N, j)
    end do
  end subroutine

  subroutine advance(u, v, p, uold, vold, pold, cu, cv, z, h)
    real(8), dimension(0:N+1, 0:width+1) :: u, v, p, uold, vold, pold, cu, cv, z, h
    real(8) :: unew, vnew, pnew
    integer :: i, j
    do j = 1, width
      do i = 1, N
        unew = uold(i, j) - slope * (h(i, j) - h(i - 1, j)) + vortex * (z(i, j) + z(i, j + 1)) &
               * (cv(i, j) + cv(i - 1, j) + cv(i, j + 1) + cv(i - 1, j + 1))
        vnew = vold(i, j) - slope * (h(i, j) - h(i, j - 1)) - vortex * (z(i, j) + z(i + 1, j)) &
               * (cu(i, j) + cu(i + 1, j) + cu(i, j - 1) + cu(i + 1, j - 1))
        pnew = pold(i, j) - slope * (cu(i + 1, j) - cu(i, j) + cv(i, j + 1) - cv(i, j))
        uold(i, j) = u(i, j) + alpha * (unew - 2 * u(i, j) + uold(i, j))
        vold(i, j) = v(i, j) + alpha * (vnew - 2 * v(i, j) + vold(i, j))
        pold(i, j) = p(i, j) + alpha * (pnew - 2 * p(i, j) + pold(i, j))
        u(i, j) = unew
        v(i, j) = vnew
        p(i, j) = pnew
      end do
      u(N + 1, j) = u(1, j)
      v(0, j) = v(N, j)
      p(0, j) = p(N, j)
    end do
  end subroutine
end program shallow
