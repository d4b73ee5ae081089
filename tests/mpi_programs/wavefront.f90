! ranks: 7; class: static
! A sweep over a grid that leaves one rank idle. That rank ends early.
program wavefront
  implicit none
  include 'mpif.h'
  integer :: rank, size, columns, row, column, k, error, status(MPI_STATUS_SIZE)
  real :: plane(8) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  columns = int(dsqrt(dble(size)))
  if (rank >= size / columns * columns) then
    call MPI_Finalize(error)
    stop
  end if
  row = rank / columns
  column = mod(rank, columns)
  do k = 1, 100
    if (row > 0) call MPI_Recv(plane, 8, MPI_REAL, rank - columns, 1, MPI_COMM_WORLD, status, error)
    if (column > 0) call MPI_Recv(plane, 8, MPI_REAL, rank - 1, MPI_ANY_TAG, MPI_COMM_WORLD, status, error)
    plane = plane + 1
    if (row < size / columns - 1) call MPI_Send(plane, 8, MPI_REAL, rank + columns, 1, MPI_COMM_WORLD, error)
    if (column < columns - 1) call MPI_Ssend(plane, 8, MPI_REAL, rank + 1, 2, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) print '(a)', 'done'
  call MPI_Finalize(error)
end program
