! ranks: 1 3 4; fallback: allowed
! Optional dummies as the optional arguments of intrinsics, and names for parts of mapped arrays.
module tools
contains
  subroutine report(x, mask, edge)
    integer :: x(:)
    logical, optional :: mask(:)
    integer, optional :: edge
    print *, sum(x, mask=mask), maxval(x, mask=mask), minloc(x, mask=mask)
    print *, eoshift(x, 2, boundary=edge)
  end subroutine
  subroutine twice(x, n)
    integer :: x(n, *)
    x(:, 2) = 2*x(:, 1)
  end subroutine
end module

program absent_arguments
  use tools
  integer :: a(7), m(4, 3), i, n
  logical, allocatable :: unallocated(:)
!hpf$ distribute a(block)
!hpf$ distribute m(block, cyclic)
  forall (i = 1:7) a(i) = mod(5*i, 7)
  call report(a)
  call report(a, a > 2, 9)
  call report(a, unallocated)
  do i = 1, 6
    associate (here => a(i), next => a(i + 1))
      next = next + here
    end associate
  end do
  associate (odd => a(1::2))
    odd = -odd
    print *, a, is_contiguous(odd)
  end associate
  m = 1
  n = count(a < 0) + 2
  call twice(m, n)
  print *, m
end program
