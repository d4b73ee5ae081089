! A type's own READ and WRITE procedures run within the statement that calls them.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && ./serial > expected
! RUN: ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

module fractions
  implicit none
  integer :: numbers = 0
  type fraction
    integer :: over, under
  contains
    procedure :: take, give
    generic :: read(formatted) => take
    generic :: write(formatted) => give
  end type
contains
  subroutine take(f, unit, how, widths, status, message)
    class(fraction), intent(inout) :: f
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    read (unit, '(i2, 1x)', iostat=status, iomsg=message) f%over
    call take_number(unit, f%under)
  end subroutine

  subroutine take_number(unit, number)
    integer, intent(in) :: unit
    integer, intent(out) :: number
    read (unit, '(i2)') number
    numbers = numbers + 1
  end subroutine

  subroutine give(f, unit, how, widths, status, message)
    class(fraction), intent(in) :: f
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i2, "/", i2)', iostat=status, iomsg=message) f%over, f%under
  end subroutine
end module

program defined
  use fractions
  use witness
  implicit none
  type(fraction) :: f
  character(10) :: line
  integer :: n
  open (10, status='scratch')
  write (10, '(dt)') fraction(22, 7)
  write (10, '(i2)') 31
  rewind (10)
  read (10, '(dt)') f
  call show(f%over * 100 + f%under)
  call take_number(10, n)
  call show(n)
  write (line, '(dt)') fraction(3, 4)
  call show_text(line)
  read (line, '(dt)') f
  call show(f%over * 100 + f%under)
  call show(numbers)
end program
