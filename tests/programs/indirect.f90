! ranks: 1 4; input: 3
! Indirect reads, writes and accumulations, with index arrays and a mapping that change.
program indirect
  implicit none
  integer, parameter :: n = 23
  integer :: a(n), b(n), ix(n), histogram(0:4), link(n), grid(3, n), i, j, step, steps
  !HPF$ DISTRIBUTE (BLOCK) :: a, ix, histogram
  !HPF$ DISTRIBUTE (CYCLIC(2)) :: b, link
  !HPF$ DISTRIBUTE grid(*, CYCLIC)
  !HPF$ DYNAMIC a

  read *, steps
  forall (i = 1:n)
    a(i) = i * i
    ix(i) = mod(5 * i, n) + 1
    link(i) = i / 2
  end forall
  grid = 0
  do step = 1, steps
    b = a(ix)
    ! Only some of the elements that may be written are.
    where (mod(b, 3) == 0) a(ix) = b / 3 + step
    forall (i = 1:n:2) grid(:, ix(i)) = grid(:, ix(i)) + b(i)
    histogram = step
    do i = 1, n
      histogram(mod(b(i), 5)) = histogram(mod(b(i), 5)) + a(ix(ix(i)))
    end do
    ! No inspector can follow a chain, and neighbouring elements have different writers.
    !HPF$ INDEPENDENT, NEW(j)
    do i = 1, n
      j = i
      do while (link(j) > 2)
        j = link(j)
      end do
      b(ix(i)) = a(j) + i
    end do
    print '(*(i6))', a, b, histogram, grid
    if (step == 1) ix = cshift(ix, 4)
    if (step == 2) then
      !HPF$ REDISTRIBUTE a(CYCLIC)
    end if
  end do
  print '(*(i6))', pack(a, mod(b, 2) == 0), unpack(b, mod(a, 2) == 1, -ix)
end program indirect
