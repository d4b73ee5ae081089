! ranks: 1 3 4; input: 9 7 0
! An index that trails the loop's own, as periodic codes have, does not hold the iterations in order.
program trailing
  implicit none
  integer :: a(9, 7), b(9, 7), v(9), w(9), n, m, none, i, j, im, jm, jp, at, step
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: a, b
  !HPF$ DISTRIBUTE (CYCLIC) :: v, w

  read *, n, m, none
  forall (i = 1:9, j = 1:7) a(i, j) = mod(5 * i + 11 * j * j, 23)
  v = a(:, 2)
  w = 0
  do step = 1, 2
    jm = m
    do j = 1, m
      im = n
      do i = 1, n
        b(i, j) = a(im, j) + 2 * a(i, jm) - a(im, jm)
        im = i
      end do
      jm = j
    end do
    print *, b, im, jm, i, j

    jp = 1
    do j = 7, 1, -1
      a(:, j) = mod(b(:, jp) + 3 * b(:, j), 31)
      jp = j
    end do
    print *, a, jp
  end do

  ! Two at once, with a stride. Then loops of one iteration and of none.
  im = 4
  at = 9
  do i = 1, n - 1, 3
    w(i) = v(im) - 2 * v(at) + at
    im = i + 1
    at = 10 - i
  end do
  print *, w, im, at, i
  do i = 5, 5 + none
    w(i) = v(im)
    im = i - 2
  end do
  do i = 1, none
    w(i) = v(at)
    at = i
  end do
  print *, w, im, at, i
end program trailing
