! RUN: %show %s expand-intrinsics --lower-statements
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a = b
end
!| func.func @_QQmain() {
!|-  %a = hlfir.declare … {hpf.mapped}
!|   %0 = hpf.processors (4)
!| …
!|   %a.array = hpf.allocate %1 static "_QFEa"
!|-  hpf.stands_for %a, %a.array
!|-  %b = hlfir.declare … {hpf.mapped}
!|   %2 = hpf.processors (4)
!| …
!|   %b.array = hpf.allocate %3 static "_QFEb"
!|-  hpf.stands_for %b, %b.array
!|-  hlfir.assign %b to %a
!|+  fir.do_loop %arg0 = %c1 to %c20 step %c1 attributes {hpf.independent} {
!|+    %4 = hpf.element %b.array[%arg0]
!|+    %5 = fir.load %4
!|+    %6 = hpf.element %a.array[%arg0]
!|+    hlfir.assign %5 to %6
!|+  }
!|   return
