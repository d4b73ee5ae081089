// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy --split-input-file | FileCheck %s

// Figure 6 of Yuan, Melhem and Gupta, "Algorithms for Supporting Compiled Communication":
// the phases of a branch. Each SCD is a different rotation, and the network holds two at once.

// Arms that fit together join the code around them.
// CHECK-LABEL: func.func @fitting_arms
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @fitting_arms(%condition: i1) {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.if
    fir.if %condition {
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
      comm.exchange %c0
    // CHECK-NEXT: {{^ *}}} else {
    } else {
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
      comm.exchange %c1
    // CHECK-NEXT: {{^ *}}}
    }
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c1
    return
  }
}

// -----

// Arms that do not fit together get a phase each.
// CHECK-LABEL: func.func @large_arms
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @large_arms(%condition: i1) {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c2 = comm.scd fetch %a ((d0 + 3) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.if
    fir.if %condition {
      // CHECK-NEXT: phase.setup @p1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      comm.exchange %c0
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      comm.exchange %c1
    // CHECK-NEXT: {{^ *}}} else {
    } else {
      // CHECK-NEXT: phase.setup @p2
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c2
    // CHECK-NEXT: {{^ *}}}
    }
    return
  }
}

// -----

// So they do if the phase changes in one of them.
// CHECK-LABEL: func.func @changing_arm
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @changing_arm(%condition: i1) {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c2 = comm.scd fetch %a ((d0 + 3) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.if
    fir.if %condition {
      // CHECK-NEXT: phase.setup @p1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      comm.exchange %c0
      // CHECK-NEXT: phase.setup @p2
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c2
    // CHECK-NEXT: {{^ *}}} else {
    } else {
      // CHECK-NEXT: phase.setup @p3
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p3
      comm.exchange %c0
    // CHECK-NEXT: {{^ *}}}
    }
    return
  }
}
