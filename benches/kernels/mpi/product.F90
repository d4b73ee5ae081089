! SUMMA: each rank in turn broadcasts panels of its columns, and OpenBLAS multiplies them.
program product
  use twin
  implicit none
  integer, parameter :: width = 256
  real(8), allocatable :: a(:, :), b(:, :), c(:, :), panel(:, :)
  integer :: j0, j1, i, j, step

  call join()
  call split(rank, ranks, j0, j1)
  allocate (a(N, j0:j1), b(N, j0:j1), c(N, j0:j1), panel(N, width))
  forall (i = 1:N, j = j0:j1)
    a(i, j) = mod(3 * i + 5 * j, 31) / (15d0 * N)
    b(i, j) = mod(7 * i + 2 * j, 29)
  end forall
  c = 0
  call start_clock()
  do step = 1, STEPS
    call multiply(b, c)
    call multiply(c, b)
  end do
  call finish(sum(b * b))
contains
  subroutine multiply(right, total)
    real(8) :: right(N, j0:j1), total(N, j0:j1)
    integer :: owner, k0, k1, k, terms
    if (ranks == 1) then
      call dgemm('N', 'N', N, N, N, 1d0, a, N, right, N, 0d0, total, N)
      return
    end if
    do owner = 0, ranks - 1
      call split(owner, ranks, k0, k1)
      do k = k0, k1, width
        terms = min(width, k1 - k + 1)
        if (owner == rank) panel(:, :terms) = a(:, k:k+terms-1)
        call MPI_Bcast(panel, N * terms, double, owner, world, error)
        call dgemm('N', 'N', N, j1 - j0 + 1, terms, 1d0, panel, N, right(k, j0), N, merge(0d0, 1d0, k == 1), total, N)
      end do
    end do
  end subroutine
end program product
