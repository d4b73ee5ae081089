! ranks: 1 3 4
! Subscripts that conditions choose, or that MIN and MAX keep within bounds, stay in the halo.
program upwind
  implicit none
  integer, allocatable :: a(:, :), b(:, :), flux(:, :)
  !HPF$ DISTRIBUTE a(BLOCK, BLOCK)
  !HPF$ ALIGN (i, j) WITH a(i, j) :: b, flux
  integer :: n, j, k, far, donor, step

  n = 20 + command_argument_count()
  allocate (a(-1:n + 2, -1:n + 2), b(-1:n + 2, -1:n + 2), flux(-1:n + 2, -1:n + 2))
  forall (j=-1:n + 2, k=-1:n + 2) a(j, k) = j * j + 3 * k
  b = 0
  do step = 1, 3
    flux = modulo(a, 3) - 1
    do k = 1, n + 2
      do j = 1, n
        donor = k
        if (flux(j, k) > 0) then
          far = k - 2
          if (j > 4) donor = k - 1
        else
          far = min(k + 1, n + 2)
        end if
        b(j, k) = a(j, donor) - 2 * a(merge(j - 1, j + 1, flux(j, k) < 0), far)
      end do
    end do
    do k = -1, n + 2
      do j = 1, n
        a(j, k) = modulo(b(j, min(k + 1, n + 2)) + b(j, max(k - 3, -1)), 101)
      end do
    end do
    print *, sum(a), sum(b)
  end do
end program
