! RUN: %show %s normalise --find-mapped
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
end
!| func.func @_QQmain() {
!|+  %a = hlfir.declare … {hpf.mapped}
!|   hpf.directive.distribute "a" (%a) as (block)
