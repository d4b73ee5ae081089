! ranks: 1 3; fallback: expected
! Uses that keep an array on every rank.
module shapes
  type counted
    integer :: v = 1
  contains
    final :: release
  end type
  integer :: released = 0
contains
  subroutine release(self)
    type(counted) :: self(:)
    released = released + sum(self%v)
  end subroutine
  subroutine through(p, whole)
    integer, pointer :: p(:)
    integer, target :: whole(6)
!hpf$ distribute (cyclic) :: p, whole
    whole(1) = 50
    print *, p
  end subroutine
  subroutine describe(x)
    integer :: x(..)
    print *, shape(x)
  end subroutine
  subroutine pass_on(x)
    integer :: x(2, *)
    call describe(x)
  end subroutine
end module

program replicated_uses
  use shapes
  integer, target :: aimed(6)
  integer :: listed(3), same(4), other(2, 2), sized(6)
  integer, allocatable :: from(:), to(:)
  type(counted), allocatable :: objects(:)
  type holder
    integer, pointer :: p(:)
  end type
  type(holder) :: h
  equivalence (same, other)
  namelist /group/ listed
!hpf$ distribute (block) :: aimed, listed, same, sized, from, to, objects
  aimed = 4
  h%p => aimed(::2)
  call through(h%p, aimed)
  listed = 2
  write (*, nml=group)
  same = [1, 2, 3, 4]
  print *, other(:, 2)
  allocate (from(5), source=7)
  call move_alloc(from, to)
  print *, allocated(from), to
  allocate (objects(4))
  deallocate (objects)
  print *, released
  sized = 0
  call pass_on(sized)
end program
