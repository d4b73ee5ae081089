! ranks: 1 3; fallback: expected
! Objects whose components must stay in them, beside one whose components need not.
module boxes
  implicit none
  type box
    integer, allocatable :: v(:)
    integer :: fixed(6) = 4
    !HPF$ DISTRIBUTE (BLOCK) :: v, fixed
  end type
  type guarded
    integer, allocatable :: v(:)
    !HPF$ DISTRIBUTE v(BLOCK)
  contains
    final :: report
  end type
  type(box) :: named
contains
  subroutine report(self)
    type(guarded) :: self
    if (allocated(self%v)) print *, 'final', sum(self%v)
  end subroutine
  subroutine reset(self)
    type(guarded), intent(out) :: self
  end subroutine
  subroutine fill(self, first)
    type(box) :: self
    integer :: first, i
    allocate(self%v(7))
    do i = 1, 7
      self%v(i) = first + i
    end do
  end subroutine
  recursive subroutine halve(self, times)
    type(box) :: self
    integer :: times
    self%v = self%v / 2
    if (times > 1) call halve(self, times - 1)
  end subroutine
  recursive subroutine chain(self)
    type(box) :: self, shorter
    shorter%v = self%v(2:)
    if (size(shorter%v) > 3) call chain(shorter)
    print *, shorter%v
  end subroutine
  subroutine both(self)
    type(box), intent(in) :: self
    print *, self%v + named%v
  end subroutine
end module

program whole_objects
  use boxes
  implicit none
  type(box) :: plain, copied, copy, deep, many(2), moved
  type(box), target :: seen
  type(box), pointer :: view
  type(guarded) :: last
  call fill(plain, 1); call fill(copied, 10); call fill(deep, 100)
  call fill(many(2), 20); call fill(seen, 30); call fill(named, 40)
  copy = copied
  view => seen
  view%v(3) = -1
  call halve(deep, 2)
  call both(named)
  call both(plain)
  call chain(plain)
  last%v = plain%v
  call reset(last)
  call move_alloc(copied%v, moved%v)
  print *, plain%v, plain%fixed, copy%v, deep%v, many(2)%v, seen%v, moved%v, allocated(copied%v)
end
