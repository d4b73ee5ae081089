! ranks: 3; fallback: allowed
! Functions that return pointers, to arrays that are mapped and to others.
program pointer_results
  implicit none
  integer, pointer :: p(:), q(:, :), own(:)
  !HPF$ DISTRIBUTE (BLOCK) :: p, own
  !HPF$ DISTRIBUTE q(CYCLIC, BLOCK)

  allocate (own(6))
  own = row(6)
  p => row(9)
  q => square(4)
  q(2, :) = p(:4) + own(3:)
  print *, own, p, q
contains
  function row(n) result(r)
    integer, intent(in) :: n
    integer, pointer :: r(:)
    integer :: i
    allocate (r(n))
    r = [(i * i, i = 1, n)]
  end function

  function square(n) result(r)
    integer, intent(in) :: n
    integer, pointer :: r(:, :)
    allocate (r(n, n), source=n)
  end function
end program
