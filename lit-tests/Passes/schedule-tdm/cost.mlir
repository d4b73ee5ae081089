// RUN: ccopt-opt %s --lower-scd --schedule-tdm | FileCheck %s --check-prefixes=CHECK,APART
// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy | FileCheck %s --check-prefixes=CHECK,ONE
// RUN: ccopt-opt %s --lower-scd --schedule-tdm=network=crossbar:8,reconfig=1ms | FileCheck %s --check-prefixes=CHECK,ONE

// A hot shift, and a transpose in every hundredth step. In the transpose's phase the shift would
// take several times as long, which is worth it only if reconfiguring is very slow.

// APART: phase.phase @p0 {{.*}} degree 1 lower_bound 1
// APART-NEXT: phase.phase @p1 {{.*}} degree 7 lower_bound 7
// ONE: phase.phase @p0 {{.*}} lower_bound 7
// CHECK-NEXT: func.func @main
module attributes {phase.network = "crossbar:8"} {
  func.func @main() {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %period = arith.constant 100 : index
    %steps = arith.constant 1000 : index
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (1:64, 1:64) as (*, block) onto %p
    %shift = comm.scd fetch %a (d0, d1 + 1) home %a (d0, d1) for (1:64, 1:63) into halo bytes 8
    %transpose = comm.scd fetch %a (d1, d0) home %a (d0, d1) for (1:64, 1:64) into buffer bytes 8
    // APART-NOT: phase.setup
    // ONE: phase.setup @p0
    // CHECK: fir.do_loop
    fir.do_loop %step = %one to %steps step %one {
      // APART-NEXT: phase.setup @p0
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
      comm.exchange %shift
      %rest = arith.remsi %step, %period : index
      %due = arith.cmpi eq, %rest, %zero : index
      // CHECK: fir.if
      fir.if %due {
        // APART-NEXT: phase.setup @p1
        // CHECK-NEXT: comm.exchange
        comm.exchange %transpose
      }
    }
    return
  }
}
