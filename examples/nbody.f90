! Bodies move under gravity, with every pair's force summed directly.
! A copy of the bodies travels round a ring, and meets each body once.
program nbody
  implicit none
  integer, parameter :: n = 64, steps = 100, mass = 4
  real(8), parameter :: dt = 0.005d0, softening = 0.05d0
  real(8), dimension(n, 4) :: body, visitor
  real(8), dimension(n, 3) :: velocity, force
  real(8) :: pull(n)
  integer :: step, turn, i, k
  !HPF$ DISTRIBUTE body(BLOCK, *)
  !HPF$ ALIGN (i, *) WITH body(i, *) :: visitor, velocity, force
  !HPF$ ALIGN pull(i) WITH body(i, *)

  ! A body is three coordinates and a mass. They start on a turning spiral.
  forall (i = 1:n)
    body(i, 1) = sqrt(real(i, 8) / n) * cos(2.4d0 * i)
    body(i, 2) = sqrt(real(i, 8) / n) * sin(2.4d0 * i)
    body(i, 3) = 0.1d0 * sin(7d0 * i)
    body(i, mass) = (1 + 0.5d0 * mod(i, 3)) / n
  end forall
  velocity(:, 1) = -body(:, 2)
  velocity(:, 2) = body(:, 1)
  velocity(:, 3) = 0

  do step = 1, steps
    force = 0
    visitor = body
    do turn = 1, n - 1
      visitor = cshift(visitor, 1, dim=1)
      pull = visitor(:, mass) / sqrt(sum((visitor(:, 1:3) - body(:, 1:3))**2, dim=2) + softening**2)**3
      forall (i = 1:n, k = 1:3) force(i, k) = force(i, k) + pull(i) * (visitor(i, k) - body(i, k))
    end do
    velocity = velocity + dt * force
    body(:, 1:3) = body(:, 1:3) + dt * velocity

    if (mod(step, 25) == 0) then
      print '(a, i3, a, 2es16.8)', 'step ', step, ', kinetic energy and angular momentum', &
          sum(spread(body(:, mass), 2, 3) * velocity**2) / 2, &
          sum(body(:, mass) * (body(:, 1) * velocity(:, 2) - body(:, 2) * velocity(:, 1)))
    end if
  end do
end program nbody
