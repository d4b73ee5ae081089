! A transpose packs tiles for each rank, and one MPI_Alltoall carries them. The ranks divide N.
program spectral
  use twin
  implicit none
  integer, parameter :: tile = 16
  real(8), allocatable :: u(:, :), t(:, :), sent(:, :, :), received(:, :, :)
  integer :: j0, j1, width, i, j, step

  call join()
  call split(rank, ranks, j0, j1)
  width = N / ranks
  allocate (u(N, j0:j1), t(N, j0:j1), sent(width, width, ranks), received(width, width, ranks))
  forall (i = 1:N, j = j0:j1) u(i, j) = mod(3 * i + 5 * j, 31)
  t = 0
  call start_clock()
  do step = 1, STEPS
    do j = j0, j1
      call column(u(:, j))
    end do
    call turn(u, t)
    do j = j0, j1
      call column(t(:, j))
      forall (i = 1:N) t(i, j) = t(i, j) / (N + 1d-3 * (i + j))
    end do
    call turn(t, u)
  end do
  call finish(sum(u * u))
contains
  subroutine turn(from, to)
    real(8) :: from(width, ranks, width), to(width, ranks, width)
    integer :: peer
    if (ranks == 1) then
      call turn_block(from, to, 1)
      return
    end if
    do peer = 1, ranks
      call turn_block(from, sent(:, :, peer), peer)
    end do
    call MPI_Alltoall(sent, width * width, double, received, width * width, double, world, error)
    do peer = 1, ranks
      to(:, peer, :) = received(:, :, peer)
    end do
  end subroutine

  subroutine turn_block(from, to, peer)
    real(8) :: from(width, ranks, width), to(width, width)
    integer :: peer, i, j, i0, j0
    do j0 = 1, width, tile
      do i0 = 1, width, tile
        do j = j0, j0 + tile - 1
          do i = i0, i0 + tile - 1
            to(i, j) = from(j, peer, i)
          end do
        end do
      end do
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
