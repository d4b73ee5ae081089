! ranks: 1 3 4; options: --disable=copy-procedures
! Procedures that take handles: with several mappings and sizes, one array twice, and a section.
module kernels
  implicit none
  integer, allocatable :: source(:, :)
  !HPF$ DISTRIBUTE source(*, BLOCK)
contains
  subroutine relax(n, old, new)
    integer :: n, old(0:n + 1, 0:n + 1), new(0:n + 1, 0:n + 1)
    new(1:n, 1:n) = mod(old(0:n - 1, 1:n) + old(1:n, 2:n + 1) + old(1:n, 0:n - 1), 71)
  end subroutine

  subroutine twice(n, x, y)
    integer :: n, x(0:n + 1, 0:n + 1), y(0:n + 1, 0:n + 1)
    call relax(n, x, y)
    call relax(n, y, x)
  end subroutine

  subroutine force(x)
    integer :: x(:, :)
    x(:8, :8) = x(:8, :8) + source
    source = mod(source * 3, 7)
  end subroutine

  integer function total(x)
    integer, intent(in) :: x(:, :)
    total = sum(x * x)
  end function

  recursive subroutine coarsen(n, u)
    integer, intent(in) :: n
    integer :: u(0:n + 1, 0:n + 1), v(0:n + 1, 0:n + 1), c(0:n / 2 + 1, 0:n / 2 + 1)
    !HPF$ DISTRIBUTE (*, BLOCK) :: u, c
    !HPF$ ALIGN v(i, j) WITH u(i, j)
    v = 0
    call twice(n, u, v)
    if (n < 4) return
    c = 0
    c(1:n / 2, 1:n / 2) = u(2:n:2, 2:n:2)
    call coarsen(n / 2, c)
    u(2:n:2, 2:n:2) = c(1:n / 2, 1:n / 2)
  end subroutine
end module

program shared_procedures
  use kernels
  implicit none
  integer :: a(0:17, 0:17), b(0:17, 0:17), c(10, 10), d(10, 10), i, j
  !HPF$ DISTRIBUTE (*, BLOCK) :: a, b
  !HPF$ DISTRIBUTE c(BLOCK, BLOCK)
  !HPF$ DISTRIBUTE d(CYCLIC, *)

  allocate (source(8, 8), source=2)
  forall (i = 0:17, j = 0:17) a(i, j) = i * j + i
  b = 1
  c = a(1:10, 1:10)
  d = 3
  call twice(16, a, b)
  call twice(8, c, d)
  call twice(8, d, c)
  call twice(6, a, b)
  call relax(16, a, a)
  call force(a)
  call force(d)
  call force(b(2:, 3:))
  call coarsen(16, a)
  print *, total(a), total(b), total(c), total(d), total(a(::2, 3:)), sum(source)
end program
