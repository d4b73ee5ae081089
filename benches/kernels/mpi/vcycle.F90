! A coarse column stays with the fine one that it lies on. The ranks are 1, 2 or 4.
module multigrid
  use twin
  implicit none
contains
  ! The columns of this rank, on a level with m intervals.
  pure integer function first(m)
    integer, intent(in) :: m
    first = rank * m / ranks + 1
  end function

  pure integer function last(m)
    integer, intent(in) :: m
    last = (rank + 1) * m / ranks
  end function

  subroutine smooth(m, j0, j1, u, f)
    integer, value :: m, j0, j1
    real(8), dimension(0:m, j0-1:j1+1) :: u, f
    integer :: i, j, colour
    do colour = 0, 1
      call swap_edges(u, m + 1, j1 - j0 + 1, 1)
      do j = j0, min(j1, m - 1)
        do i = 1 + mod(j + colour, 2), m - 1, 2
          u(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + f(i, j))
        end do
      end do
    end do
  end subroutine

  recursive subroutine descend(m, j0, j1, u, f)
    integer, value :: m, j0, j1
    real(8), dimension(0:m, j0-1:j1+1) :: u, f
    real(8), allocatable :: e(:, :), r(:, :)
    integer :: i, j, c0, c1
    call smooth(m, j0, j1, u, f)
    if (m <= 4) return
    c0 = first(m / 2)
    c1 = last(m / 2)
    allocate (e(0:m/2, c0-1:c1+1), r(0:m/2, c0-1:c1+1))
    e = 0
    call swap_edges(u, m + 1, j1 - j0 + 1, 1)
    do j = c0, min(c1, m / 2 - 1)
      do i = 1, m / 2 - 1
        r(i, j) = 2 * (f(2 * i, 2 * j) + u(2 * i - 1, 2 * j) + u(2 * i + 1, 2 * j) + u(2 * i, 2 * j - 1) &
                       + u(2 * i, 2 * j + 1) - 4 * u(2 * i, 2 * j))
      end do
    end do
    call descend(m / 2, c0, c1, e, r)
    call swap_edges(e, m / 2 + 1, c1 - c0 + 1, 1)
    do j = j0, min(j1, m - 1)
      do i = 1, m - 1
        u(i, j) = u(i, j) + 0.25d0 * (e(i / 2, j / 2) + e((i + 1) / 2, j / 2) + e(i / 2, (j + 1) / 2) &
                                      + e((i + 1) / 2, (j + 1) / 2))
      end do
    end do
    call smooth(m, j0, j1, u, f)
  end subroutine
end module multigrid

program vcycle
  use multigrid
  implicit none
  real(8), allocatable :: u(:, :), f(:, :)
  integer :: j0, j1, i, j, step

  call join()
  j0 = first(N)
  j1 = last(N)
  allocate (u(0:N, j0-1:j1+1), f(0:N, j0-1:j1+1))
  forall (i = 0:N, j = j0:j1) f(i, j) = mod(3 * i + 5 * j, 31)
  u = 0
  call start_clock()
  do step = 1, STEPS
    call descend(N, j0, j1, u, f)
  end do
  call finish(sum(u(:, j0:j1)**2))
end program vcycle
