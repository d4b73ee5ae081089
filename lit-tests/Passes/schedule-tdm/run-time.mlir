// RUN: ccopt-opt %s --lower-scd --schedule-tdm --split-input-file | FileCheck %s

// A shift that the loop does not change is set up once, from a copy of its SCD.
// CHECK: phase.phase @p0 persistent #comm.pattern<>
// CHECK: func.func @persistent(%[[SHIFT:[a-z0-9]*]]: index
// CHECK: %[[COPY:.*]] = comm.scd {{.*}} [%[[SHIFT]]]
// CHECK-NEXT: phase.setup @p0 with %[[COPY]]
// CHECK-NEXT: fir.do_loop
// CHECK-NOT: phase.setup
func.func @persistent(%shift: index, %n: index) {
  %one = arith.constant 1 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:100) as (block) onto %p
  fir.do_loop %k = %one to %n step %one {
    %d = comm.scd fetch %a (d0 + s0) home %a (d0) for (1:100) [%shift] into buffer bytes 8
    comm.exchange %d
  }
  return
}

// -----

// One that the outer loop changes is set up between the loops.
// CHECK-LABEL: func.func @between
// CHECK: fir.do_loop
// CHECK-NEXT: comm.scd
// CHECK-NEXT: phase.setup @p0 with
// CHECK-NEXT: fir.do_loop
// CHECK-NOT: phase.setup
func.func @between(%n: index) {
  %one = arith.constant 1 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:100) as (block) onto %p
  fir.do_loop %shift = %one to %n step %one {
    fir.do_loop %k = %one to %n step %one {
      %d = comm.scd fetch %a (d0 + s0) home %a (d0) for (1:100) [%shift] into buffer bytes 8
      comm.exchange %d
    }
  }
  return
}

// -----

// Over its loop this shift connects everyone to everyone, but each run is one rotation, so it is
// set up each time although its pattern is known.
// CHECK: phase.phase @p0 dynamic #comm.pattern<>
// CHECK-LABEL: func.func @late
// CHECK: fir.do_loop
// CHECK-NEXT: %[[D:.*]] = comm.scd
// CHECK-NEXT: phase.setup @p0 with %[[D]]
// CHECK-NEXT: comm.exchange %[[D]] {{.*}} pattern_class = "static", phase.in = @p0, phase.late
func.func @late() {
  %one = arith.constant 1 : index
  %seven = arith.constant 7 : index
  %p = hpf.processors (8)
  %a = hpf.distribute "a" (0:7) as (block) onto %p
  fir.do_loop %k = %one to %seven step %one {
    %d = comm.scd fetch %a ((d0 + s0) mod 8) home %a (d0) for (0:7) [%k] into buffer bytes 4096
    comm.exchange %d
  }
  return
}
