! RUN: %show %s read-directives --choose-mappings
real :: a(100000)
a = 2 * a
end
!|-module attributes {} {
!|+module attributes {hpf.auto} {
!|   func.func @_QQmain() {
!|+    hpf.directive.distribute "a" (%a) as (block)
!|     %0 = hlfir.elemental %1 unordered {
!| …
!|   }
!|+  hpf.remark "mapping" "!HPF$ DISTRIBUTE a(BLOCK)"
!| }
