! Prints one core's speeds, as the `flops` and `memory` of a network.
program speeds
  implicit none
  integer, parameter :: few = 512, many = 8 * 1024 * 1024
  real(8) :: x(few), y(few), flops = 0, memory = 0, start
  real(8), allocatable :: a(:), b(:), c(:)
  integer :: round, step, i

  allocate (a(many), b(many), c(many))
  a = 0
  b = 1
  c = 2
  x = 0.5d0
  y = 0.25d0
  do round = 1, 7
    start = now()
    do step = 1, 100000
      do i = 1, few
        y(i) = ((y(i) * 0.25d0 + x(i)) * 0.5d0 + x(i)) * 0.75d0 + x(i)
      end do
    end do
    flops = max(flops, 6d0 * few * 100000 / (now() - start))

    start = now()
    do i = 1, many
      a(i) = b(i) + round * c(i)
    end do
    memory = max(memory, 24d0 * many / (now() - start))
    x(round) = a(round) * 1d-3
  end do
  if (sum(y) + sum(a) > 0) print '(a, i0, a, i0, a)', 'flops=', nint(flops / 1d6), 'M,memory=', nint(memory / 1d6), 'M'
contains
  real(8) function now()
    integer(8) :: ticks, rate
    call system_clock(ticks, rate)
    now = dble(ticks) / rate
  end function
end program speeds
