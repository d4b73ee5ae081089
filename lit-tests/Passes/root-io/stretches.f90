! What rank 0 sets between two exchanges travels in one broadcast, and output needs none.
! RUN: %emit-hlfir %s -o - | ccopt-opt --root-io | FileCheck %s --implicit-check-not=comm.

! CHECK-LABEL: func.func @_QPoutput
! CHECK: hpf.rank
! CHECK: fir.if
! CHECK-COUNT-2: BeginExternalListOutput
! CHECK-NOT: fir.call @_FortranAioBegin
subroutine output(n)
  print *, n
  print *, n + 1
end

! CHECK-LABEL: func.func @_QPscalars
! CHECK-COUNT-2: BeginExternalListInput
! CHECK: comm.broadcast %{{.*}} bytes %c16
subroutine scalars(n, x, z)
  complex :: z
  read *, n, x
  read *, z
end

! A large array is broadcast from where it is.
! CHECK-LABEL: func.func @_QPbulk
! CHECK: RandomNumber
! CHECK-NOT: memcpy
! CHECK: comm.broadcast
subroutine bulk(x)
  real :: x(10000)
  call random_number(x)
end

! A loop that may read any amount into one variable broadcasts in each iteration.
! CHECK-LABEL: func.func @_QPtotal
! CHECK: fir.do_loop
! CHECK: BeginExternalListInput
! CHECK: comm.broadcast
! CHECK: arith.addf
subroutine total(n, sum)
  do i = 1, n
    read *, x
    sum = sum + x
  end do
end

! CHECK-LABEL: func.func @_QPinternal
! CHECK-NOT: hpf.rank
! CHECK: return
subroutine internal(text, n)
  character(8) :: text
  write (text, '(i8)') n
end

! Mathematics runs on every rank, even where it is a call of the C library.
! CHECK-LABEL: func.func @_QPmathematics
! CHECK-NOT: hpf.rank
! CHECK: return
subroutine mathematics(x, z, n)
  complex :: z
  n = nint(aint(x) + gamma(x) + abs(sqrt(z) / z))
end
