! ranks: 8; class: static
! A V-cycle on a ring, with an allocatable table of neighbours and counts that loops find.
module levels
  implicit none
  integer, allocatable :: neighbour(:, :), points(:)
  logical, allocatable :: alive(:)
contains
  subroutine set_up(rank, size, depth)
    integer, intent(in) :: rank, size
    integer, intent(out) :: depth
    integer :: k, status
    depth = nint(log(real(size)) / log(2.0))
    allocate (neighbour(-1:1, depth), points(depth), alive(depth), stat=status)
    if (status /= 0) stop 1
    do k = 1, depth
      neighbour(:, k) = modulo(rank + [-1, 0, 1] * 2**(k - 1), size)
    end do
    points = [(256 / 2**k, k=1, depth)]
    alive = mod(rank, 256 / points / 2) == 0
  end subroutine

  subroutine smooth(k)
    use mpi
    integer, intent(in) :: k
    integer :: side, i, j, count, error
    real, save :: face(128 * 128), halo(128 * 128)
    if (.not. alive(k)) return
    do side = -1, 1, 2
      count = 0
      do j = 1, points(k)
        do i = 1, points(k)
          count = count + 1
          face(count) = halo(count) + 1
        end do
      end do
      call MPI_Sendrecv(face, count, MPI_REAL, neighbour(side, k), k, halo, count, MPI_REAL, &
                        neighbour(-side, k), k, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end do
  end subroutine
end module

program multigrid
  use mpi
  use levels
  implicit none
  integer :: rank, size, depth, step, k, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  call set_up(rank, size, depth)
  do step = 1, 10
    do k = 1, 2 * depth - 1
      call smooth(min(k, 2 * depth - k))
    end do
  end do
  if (rank == 0) print '(a)', 'done'
  call MPI_Finalize(error)
end program
