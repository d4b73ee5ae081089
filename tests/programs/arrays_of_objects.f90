! Arrays of objects with mapped components are assigned whole, in sections, from one object, and by ALLOCATE.
program arrays_of_objects
  implicit none
  type level
    integer :: tag = 0
    integer, allocatable :: u(:, :)
    !HPF$ DISTRIBUTE u(*, BLOCK)
  end type
  type(level) :: now(3), old(3), one
  type(level), allocatable :: kept(:), again(:)
  integer :: l, i, j
  do l = 1, 2
    now(l)%tag = l
    allocate (now(l)%u(0:3, 5 * l))
    forall (i = 0:3, j = 1:5 * l) now(l)%u(i, j) = i + l * j
  end do
  allocate (old(3)%u(2, 2), one%u(2, 9))
  one%u = 4
  old = now
  now(1)%u = 0
  print *, old%tag, sum(old(1)%u), lbound(old(2)%u), allocated(old(3)%u), sum(now(2)%u)
  kept = old(2:1:-1)
  old(2)%u = -1
  print *, size(kept), kept%tag, sum(kept(1)%u), sum(kept(2)%u)
  allocate (again, source = kept)
  kept = old
  now(2:) = one
  now(2)%u = 5
  print *, size(kept), sum(kept(2)%u), sum(again(1)%u), sum(now(2)%u), sum(now(3)%u), sum(one%u)
end
