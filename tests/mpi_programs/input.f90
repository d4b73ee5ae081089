! ranks: 8; class: persistent; input: 10 2 5; value: distances=2,5
! Rank 0 reads the number of steps, and two distances to shift by.
program input
  use mpi
  implicit none
  integer :: rank, size, steps, distances(2), step, k, token, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  if (rank == 0) read *, steps, distances
  call MPI_Bcast(steps, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
  call MPI_Bcast(distances, 2, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
  token = rank
  do step = 1, steps
    do k = 1, 2
      call MPI_Sendrecv_replace(token, 1, MPI_INTEGER, mod(rank + distances(k), size), k, MPI_ANY_SOURCE, k, &
                                MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end do
  end do
  if (rank == 0) print '(a)', 'done'
  call MPI_Finalize(error)
end program
