! ranks: 1 3 4; options: --fallback=error
! Functions whose results point at mapped arrays: methods of several types, a factory, a section, and a recursive search.
module fields
  implicit none
  type, abstract :: model
    real(8), pointer :: a(:, :) => null(), b(:, :) => null()
    !HPF$ DISTRIBUTE (*, BLOCK) :: a, b
    class(model), pointer :: next => null()
  contains
    procedure(choice), deferred :: level
  end type
  abstract interface
    function choice(self, step) result(p)
      import
      class(model), intent(in) :: self
      integer, intent(in) :: step
      real(8), pointer :: p(:, :)
    end function
  end interface
  type, extends(model) :: leapfrog
  contains
    procedure :: level => by_turns
  end type
  type, extends(model) :: steady
  contains
    procedure :: level => always
  end type
  real(8), allocatable, target :: w(:, :)
  !HPF$ DISTRIBUTE w(*, BLOCK)
contains
  function by_turns(self, step) result(p)
    class(leapfrog), intent(in) :: self
    integer, intent(in) :: step
    real(8), pointer :: p(:, :)
    p => self%a
    if (mod(step, 2) == 0) return
    p => self%b
  end function

  function always(self, step) result(p)
    class(steady), intent(in) :: self
    integer, intent(in) :: step
    real(8), pointer :: p(:, :)
    p => self%a
  end function

  function new_field(n) result(p)
    integer, intent(in) :: n
    real(8), pointer :: p(:, :)
    allocate (p(0:n + 1, 0:n + 1))
    p = n
  end function

  function interior() result(p)
    real(8), pointer :: p(:, :)
    p => w(1:ubound(w, 1) - 1, 1:ubound(w, 2) - 1)
  end function

  function never_called(j) result(p)
    integer, intent(in) :: j
    real(8), pointer :: p(:)
    p => w(:, j)
  end function

  recursive function last(from) result(p)
    class(model), intent(in) :: from
    real(8), pointer :: p(:, :)
    p => from%a
    if (associated(from%next)) p => last(from%next)
  end function
end module

program pointer_functions
  use fields
  implicit none
  integer, parameter :: n = 12
  class(model), pointer :: m
  real(8), pointer :: old(:, :), new(:, :)
  integer :: i, j, step

  allocate (leapfrog :: m)
  allocate (steady :: m%next)
  allocate (w(0:n + 1, 0:n + 1), source=1d0)
  m%a => new_field(n)
  m%b => new_field(n)
  m%next%a => new_field(3)
  interior() = 2
  do step = 1, 5
    old => m%level(step)
    new => later()
    do j = 1, n
      do i = 1, n
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4 + w(i, j) * j
      end do
    end do
  end do
  m%level(0) = m%level(2) + m%level(1) * w
  print *, maxval(m%level(0)), minval(interior()), sum(m%next%level(1)), lbound(last(m)), size(last(m))
  print *, associated(new, m%level(0)), associated(new, m%level(1))
contains
  function later() result(p)
    real(8), pointer :: p(:, :)
    p => m%level(step + 1)
  end function
end program
