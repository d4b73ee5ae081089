! MATMUL of large real matrices calls the kernel under any mapping, and no rank gets a whole factor.
! RUN: ccopt build -n 4 '-DMAPPING=(BLOCK,BLOCK)' --emit emit-spmd %s | FileCheck %s
! RUN: ccopt build -n 1 '-DMAPPING=(*,BLOCK)' --emit emit-spmd %s | FileCheck %s
! RUN: ccopt build -n 3 '-DMAPPING=(*,CYCLIC)' --emit emit-spmd %s | FileCheck %s
! RUN: ccopt run -n 4 '-DMAPPING=(BLOCK,BLOCK)' %s 2>&1 | FileCheck %s --check-prefix=SUMMA
! CHECK: call @ccopt_multiply
! Each rank gets a quarter of each factor, which has 512 * 512 * 8 bytes.
! SUMMA: traffic: 8 messages, 4194304 bytes
real(8), dimension(512, 512) :: a, b, c
!HPF$ DISTRIBUTE MAPPING :: a, b, c
a = 1
b = 2
c = matmul(a, b)
end
