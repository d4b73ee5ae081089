! RUN: %show %s find-mapped --copy-procedures
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
call clear(a)
contains
subroutine clear(x)
  real :: x(20)
  x = 0
end subroutine
end
!|   hpf.directive.distribute "a" (%a) as (block)
!|-  fir.call @_QFPclear(%a)
!|-  return
!|-}
!|-func.func private @_QFPclear(%arg0: !fir.ref<!fir.array<20xf32>> {fir.bindc_name = "x"}) attributes {fir.host_symbol = @_QQmain, llvm.linkage = #llvm.linkage<internal>} {
!|+  %x = hlfir.declare … {hpf.dummy, hpf.instance = 2}
!|   hlfir.assign %cst to %x
!|+  %0 = fir.undefined index {hpf.instance = 2}
!|   return
