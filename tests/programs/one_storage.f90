! ranks: 1 3
! Memory that has two names in one function: an array with an initial value, and a function's result.
module shapes
  type, abstract :: shape
  contains
    procedure(measure), deferred :: area
  end type
  abstract interface
    integer function measure(self)
      import
      class(shape) :: self
    end function
  end interface
end module

program one_storage
  use shapes
  integer :: marks(6) = 0, at = 2
  character :: letters(6) = ['a', 'b', 'c', 'd', 'e', 'f']
!hpf$ distribute (cyclic) :: marks, letters
  marks(at) = 5
  print *, any(marks /= 0), joined(letters), merge(letters(2:6:2), 'z', marks(:3) > 0)
contains
  function joined(parts) result(text)
    character :: parts(:)
    character(size(parts)) :: text
    do i = 1, size(parts) ! serial
      text(i:i) = parts(i) ! serial
    end do
  end function
end program
