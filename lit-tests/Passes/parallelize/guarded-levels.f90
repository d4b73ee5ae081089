! Output in a loop over an undistributed dimension leaves the inner nests as they are, whether it is on or off.
! RUN: echo T | ccopt run -n 4 --fallback=error %s 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=serial:
! RUN: echo F | ccopt run -n 4 --fallback=error %s 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=serial:
! CHECK: 21600
! CHECK: traffic: {{[0-9]+}} messages, {{[0-9]?[0-9]}} bytes
program levels
  integer :: a(30, 20, 8), i, j, k
  logical :: verbose
  !HPF$ DISTRIBUTE a(*, BLOCK, *)
  read *, verbose
  do k = 1, 8
    if (verbose) print *, 'level', k
    do j = 1, 20
      do i = 1, 30
        a(i, j, k) = k
      end do
    end do
  end do
  print *, sum(a)
end program
