! ranks: 1 3
! Work arrays under the names, bounds and shapes that procedures give them.
module steps
contains
  subroutine fill(w, column)
    integer :: w(0:), column(:), i
    do i = 0, 5
      w(i) = column(i + 1) + i
    end do
  end subroutine

  subroutine table(t, n, m, column)
    integer :: n, m, t(-1:n - 2, m), column(6), i, k
    do k = 1, m
      do i = 1, n
        t(i - 2, k) = column(i) * k
      end do
    end do
  end subroutine

  subroutine tail(w, value)
    integer :: w(*), value, i
    do i = 1, 3
      w(i) = value + i
    end do
  end subroutine

  ! Its work array is set only in some iterations, and is new in each call.
  subroutine pairs(a, m, n)
    integer :: m, n, a(m, n), apart(m), i, j
    do j = 1, n
      if (mod(j, 3) > 0) then
        call fill(apart, a(:, j))
        do i = 1, m
          a(i, j) = mod(apart(m + 1 - i), 29)
        end do
      end if
    end do
  end subroutine
end module

program work_dummies
  use steps
  implicit none
  integer :: a(6, 9), w(3:11), t(4, 2:4), i, j, k
  !HPF$ DISTRIBUTE a(*, BLOCK)
  forall (i = 1:6, j = 1:9) a(i, j) = mod(i * i + 5 * j, 11)
  do j = 1, 9
    call fill(w, a(:, j))
    call tail(w(9), j)
    call table(t, 4, 3, a(:, j))
    a(1, j) = w(3) + 2 * w(8) + 3 * w(9) + 4 * w(11) + t(1, 2) + 5 * t(4, 4)
  end do
  print *, a
  do k = 1, 2
    call pairs(a, 6, 9)
    call pairs(a, 6, 8)
  end do
  print *, a
  ! These dummies are not their whole actuals, and the iterations are not shared out.
  do k = 1, 2
    call table(t, 3, 4, a(:, k))
    call fill(w(5:10), a(:, k))
    print *, t, w
  end do
end program work_dummies
