! RUN: %show %s split-loops --root-io
read *, n
print *, 2 * n
end
!| func.func @_QQmain() {
!|-  %0 = fir.call @_FortranAioBeginExternalListInput(%c5, %1, %c2)
!|-  %2 = fir.call @_FortranAioInputInteger(%0, %n, %c4)
!|-  %3 = fir.call @_FortranAioEndIoStatement(%0)
!|-  %4 = fir.call @_FortranAioBeginExternalListOutput(%c6, %5, %c3)
!|-  %6 = fir.load %n
!|-  %7 = arith.muli %c2, %6
!|-  %8 = fir.call @_FortranAioOutputInteger32(%4, %7)
!|-  %9 = fir.call @_FortranAioEndIoStatement(%4)
!|+  %10 = hpf.rank
!|+  %11 = arith.cmpi eq, %10, %c0
!|+  %12 = arith.cmpi ne, %10, %c0
!|+  fir.store %c0 to %13
!|+  fir.if %11 {
!|+    %14 = fir.call @_FortranAioBeginExternalListInput(%c5, %15, %c2)
!|+    %16 = fir.call @_FortranAioInputInteger(%14, %n, %c4)
!|+    %17 = fir.load %13
!|+    %18 = arith.addi %17, %c4
!|+    %19 = fir.coordinate_of %20, %17
!|+    "llvm.intr.memcpy"(%19, %n, %c4) <{isVolatile = false}>
!|+    fir.store %18 to %13
!|+    %21 = fir.call @_FortranAioEndIoStatement(%14)
!|+    %22 = fir.call @_FortranAioBeginExternalListOutput(%c6, %23, %c3)
!|+    %24 = fir.load %n
!|+    %25 = arith.muli %c2, %24
!|+    %26 = fir.call @_FortranAioOutputInteger32(%22, %25)
!|+    %27 = fir.call @_FortranAioEndIoStatement(%22)
!|+  }
!|+  comm.broadcast %20 bytes %c4
!|+  fir.store %c0 to %13
!|+  fir.if %12 {
!|+    %28 = fir.load %13
!|+    %29 = arith.addi %28, %c4
!|+    %30 = fir.coordinate_of %20, %28
!|+    "llvm.intr.memcpy"(%n, %30, %c4) <{isVolatile = false}>
!|+    fir.store %29 to %13
!|+  }
!|   return
