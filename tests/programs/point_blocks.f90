! ranks: 1 3
! A long procedure works on the values of one grid point, and on a block of a work array.
program blocks
  implicit none
  integer :: u(5, 6, 7), jacobian(5, 5, 6, 7), work(5, 5, 0:6), i, j, l, k
  !HPF$ DISTRIBUTE u(*, *, BLOCK)
  !HPF$ DISTRIBUTE jacobian(*, *, *, BLOCK)
  forall (l = 1:5, i = 1:6, j = 1:7) u(l, i, j) = mod(l + 3 * i + 5 * j * j, 11)
  forall (l = 1:5, k = 1:5, i = 1:6, j = 1:7) jacobian(l, k, i, j) = mod(l * k + i * j, 3)
  do j = 1, 7
    do i = 1, 6
      work(:, :, i) = mod(i + j, 4)
    end do
    do i = 1, 6
      call eliminate(work(1, 1, i), u(1, i, j))
      call eliminate(jacobian(1, 1, i, j), u(1, i, j))
    end do
  end do
  ! These values straddle two grid points.
  do j = 1, 7
    call eliminate(jacobian(1, 1, 1, j), u(3, 2, j))
  end do
  print *, u, jacobian, work(:, :, 1:)
end program

subroutine eliminate(m, r)
  implicit none
  integer :: m(5, 5), r(5)
  r(1) = mod(r(1) - m(1, 2) * r(2) / 3 + m(1, 1) * m(2, 2) - m(2, 1) * r(1), 97)
  m(2, 1) = mod(m(2, 1) + r(1), 7)
  r(1) = mod(r(1) - m(1, 3) * r(3) / 4 + m(1, 1) * m(3, 3) - m(3, 1) * r(1), 97)
  m(3, 1) = mod(m(3, 1) + r(1), 7)
  r(1) = mod(r(1) - m(1, 4) * r(4) / 5 + m(1, 1) * m(4, 4) - m(4, 1) * r(1), 97)
  m(4, 1) = mod(m(4, 1) + r(1), 7)
  r(1) = mod(r(1) - m(1, 5) * r(5) / 6 + m(1, 1) * m(5, 5) - m(5, 1) * r(1), 97)
  m(5, 1) = mod(m(5, 1) + r(1), 7)
  r(2) = mod(r(2) - m(2, 1) * r(1) / 3 + m(2, 2) * m(1, 1) - m(1, 2) * r(2), 97)
  m(1, 2) = mod(m(1, 2) + r(2), 7)
  r(2) = mod(r(2) - m(2, 3) * r(3) / 5 + m(2, 2) * m(3, 3) - m(3, 2) * r(2), 97)
  m(3, 2) = mod(m(3, 2) + r(2), 7)
  r(2) = mod(r(2) - m(2, 4) * r(4) / 6 + m(2, 2) * m(4, 4) - m(4, 2) * r(2), 97)
  m(4, 2) = mod(m(4, 2) + r(2), 7)
  r(2) = mod(r(2) - m(2, 5) * r(5) / 7 + m(2, 2) * m(5, 5) - m(5, 2) * r(2), 97)
  m(5, 2) = mod(m(5, 2) + r(2), 7)
  r(3) = mod(r(3) - m(3, 1) * r(1) / 4 + m(3, 3) * m(1, 1) - m(1, 3) * r(3), 97)
  m(1, 3) = mod(m(1, 3) + r(3), 7)
  r(3) = mod(r(3) - m(3, 2) * r(2) / 5 + m(3, 3) * m(2, 2) - m(2, 3) * r(3), 97)
  m(2, 3) = mod(m(2, 3) + r(3), 7)
  r(3) = mod(r(3) - m(3, 4) * r(4) / 7 + m(3, 3) * m(4, 4) - m(4, 3) * r(3), 97)
  m(4, 3) = mod(m(4, 3) + r(3), 7)
  r(3) = mod(r(3) - m(3, 5) * r(5) / 8 + m(3, 3) * m(5, 5) - m(5, 3) * r(3), 97)
  m(5, 3) = mod(m(5, 3) + r(3), 7)
  r(4) = mod(r(4) - m(4, 1) * r(1) / 5 + m(4, 4) * m(1, 1) - m(1, 4) * r(4), 97)
  m(1, 4) = mod(m(1, 4) + r(4), 7)
  r(4) = mod(r(4) - m(4, 2) * r(2) / 6 + m(4, 4) * m(2, 2) - m(2, 4) * r(4), 97)
  m(2, 4) = mod(m(2, 4) + r(4), 7)
  r(4) = mod(r(4) - m(4, 3) * r(3) / 7 + m(4, 4) * m(3, 3) - m(3, 4) * r(4), 97)
  m(3, 4) = mod(m(3, 4) + r(4), 7)
  r(4) = mod(r(4) - m(4, 5) * r(5) / 9 + m(4, 4) * m(5, 5) - m(5, 4) * r(4), 97)
  m(5, 4) = mod(m(5, 4) + r(4), 7)
  r(5) = mod(r(5) - m(5, 1) * r(1) / 6 + m(5, 5) * m(1, 1) - m(1, 5) * r(5), 97)
  m(1, 5) = mod(m(1, 5) + r(5), 7)
  r(5) = mod(r(5) - m(5, 2) * r(2) / 7 + m(5, 5) * m(2, 2) - m(2, 5) * r(5), 97)
  m(2, 5) = mod(m(2, 5) + r(5), 7)
  r(5) = mod(r(5) - m(5, 3) * r(3) / 8 + m(5, 5) * m(3, 3) - m(3, 5) * r(5), 97)
  m(3, 5) = mod(m(3, 5) + r(5), 7)
  r(5) = mod(r(5) - m(5, 4) * r(4) / 9 + m(5, 5) * m(4, 4) - m(4, 5) * r(5), 97)
  m(4, 5) = mod(m(4, 5) + r(5), 7)
  r = mod(r, 50)
end subroutine
