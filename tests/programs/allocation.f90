! ranks: 1 3 4
! STAT, ERRMSG, SOURCE, default values and assignments that change the shape.
module fields
  type cell
    integer :: owner = -1
    real :: mass = 1.5
  end type
  real, allocatable :: spare(:)
!hpf$ distribute spare(block)
contains
  subroutine fresh(c)
    type(cell), intent(out) :: c(:)
    type(cell) :: own(5)
!hpf$ distribute own(cyclic)
    c%owner = c%owner + sum(own%owner)
  end subroutine
end module

program allocation
  use fields
  type(cell), allocatable :: cells(:)
  integer, allocatable :: a(:), b(:), c(:, :)
  integer :: status, step
  character(60) :: message
!hpf$ distribute (block) :: cells, a
!hpf$ distribute b(cyclic)
!hpf$ distribute c(*, block)
  allocate (cells(0:6), stat=status)
  print *, status, sum(cells%mass), cells%owner
  call fresh(cells)
  print *, cells%owner
  message = 'none'
  allocate (cells(3), stat=status, errmsg=message)
  print *, status, message, size(cells)
  deallocate (a, stat=status)
  print *, status
  allocate (a(-2:4), source=3)
  b = a
  print *, lbound(b), b
  b = 2*a
  print *, lbound(b), b
  do step = 1, 3
    b = b(lbound(b, 1) + 1:) + step
    print *, lbound(b), b
  end do
  allocate (c(count(a > 0), maxval(b)), stat=status)
  c = 1
  print *, status, shape(c), sum(c)
  do step = 1, 2
    if (allocated(spare)) spare(2:) = spare(:size(spare) - 1) + 1
    if (step == 1) allocate (spare(5), source=0.5)
  end do
  print *, spare
end program
