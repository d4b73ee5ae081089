! ranks: 2 5
! Reductions, searches and temporaries in nests that are split or have one owner.
program loop_variables
  integer :: one(8), a(8), c(8), h(0:4), best, place, i
  character(3) :: s(8), r(8)
  !HPF$ PROCESSORS p(1)
  !HPF$ DISTRIBUTE one(BLOCK) ONTO p
  !HPF$ DISTRIBUTE (BLOCK) :: a, s
  !HPF$ DISTRIBUTE r(CYCLIC)
  c = [(mod(7 * i, 6), i = 1, 8)]
  one = c + 1
  h = 9
  !HPF$ INDEPENDENT, REDUCTION(h)
  do i = 1, 8
    h(modulo(c(i), 5)) = h(modulo(c(i), 5)) + one(i)
  end do
  print *, h
  forall (i = 1:8) s(i) = ' ' // achar(65 + mod(i, 3)) // 'x'
  do i = 1, 8
    a(i) = c(i)
    r(i) = adjustl(s(i))
    h(scan(s(i), 'AB')) = min(h(scan(s(i), 'AB')), i)
  end do
  best = -1
  do i = 1, 8
    if (mod(a(i), 3) > best) then
      best = mod(a(i), 3)
      place = i
    end if
  end do
  print *, r, h, best, place
  do i = 1, 8
    best = i * i
    one(i) = best
    a(i) = a(i) + best
  end do
  print *, one, a, best
end
