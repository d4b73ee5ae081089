// RUN: ccopt-opt %s | ccopt-opt | FileCheck %s
// RUN: ccopt-opt %s --mlir-print-op-generic | ccopt-opt | FileCheck %s

// A long table is printed once, at the top.
// CHECK: #pattern = #comm.pattern<0 -> 1 : 1, 0 -> 2 : 1, {{.*}}, 0 -> 22 : 1>
// CHECK: module attributes {phase.network = "torus:2x2,degree=4"}
module attributes {phase.network = "torus:2x2,degree=4"} {
  // CHECK-NEXT: phase.phase @slots static #comm.pattern<0 -> 1 : 64, 0 -> 3 : 8> degree 2 lower_bound 2 optimal #phase.slots<[0, 1] in 0, [0, 2, 3] in 1>
  phase.phase @slots static #comm.pattern<0 -> 1 : 64, 0 -> 3 : 8>
      degree 2 lower_bound 2 optimal #phase.slots<[0, 1] in 0, [0, 2, 3] in 1>

  // CHECK-NEXT: phase.phase @empty persistent #comm.pattern<> degree 0 lower_bound 0 #phase.slots<>
  phase.phase @empty persistent #comm.pattern<> degree 0 lower_bound 0 #phase.slots<>

  // CHECK-NEXT: phase.phase @switch dynamic #comm.pattern<0 -> 1 : 64, 1 -> 0 : 8> degree 1 lower_bound 1
  // CHECK-SAME: #phase.timetable<0 -> 1 : 64 plane 1 from 0 to 5120> standing #phase.crosspoints<0 -> 1 plane 1> time 6400 time_bound 5120
  phase.phase @switch dynamic #comm.pattern<0 -> 1 : 64, 1 -> 0 : 8> degree 1 lower_bound 1
      #phase.timetable<0 -> 1 : 64 plane 1 from 0 to 5120>
      standing #phase.crosspoints<0 -> 1 plane 1> time 6400 time_bound 5120

  // CHECK-NEXT: func.func @main(%[[D:.*]]: !comm.scd)
  func.func @main(%d: !comm.scd) {
    // CHECK-NEXT: phase.setup @slots{{$}}
    phase.setup @slots
    // CHECK-NEXT: phase.setup @empty with %[[D]], %[[D]]
    phase.setup @empty with %d, %d
    // CHECK-NEXT: comm.exchange %[[D]] {pattern = #pattern, phase.in = @empty, phase.late}
    comm.exchange %d {phase.in = @empty, phase.late, pattern = #comm.pattern<
        0 -> 1 : 1, 0 -> 2 : 1, 0 -> 3 : 1, 0 -> 4 : 1, 0 -> 5 : 1, 0 -> 6 : 1, 0 -> 7 : 1,
        0 -> 8 : 1, 0 -> 9 : 1, 0 -> 10 : 1, 0 -> 11 : 1, 0 -> 12 : 1, 0 -> 13 : 1, 0 -> 14 : 1,
        0 -> 15 : 1, 0 -> 16 : 1, 0 -> 17 : 1, 0 -> 18 : 1, 0 -> 19 : 1, 0 -> 20 : 1, 0 -> 21 : 1,
        0 -> 22 : 1>}
    // CHECK-NEXT: phase.flush
    phase.flush
    return
  }
}
