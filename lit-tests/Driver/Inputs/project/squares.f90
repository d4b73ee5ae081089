integer function squares()
  use grid
  integer :: a(n)
  !HPF$ ALIGN a(i) WITH cells(i)
  common /offsets/ offset
  integer :: offset
  forall (i = 1:n) a(i) = i * i
  squares = sum(a) + offset
end function
