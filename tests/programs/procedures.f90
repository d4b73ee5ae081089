! ranks: 1 3; input: 6
! Sections, elements, host variables, array results and recursion, on allocatable arrays.
module grid
  integer, allocatable :: u(:, :), w(:, :)
  !HPF$ DISTRIBUTE u(*, BLOCK)
  !HPF$ ALIGN w(i, j) WITH u(i, j)
contains
  subroutine create(n)
    allocate (u(n, 0:n))
    allocate (w(n, 0:n), source=7)
  end subroutine

  function doubled(x) result(y)
    integer, intent(in) :: x(:)
    integer :: y(size(x))
    !HPF$ ALIGN y(i) WITH x(i)
    y = 2 * x
  end function

  recursive subroutine halve(x)
    integer :: x(:)
    !HPF$ DISTRIBUTE x(CYCLIC)
    x = x + size(x)
    if (size(x) > 1) call halve(x(::2))
  end subroutine
end module

program procedures
  use grid
  integer :: n, i, j
  read *, n
  call create(n)
  forall (i = 1:n, j = 0:n) u(i, j) = 10 * i + j
  !HPF$ INDEPENDENT
  do j = 0, n
    call accumulate(u(2, j), n - 1)
  end do
  w(1, :) = doubled(u(n, :))
  call halve(w(2, :))
  call show
  deallocate (w, u)
contains
  subroutine show
    print *, n, u, w, lbound(u)
  end subroutine
end program

subroutine accumulate(x, m)
  integer :: x(m)
  do i = 2, m
    x(i) = x(i) + x(i - 1)
  end do
end subroutine
