! RUN: %show %s read-directives --choose-mappings
real :: a(100000)
a = 2 * a
end
!|-module attributes {hpf.ranks = 4} {
!|+module attributes {hpf.auto, hpf.ranks = 4} {
!|   func.func @_QQmain() {
!|+    hpf.directive.distribute "a" (%a) as (block)
!|     %0 = hlfir.elemental %1 unordered {
!| …
!|   }
!|+  hpf.remark "mapping" "!HPF$ DISTRIBUTE a(BLOCK)"
!| }
