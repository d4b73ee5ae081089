! ranks: 5; class: dynamic; race: for tasks
! A master answers whichever worker asks. The last rank is no worker.
program master
  use mpi_f08
  implicit none
  type(MPI_Status) :: status
  integer :: rank, size, task, left, working
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  task = 1
  left = 20
  working = size - 2
  do while (rank == 0 .and. working > 0)
    call MPI_Recv(task, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, status)
    call MPI_Send(left, 1, MPI_INTEGER, status%MPI_SOURCE, 0, MPI_COMM_WORLD)
    if (left <= 0) working = working - 1
    left = left - 1
  end do
  do while (rank > 0 .and. rank < size - 1 .and. task > 0)
    call MPI_Send(task, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
    call MPI_Recv(task, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end do
  if (rank == 0) print '(a)', 'done'
  call MPI_Finalize()
end program
