! Each rank has its rows. It renumbers their columns once, with the foreign ones after its own,
! and tells their owners. Each step then packs and sends just those entries of p.
program sparse
  use twin
  implicit none
  integer, parameter :: reach = 4, most = 2 * reach + 2
  real(8), allocatable :: entry(:), x(:), r(:), p(:), q(:), packed(:)
  integer, allocatable :: column(:), first(:), given(:)
  integer, allocatable, dimension(:) :: wants, wants_at, gives, gives_at
  real(8) :: rho, last, alpha
  integer :: i0, i1, rows, step, i, k, number

  call join()
  call split(rank, ranks, i0, i1)
  rows = i1 - i0 + 1
  allocate (entry(most * rows), column(most * rows), first(rows + 1), x(rows), r(rows), q(rows))
  k = 1
  do i = i0, i1
    first(i - i0 + 1) = k
    do number = -reach, reach + merge(1, 0, mod(i, 5) == 0)
      column(k) = modulo(i - 1 + merge(N / 2, number * abs(number), number > reach), N) + 1
      entry(k) = merge(most - 0.999d0, -1d0, number == 0)
      k = k + 1
    end do
    r(i - i0 + 1) = 1 + mod(7 * i, 23)
  end do
  first(rows + 1) = k
  x = 0

  call start_clock()
  call renumber(column(:k - 1))
  allocate (p(rows + sum(wants)), packed(size(given)))
  p(:rows) = r
  rho = everywhere(dot_product(r, r))
  do step = 1, STEPS
    call exchange()
    call multiply(entry, column, first, p, q)
    alpha = rho / everywhere(dot_product(p(:rows), q))
    last = rho
    rho = everywhere(advance(x, r, p, q))
    call turn(p, r, rho / last)
  end do
  call finish(sum(x * x))
contains
  subroutine renumber(column)
    integer :: column(:), owner, j, j0, j1, found
    integer, allocatable :: place(:), wanted(:)
    allocate (place(N), source=0)
    allocate (wanted(N), wants(ranks), wants_at(ranks), gives(ranks), gives_at(ranks))
    do j = 1, size(column)
      place(column(j)) = 1
    end do
    found = 0
    do owner = 1, ranks
      call split(owner - 1, ranks, j0, j1)
      wants_at(owner) = found
      do j = j0, j1
        if (owner - 1 == rank) then
          place(j) = j - j0 + 1
        else if (place(j) > 0) then
          found = found + 1
          wanted(found) = j - j0 + 1
          place(j) = rows + found
        end if
      end do
      wants(owner) = found - wants_at(owner)
    end do
    do j = 1, size(column)
      column(j) = place(column(j))
    end do
    call MPI_Alltoall(wants, 1, MPI_INTEGER, gives, 1, MPI_INTEGER, world, error)
    gives_at = [(sum(gives(:owner - 1)), owner = 1, ranks)]
    allocate (given(sum(gives)))
    call MPI_Alltoallv(wanted, wants, wants_at, MPI_INTEGER, given, gives, gives_at, MPI_INTEGER, world, error)
  end subroutine

  subroutine exchange()
    integer :: requests(2 * ranks), peer, j
    requests = MPI_REQUEST_NULL
    do j = 1, size(given)
      packed(j) = p(given(j))
    end do
    do peer = 1, ranks
      if (wants(peer) > 0) call MPI_Irecv(p(rows + wants_at(peer) + 1), wants(peer), double, peer - 1, 1, &
                                          world, requests(peer), error)
      if (gives(peer) > 0) call MPI_Isend(packed(gives_at(peer) + 1), gives(peer), double, peer - 1, 1, &
                                          world, requests(ranks + peer), error)
    end do
    call MPI_Waitall(2 * ranks, requests, MPI_STATUSES_IGNORE, error)
  end subroutine

  subroutine multiply(entry, column, first, p, q)
    real(8) :: entry(*), p(*), q(*), total
    integer :: column(*), first(*), i, k
    do i = 1, rows
      total = 0
      do k = first(i), first(i + 1) - 1
        total = total + entry(k) * p(column(k))
      end do
      q(i) = total
    end do
  end subroutine

  ! Returns this rank's part of the square of the new residual.
  real(8) function advance(x, r, p, q)
    real(8) :: x(*), r(*), p(*), q(*)
    integer :: i
    advance = 0
    do i = 1, rows
      x(i) = x(i) + alpha * p(i)
      r(i) = r(i) - alpha * q(i)
      advance = advance + r(i) * r(i)
    end do
  end function

  subroutine turn(p, r, beta)
    real(8) :: p(rows), r(rows), beta
    p = r + beta * p
  end subroutine

  real(8) function everywhere(share)
    real(8), intent(in) :: share
    call MPI_Allreduce(share, everywhere, 1, double, MPI_SUM, world, error)
  end function
end program sparse
