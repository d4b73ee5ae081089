! Multigrid V-cycles for Poisson's equation, with red-black smoothing. N is a power of 2.
module multigrid
  implicit none
contains
  subroutine smooth(m, u, f)
    integer, intent(in) :: m
    real(8) :: u(0:m, 0:m), f(0:m, 0:m)
    integer :: i, j, colour
    do colour = 0, 1
      do j = 1, m - 1
        do i = 1 + mod(j + colour, 2), m - 1, 2
          u(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + f(i, j))
        end do
      end do
    end do
  end subroutine

  recursive subroutine descend(m, u, f)
    integer, intent(in) :: m
    real(8) :: u(0:m, 0:m), f(0:m, 0:m)
    real(8), allocatable :: e(:, :), r(:, :)
    !HPF$ DISTRIBUTE (*, BLOCK) :: e, r
    integer :: i, j
    call smooth(m, u, f)
    if (m <= 4) return
    allocate (e(0:m/2, 0:m/2), r(0:m/2, 0:m/2))
    e = 0
    do j = 1, m / 2 - 1
      do i = 1, m / 2 - 1
        r(i, j) = 2 * (f(2 * i, 2 * j) + u(2 * i - 1, 2 * j) + u(2 * i + 1, 2 * j) + u(2 * i, 2 * j - 1) &
                       + u(2 * i, 2 * j + 1) - 4 * u(2 * i, 2 * j))
      end do
    end do
    call descend(m / 2, e, r)
    do j = 1, m - 1
      do i = 1, m - 1
        u(i, j) = u(i, j) + 0.25d0 * (e(i / 2, j / 2) + e((i + 1) / 2, j / 2) + e(i / 2, (j + 1) / 2) &
                                      + e((i + 1) / 2, (j + 1) / 2))
      end do
    end do
    call smooth(m, u, f)
  end subroutine
end module multigrid

program vcycle
  use multigrid
  implicit none
  real(8), dimension(0:N, 0:N) :: u, f
  !HPF$ DISTRIBUTE (*, BLOCK) :: u, f
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 0:N, j = 0:N) f(i, j) = mod(3 * i + 5 * j, 31)
  u = 0
  call system_clock(start, rate)
  do step = 1, STEPS
    call descend(N, u, f)
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program vcycle
