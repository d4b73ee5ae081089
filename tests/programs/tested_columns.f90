! ranks: 1 2 5; input: 8 3 F
! Strips of planes go to a routine whose subscripts come from data, and that may log its calls.
module switches
  logical :: verbose
end module

program strips
  use switches
  implicit none
  integer :: a(9, 8, 6), n, width, i, j, k, round
  !HPF$ DISTRIBUTE a(*, *, BLOCK)
  read *, n, width, verbose
  forall (i = 1:9, j = 1:8, k = 1:6) a(i, j, k) = mod(i + 3 * j * j + 5 * k, 31)
  do round = 1, 3
    verbose = round == 2
    ! In the last round a strip runs on into the next plane.
    call sweep(a, 9, 8, merge(5, 6, round == 3), width, merge(n + 4, n, round == 3))
    print *, a
  end do
end program

subroutine sweep(x, n1, n2, n3, width, length)
  implicit none
  integer :: n1, n2, n3, width, length, x(n1, n2, n3), k, first, last
  do k = 1, n3
    do first = 1, n1, width
      last = first + width - 1
      if (last > n1) last = n1
      call mix(x(first, 1, k), n1, last - first + 1, length)
    end do
  end do
end subroutine

subroutine mix(x, lead, rows, n)
  use switches
  implicit none
  integer :: lead, rows, n, x(lead, *), scratch(9, 16), gap, level, i, j
  common /shared/ scratch
  if (verbose) print *, 'mixing', rows
  gap = 1
  do level = 1, 2
    do j = 1, n - gap
      do i = 1, rows
        scratch(i, j + gap) = mod(x(i, j) + 2 * x(i, j + gap), 29)
      end do
    end do
    do j = gap + 1, n
      do i = 1, rows
        x(i, j) = scratch(i, j)
      end do
    end do
    gap = 2 * gap
  end do
end subroutine
