! The owner of a column scales and broadcasts it, and each rank updates its own columns.
program lu
  use twin
  implicit none
  real(8), allocatable :: a(:, :)
  real(8) :: column(N)
  integer :: width, i, j, k, c, owner

  call join()
  width = (N - rank + ranks - 1) / ranks
  allocate (a(N, width))
  do c = 1, width
    j = 1 + rank + (c - 1) * ranks
    do i = 1, N
      a(i, c) = 1d-1 * mod(7 * i + 13 * j, 19) + merge(N, 0, i == j)
    end do
  end do
  call start_clock()
  do k = 1, min(STEPS, N - 1)
    owner = mod(k - 1, ranks)
    c = (k - rank + ranks - 1) / ranks
    if (rank == owner) then
      column(k+1:) = a(k+1:, c) * (1 / a(k, c))
      a(k+1:, c) = column(k+1:)
    end if
    call MPI_Bcast(column(k + 1), N - k, double, owner, world, error)
    call update(a, column, k, c + 1, width)
  end do
  call finish(sum(abs(a)))
contains
  subroutine update(a, column, k, first, last)
    integer, value :: k, first, last
    real(8) :: a(N, last), column(N), factor
    integer :: i, c
    do c = first, last
      factor = a(k, c)
      do i = k + 1, N
        a(i, c) = a(i, c) - column(i) * factor
      end do
    end do
  end subroutine
end program lu
