! ranks: 1 3; reals: rounded
! A sum in real(4) would stop growing long before its end.
program long_sum
  real, allocatable :: t(:), plain(:)
!hpf$ distribute t(block)
  allocate (t(20000000))
  t = 287.3
  print *, sum(t)/size(t)
  allocate (plain(size(t)), source=287.3)
  print *, sum(plain)/size(plain), dot_product(plain, plain)/size(plain)
end program
