! ranks: 1 3 8
! Accumulations whose subscripts use a variable that outlives the loop, or never change in it.
program accumulation_corners
  implicit none
  integer :: b(8:35), h(0:4), table(34), i, k, far(3, 2)
  real :: t, weight(-2:3)
  integer, allocatable :: bin(:)
  !HPF$ DISTRIBUTE b(CYCLIC(4))
  !HPF$ DISTRIBUTE h(BLOCK)
  table = [(modulo(42 * i, 101), i = 1, 34)]
  forall (i = 8:35) b(i) = modulo(23 * i, 101)
  h = 2
  far = reshape(table(:6), [3, 2])
  do i = 8, 35
    t = b(i) + table(i - 1)
    h(modulo(int(t), 5)) = h(modulo(int(t), 5)) + i
  end do
  print *, t, h
  !HPF$ INDEPENDENT, NEW(i), REDUCTION(h)
  do k = 5, -2, -1
    do i = -6, k, 3
      h(modulo(merge(7, (-4), far(1, 2) > 9), 5)) = min(h(modulo(merge(7, (-4), far(1, 2) > 9), 5)), i * k)
    end do
  end do
  print *, h
  weight = table(:6)
  bin = modulo(table(:3), 5)
  do k = 1, 3
    do i = 8, 35
      h(bin(k)) = h(bin(k)) + b(i)
    end do
    print *, h
  end do
  do i = 8, 35
    if (b(i) > 50) h(modulo(int(weight(-1)), 5)) = h(modulo(int(weight(-1)), 5)) + b(i)
  end do
  print *, h
end program accumulation_corners
