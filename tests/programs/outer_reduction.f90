! ranks: 3
! The REDUCTION clause of a loop holds in the INDEPENDENT loops inside it.
program outer_reduction
  implicit none
  type cell
    integer :: tag
    real(8) :: value
  end type
  type(cell) :: cells(8)
  integer :: b(8), totals(5), i, j
  !HPF$ DISTRIBUTE (CYCLIC) :: b, cells

  forall (i = 1:8) b(i) = i * i
  totals = -3
  !HPF$ INDEPENDENT, NEW(i), REDUCTION(totals)
  do j = 1, 5
    !HPF$ INDEPENDENT
    do i = 1, 4
      if (b(i) < b(j + 3)) totals(j) = totals(j) + b(i)
    end do
  end do
  print '(*(i0, 1x))', totals

  ! A component of a mapped array goes through rank 0 as a stream.
  cells = cell(7, 0)
  call random_number(cells(2:7)%value)
  print '(*(f0.6, 1x))', cells%value
  print '(*(i0, 1x))', cells%tag
end program outer_reduction
