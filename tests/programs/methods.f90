! ranks: 1 3 4
! Methods that take mapped arrays, with bounds in components that they and others change.
module schemes
  implicit none
  type extent
    integer :: first = 2, last = 19
  end type
  type, abstract :: scheme
    type(extent) :: inner
  contains
    procedure(stepper), deferred :: step
    procedure :: narrow, weight
  end type
  abstract interface
    subroutine stepper(self, x, y)
      import scheme
      class(scheme), intent(inout) :: self
      integer :: x(:), y(:)
    end subroutine
  end interface
  type, extends(scheme) :: upwind
  contains
    procedure :: step => from_left
  end type
  type, extends(upwind) :: heavy
  contains
    procedure :: weight => three
  end type
  type, extends(scheme) :: centred
  contains
    procedure :: step => from_both
  end type
contains
  subroutine narrow(self)
    class(scheme) :: self
    self%inner%last = self%inner%last - 1
  end subroutine
  pure integer function weight(self)
    class(scheme), intent(in) :: self
    weight = 1
  end function
  pure integer function three(self)
    class(heavy), intent(in) :: self
    three = 3
  end function
  subroutine from_left(self, x, y)
    class(upwind), intent(inout) :: self
    integer :: x(:), y(:), i
    do i = self%inner%first, self%inner%last
      y(i) = x(i - 1) * self%weight() + y(i)
    end do
    call self%narrow()
    y(self%inner%last) = self%inner%last
  end subroutine
  subroutine from_both(self, x, y)
    class(centred), intent(inout) :: self
    integer :: x(:), y(:), i
    do i = self%inner%first, self%inner%last
      y(i) = x(i - 1) + x(i + 1)
    end do
    self%inner = extent(self%inner%first + 1, self%inner%last)
    y(self%inner%first) = -1
  end subroutine
  function smoothed(x) result(y)
    integer, intent(in) :: x(:)
    integer :: y(size(x))
    y = x
    y(2:) = y(2:) + x(:size(x) - 1)
  end function
end module

program methods
  use schemes
  implicit none
  class(scheme), allocatable :: solver
  type(extent), target :: shared
  integer, pointer :: hidden
  integer :: a(20), b(20), i, kind
  !HPF$ DISTRIBUTE (BLOCK) :: a, b
  a = [(i * i, i = 1, 20)]; b = 0
  do kind = 1, 3
    if (kind == 1) allocate(upwind :: solver)
    if (kind == 2) allocate(heavy :: solver)
    if (kind == 3) allocate(centred :: solver)
    call solver%step(a, b)
    call solver%step(b, a)
    b = smoothed(a) - smoothed(b)
    print *, a, b, solver%inner
    deallocate(solver)
  end do
  hidden => shared%last
  a(shared%last) = 0
  hidden = 7
  a(shared%first:shared%last) = 5
  print *, a, sum(smoothed(a(3:9)))
end
