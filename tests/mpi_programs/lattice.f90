! ranks: 12; class: static
! A periodic lattice with four neighbours, through mpi_f08 and without error codes.
program lattice
  use mpi_f08
  implicit none
  type(MPI_Comm) :: grid
  type(MPI_Request) :: requests(2)
  integer :: size, rank, dims(2), before, after, d, step
  real(8) :: mine(10), theirs(10), total
  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  dims = 0
  call MPI_Dims_create(size, 2, dims)
  call MPI_Cart_create(MPI_COMM_WORLD, 2, dims, [.true., .true.], .false., grid)
  if (grid == MPI_COMM_NULL) error stop
  call MPI_Comm_rank(comm=grid, rank=rank)
  mine = rank
  do step = 1, 5
    do d = 0, 1
      call MPI_Cart_shift(grid, d, 1, before, after)
      call MPI_Irecv(theirs, 10, MPI_REAL8, before, 0, grid, requests(1))
      call MPI_Isend(mine, 10, MPI_REAL8, after, 0, grid, requests(2))
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call MPI_Sendrecv_replace(theirs, 10, MPI_REAL8, before, 1, after, 1, grid, MPI_STATUS_IGNORE)
      if (any(theirs /= mine)) error stop
    end do
  end do
  total = mine(1)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_REAL8, MPI_SUM, grid)
  if (rank == 0 .and. total == size * (size - 1) / 2) print '(a)', 'done'
  call MPI_Finalize()
end program
