! RUN: %show %s hlfir --check-independent
real :: a(20)
!HPF$ INDEPENDENT
do i = 1, 20
  a(i) = 0
end do
end
!| func.func @_QQmain() {
!|-  %0 = hlfir.as_expr %1
!|-  %2 = hlfir.associate %0 typeparams %c64 {adapt.valuebyref}
!|-  %3 = fir.emboxchar %2, %c64
!|-  fir.call @_QPccopt_hpf_…(%3) proc_attrs<pure>
!|-  hlfir.end_associate %2, %2
!|-  %4 = fir.do_loop %arg0 = %c1 to %c20 step %c1 iter_args(%arg1 = %c1) -> (i32) {
!|-    fir.store %arg1 to %i
!|+  fir.call @ccopt_check_begin(%5)
!|+  fir.do_loop %arg0 = %c1 to %c20 step %c1 {
!|+    fir.call @ccopt_check_iteration(%arg0)
!|+    fir.call @ccopt_check(%6, %7, %i, %c1, %c1, %c2)
!|+    fir.store %arg0 to %i
!|+    fir.call @ccopt_check(%8, %9, %i, %c1, %c1, %c0)
!|     %10 = fir.load %i
!|     %11 = hlfir.designate %a (%10)
!|+    fir.call @ccopt_check(%12, %13, %11, %c1, %c1, %c1)
!|     hlfir.assign %cst to %11
!|-    %14 = fir.load %i
!|-    %15 = arith.addi %14, %c1 overflow<nsw>
!|-    fir.result %15
!|   }
!|-  fir.store %4 to %i
!|+  fir.call @ccopt_check_end()
!|+  fir.store %c21 to %i
!|   return
!| }
!|-func.func private @_QPccopt_hpf_…(!fir.boxchar<1>) attributes {fir.proc_attrs = #fir.proc_attrs<pure>}
!| func.func @main(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32 {
