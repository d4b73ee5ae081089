! ranks: 1 3
! An upwind flux is set in every branch, and so is private. The second is not set in one of them.
program branches
  implicit none
  integer :: q(0:9, 8), flux(9), stale(9), i, j
  !HPF$ DISTRIBUTE q(*, BLOCK)
  forall (i = 0:9, j = 1:8) q(i, j) = mod(7 * i * i + 3 * j, 11) - 5
  do j = 1, 8
    do i = 1, 9
      if (q(i, j) > 0) then
        flux(i) = q(i - 1, j)
      else if (q(i, j) < -2) then
        flux(i) = q(i, j)
      else
        flux(i) = 0
      end if
    end do
    do i = 1, 8
      q(i, j) = q(i, j) + flux(i) - flux(i + 1)
    end do
  end do
  print *, q
  stale = 1
  do j = 1, 8
    do i = 1, 9
      if (q(i, j) > 0) then
        stale(i) = q(i - 1, j)
      else if (q(i, j) < -2) then
        stale(i) = q(i, j)
      end if
    end do
    do i = 1, 8
      q(i, j) = q(i, j) + stale(i) - stale(i + 1)
    end do
  end do
  print *, q
end program
