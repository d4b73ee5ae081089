module effects
  implicit none
  integer :: tally = 0
  namelist /setup/ tally
  type guard
    integer :: v = 1
  contains
    final :: leave
  end type
  type counted
    integer :: v = 2
  contains
    procedure :: take, show
    generic :: assignment(=) => take
    generic :: write(formatted) => show
  end type
  type preset
    integer(2) :: tag = 3
    integer :: v = 7
  end type
contains
  subroutine leave(self)
    type(guard), intent(inout) :: self
    tally = tally + self%v
  end subroutine
  subroutine take(self, other)
    class(counted), intent(inout) :: self
    type(counted), intent(in) :: other
    self%v = other%v
    tally = tally + other%v
  end subroutine
  subroutine show(self, unit, how, widths, status, message)
    class(counted), intent(in) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(I3)', iostat=status) self%v
    tally = tally + 3
  end subroutine
  impure elemental integer function numbered(x)
    integer, intent(in) :: x
    tally = modulo(3*tally + x, 53)
    numbered = tally
  end function
  subroutine bump()
    tally = tally + 5
  end subroutine
  subroutine twice(action)
    external action
    call action()
    call action()
  end subroutine
  integer function masked_sum(x, n, mask)
    integer :: n, x(n)
    logical, optional :: mask(n)
    masked_sum = sum(x, mask=mask)
  end function
end module
