! A product whose loops go through tiles, one of which is copied.
program tiles
  implicit none
  integer, parameter :: n = 24
  integer :: a(n, n), b(n, n), c(n, n), i, j
  !HPF$ DISTRIBUTE (*, BLOCK) :: b, c
  forall (i = 1:n, j = 1:n)
    a(i, j) = i - 2 * j
    b(i, j) = mod(i * j, 7)
  end forall
  c = 0
  call multiply(4 + command_argument_count())
  print *, sum(c), c(3, 17), maxloc(c)
contains
  subroutine multiply(side)
    integer :: side, tile(side, side), i, j, k, jt, kt
    !HPF$ DISTRIBUTE tile(*, BLOCK)
    do jt = 1, n, side
      do kt = 1, n, side
        tile = b(kt:kt + side - 1, jt:jt + side - 1)
        do j = jt, jt + side - 1
          do k = kt, kt + side - 1
            do i = 1, n
              c(i, j) = c(i, j) + a(i, k) * tile(1 + k - kt, 1 + j - jt)
            end do
          end do
        end do
      end do
    end do
  end subroutine
end
