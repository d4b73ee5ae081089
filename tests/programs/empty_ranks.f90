! ranks: 4 7 16
! Some ranks own nothing, rank 0 among them, and must add nothing to a shift or a reduction.
program empty_ranks
  implicit none
  integer :: a(5), b(3), c(2, 2), total, i
  logical :: flag(3)
  !HPF$ TEMPLATE t(40)
  !HPF$ DISTRIBUTE (BLOCK) :: a, t
  !HPF$ ALIGN (i) WITH t(i + 29) :: b, flag
  !HPF$ DISTRIBUTE c(BLOCK, CYCLIC(3))

  forall (i = 1:5) a(i) = -i - 1
  b = a(2:4) * a(3:5)
  a = cshift(a, 1) + cshift(a, -2)
  c(:, 1) = b(2:3)
  c(:, 2) = a(1:5:4)
  flag = b > 0
  total = 100
  !HPF$ INDEPENDENT, REDUCTION(total)
  do i = 1, 3
    total = total + b(i)
  end do
  print '(*(i0, 1x))', a, b, cshift(c, 1, 2), total
  print '(*(i0, 1x))', maxval(a), minval(b), product(b), sum(c), sum(a(4:3))
  print '(*(l2))', all(flag), any(.not. flag)
end program empty_ranks
