! Filters a field in the space of its Walsh-Hadamard transform: columns, a transpose, and columns again.
! N is a power of 2.
program spectral
  implicit none
  real(8), dimension(N, N) :: u, t
  !HPF$ DISTRIBUTE (*, BLOCK) :: u, t
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N) u(i, j) = mod(3 * i + 5 * j, 31)
  t = 0
  call system_clock(start, rate)
  do step = 1, STEPS
    call transform(u)
    t = transpose(u)
    call transform(t)
    forall (i = 1:N, j = 1:N) t(i, j) = t(i, j) / (N + 1d-3 * (i + j))
    u = transpose(t)
  end do
  print '(es22.14)', sum(u * u)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
contains
  subroutine transform(x)
    real(8) :: x(N, N)
    integer :: j
    !HPF$ INDEPENDENT
    do j = 1, N
      call column(x(:, j))
    end do
  end subroutine

  pure subroutine column(x)
    real(8), intent(inout) :: x(N)
    real(8) :: low
    integer :: half, first, i
    half = 1
    do while (half < N)
      do first = 1, N, 2 * half
        do i = first, first + half - 1
          low = x(i)
          x(i) = low + x(i + half)
          x(i + half) = low - x(i + half)
        end do
      end do
      half = 2 * half
    end do
  end subroutine
end program spectral
