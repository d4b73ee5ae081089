// RUN: ccopt-opt --lower-scd --mlir-print-local-scope %s | FileCheck %s

module attributes {hpf.ranks = 4} {

// Elimination: column k goes to the owners of the columns after it, so never to a lower rank.
// Visiting each iteration would not end.
// CHECK-LABEL: @triangle
// CHECK: kind = "broadcast", pattern = #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 0 -> 3 : 8, 1 -> 2 : 8, 1 -> 3 : 8, 2 -> 3 : 8>, pattern_class = "static"
func.func @triangle() {
  %one = arith.constant 1 : index
  %n = arith.constant 1000000000000 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:1000000000000) as (block) onto %p
  fir.do_loop %k = %one to %n step %one {
    %d = comm.scd fetch %a (s0) home %a (d0) for (s0 + 1:1000000000000) [%k] into buffer bytes 8
    comm.exchange %d
  }
  return
}

// Steps of 2 from 1 meet only the ranks 0 and 2 of a cyclic array.
// CHECK-LABEL: @strided
// CHECK: pattern = #comm.pattern<0 -> 1 : 8, 2 -> 3 : 8>, pattern_class = "static"
func.func @strided() {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %n = arith.constant 999 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:1000) as (cyclic) onto %p
  fir.do_loop %k = %one to %n step %two {
    %d = comm.scd fetch %a (s0) home %a (s0 + 1) for () [%k] into buffer bytes 8
    comm.exchange %d
  }
  return
}

// The inner bounds depend on the outer index, and the outer loop runs backwards: i = 4, 3; j = 1..i-2.
// CHECK-LABEL: @nested
// CHECK: pattern = #comm.pattern<2 -> 0 : 8, 3 -> 0 : 8, 3 -> 1 : 8>, pattern_class = "static"
func.func @nested() {
  %back = arith.constant -1 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %four = arith.constant 4 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:4) as (block) onto %p
  fir.do_loop %i = %four to %one step %back {
    %last = arith.subi %i, %two : index
    fir.do_loop %j = %one to %last step %one {
      %d = comm.scd fetch %a (s0) home %a (s1) for () [%i, %j] into buffer bytes 8
      comm.exchange %d
    }
  }
  return
}

// Of the boundaries after 250, 500 and 750, each arm meets only its own.
// CHECK-LABEL: @guarded
// CHECK: pattern = #comm.pattern<0 -> 1 : 8, 2 -> 3 : 8>, pattern_class = "static"
// CHECK: pattern = #comm.pattern<1 -> 2 : 8>, pattern_class = "static"
// CHECK: pattern = #comm.pattern<0 -> 1 : 8, 1 -> 2 : 8, 2 -> 3 : 8>, pattern_class = "static"
func.func @guarded(%unknown: i1) {
  %one = arith.constant 1 : index
  %low = arith.constant 500 : index
  %high = arith.constant 750 : index
  %n = arith.constant 999 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:1000) as (block) onto %p
  fir.do_loop %k = %one to %n step %one {
    %d = comm.scd fetch %a (s0) home %a (s0 + 1) for () [%k] into buffer bytes 8
    %early = arith.cmpi slt, %k, %low : index
    %last = arith.cmpi eq, %k, %high : index
    %either = arith.ori %early, %last : i1
    fir.if %either {
      comm.exchange %d
    } else {
      comm.exchange %d
    }
    %maybe = arith.ori %early, %unknown : i1
    fir.if %maybe {
      comm.exchange %d
    }
  }
  return
}

// A run-time row of a collapsed dimension does not change who talks to whom.
// CHECK-LABEL: @collapsed
// CHECK: pattern = #comm.pattern<1 -> 0 : 8, 2 -> 1 : 8, 3 -> 2 : 8>, pattern_class = "static"
func.func @collapsed(%row: index) {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8, 1:8) as (*, block) onto %p
  %d = comm.scd fetch %a (s0, d0 + 1) home %a (s0, d0) for (1:7) [%row] into halo bytes 8
  comm.exchange %d
  return
}

// CHECK-LABEL: @classes
// CHECK: comm.exchange %{{.*}} {kind = "shift", pattern_class = "persistent"
// CHECK: comm.exchange %{{.*}} {kind = "shift", pattern_class = "dynamic"
func.func @classes(%n: index) {
  %one = arith.constant 1 : index
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:100) as (block) onto %p
  fir.do_loop %k = %one to %n step %one {
    %fixed = comm.scd fetch %a (d0 + s0) home %a (d0) for (1:100) [%n] into buffer bytes 8
    comm.exchange %fixed
    %varying = comm.scd fetch %a (d0 + s0) home %a (d0) for (1:100) [%k] into buffer bytes 8
    comm.exchange %varying
  }
  return
}

// Elements 3 to 6 lie on the ranks 1 and 2.
// CHECK-LABEL: @elements
// CHECK: comm.element broadcast {{.*}} pattern_class = "static", roots = array<i64: 1, 2>
// CHECK: comm.element collect {{.*}}kind = "gather", pattern = #comm.pattern<1 -> 0 : 4, 2 -> 0 : 4>, pattern_class = "static"
// CHECK: comm.element collect {{.*}} pattern = #comm.pattern<1 -> 0 : 4, 2 -> 0 : 4, 3 -> 0 : 4>, pattern_class = "persistent"
func.func @elements(%value: !fir.ref<f32>, %any: index) {
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %six = arith.constant 6 : index
  %p = hpf.processors (4)
  %m = hpf.distribute "a" (1:8) as (block) onto %p
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  fir.do_loop %k = %three to %six step %one {
    comm.element broadcast %a[%k] into %value : !hpf.array<1 x f32>, !fir.ref<f32>
    comm.element collect %a[%k] into %value : !hpf.array<1 x f32>, !fir.ref<f32>
  }
  comm.element collect %a[%any] into %value : !hpf.array<1 x f32>, !fir.ref<f32>
  return
}

}
