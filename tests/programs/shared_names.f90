! ranks: 3
! A dummy that an internal procedure uses, and an array in a NAMELIST.
program shared_names
  integer :: a(12), listed(40) ! serial
  namelist /group/ listed
  !HPF$ DISTRIBUTE (BLOCK) :: a, listed
  a = 3
  call outer(a, 12)
  listed = sum(a)
  write (*, nml=group)
end

subroutine outer(x, n)
  integer :: x(n)
  call inner
contains
  subroutine inner
    x(2:) = x(2:) + n
  end subroutine
end
