program shift
  integer :: a(8), i
!hpf$ distribute a(block)
  forall (i = 1:8) a(i) = i
  a = cshift(a, 1)
  print '(*(I0,:,1X))', a, sum(a)
end program
