! ranks: 1 4
! Time levels that MOD picks are different elements.
program modular_levels
  implicit none
  integer :: u(0:31, 0:31, 0:2), i, j, t
  !HPF$ DISTRIBUTE u(BLOCK, BLOCK, *)
  forall (i=0:31, j=0:31, t=0:2) u(i, j, t) = mod(i * i + 3 * j + t, 7)
  do t = 1, 8
    do j = 1, 30
      do i = 1, 30
        u(i, j, mod(t + 1, 3)) = mod(sum(u(i - 1:i + 1, j - 1:j + 1, mod(t, 3))) + u(i + 1, j, mod(t + 2, 3)), 11)
      end do
    end do
  end do
  print *, sum(u, mask=u > 4), u(7, 9, :)
end program
