! ranks: 1 3 4
! Loops that write elements: guarded, ragged, backwards, implied, and longer than one chunk.
program output_loops
  implicit none
  integer, parameter :: n = 9, long = 300000
  integer :: a(n, n), c(n, n), v(long), i, j, total, value, unit
  character(8) :: text
  !HPF$ DISTRIBUTE a(BLOCK, BLOCK)
  !HPF$ DISTRIBUTE c(CYCLIC, *)
  !HPF$ DISTRIBUTE v(BLOCK)
  forall (i = 1:n, j = 1:n) a(i, j) = 10 * i + j
  c = -a
  do j = 1, n
    do i = 1, n
      if (i < n .and. j > 1) print *, i, j, a(i + 1, j - 1), c(j, i)
    end do
  end do
  do j = n, 1, -2
    print '(*(i4))', (a(i, j), i = j, n)
  end do
  total = 0
  do j = 1, n
    do i = 1, n
      write(text, '(i0)') a(i, j)
      total = total + len_trim(text) + c(i, j)
      if (mod(c(i, j), 7) == 0) print *, text, total
    end do
  end do
  do j = 2, n
    do i = 1, n
      a(i, j) = a(i, j - 1) + 1 ! serial
      print *, a(i, j)
    end do
  end do
  forall (i = 1:long) v(i) = mod(i * 7, 1001)
  open(newunit=unit, status='scratch', access='stream')
  do i = long, 2, -1
    write(unit) v(i) - v(i - 1)
  end do
  print *, i
  rewind(unit)
  total = 0
  do i = 2, long
    read(unit) value
    total = mod(3 * total + value, 100003)
  end do
  print *, total
end
