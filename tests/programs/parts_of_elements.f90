! ranks: 1 3 7
! Substrings and complex parts of arrays that are not mapped, in loops over one that is.
program parts_of_elements
  character(3) :: a(0:19)
  complex :: z(20)
  integer :: e(22), i
  !HPF$ DISTRIBUTE e(CYCLIC(2))
  forall (i = 1:22) e(i) = mod(7 * i, 11)
  do i = 0, 19
    a(i) = achar(65 + i) // achar(97 + i) // '.'
    z(i + 1) = cmplx(i, -i)
  end do
  forall (i = 0:19) a(i) = 'Q' // merge(a(i)(2:2), 'x', e(i + 2) > 4) // a(i)(1:1)
  print *, a
  do i = 0, 19, 2
    a(i)(1:1) = achar(48 + mod(e(i + 1), 10))
  end do
  print *, a
  do i = 1, 20
    z(i)%im = z(i)%re + e(i)
  end do
  print *, z
  do i = 1, 20
    if (e(i) > 5) z(i)%re = e(i + 1)
  end do
  print *, z
end program
