! Offsets come from constant tables, in loops over directions that are innermost or outermost.
program directions
  implicit none
  integer, parameter :: n = 11, cx(0:4) = [0, 1, 0, -1, 0], back(0:4) = [0, 3, 4, 1, 2]
  integer :: cy(0:4) = [0, 0, 1, 0, -1], changed(0:4) = [0, 0, 1, 0, -1]
  integer, dimension(n, n, 0:4) :: f, g
  !HPF$ DISTRIBUTE (BLOCK, BLOCK, *) :: f, g
  integer :: here(0:4), i, j, q, step
  forall (i = 1:n, j = 1:n, q = 0:4) f(i, j, q) = i + 3 * j * j + 7 * q
  g = f
  do step = 1, 3
    do j = 2, n - 1
      do i = 2, n - 1
        do q = 0, 4
          here(q) = f(i - cx(q), j - cy(q), q)
        end do
        do q = 0, 4
          g(i, j, q) = mod(here(q) + 2 * here(back(q)), 1009)
        end do
      end do
    end do
    do q = 0, 4
      f(:, :, q) = cshift(cshift(g(:, :, back(q)), -cx(q), 1), changed(q), 2)
    end do
    changed(step) = 2
  end do
  print *, here, sum(f), f(2, 3, :), f(n, 1, :)
end
