! ranks: 1 3 4
! A size that decides a mapped statement is set by code that does not name it.
module settings
  integer :: cells = 2, closed = 0, shown = 0
  namelist /grid/ cells
  type file
    integer :: number = 3
  contains
    final :: close_file
  end type
  type label
    integer :: width = 2
  contains
    procedure :: show
    generic :: write(formatted) => show
  end type
contains
  subroutine close_file(self)
    type(file) :: self
    closed = closed + self%number
  end subroutine
  subroutine show(self, unit, how, widths, status, message)
    class(label), intent(in) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(I2)', iostat=status) self%width
    shown = shown + 5
  end subroutine
  impure elemental integer function ticket(x)
    integer, intent(in) :: x
    closed = closed + 1
    ticket = 100*closed + x
  end function
end module

program hidden_writes
  use settings
  integer :: a(9), i
  character(20) :: text = '&grid cells=7 /'
  type(label) :: title
!hpf$ distribute a(cyclic(2))
  a = 0
  cells = 2
  read (text, nml=grid)
  a(:cells) = cells
  closed = 0
  block
    type(file) :: log
    log%number = 4
  end block
  a(:closed) = -closed
  shown = 0
  print '(DT)', title
  a(shown) = shown
  print *, a
  a = ticket(a) ! serial
  print *, a, closed
  block
    use settings, only: again => cells
    again = 3
  end block
  forall (i = 1:cells) a(i) = i
  print *, a
end program
