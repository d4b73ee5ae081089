! ranks: 3; fallback: allowed
! Input items with vector subscripts, which flang reads one element at a time.
program vector_input
  implicit none
  type pair
    integer :: left, right
  end type
  integer :: a(5, 4), ix(3), status, i
  type(pair) :: pairs(6)
  !HPF$ DISTRIBUTE a(CYCLIC, BLOCK)
  !HPF$ DISTRIBUTE (BLOCK) :: ix, pairs

  a = 0
  pairs = pair(0, 0)
  ix = [4, 1, 3]
  open (10, status='scratch')
  write (10, *) (i, i = 1, 12)
  rewind 10
  read (10, *) a(5:2:-2, ix), pairs(ix)%left, pairs(ix + 2)%right
  open (11, status='scratch', form='unformatted')
  write (11) -1, -2, -3
  rewind 11
  read (11, iostat=status) a(ix, 2)
  print '(*(i3))', status, a, pairs
end program vector_input
