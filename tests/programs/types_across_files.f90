! ranks: 2
! Each type is described once for the run time, although files that only use it are compiled without descriptions.
module kinds
  type :: cell
    integer :: id = 7
    integer, allocatable :: links(:)
  contains
    final :: farewell
  end type
contains
  subroutine farewell(self)
    type(cell), intent(inout) :: self
    print *, 'gone', self%id
  end subroutine
end module
! next file: user.f90
subroutine user()
  use kinds
  class(*), allocatable :: any
  allocate (cell :: any)
  select type (any)
  type is (cell)
    print *, any%id, allocated(any%links)
  end select
end subroutine
! next file: main.f90
program types_across_files
  use kinds
  use iso_c_binding
  class(*), allocatable :: any
  type own
    integer :: k = 3
  endtype
  call user()
  allocate (any, source=c_null_ptr)
  print *, storage_size(any)
  deallocate (any)
  allocate (own :: any)
  print *, same_type_as(any, own())
end program
