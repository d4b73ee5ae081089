! A loop that reads one element of its own column is no recurrence, and keeps running down the column.
! RUN: ccopt analyze -n 2 %s --report %t.json
! RUN: FileCheck %s < %t.json
! CHECK-NOT: [interleave]
! CHECK: "remarks"
! CHECK-NOT: [interleave]
integer, parameter :: n = 400
real(8) :: a(n, n), column(n)
!HPF$ DISTRIBUTE a(*, CYCLIC)
a = 1
do k = 1, n - 1
  column(k+1:n) = a(k+1:n, k) / a(k, k)
  do j = k + 1, n
    do i = k + 1, n
      a(i, j) = a(i, j) - column(i) * a(k, j)
    end do
  end do
end do
print *, a(n, n)
end
