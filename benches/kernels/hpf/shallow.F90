! The shallow-water equations on a periodic grid, by Sadourny's scheme with a time filter.
program shallow
  implicit none
  real(8), parameter :: fs = 4d-5, vortex = 22.5d0, slope = 1.8d-3, alpha = 1d-3
  real(8), dimension(N, N) :: u, v, p, unew, vnew, pnew, uold, vold, pold, cu, cv, z, h
  !HPF$ DISTRIBUTE (*, BLOCK) :: u, v, p, unew, vnew, pnew, uold, vold, pold, cu, cv, z, h
  integer :: i, j, step
  integer(8) :: start, finish, rate

  forall (i = 1:N, j = 1:N)
    u(i, j) = 1d-2 * mod(3 * i + 5 * j, 31)
    v(i, j) = 1d-2 * mod(7 * i + 2 * j, 29)
    p(i, j) = 5d4 + mod(i + 11 * j, 37)
  end forall
  uold = u
  vold = v
  pold = p
  call system_clock(start, rate)
  do step = 1, STEPS
    cu = 0.5d0 * (p + cshift(p, -1, 1)) * u
    cv = 0.5d0 * (p + cshift(p, -1, 2)) * v
    z = fs * (v - cshift(v, -1, 1) - u + cshift(u, -1, 2)) &
        / (p + cshift(p, -1, 1) + cshift(p, -1, 2) + cshift(cshift(p, -1, 1), -1, 2))
    h = p + 0.25d0 * (cshift(u, 1, 1)**2 + u**2 + cshift(v, 1, 2)**2 + v**2)

    unew = uold - slope * (h - cshift(h, -1, 1)) + vortex * (z + cshift(z, 1, 2)) &
           * (cv + cshift(cv, -1, 1) + cshift(cv, 1, 2) + cshift(cshift(cv, 1, 2), -1, 1))
    vnew = vold - slope * (h - cshift(h, -1, 2)) - vortex * (z + cshift(z, 1, 1)) &
           * (cu + cshift(cu, 1, 1) + cshift(cu, -1, 2) + cshift(cshift(cu, 1, 1), -1, 2))
    pnew = pold - slope * (cshift(cu, 1, 1) - cu + cshift(cv, 1, 2) - cv)

    uold = u + alpha * (unew - 2 * u + uold)
    vold = v + alpha * (vnew - 2 * v + vold)
    pold = p + alpha * (pnew - 2 * p + pold)
    u = unew
    v = vnew
    p = pnew
  end do
  print '(es22.14)', sum(u * u + v * v + 1d-6 * p)
  call system_clock(finish)
  write (0, *) dble(finish - start) / rate
end program shallow
