! ranks: 1 3 4
! Assignment, SOURCE=, operators and finalisers of objects that have mapped components.
module fields
  implicit none
  integer :: finalised = 0
  type field
    character(:), allocatable :: name
    integer, allocatable :: edge(:), v(:)
    !HPF$ DISTRIBUTE v(BLOCK)
    !HPF$ ALIGN edge(i) WITH v(i)
  end type
  type, extends(field) :: stamped
    integer :: time = 0
  contains
    final :: leave
  end type
  type model
    type(field) :: pair(2)
    type(field), allocatable :: levels(:), extra
  end type
  interface operator(+)
    module procedure plus
  end interface
contains
  function ramp(lower, upper) result(f)
    integer, intent(in) :: lower, upper
    type(field) :: f
    integer :: i
    allocate (f%v(lower:upper))
    do i = lower, upper
      f%v(i) = i * i
    end do
    f%name = 'ramp'
  end function

  function plus(a, b) result(c)
    type(field), intent(in) :: a, b
    type(field) :: c
    c = a
    c%v = a%v + b%v
  end function

  subroutine leave(self)
    type(stamped), intent(inout) :: self
    if (allocated(self%v)) finalised = finalised + sum(self%v)
  end subroutine
end module

program object_copies
  use fields
  implicit none
  type(field) :: a, b, none, list(3)
  type(field), allocatable :: c
  class(field), allocatable :: any
  type(stamped) :: s, t
  type(model) :: m, saved
  integer :: i, status

  a = ramp(0, 20)
  allocate (a%edge(0:20), source=5)
  b = a
  a%v = -a%v
  print *, b%name, lbound(b%v), sum(b%v), sum(a%v), sum(b%edge), ubound(a%v)
  b = a + b + ramp(3, 23)
  print *, lbound(b%v), b%v
  allocate (c, source=b)
  allocate (c, source=a, stat=status)
  print *, status /= 0, sum(c%v), sum(a%v)
  c = none
  print *, allocated(c%v)
  list(1) = a
  do i = 1, 3
    list(i) = list(1)
    list(i)%v(i) = 100
  end do
  print *, (sum(list(i)%v), i = 1, 3)
  any = a
  s%field = any
  t = s
  t = s
  print *, sum(t%v), finalised
  m%pair(2) = b
  allocate (m%levels(0:2), m%extra)
  do i = 0, 2
    m%levels(i) = ramp(1, 4 * 2**i)
  end do
  m%extra = field('given', v=[1, 2, 3, 4, 5])
  saved = m
  m%levels(2)%v = 0
  deallocate (m%extra)
  print *, allocated(saved%pair(1)%v), sum(saved%pair(2)%v), (sum(saved%levels(i)%v), i = 0, 2), saved%extra%v
end program
