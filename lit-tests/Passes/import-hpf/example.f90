! RUN: %show %s hlfir --import-hpf
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
a = 1
end
!|-module attributes {} {
!|+module attributes {hpf.ranks = 4} {
!|   func.func @_QQmain() {
!|-    %0 = hlfir.as_expr %1
!|-    %2 = hlfir.associate %0 typeparams %c139 {adapt.valuebyref}
!|-    %3 = fir.emboxchar %2, %c139
!|-    %4 = fir.embox %a(%5)
!|-    %6 = fir.rebox %4
!|-    fir.call @_QPccopt_hpf_…(%3, %6) proc_attrs<pure>
!|-    hlfir.end_associate %2, %2
!|-    hlfir.assign %cst to %a
!|+    %7 = hpf.processors (4)
!|+    %8 = hpf.distribute "a" (1:20) as (block) onto %7
!|+    %a.array = hpf.allocate %8 static "_QFEa"
!|+    fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|+      %9 = hpf.element %a.array[%arg0]
!|+      hlfir.assign %cst to %9
!|+    }
!|     return
!|   }
!|-  func.func private @_QPccopt_hpf_…(!fir.boxchar<1>, !fir.class<!fir.array<*:none>>) attributes {fir.proc_attrs = #fir.proc_attrs<pure>}
!|   func.func @main(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32 {
