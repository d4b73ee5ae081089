! ranks: 1 3; fallback: allowed
! flang's runtime uses an internal unit and a format until the statement ends, and not just in the
! call that is given them.
program internal_files
  implicit none
  type label
    integer :: number
    character(len=4) :: text
  end type
  character(len=3) :: names(8)
  character(len=8) :: formats(6)
  type(label) :: labels(5)
  integer :: i, k, status(4)
  !HPF$ DISTRIBUTE (BLOCK) :: names, status
  !HPF$ DISTRIBUTE (CYCLIC) :: formats, labels
  do i = 1, 8
    write (names(i), '(i3)') 7 * i
  end do
  print *, names
  read (names(7), *) k
  print *, k
  write (names, '(i3)') (i, i = 1, 8)
  write (names(3)(2:3), '(i2)') 55
  write (names(5:6), '(i2)') 55, 66
  print *, names
  read (names(2:3), '(i3)') k, i
  print *, k, i
  do i = 1, 6
    write (formats(i), '(a, i0, a)') '(i', i + 2, ')'
  end do
  do i = 1, 5
    write (labels(i)%text(:min(i + 2, 4)), formats(1)) 11 * i
    print formats(i), 100 + i
  end do
  print '(a3)', (labels(i)%text, i = 1, 5)
  formats(2:4) = [character(len=8) :: '(i4,', '1x,', 'i6)']
  print formats(2:4), 1, 2
  names(1) = 'x'
  status = 7
  read (names(1), '(i3)', iostat=status(4)) k
  read (names(8), '(i3)', iostat=status(1)) status(2)
  print *, status(:3), status(4) /= 0
end program internal_files
