! In shared memory, a regular section comes ahead of its loop in whole blocks. Here rank 1 reads row 32, which has
! one element in each of 50 blocks of 128 bytes, and rank 0 reads nothing of rank 1.
! RUN: ccopt run -n 2 --comm=dsm --report %t.json %s 2>&1 | FileCheck %s
! RUN: FileCheck %s --check-prefix=BYTES < %t.json
! CHECK: shared: this loop has 'a' in shared memory
! BYTES: "bytes":{{ ?}}64{{[0-9][0-9]}}
real(8), dimension(64, 50) :: a, b
!HPF$ DISTRIBUTE (BLOCK, *) :: a, b
a = 1
b(2:, :) = a(:63, :)
end
