! Molecular dynamics with a neighbour list, as in the Perfect Club's MDG.
! Each pair is listed once, so an iteration adds to the force on both of its molecules.
program mdg
  implicit none
  integer, parameter :: side = 12, n = side**3, most = 80, steps = 1000, renewal = 10
  real(8), parameter :: spacing = 1.15d0, box = side * spacing, cutoff = 2.2d0, skin = 0.3d0, dt = 4d-3
  real(8), dimension(3, n) :: x, v, f
  real(8) :: d(3), square, inverse, push, energy
  integer :: partner(most, n), partners(n), step, i, j, k
  !HPF$ DISTRIBUTE x(*, BLOCK)
  !HPF$ ALIGN (*, i) WITH x(*, i) :: v, f, partner
  !HPF$ ALIGN partners(i) WITH x(*, i)

  forall (k = 1:3, i = 1:n)
    x(k, i) = spacing * mod((i - 1) / side**(k - 1), side)
    v(k, i) = 0.5d0 * sin(real(3 * i * i + k * i, 8))
  end forall

  do step = 0, steps - 1
    if (mod(step, renewal) == 0) then
      ! Of two molecules, each lists the other half of the time.
      !HPF$ INDEPENDENT, NEW(j, k, d)
      do i = 1, n
        k = 0
        do j = 1, n
          if (j /= i .and. (j > i .eqv. mod(i + j, 2) == 0)) then
            d = x(:, i) - x(:, j)
            d = d - box * anint(d / box)
            if (sum(d**2) < (cutoff + skin)**2) then
              k = k + 1
              partner(k, i) = j
            end if
          end if
        end do
        partners(i) = k
      end do
    end if

    f = 0
    energy = 0
    !HPF$ INDEPENDENT, NEW(j, k, d, square, inverse, push), REDUCTION(f, energy)
    do i = 1, n
      do k = 1, partners(i)
        j = partner(k, i)
        d = x(:, i) - x(:, j)
        d = d - box * anint(d / box)
        square = sum(d**2)
        if (square < cutoff**2) then
          inverse = 1 / square**3
          energy = energy + 4 * inverse * (inverse - 1)
          push = 24 * inverse * (2 * inverse - 1) / square
          f(:, i) = f(:, i) + push * d
          f(:, j) = f(:, j) - push * d
        end if
      end do
    end do
    v = v + dt * f
    x = x + dt * v
    if (mod(step + 1, steps / 4) == 0) then
      print '(a, i4, a, 2es16.8)', 'step ', step + 1, ', potential and kinetic energy', energy, sum(v**2) / 2
    end if
  end do
end program mdg
