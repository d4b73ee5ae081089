module state
  integer :: in_module, in_group, by_final, by_assign, by_output, by_element
  integer, pointer :: aim
  namelist /group/ in_group
  type guard
    integer :: v = 0
  contains
    final :: leave
  end type
  type part
    integer :: v = 0
  contains
    procedure :: take, show
    generic :: assignment(=) => take
    generic :: write(formatted) => show
  end type
  type whole
    type(part) :: part
  end type
contains
  subroutine leave(self)
    type(guard) :: self
    by_final = 1
  end subroutine
  subroutine take(self, other)
    class(part), intent(inout) :: self
    class(part), intent(in) :: other
    by_assign = 1
  end subroutine
  subroutine show(self, unit, how, widths, status, message)
    class(part), intent(in) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    status = 0
    by_output = 1
  end subroutine
  impure elemental integer function counted(x)
    integer, intent(in) :: x
    by_element = 1
    counted = x
  end function
  subroutine set_module()
    in_module = 1
  end subroutine
  subroutine set_second()
    integer :: halves(2), last
    common /block/ halves, last
    last = 1
  end subroutine
  subroutine set_argument(x)
    integer :: x
    x = 1
  end subroutine
  subroutine set_pointee()
    aim = 1
  end subroutine
  subroutine run(action)
    external action
    call action()
  end subroutine
end module

program effects
  use state
  integer :: first, gap, second, hosted, lent, alone, row(2) = 0
  integer, target :: aimed_at
  common /block/ first, gap, second
  character(30) :: text = '&group in_group=1 /'
  type(guard), allocatable :: held
  type(whole) :: outer, other
  allocate (held)
  aim => aimed_at
  call library_keep(lent)
! statements
contains
  subroutine set_hosted()
    hosted = 1
  end subroutine
end program
