module objects
  implicit none
  type, abstract :: line
    integer, allocatable :: u(:)
    !HPF$ DISTRIBUTE u(BLOCK)
  contains
    procedure :: load_line, total
    procedure(stepping), deferred :: step
  end type
  abstract interface
    subroutine stepping(self)
      import :: line
      class(line), intent(inout) :: self
    end subroutine
  end interface
  type, extends(line) :: smoother
  contains
    procedure :: step => smooth
  end type
  type, extends(line) :: mirror
    integer :: bias = 3
  contains
    procedure :: step => reflect
  end type
contains
  subroutine load_line(self, values)
    class(line), intent(inout) :: self
    integer, intent(in) :: values(:)
    self%u = values
  end subroutine
  integer function total(self)
    class(line), intent(in) :: self
    integer :: i
    total = 0
    do i = 1, size(self%u)
      total = total + i * self%u(i)
    end do
  end function
  subroutine smooth(self)
    class(smoother), intent(inout) :: self
    integer :: n
    n = size(self%u)
    self%u(2:n-1) = (self%u(:n-2) + self%u(3:)) / 2
  end subroutine
  subroutine reflect(self)
    class(mirror), intent(inout) :: self
    self%u = self%bias - self%u(size(self%u):1:-1)
  end subroutine
end module
