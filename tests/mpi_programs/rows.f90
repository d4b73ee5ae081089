! ranks: 12; class: static
! Rings in row and column communicators. The width comes from a reduction, and a peer from a gather.
program rows
  use mpi
  implicit none
  integer :: rank, width, lines(2), k, error, request, owners(0:3), token
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  width = mod(rank, 4) + 1
  call MPI_Allreduce(MPI_IN_PLACE, width, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, error)
  call MPI_Comm_split(MPI_COMM_WORLD, rank / width, 0, lines(1), error)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, width), -rank, lines(2), error)
  do k = 1, 2
    call pass_round(lines(k))
  end do
  call MPI_Allgather(rank, 1, MPI_INTEGER, owners, 1, MPI_INTEGER, lines(1), error)
  call MPI_Send_init(rank, 1, MPI_INTEGER, owners(mod(rank + 2, 4)), 0, MPI_COMM_WORLD, request, error)
  call MPI_Start(request, error)
  call MPI_Recv(token, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  if (rank == 0 .and. token == 2) print '(a)', 'done'
  call MPI_Finalize(error)
contains
  subroutine pass_round(line)
    integer :: line, me, size
    call MPI_Comm_rank(line, me, error)
    call MPI_Comm_size(line, size, error)
    call MPI_Sendrecv(me, 1, MPI_INTEGER, mod(me + 1, size), 0, token, 1, MPI_INTEGER, &
                      modulo(me - 1, size), 0, line, MPI_STATUS_IGNORE, error)
  end subroutine
end program
