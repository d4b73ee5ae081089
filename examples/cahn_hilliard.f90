! A binary mixture separates after a quench, by the Cahn-Hilliard-Cook equation.
! The thermal noise is a random flux, so the mean concentration does not change.
program cahn_hilliard
  implicit none
  integer, parameter :: n = 64, steps = 100
  integer(8), parameter :: multiplier = 48271, modulus = 2147483647
  real(8), parameter :: dt = 0.02d0, noise = 0.005d0
  real(8), dimension(n, n) :: c, potential, flux
  integer(8) :: seed(n, n)
  integer :: step, i, j
  !HPF$ DISTRIBUTE c(*, BLOCK)
  !HPF$ ALIGN WITH c :: potential, flux, seed

  forall (i = 1:n, j = 1:n) seed(i, j) = 1 + mod((104729_8 * (i + n * j))**2, modulus - 1)
  c = real(seed, 8) / modulus - 0.4d0

  do step = 1, steps
    potential = c**3 - c &
        - (cshift(c, 1, 1) + cshift(c, -1, 1) + cshift(c, 1, 2) + cshift(c, -1, 2) - 4 * c)

    seed = mod(seed * multiplier, modulus)
    flux = dt * (cshift(potential, 1, 1) - potential) + noise * (real(seed, 8) / modulus - 0.5d0)
    c = c + flux - cshift(flux, -1, 1)

    seed = mod(seed * multiplier, modulus)
    flux = dt * (cshift(potential, 1, 2) - potential) + noise * (real(seed, 8) / modulus - 0.5d0)
    c = c + flux - cshift(flux, -1, 2)

    if (mod(step, 25) == 0) then
      print '(a, i3, a, 2es16.8)', 'step ', step, ', mean and mean square', sum(c) / n**2, sum(c**2) / n**2
    end if
  end do
end program cahn_hilliard
