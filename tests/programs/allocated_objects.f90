! ranks: 1 3 4
! Mapped components of objects that are allocatable, or local to a procedure that runs once.
module solvers
  implicit none
  type, abstract :: solver
    integer, allocatable :: u(:)
    !HPF$ DISTRIBUTE u(BLOCK)
  contains
    procedure(stepper), deferred :: step
  end type
  abstract interface
    subroutine stepper(self)
      import solver
      class(solver), intent(inout) :: self
    end subroutine
  end interface
  type, extends(solver) :: shifter
  contains
    procedure :: step => shift
  end type
  type, extends(solver) :: adder
    integer, allocatable :: more(:)
    !HPF$ DISTRIBUTE more(CYCLIC)
  contains
    procedure :: step => add
  end type
  type study
    class(solver), allocatable :: method
  end type
contains
  subroutine shift(self)
    class(shifter), intent(inout) :: self
    self%u(2:) = self%u(:size(self%u) - 1)
  end subroutine
  subroutine add(self)
    class(adder), intent(inout) :: self
    self%u(:) = self%u + self%more
  end subroutine
  subroutine choose(made, kind, n)
    class(solver), allocatable, intent(out) :: made
    integer :: kind, n, i
    if (kind == 1) allocate(shifter :: made)
    if (kind == 2) allocate(adder :: made)
    print *, allocated(made%u)
    allocate(made%u(n))
    forall (i = 1:n) made%u(i) = i * i
    select type (made)
    type is (adder)
      allocate(made%more(n), source=5)
    end select
  end subroutine
  subroutine drive()
    type(study) :: work
    type(shifter) :: plain
    integer :: kind
    do kind = 1, 2
      call choose(work%method, kind, 6 + kind)
      call work%method%step()
      print *, work%method%u
    end do
    allocate(plain%u(8))
    plain%u(:) = work%method%u
    call plain%step()
    print *, plain%u
  end subroutine
end module

program allocated_objects
  use solvers
  implicit none
  class(solver), allocatable :: one
  call drive()
  call choose(one, 2, 5)
  call one%step()
  print *, one%u
  deallocate(one)
  print *, allocated(one)
  allocate(shifter :: one)
  print *, allocated(one), allocated(one%u)
end
