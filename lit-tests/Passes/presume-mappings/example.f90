! RUN: %show %s drop-dead-stores --presume-mappings
real, pointer :: p(:), q(:)
!HPF$ DISTRIBUTE (BLOCK) :: p, q
common p, q
do i = 1, 9
  p(i) = q(i)
end do
end
!| %0 = hpf.inherit "q" (s0:s1) from %1 [%2, %3] {hpf.family = "@__BLNK__+48"}
!|-%4 = hpf.bind %1, %0 {hpf.family = "@__BLNK__+48"}
!| %5 = fir.load %p
!| …
!| %6 = hpf.inherit "p" (s0:s1) from %7 [%8, %9] {hpf.family = "@__BLNK__"}
!|-%10 = hpf.bind %7, %6 {hpf.family = "@__BLNK__"}
!|+%11 = hpf.bind %1, %0 {hpf.exclusive}
!|+%12 = hpf.bind %7, %6 {hpf.exclusive}
!| fir.do_loop %arg0 = %c1 to %c9 step %c1 {
!| …
!| }
!|+hpf.unbind %12
!|+hpf.unbind %11
!| return
