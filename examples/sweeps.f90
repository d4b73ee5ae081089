! Smooths a grid along its rows, and transposes it now and then to smooth the other way.
! The smoothing talks to two neighbours and the transpose to everyone, so on 8 ranks they are
! quicker in two phases than in one. Compare --phases cost with --phases greedy.
program sweeps
  implicit none
  integer, parameter :: n = 128, turns = 4, steps = 100
  real(8) :: u(n, n), next(n, n)
  integer :: i, j, turn, step
  !HPF$ DISTRIBUTE u(*, BLOCK)
  !HPF$ ALIGN next(i, j) WITH u(i, j)

  forall (i = 1:n, j = 1:n) u(i, j) = mod(i * j, 17)

  do turn = 1, turns
    do step = 1, steps
      next(:, 2:n-1) = (u(:, 1:n-2) + 2 * u(:, 2:n-1) + u(:, 3:n)) / 4
      u(:, 2:n-1) = next(:, 2:n-1)
    end do
    forall (i = 1:n, j = 1:n) next(i, j) = u(j, i)
    u = next
  end do

  print '(a, f0.6)', 'mean: ', sum(u) / n**2
end program sweeps
