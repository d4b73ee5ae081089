! ranks: 1 3
! An allocatable or a pointer is an absent argument while it has no storage.
program optional_arrays
  implicit none
  integer, allocatable :: a(:), w(:)
  integer, pointer :: p(:)
  !HPF$ DISTRIBUTE (BLOCK) :: a, w, p
  integer :: i, step

  nullify (p)
  a = [(i, i = 1, 20)]
  do step = 1, 4
    if (step == 2) allocate (w(20), source=3)
    if (step == 3) allocate (p(20), source=step)
    if (step == 4) deallocate (w)
    call update(a, w, p)
    print *, total(a, w), total(a, p)
  end do
contains
  subroutine update(x, factor, term)
    integer, intent(inout) :: x(:)
    integer, intent(in), optional :: factor(:)
    integer, intent(inout), optional :: term(20)
    if (present(factor)) x = x * factor
    if (present(term)) then
      x = x + term
      term = term + 1
    end if
  end subroutine

  integer function total(x, weight)
    integer, intent(in) :: x(:)
    integer, intent(in), optional :: weight(:)
    total = sum(x)
    if (present(weight)) total = sum(x * weight)
  end function
end program
