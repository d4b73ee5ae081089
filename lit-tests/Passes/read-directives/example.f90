! RUN: %show %s hlfir --read-directives
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
end
!| func.func @_QQmain() {
!|-  %0 = hlfir.as_expr %1
!|-  %2 = hlfir.associate %0 typeparams %c139 {adapt.valuebyref}
!|-  %3 = fir.emboxchar %2, %c139
!|-  %4 = fir.embox %a(%5)
!|-  %6 = fir.rebox %4
!|-  fir.call @_QPccopt_hpf_…(%3, %6) proc_attrs<pure>
!|-  hlfir.end_associate %2, %2
!|+  hpf.directive.distribute "a" (%a) as (block)
!|   return
!| }
!|-func.func private @_QPccopt_hpf_…(!fir.boxchar<1>, !fir.class<!fir.array<*:none>>) attributes {fir.proc_attrs = #fir.proc_attrs<pure>}
!| func.func @main(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32 {
