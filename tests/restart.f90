! Saves an array in a file, or loads it, and prints it.
program restart
  implicit none
  integer :: a(13, 11), i, j
  character(4096) :: mode, file
  !HPF$ DISTRIBUTE a(BLOCK, CYCLIC(2))

  read '(a)', mode, file
  if (mode == 'save') then
    forall (i = 1:13, j = 1:11) a(i, j) = i + 13 * (j - 1)
    open (10, file=file, form='unformatted', status='replace')
    write (10) a
    close (10)
  else
    a = 0
    open (10, file=file, form='unformatted', status='old')
    read (10) a
    close (10, status='delete')
  end if
  print '(*(i0, 1x))', a
end program restart
