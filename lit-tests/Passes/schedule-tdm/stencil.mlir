// RUN: ccopt-opt %s --lower-scd --schedule-tdm | FileCheck %s

// A five-point stencil has one phase of degree 4, which is set up before its loop. The reduction
// after the loop does not join it. The extent makes no difference to the work.

// CHECK: phase.phase @p0 static {{.*}} degree 4 lower_bound 4 optimal
// CHECK: phase.phase @p1 static
module attributes {phase.network = "torus:8x8"} {
  func.func @main(%steps: index, %sum: !fir.ref<f64>) {
    %one = arith.constant 1 : index
    %n = arith.constant 1000000000 : index
    %p = hpf.processors (8, 8)
    %u = hpf.distribute "u" (1:s0, 1:s0) as (block, block) onto %p [%n]
    // CHECK: phase.setup @p0
    // CHECK-NEXT: fir.do_loop
    // CHECK-NOT: phase.setup
    fir.do_loop %step = %one to %steps step %one {
      %north = comm.scd fetch %u (d0 - 1, d1) home %u (d0, d1) for (2:s0 - 1, 2:s0 - 1) [%n] into halo bytes 8
      %south = comm.scd fetch %u (d0 + 1, d1) home %u (d0, d1) for (2:s0 - 1, 2:s0 - 1) [%n] into halo bytes 8
      %west = comm.scd fetch %u (d0, d1 - 1) home %u (d0, d1) for (2:s0 - 1, 2:s0 - 1) [%n] into halo bytes 8
      %east = comm.scd fetch %u (d0, d1 + 1) home %u (d0, d1) for (2:s0 - 1, 2:s0 - 1) [%n] into halo bytes 8
      // CHECK: comm.exchange {{.*}} phase.in = @p0
      comm.exchange %north, %south, %west, %east
    }
    // CHECK: phase.setup @p1
    // CHECK-NEXT: comm.reduce
    comm.reduce sum %sum count %one home %u : !fir.ref<f64>
    return
  }
}
