! ranks: 1 3 4
! Sums into one element, or one column, of a table that a time loop fills.
program time_history
  implicit none
  integer :: a(30, 20), history(0:5), table(3, -1:4), short(2), i, j, step, total, most
  integer, allocatable :: late(:)
  !HPF$ DISTRIBUTE a(*, BLOCK)
  allocate(late(2:7))
  history = 7; table = 1; short = 0; late = 3
  do step = 0, 5
    forall (i = 1:30, j = 1:20) a(i, j) = mod(i * j + step, 11)
    do j = 1, 20
      do i = 1, 30
        history(step) = history(step) + a(i, j)
        late(step + 2) = max(late(step + 2), a(i, j) * j)
        table(mod(i, 3) + 1, step - 1) = table(mod(i, 3) + 1, step - 1) + a(i, j)
      end do
    end do
    ! The subscript is out of bounds whenever the condition is false.
    do j = 1, 20
      if (step == 1 .or. step == 2) short(step) = short(step) + a(2, j)
    end do
    total = step; most = 0
    do concurrent (j = 1:20, i = 1:30) reduce(+:total) reduce(max:most)
      total = total + a(i, j)
      most = max(most, a(i, j) + j)
    end do
    print *, total, most
  end do
  print *, history, table, short, late
end
