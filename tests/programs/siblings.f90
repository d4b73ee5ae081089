! ranks: 1 3
! An internal procedure sets variables of its host, and is copied into another that uses them.
program siblings
  integer :: calls, lim(3)
  character(4) :: tag
  real, allocatable :: hist(:)
  call outer
  call sub(4)
contains
  subroutine outer
    integer :: a(6)
!hpf$ distribute a(block)
    calls = 0; lim = 1; tag = 'none'; hist = [1.]
    call fill(a)
    a(:calls+lim(2)) = size(hist)
    print *, calls, a, tag
  end subroutine
  subroutine fill(x)
    integer :: x(:)
    calls = calls + 2; lim(2) = 3; tag = 'full'; hist = [hist, 2.]
    x = 7
  end subroutine
end
subroutine sub(n)
  integer :: w(n), k
  character(n) :: s
  call one
contains
  subroutine one
    integer :: a(6)
!hpf$ distribute a(block)
    k = 0; w = 0; s = 'a'
    call two(a)
    a(w(2):) = k + n
    print *, a, s
  end subroutine
  subroutine two(x)
    integer :: x(:)
    k = k + 1; w(2) = 3; s = 'bb'
    x = 1
  end subroutine
end
