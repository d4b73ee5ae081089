// RUN: ccopt-opt %s --lower-scd --schedule-tdm --split-input-file | FileCheck %s
// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy --split-input-file | FileCheck %s

// A loop and the procedure that it calls share a phase, so the network never changes.
// CHECK: phase.phase @p0 static {{.*}} degree 2
// CHECK-NEXT: func.func @left
// CHECK: phase.setup @p0
// CHECK-NEXT: comm.exchange
func.func @left() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 - 1) home %a (d0) for (2:8) into halo bytes 4
  comm.exchange %d
  return
}

// CHECK-LABEL: func.func @main
// CHECK: fir.call @left
// CHECK-NEXT: phase.setup @p0
// CHECK-NEXT: comm.exchange {{.*}} phase.in = @p0
func.func @main(%n: index) {
  %one = arith.constant 1 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
  fir.do_loop %k = %one to %n step %one {
    fir.call @left() : () -> ()
    comm.exchange %d
  }
  return
}

// -----

// This network holds one shift at a time. After a call that may have changed the phase, whether
// by name, through an address or by recursion, the caller sets its own up again.
module attributes {phase.network = "crossbar:4,degree=1"} {
  func.func @left() {
    %p = hpf.processors (4)
    %a = hpf.distribute "a" (1:8) as (block) onto %p
    %d = comm.scd fetch %a (d0 - 1) home %a (d0) for (2:8) into halo bytes 4
    comm.exchange %d
    return
  }

  // CHECK-LABEL: func.func @caller
  func.func @caller(%deeper: i1) {
    %p = hpf.processors (4)
    %a = hpf.distribute "a" (1:8) as (block) onto %p
    %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
    %address = fir.address_of(@left) : () -> ()
    // CHECK: phase.setup @[[OWN:p.]]
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @[[OWN]]
    comm.exchange %d
    // CHECK-NEXT: fir.call @left
    // CHECK-NEXT: phase.setup @[[OWN:p.]]
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @[[OWN]]
    fir.call @left() : () -> ()
    comm.exchange %d
    // CHECK-NEXT: fir.call %
    // CHECK-NEXT: phase.setup @[[OWN:p.]]
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @[[OWN]]
    fir.call %address() : () -> ()
    comm.exchange %d
    // CHECK: fir.call @caller
    // CHECK-NEXT: {{^ *}}}
    // CHECK-NEXT: phase.setup @[[OWN:p.]]
    // CHECK-NEXT: comm.exchange {{.*}} phase.in = @[[OWN]]
    fir.if %deeper {
      fir.call @caller(%deeper) : (i1) -> ()
    }
    comm.exchange %d
    fir.call @left() : () -> ()
    return
  }
}
