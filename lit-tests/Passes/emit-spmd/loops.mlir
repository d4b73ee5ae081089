// A parallel region becomes a test of ownership around loops that count from 0 in steps of 1.
// RUN: ccopt-opt %s --emit-spmd --cse | FileCheck %s --implicit-check-not=hpf.

module attributes {hpf.ranks = 4} {

// BLOCK gives one run, and the descriptor is read before the loop.
// CHECK-LABEL: func.func @block
// CHECK: fir.call @ccopt_distribute
// CHECK: fir.call @ccopt_allocate
// CHECK: fir.call @ccopt_membership
// CHECK: fir.if
// CHECK: fir.call @ccopt_owned_runs
// CHECK: fir.do_loop %{{.*}} = %c0 to %{{.*}} step %c1 {
// CHECK-NOT: {{fir.load|fir.call|fir.do_loop|divsi|remsi}}
// CHECK: fir.store %arg0
// CHECK: fir.call @ccopt_free
func.func @block(%x: f32) {
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %p = hpf.processors (4)
  %m = hpf.distribute "a" (1:100) as (block) onto %p
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  hpf.parallel (1:100) home %m (d0) {
    hpf.for 0 %i = %c1 to %c100 step %c1 {
      %e = hpf.element %a[%i] : !hpf.array<1 x f32> -> !fir.ref<f32>
      fir.store %x to %e : !fir.ref<f32>
    }
  }
  hpf.free %a : !hpf.array<1 x f32>
  return
}

// CYCLIC gives one run too. Its slots need no division in the loop.
// CHECK-LABEL: func.func @cyclic
// CHECK: fir.do_loop %{{.*}} = %c0 to %{{.*}} step %c1 {
// CHECK-NOT: {{fir.load|fir.call|fir.do_loop|divsi|remsi}}
// CHECK: fir.store %arg0
func.func @cyclic(%x: f32) {
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %p = hpf.processors (4)
  %m = hpf.distribute "a" (1:100) as (cyclic) onto %p
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  hpf.parallel (1:100) home %m (d0) {
    hpf.for 0 %i = %c1 to %c100 step %c1 {
      %e = hpf.element %a[%i] : !hpf.array<1 x f32> -> !fir.ref<f32>
      fir.store %x to %e : !fir.ref<f32>
    }
  }
  return
}

// CYCLIC(k) gives a loop over blocks around the loop over a block, for a k that is not known too.
// CHECK-LABEL: func.func @blocks
// CHECK: fir.do_loop
// CHECK: fir.do_loop %{{.*}} = %c0 to %{{.*}} step %c1 {
// CHECK-NOT: {{fir.load|fir.call|fir.do_loop|divsi|remsi}}
// CHECK: fir.store %arg0
func.func @blocks(%x: f32, %k: index) {
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %p = hpf.processors (4)
  %m = hpf.distribute "a" (1:100) as (cyclic(s0)) onto %p [%k]
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  hpf.parallel (1:100) home %m (d0) {
    hpf.for 0 %i = %c1 to %c100 step %c1 {
      %e = hpf.element %a[%i] : !hpf.array<1 x f32> -> !fir.ref<f32>
      fir.store %x to %e : !fir.ref<f32>
    }
  }
  return
}

// One element runs on its owners. The words of a call are not allocated in the loop around it.
// CHECK-LABEL: func.func @element
// CHECK-SAME: (%arg0: f32, %arg1: index, %arg2: !fir.heap<i8>, %arg3: !fir.heap<i8>)
// CHECK: fir.do_loop
// CHECK-NOT: fir.alloca
// CHECK: fir.call @ccopt_owns_index
// CHECK: fir.if
// CHECK: fir.store %arg0
// CHECK-NOT: fir.alloca
// CHECK: fir.call @ccopt_store_element
func.func @element(%x: f32, %n: index, %m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  %c1 = arith.constant 1 : index
  %value = fir.alloca f32
  fir.do_loop %i = %c1 to %n step %c1 {
    hpf.parallel () home %m (s0) [%i] {
      %e = hpf.element %a[%i] : !hpf.array<1 x f32> -> !fir.ref<f32>
      fir.store %x to %e : !fir.ref<f32>
    }
    hpf.store %value to %a[%i] : !fir.ref<f32>, !hpf.array<1 x f32>
  }
  return
}

// A static array is allocated by the first op that runs.
// CHECK-LABEL: func.func @saved
// CHECK: fir.address_of(@ccopt.static.block)
// CHECK: fir.if
// CHECK: fir.call @ccopt_allocate
func.func @saved(%m: !hpf.mapping) -> !hpf.array<1 x f32> {
  %a = hpf.allocate %m static "block" : !hpf.array<1 x f32>
  return %a : !hpf.array<1 x f32>
}

// A handle is the address of the descriptor.
// CHECK-LABEL: func.func @handles
// CHECK: %[[A:.*]] = fir.convert %arg0 : (i64) -> !fir.heap<i8>
// CHECK: fir.call @ccopt_inherit(%[[A]],
// CHECK: %[[B:.*]] = fir.call @ccopt_bind(%[[A]],
// CHECK: fir.call @ccopt_pack(%{{.*}}, %[[B]],
// CHECK: fir.embox
// CHECK: fir.call @ccopt_unpack(%[[B]], %{{.*}}, %{{.*}}, %c1_i64)
// CHECK: fir.convert %[[B]] : (!fir.heap<i8>) -> i64
func.func @handles(%h: i64) -> i64 {
  %m = hpf.inherit "a" (1:8) from %h
  %a = hpf.bind %h, %m : !hpf.array<1 x f32>
  %part = hpf.pack %a (d0 * 2) for (1:4) : !hpf.array<1 x f32> -> !fir.box<!fir.array<?xf32>>
  hpf.unpack %part to %a (d0 * 2) for (1:4) {stores} : !fir.box<!fir.array<?xf32>>, !hpf.array<1 x f32>
  %again = hpf.handle %a : !hpf.array<1 x f32>
  return %again : i64
}

}
