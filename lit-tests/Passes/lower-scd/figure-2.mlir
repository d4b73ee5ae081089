// RUN: ccopt-opt --lower-scd --schedule-tdm %s | FileCheck %s

// Figure 2 of Yuan, Melhem and Gupta, "Algorithms for Supporting Compiled Communication":
// x(i, j) = y(i) + 1. The expected connections come from the elements, not from the paper's text.
//
//   i                 1     2     3     4     5
//   owner of y(i)     2     2     0     0     2
//   owners of x(i,:)  2, 3  0, 1  0, 1  2, 3  2, 3

// CHECK: module attributes {hpf.ranks = 4 : i64}
// CHECK: phase.phase @p0 static {{.*}} degree 3 lower_bound 3 optimal
// CHECK: phase.setup @p0
// CHECK-NEXT: comm.exchange
// CHECK-SAME: kind = "broadcast"
// CHECK-SAME: #comm.pattern<0 -> 1 : 4, 0 -> 2 : 4, 0 -> 3 : 4, 2 -> 0 : 4, 2 -> 1 : 4, 2 -> 3 : 8>
// CHECK-SAME: pattern_class = "static", phase.in = @p0, site = 0

%p = hpf.processors (2, 2, 1)
%t = hpf.distribute "vprocs" (0:10, 0:7, 0:2) as (cyclic(2), cyclic(2), cyclic) onto %p
%x = hpf.align "x" (1:5, 1:5) with %t (d1 * 2, d0 + 2, 1)
%y = hpf.align "y" (1:5) with %t (1, d0 + 1, 2)
%d = comm.scd fetch %y (d0) home %x (d0, d1) for (1:5, 1:5) into buffer bytes 4
comm.exchange %d
