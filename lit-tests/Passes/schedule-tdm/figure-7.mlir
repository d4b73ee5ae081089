// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy | FileCheck %s

// Figure 7 of Yuan, Melhem and Gupta, "Algorithms for Supporting Compiled Communication".
// Each of C0 to C5 is a different rotation, and the network holds two at once.

// CHECK: phase.phase @p0 {{.*}} degree 1
// CHECK: phase.phase @p1 {{.*}} degree 2
// CHECK: phase.phase @p2 {{.*}} degree 1
// CHECK: phase.phase @p3 {{.*}} degree 2
// CHECK-NOT: phase.phase
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @_QQmain(%condition: i1, %n: index) {
    %one = arith.constant 1 : index
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c2 = comm.scd fetch %a ((d0 + 3) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c3 = comm.scd fetch %a ((d0 + 4) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c4 = comm.scd fetch %a ((d0 + 5) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c5 = comm.scd fetch %a ((d0 + 6) mod 8) home %a (d0) for (0:7) into buffer bytes 4

    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.if
    fir.if %condition {
      // CHECK-NEXT: phase.setup @p1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      comm.exchange %c1
      comm.exchange %c2
    // CHECK-NEXT: {{^ *}}} else {
    } else {
      // CHECK-NEXT: phase.setup @p2
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c3
    // CHECK-NEXT: {{^ *}}}
    }
    // CHECK-NEXT: phase.setup @p3
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p3
    comm.exchange %c4
    // CHECK-NEXT: fir.do_loop
    fir.do_loop %k = %one to %n step %one {
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p3
      comm.exchange %c5
    // CHECK-NEXT: {{^ *}}}
    }
    // CHECK-NEXT: phase.flush
    // CHECK-NEXT: return
    return
  }
}
