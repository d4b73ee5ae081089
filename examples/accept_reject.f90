! Draws Gaussian deviates by rejection from an exponential distribution.
! Each element has its own generator, and tries again until it is accepted.
program accept_reject
  implicit none
  integer, parameter :: n = 8192
  integer(8), parameter :: multiplier = 48271, modulus = 2147483647
  integer(8) :: seed(n)
  real(8) :: x(n), mean, variance
  logical :: pending(n)
  integer :: rounds, i
  !HPF$ DISTRIBUTE x(BLOCK)
  !HPF$ ALIGN (:) WITH x(:) :: seed, pending

  forall (i = 1:n) seed(i) = 1 + mod((104729_8 * i)**2, modulus - 1)
  x = 0
  pending = .true.
  rounds = 0

  do while (any(pending))
    rounds = rounds + 1
    seed = mod(seed * multiplier, modulus)
    where (pending) x = -log(real(seed, 8) / modulus)
    seed = mod(seed * multiplier, modulus)
    where (pending) pending = real(seed, 8) / modulus > exp(-(x - 1)**2 / 2)
  end do
  where (btest(seed, 9)) x = -x

  mean = sum(x) / n
  variance = sum((x - mean)**2) / (n - 1)
  print '(a, i0)', 'rounds: ', rounds
  print '(a, 2es16.8)', 'mean and variance:', mean, variance
  print '(a, es16.8)', 'correlation of neighbours:', sum((x - mean) * (cshift(x, 1) - mean)) / (n * variance)
end program accept_reject
