! Particle-mesh gravity in a square. Each step shares the particles' mass among the corners
! of their cells, relaxes the potential, and reads the force at each particle's cell.
program particle_mesh
  implicit none
  integer, parameter :: cells = 256, n = 16384, steps = 200, sweeps = 100
  real(8), parameter :: dt = 0.125d0, gravity = 0.2d0
  real(8), dimension(0:cells-1, 0:cells-1) :: density, potential
  real(8), dimension(n) :: x, y, u, v
  real(8) :: s, t
  integer :: step, sweep, p, i, j, right, up
  !HPF$ DISTRIBUTE (*, BLOCK) :: density, potential
  !HPF$ DISTRIBUTE (BLOCK) :: x, y, u, v

  forall (p = 1:n)
    x(p) = cells * (0.5d0 + 0.45d0 * sin(2.4d0 * p))
    y(p) = cells * (p - 0.5d0) / n
  end forall
  u = 0
  v = 0
  potential = 0

  do step = 1, steps
    density = -real(n, 8) / cells**2
    !HPF$ INDEPENDENT, NEW(i, j, right, up, s, t), REDUCTION(density)
    do p = 1, n
      i = int(x(p))
      j = int(y(p))
      right = mod(i + 1, cells)
      up = mod(j + 1, cells)
      s = x(p) - i
      t = y(p) - j
      density(i, j) = density(i, j) + (1 - s) * (1 - t)
      density(right, j) = density(right, j) + s * (1 - t)
      density(i, up) = density(i, up) + (1 - s) * t
      density(right, up) = density(right, up) + s * t
    end do

    do sweep = 1, sweeps
      potential = (eoshift(potential, 1, dim=1) + eoshift(potential, -1, dim=1) &
                   + eoshift(potential, 1, dim=2) + eoshift(potential, -1, dim=2) - gravity * density) / 4
    end do

    !HPF$ INDEPENDENT, NEW(i, j)
    do p = 1, n
      i = int(x(p))
      j = int(y(p))
      u(p) = u(p) - dt * (potential(mod(i + 1, cells), j) - potential(i, j))
      v(p) = v(p) - dt * (potential(i, mod(j + 1, cells)) - potential(i, j))
      x(p) = modulo(x(p) + dt * u(p), real(cells, 8))
      y(p) = modulo(y(p) + dt * v(p), real(cells, 8))
    end do
    if (mod(step, steps / 4) == 0) then
      print '(a, i3, a, 2es16.8)', 'step ', step, ', kinetic and potential energy', &
          sum(u**2 + v**2) / 2, sum(density * potential) / 2
    end if
  end do
end program particle_mesh
