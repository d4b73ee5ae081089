! Labels the clusters of a random lattice, and looks for one that spans it.
! Each open site takes the greatest label among its neighbours until nothing changes.
program percolation
  implicit none
  integer, parameter :: n = 64
  real(8), parameter :: density = 0.62d0
  real(8) :: chance(n, n)
  integer, dimension(n, n) :: first, label, grown
  integer :: sweeps, spanning, i, j
  !HPF$ DISTRIBUTE label(*, BLOCK)
  !HPF$ ALIGN WITH label :: chance, first, grown

  call random_number(chance)
  forall (i = 1:n, j = 1:n) first(i, j) = i + n * (j - 1)
  label = merge(first, 0, chance < density)
  grown = 0
  sweeps = 0

  do
    sweeps = sweeps + 1
    where (label > 0)
      grown = max(label, eoshift(label, 1, dim=1), eoshift(label, -1, dim=1), &
          eoshift(label, 1, dim=2), eoshift(label, -1, dim=2))
    end where
    if (all(grown == label)) exit
    label = grown
  end do

  print '(i0, a, i0, a)', count(label == first), ' clusters after ', sweeps, ' sweeps'

  ! A cluster that touches the last column has a label from that column.
  spanning = maxval(label(:, 1))
  if (spanning > n * (n - 1)) then
    print '(a, i0, a)', 'a cluster of ', count(label == spanning), ' sites spans the lattice'
  else
    print '(a)', 'no cluster spans the lattice'
  end if
end program percolation
