! Each of four ranks gets one real(8) from the next, three times.
program ring
  real(8) :: a(8), b(8)
  integer :: i
  !HPF$ PROCESSORS p(4)
  !HPF$ DISTRIBUTE (BLOCK) ONTO p :: a, b
  forall (i = 1:8) a(i) = i
  do i = 1, 3
    b = cshift(a, 1)
    a = b
  end do
  print '(f3.1)', a(1)
end program
