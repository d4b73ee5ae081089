! What the hand-written programs share: start-up, blocks, the clock and the answer.
module twin
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD, double = MPI_DOUBLE_PRECISION
  integer :: rank, ranks, error
  integer(8), private :: start, rate
contains
  subroutine join()
    call MPI_Init(error)
    call MPI_Comm_rank(world, rank, error)
    call MPI_Comm_size(world, ranks, error)
  end subroutine

  ! The indices of a part of 1:N, counted from 0.
  subroutine split(part, parts, first, last)
    integer, intent(in) :: part, parts
    integer, intent(out) :: first, last
    first = 1 + part * N / parts
    last = (part + 1) * N / parts
  end subroutine

  integer function neighbour(step)
    integer, intent(in) :: step
    neighbour = merge(rank + step, MPI_PROC_NULL, rank + step >= 0 .and. rank + step < ranks)
  end function

  ! Fills the halos of a slab, which has `depth` more layers of `layer` elements at either end.
  subroutine swap_edges(slab, layer, layers, depth)
    integer, intent(in) :: layer, layers, depth
    real(8) :: slab(layer, 1-depth:layers+depth)
    integer :: requests(4)
    call MPI_Irecv(slab(1, 1 - depth), layer * depth, double, neighbour(-1), 2, world, requests(1), error)
    call MPI_Irecv(slab(1, layers + 1), layer * depth, double, neighbour(1), 1, world, requests(2), error)
    call MPI_Isend(slab(1, 1), layer * depth, double, neighbour(-1), 1, world, requests(3), error)
    call MPI_Isend(slab(1, layers + 1 - depth), layer * depth, double, neighbour(1), 2, world, requests(4), error)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
  end subroutine

subroutine start_clock()
    call MPI_Barrier(world, error)
    call system_clock(start, rate)
  end subroutine

  subroutine finish(share)
    real(8), intent(in) :: share
    real(8) :: total
    integer(8) :: now
    call MPI_Reduce(share, total, 1, double, MPI_SUM, 0, world, error)
    if (rank == 0) then
      print '(es22.14)', total
      call system_clock(now)
      write (0, *) dble(now - start) / rate
    end if
    call MPI_Finalize(error)
  end subroutine
end module twin
