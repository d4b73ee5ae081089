! Fields are mapped together. A work array that is refilled for each line, and a table, stay on every rank.
! RUN: ccopt analyze --auto -n 2 %s 2>&1 | FileCheck %s --implicit-check-not='{{mapping: .*(lower|width)}}' --implicit-check-not=fallback
! CHECK: about {{100|9[0-9]}}% of the work
! CHECK-DAG: mapping: !HPF$ DISTRIBUTE tile%u(*,*,BLOCK)
! CHECK-DAG: mapping: !HPF$ ALIGN tile%f(i1,i2,i3) WITH tile%u(i1,i2,i3)
module tiles
  type tile
    integer :: n
    real(8), allocatable :: u(:, :, :), f(:, :, :)
  end type
  type(tile), allocatable :: all(:)
  real(8) :: lower(0:200), width(0:200)
  integer :: inner
contains
  subroutine solve(n, u, f)
    real(8) :: u(0:n, 0:n, 0:n), f(0:n, 0:n, 0:n)
    do k = 1, inner
      do j = 1, inner
        lower(0) = 1
        do i = 1, inner
          lower(i) = 1 / (4 + width(k) * f(i, j, k) - lower(i - 1))
        end do
        do i = n - 1, 1, -1
          u(i, j, k) = lower(i) * (f(i, j, k - 1) + f(i, j, k + 1) + u(i + 1, j, k))
        end do
      end do
    end do
  end subroutine
end module

program planes
  use tiles
  read *, number, n, inner
  allocate(all(number))
  do k = 0, 200
    width(k) = 1d0 / (k + 1)
  end do
  do i = 1, size(all)
    all(i)%n = n
    allocate(all(i)%u(0:n, 0:n, 0:n), all(i)%f(0:n, 0:n, 0:n))
    all(i)%u = 0
    all(i)%f = i
  end do
  do istep = 1, 100
    do i = 1, size(all)
      call solve(all(i)%n, all(i)%u, all(i)%f)
    end do
  end do
  print *, maxval(all(1)%u)
end program
