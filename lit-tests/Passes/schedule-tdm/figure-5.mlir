// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy --split-input-file | FileCheck %s

// Figure 5 of Yuan, Melhem and Gupta, "Algorithms for Supporting Compiled Communication":
// the phases of a list. Each SCD is a different rotation, and the network holds two at once.

// Phases fill from the back, and connections that a phase has already take no more room.
// CHECK-LABEL: func.func @list
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @list() {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c2 = comm.scd fetch %a ((d0 + 3) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c3 = comm.scd fetch %a ((d0 + 4) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c4 = comm.scd fetch %a ((d0 + 5) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: phase.setup @p1
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
    comm.exchange %c1
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
    comm.exchange %c2
    // CHECK-NEXT: phase.setup @p2
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
    comm.exchange %c4
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
    comm.exchange %c3
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
    comm.exchange %c4
    return
  }
}

// -----

// A loop that fits joins the code around it.
// CHECK-LABEL: func.func @fitting_loop
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @fitting_loop(%n: index) {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.do_loop
    fir.do_loop %k = %n to %n step %n {
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
      comm.exchange %c0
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

// No phase reaches across a loop in which the phase changes.
// CHECK-LABEL: func.func @changing_loop
module attributes {phase.network = "crossbar:8,degree=2"} {
  func.func @changing_loop(%n: index) {
    %p = hpf.processors (8)
    %a = hpf.distribute "a" (0:7) as (block) onto %p
    %c0 = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c1 = comm.scd fetch %a ((d0 + 2) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    %c2 = comm.scd fetch %a ((d0 + 3) mod 8) home %a (d0) for (0:7) into buffer bytes 4
    // CHECK: phase.setup @p0
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
    comm.exchange %c0
    // CHECK-NEXT: fir.do_loop
    fir.do_loop %k = %n to %n step %n {
      // CHECK-NEXT: phase.setup @p1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p1
      comm.exchange %c0
      // CHECK-NEXT: phase.setup @p2
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c1
      // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p2
      comm.exchange %c2
    // CHECK-NEXT: {{^ *}}}
    }
    // CHECK-NEXT: phase.setup @p3
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @p3
    comm.exchange %c2
    return
  }
}
