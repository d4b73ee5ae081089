! ranks: 1 3; reals: rounded
! A sum in real(4) would stop growing long before its end.
program long_sum
  real, allocatable :: t(:)
!hpf$ distribute t(block)
  allocate (t(20000000))
  t = 287.3
  print *, sum(t)/size(t)
end program
