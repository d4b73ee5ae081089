! ranks: 1 3 4
! Mapped components: nested, inherited, reset by INTENT(OUT), and passed on by several objects.
module fields
  implicit none
  type field
    integer :: n = 0
    integer, allocatable :: now(:, :), next(:, :), edge(:)
    !HPF$ DISTRIBUTE now(*, BLOCK)
    !HPF$ ALIGN next(i, j) WITH now(i, j)
  contains
    procedure :: start, step
  end type
  type, extends(field) :: damped
    integer, allocatable :: loss(:, :)
    !HPF$ DISTRIBUTE loss(*, BLOCK)
  contains
    procedure :: step => lose
  end type
  type model
    type(field) :: field, wind
  end type
  type(field) :: spare
contains
  subroutine start(self, n)
    class(field), intent(out) :: self
    integer :: n, i, j
    print *, allocated(self%now), self%n
    self%n = n
    allocate(self%now(0:n, n), self%next(0:n, n), self%edge(n))
    forall (i = 0:n, j = 1:n) self%now(i, j) = i + n * j
    self%next = 0; self%edge = 1
  end subroutine
  subroutine step(self)
    class(field), intent(inout) :: self
    associate (u => self%now, n => self%n)
      self%next(:, 2:n - 1) = u(:, :n - 2) + u(:, 3:) + self%edge(1)
    end associate
    self%now = mod(self%next, 97)
  end subroutine
  subroutine lose(self)
    class(damped), intent(inout) :: self
    call self%field%step()
    self%now = self%now - self%loss
  end subroutine
  subroutine mix(a, b, c)
    type(field), intent(inout) :: a
    type(field), intent(in) :: b
    type(field), intent(in), optional :: c
    a%now = a%now + 2 * b%now
    if (present(c)) print *, c%n
  end subroutine
  pure integer function total(self)
    class(field), intent(in) :: self
    total = sum(self%now)
  end function
  subroutine clear(self)
    type(field), intent(out) :: self
  end subroutine
  subroutine twice(any)
    class(field) :: any
    call any%step()
    select type (any)
    class is (damped)
      any%loss(:, any%n) = 0
    end select
    call any%step()
  end subroutine
end module

program components
  use fields
  implicit none
  type(model) :: m
  type(damped) :: d
  call m%field%start(5)
  call m%field%start(9)
  call m%wind%start(9)
  call spare%start(9)
  call d%start(6)
  allocate(d%loss(0:6, 6), source=2)
  call d%field%start(6)
  call clear(d%field)
  print *, allocated(d%now), allocated(d%loss)
  call d%start(6)
  print *, allocated(d%loss)
  allocate(d%loss(0:6, 6), source=3)
  call twice(m%wind)
  call twice(d)
  call mix(m%field, m%wind)
  call mix(m%wind, spare, m%field)
  call mix(spare, m%field)
  call show()
  deallocate(m%wind%now)
  print *, allocated(m%wind%now), allocated(m%field%now), lbound(spare%now), total(spare), total(d)
contains
  subroutine show()
    print *, m%field%now, m%wind%now, d%now
  end subroutine
end
