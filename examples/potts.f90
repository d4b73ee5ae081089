! The three-state Potts model on a periodic lattice, by the Metropolis method.
! Sites of one colour of a chequerboard are not neighbours, so they change together.
program potts
  implicit none
  integer, parameter :: n = 64, states = 3, sweeps = 100
  integer(8), parameter :: multiplier = 48271, modulus = 2147483647
  real(8), parameter :: beta = 1.2d0
  integer, dimension(n, n) :: spin, trial, neighbour, gain, colour
  integer(8) :: seed(n, n)
  integer :: sweep, turn, state, bonds, i, j
  !HPF$ DISTRIBUTE spin(*, BLOCK)
  !HPF$ ALIGN WITH spin :: trial, neighbour, gain, colour, seed

  forall (i = 1:n, j = 1:n)
    colour(i, j) = mod(i + j, 2)
    seed(i, j) = 1 + mod((104729_8 * (i + n * j))**2, modulus - 1)
  end forall
  spin = int(mod(seed, int(states, 8)))

  do sweep = 1, sweeps
    do turn = 0, 1
      seed = mod(seed * multiplier, modulus)
      trial = int(seed * states / modulus)

      ! The number of bonds that the trial state would gain.
      neighbour = cshift(spin, 1, 1)
      gain = merge(1, 0, neighbour == trial) - merge(1, 0, neighbour == spin)
      neighbour = cshift(spin, -1, 1)
      gain = gain + merge(1, 0, neighbour == trial) - merge(1, 0, neighbour == spin)
      neighbour = cshift(spin, 1, 2)
      gain = gain + merge(1, 0, neighbour == trial) - merge(1, 0, neighbour == spin)
      neighbour = cshift(spin, -1, 2)
      gain = gain + merge(1, 0, neighbour == trial) - merge(1, 0, neighbour == spin)

      seed = mod(seed * multiplier, modulus)
      where (colour == turn .and. seed < modulus * exp(beta * gain)) spin = trial
    end do

    if (mod(sweep, 25) == 0) then
      bonds = count(spin == cshift(spin, 1, 1)) + count(spin == cshift(spin, 1, 2))
      print '(a, i3, a, f9.6)', 'sweep ', sweep, ', energy of a site ', -real(bonds, 8) / n**2
    end if
  end do

  do state = 0, states - 1
    print '(a, i0, a, i0)', 'sites in state ', state, ': ', count(spin == state)
  end do
end program potts
