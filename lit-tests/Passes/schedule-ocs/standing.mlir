// RUN: ccopt-opt %s --lower-scd --schedule-ocs --mlir-print-local-scope | FileCheck %s

// The default is a switch with one plane and a delay of 10 us. 1000 bytes take 80 ns.
// CHECK: phase.network = "ocs:4"

// CHECK: phase.phase @p0 static #comm.pattern<1 -> 0 : 1000, 3 -> 2 : 1000> degree 1
// CHECK-SAME: 1 -> 0 : 1000 plane 0 from 10000000 to 10080000

// The second phase finds 1 -> 0 standing, so that circuit waits for no move.
// CHECK: phase.phase @p1 static #comm.pattern<1 -> 0 : 1000, 3 -> 1 : 1000> degree 1
// CHECK-SAME: #phase.timetable<1 -> 0 : 1000 plane 0 from 0 to 80000, 3 -> 1 : 1000 plane 0 from 10000000 to 10080000>
// CHECK-SAME: standing #phase.crosspoints<1 -> 0 plane 0, 3 -> 2 plane 0>

// CHECK: phase.phase @p2 persistent
func.func @main(%n: index, %input: !fir.ref<index>, %x: f64) {
  // A set-up moves up to the start of its block, ...
  // CHECK: func.func @main
  // CHECK-NEXT: phase.setup @p0
  %one = arith.constant 1 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (0:3) as (block) onto %p
  %pairs = comm.scd fetch %a (d0 * 2 + 1) home %a (d0 * 2) for (0:1) into buffer bytes 1000
  %spread = comm.scd fetch %a (d0 * 2 + 1) home %a (d0) for (0:1) into buffer bytes 1000
  fir.do_loop %k = %one to %n step %one {
    comm.exchange %pairs
  }

  // ... to the last site before it, ...
  // CHECK: comm.exchange {{.*}} phase.in = @p0
  // CHECK-NEXT: {{^ *}}}
  // CHECK-NEXT: phase.setup @p1
  // CHECK-NEXT: arith.mulf
  %square = arith.mulf %x, %x : f64
  fir.do_loop %k = %one to %n step %one {
    comm.exchange %spread
  }

  // ... or to the value that it needs.
  // CHECK: fir.load
  // CHECK-NEXT: comm.scd
  // CHECK-NEXT: phase.setup @p2 with
  // CHECK-NEXT: arith.addf
  %shift = fir.load %input : !fir.ref<index>
  %twice = arith.addf %x, %x : f64
  %d = comm.scd fetch %a (d0 + s0) home %a (d0) for (0:3) [%shift] into buffer bytes 1000
  comm.exchange %d
  return
}
