! ranks: 1 3; fallback: allowed; input: 3000 7
! Serial loops work on whole copies if they are long, and on single elements if they are short.
program serial_stretches
  implicit none
  integer, allocatable :: a(:), next(:)
  integer :: grid(0:49, -2:60), n, short, i, j, round, last
  !HPF$ DISTRIBUTE a(BLOCK)
  !HPF$ DISTRIBUTE next(CYCLIC(3))
  !HPF$ DISTRIBUTE grid(BLOCK, BLOCK)

  read *, n, short
  allocate (a(0:n), next(n))
  a = 1
  next = [(mod(7 * i, n), i = 1, n)]
  do round = 1, 4
    last = merge(n, short, mod(round, 2) == 0)
    do i = 1, last
      a(i) = mod(a(i - 1) + a(next(i)) + i, 1009)
    end do
    a(1:) = a(1:) + a(:n - 1)
    print *, sum(a), i
  end do
  grid = 2
  do j = -2, 60
    do i = 0, 49
      grid(i, j) = mod(grid(49 - i, 58 - j) * 3 + i, 101)
    end do
  end do
  print *, sum(grid), grid(3, 4)
end program
