! Adds the upper half of a vector of bytes to the lower half, which is one message between two ranks.
program large
  implicit none
  integer(8), parameter :: n = N * 1000000_8
  integer(1) :: a(n)
  !HPF$ DISTRIBUTE a(BLOCK)
  integer(8) :: i, half

  ! flang would list the elements of a section that has constant bounds.
  half = n / 2 + command_argument_count()
  forall (i = 1:n) a(i) = mod(i, 101)
  a(:half) = a(:half) + a(half+1:) / 4
  print *, count(a == 7, kind=8)
end program large
