program relay
  include 'mpif.h'
  integer :: rank, sent(4), got(4), error
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  sent = rank
  call mpi_sendrecv(sent, 4, mpi_integer, mod(rank + 1, 4), 0, got, 4, mpi_integer, mod(rank + 3, 4), 0, &
                    mpi_comm_world, mpi_status_ignore, error)
  call mpi_finalize(error)
end program
