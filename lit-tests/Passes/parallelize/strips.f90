! A serial nest that only reads a strip of an array gets the strip in one exchange.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %s -o serial && ./serial > expected
! RUN: ccopt run -n 4 %s 2> remarks | diff expected -
! RUN: FileCheck %s < remarks
! CHECK: traffic: 12 messages
program strips
  integer :: a(50, 40), buffer(80), at, j, k
  !HPF$ DISTRIBUTE a(*, BLOCK)
  forall (j = 1:50, k = 1:40) a(j, k) = j + k * k
  at = 1
  do k = 1, 40
    do j = 1, 2
      ! CHECK: strips.f90:[[@LINE+1]]: fallback: this loop runs in serial order, on copies of the elements that it reads
      buffer(at) = a(j + 1, k)
      at = mod(at + 2, 80) + 1
    end do
  end do
  print *, buffer
end program
