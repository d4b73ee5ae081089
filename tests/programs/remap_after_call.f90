! ranks: 4
! A dummy that was aligned with an array is gone when that array is redistributed.
program remap_after_call
  implicit none
  integer :: a(12), b(12), i
  !HPF$ DISTRIBUTE a(BLOCK)
  !HPF$ DISTRIBUTE b(CYCLIC)
  !HPF$ DYNAMIC a

  forall (i = 1:12) a(i) = i
  b = 100
  call add(b)
  !HPF$ REDISTRIBUTE a(CYCLIC(2))
  call add(b)
  !HPF$ REDISTRIBUTE a(BLOCK)
  print '(*(i4))', a, b
contains
  subroutine add(x)
    integer :: x(12)
    !HPF$ ALIGN x(i) WITH a(13 - i)
    x = x + a
  end subroutine
end program remap_after_call
