! Many kinds of call from Fortran. Rank 1 prints what any MPI must give.
module sums
contains
  subroutine join(a, b, n, type)
    integer :: n, type, a(n), b(n)
    b = merge(a, b, a > 1)
  end subroutine
end module

program calls
  use mpi
  use sums
  implicit none
  integer :: me, n, e, status(mpi_status_size), statuses(mpi_status_size, 2), requests(2), got(8), k, x, part, grid, op, win, info
  integer :: left, right, group, other, which(2), counts(4), places(4), length
  integer(mpi_address_kind) :: bytes, place
  real(8) :: pair(2), best(2)
  logical :: flag
  character(mpi_max_processor_name) :: name
  call mpi_init(e)
  call mpi_comm_rank(mpi_comm_world, me, e)
  call mpi_comm_size(mpi_comm_world, n, e)
  call mpi_irecv(got, 8, mpi_integer, mpi_any_source, mpi_any_tag, mpi_comm_world, requests(1), e)
  call mpi_isend([me, me, me], 3, mpi_integer, mod(me + 1, n), 40 + me, mpi_comm_world, requests(2), e)
  call mpi_waitall(2, requests, statuses, e)
  call mpi_get_count(statuses(:, 1), mpi_integer, k, e)
  call show([statuses(mpi_source, 1), statuses(mpi_tag, 1), k, count(requests == mpi_request_null)])
  call mpi_waitany(2, requests, k, status, e)
  call show([merge(1, 0, k == mpi_undefined)])
  call mpi_irecv(got, 1, mpi_integer, mod(me + n - 1, n), 1, mpi_comm_world, requests(2), e)
  call mpi_ssend(me, 1, mpi_integer, mod(me + 1, n), 1, mpi_comm_world, e)
  call mpi_waitsome(2, requests, k, which, mpi_statuses_ignore, e)
  call show([k, which(1), got(1)])
  call mpi_recv(got, 1, mpi_integer, mpi_proc_null, 0, mpi_comm_world, status, e)
  call show([merge(1, 0, status(mpi_source) == mpi_proc_null)])
  x = me + 1
  call mpi_allreduce(mpi_in_place, x, 1, mpi_integer, mpi_prod, mpi_comm_world, e)
  pair = [dble(mod(me, 3)), dble(me)]
  call mpi_allreduce(pair, best, 1, mpi_2double_precision, mpi_maxloc, mpi_comm_world, e)
  flag = me /= 2
  call mpi_allreduce(mpi_in_place, flag, 1, mpi_logical, mpi_land, mpi_comm_world, e)
  call show([x, int(best), merge(1, 0, flag)])
  call mpi_op_create(join, .false., op, e)
  call mpi_allreduce(me + 1, x, 1, mpi_integer, op, mpi_comm_world, e)
  call mpi_scan(me + 1, k, 1, mpi_integer, op, mpi_comm_world, e)
  call show([x, k])
  got = 0
  got(me + 1) = 7 * me
  call mpi_allgather(mpi_in_place, 0, mpi_datatype_null, got, 1, mpi_integer, mpi_comm_world, e)
  call show(got(:n))
  got = 0
  got(2) = 5
  if (me == 1) call mpi_gather(mpi_in_place, 1, mpi_integer, got, 1, mpi_integer, 1, mpi_comm_world, e)
  if (me /= 1) call mpi_gather(me + 20, 1, mpi_integer, got, 1, mpi_integer, 1, mpi_comm_world, e)
  call show(got(:n))
  counts = [1, 2, 0, 1]
  places = [4, 0, 3, 2]
  got = -1
  call mpi_allgatherv([me, me], counts(me + 1), mpi_integer, got, counts, places, mpi_integer, mpi_comm_world, e)
  call show(got)
  got(:4) = 10 * me + [0, 1, 2, 3]
  call mpi_alltoall(mpi_in_place, 1, mpi_integer, got, 1, mpi_integer, mpi_comm_world, e)
  call mpi_reduce_scatter([1, 2, 3, 4] * me, got(5:), counts, mpi_integer, mpi_sum, mpi_comm_world, e)
  call show(got(:6))
  call mpi_comm_split(mpi_comm_world, merge(mpi_undefined, 0, me == 0), -me, part, e)
  if (part /= mpi_comm_null) call mpi_comm_rank(part, k, e)
  call mpi_comm_compare(mpi_comm_world, mpi_comm_world, x, e)
  call mpi_comm_size(mpi_comm_self, length, e)
  call show([k, merge(1, 0, x == mpi_ident), length])
  call mpi_cart_create(mpi_comm_world, 2, [2, 2], [.false., .true.], .false., grid, e)
  call mpi_cart_shift(grid, 0, 1, left, right, e)
  call mpi_comm_group(mpi_comm_world, group, e)
  call mpi_group_incl(group, 2, [3, 1], other, e)
  call mpi_group_translate_ranks(group, 2, [0, 1], other, which, e)
  call show([merge(1, 0, left == mpi_proc_null), right, merge(1, 0, which(1) == mpi_undefined), which(2)])
  call mpi_comm_free(grid, e)
  call mpi_info_create(info, e)
  call mpi_info_set(info, 'no_locks', 'false', e)
  got = 0
  bytes = 32
  place = 2
  call mpi_win_create(got, bytes, 4, info, mpi_comm_world, win, e)
  call mpi_win_fence(mpi_mode_noprecede, win, e)
  call mpi_accumulate(me, 1, mpi_integer, 1, place, 1, mpi_integer, mpi_sum, win, e)
  call mpi_win_fence(0, win, e)
  call mpi_win_free(win, e)
  call mpi_get_processor_name(name, length, e)
  call mpi_sizeof(pair, k, e)
  call show([got(3), merge(1, 0, length == len_trim(name)), k, merge(1, 0, grid == mpi_comm_null)])
  call mpi_finalize(e)
contains
  subroutine show(values)
    integer :: values(:)
    if (me == 1) print '(*(i0, 1x))', values
  end subroutine
end program
