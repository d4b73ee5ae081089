! RUN: %show %s import-hpf --interchange
real :: a(20, 30)
!HPF$ DISTRIBUTE a(*, BLOCK)
forall (i = 1:20, j = 1:30) a(i, j) = 0
end
!| %a.array = hpf.allocate %0 static "_QFEa"
!|-fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|-  fir.do_loop %arg1 = %c1 to %c30 step %c1 attributes {hpf.independent} {
!|-    %1 = hpf.element %a.array[%arg0, %arg1]
!|+fir.do_loop %arg0 = %c1 to %c30 step %c1 attributes {hpf.independent} {
!|+  fir.do_loop %arg1 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|+    %2 = hpf.element %a.array[%arg1, %arg0]
!|     hlfir.assign %cst to %2
