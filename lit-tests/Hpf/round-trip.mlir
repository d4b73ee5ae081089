// Each op reads back from its own form and from the generic one.
// RUN: ccopt-opt %s | ccopt-opt | FileCheck %s
// RUN: ccopt-opt %s --mlir-print-op-generic | ccopt-opt | FileCheck %s

// CHECK: module attributes {hpf.ranks = 4 : i64}
module attributes {hpf.ranks = 4} {

// CHECK: hpf.remark "fallback" "this loop runs in serial order"
hpf.remark "fallback" "this loop runs in serial order"

// CHECK-LABEL: @mappings
// CHECK-SAME: (%[[N:.*]]: index)
func.func @mappings(%n: index) {
  // CHECK: hpf.rank
  %rank = hpf.rank
  // CHECK: %[[ALL:.*]] = hpf.processors ()
  %all = hpf.processors ()
  // CHECK: %[[P:.*]] = hpf.processors (2, s0) [%[[N]]]
  %p = hpf.processors (2, s0) [%n]
  // CHECK: hpf.distribute "whole" (-3:3) as (*) onto %[[ALL]]
  %whole = hpf.distribute "whole" (-3:3) as (*) onto %all
  // CHECK: hpf.distribute "u" (1:9, 1:9) as (block(5), cyclic) onto %[[P]]
  %u = hpf.distribute "u" (1:9, 1:9) as (block(5), cyclic(1)) onto %p
  // CHECK: %[[T:.*]] = hpf.distribute "t" (1:100, 0:s0, 1:2) as (block, cyclic(s0), *) onto %[[P]] [%[[N]]]
  %t = hpf.distribute "t" (1:100, 0:s0, 1:2) as (block, cyclic(s0), *) onto %p [%n]
  // CHECK: hpf.align "x" (1:5, 1:5) with %[[T]]{{ ?}}(d1 * 2, -d0 + s0, *) [%[[N]]]
  %x = hpf.align "x" (1:5, 1:5) with %t (d1 * 2, -d0 + s0, *) [%n]
  return
}

// CHECK-LABEL: @arrays
// CHECK-SAME: (%[[M:.*]]: !hpf.mapping, %[[I:.*]]: index, %[[X:.*]]: !fir.ref<f32>, %[[V:.*]]: !fir.ref<!fir.array<10xf32>>)
func.func @arrays(%m: !hpf.mapping, %i: index, %x: !fir.ref<f32>, %v: !fir.ref<!fir.array<10xf32>>) {
  // CHECK: %[[A:.*]] = hpf.allocate %[[M]] : !hpf.array<1 x f32>
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  // CHECK: hpf.allocate %[[M]] static "b" halo [1, 2] zeroed : !hpf.array<1 x f32>
  %b = hpf.allocate %m static "b" halo [1, 2] zeroed : !hpf.array<1 x f32>
  // CHECK: hpf.view %[[V]], %[[M]] : !fir.ref<!fir.array<10xf32>> -> !hpf.array<1 x f32>
  %view = hpf.view %v, %m : !fir.ref<!fir.array<10xf32>> -> !hpf.array<1 x f32>
  // CHECK: hpf.element %[[A]][%[[I]]] : !hpf.array<1 x f32> -> !fir.ref<f32>
  %read = hpf.element %a[%i] : !hpf.array<1 x f32> -> !fir.ref<f32>
  // CHECK: hpf.element %[[A]][%[[I]]] marks : !hpf.array<1 x f32> -> !fir.ref<f32>
  %written = hpf.element %a[%i] marks : !hpf.array<1 x f32> -> !fir.ref<f32>
  // CHECK: hpf.store %[[X]] to %[[A]][%[[I]]] : !fir.ref<f32>, !hpf.array<1 x f32>
  hpf.store %x to %a[%i] : !fir.ref<f32>, !hpf.array<1 x f32>
  // CHECK: hpf.stream update %[[A]]{{ ?}}(d0 * 2) for (1:s0) [%[[I]]] : !hpf.array<1 x f32> {
  // CHECK-NEXT: ^bb0(%{{.*}}: !fir.box<!fir.array<?xf32>>):
  hpf.stream update %a (d0 * 2) for (1:s0) [%i] : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
  }
  // CHECK: hpf.free %[[A]] : !hpf.array<1 x f32>
  hpf.free %a : !hpf.array<1 x f32>
  return
}

// CHECK-LABEL: @regions
// CHECK-SAME: (%[[M:.*]]: !hpf.mapping, %[[A:.*]]: !hpf.array<2 x f32>, %[[N:.*]]: index, %[[S:.*]]: !fir.ref<f32>, %[[KEY:.*]]: !fir.ref<i64>)
func.func @regions(%m: !hpf.mapping, %a: !hpf.array<2 x f32>, %n: index, %s: !fir.ref<f32>, %key: !fir.ref<i64>) {
  // CHECK: hpf.parallel (2:s0) home %[[M]]{{ ?}}(d0 * 2 + 1, 7) [%[[N]]] {
  hpf.parallel (2:s0) home %m (d0 * 2 + 1, 7) [%n] {
    // CHECK-NEXT: hpf.access read %[[A]]{{ ?}}(d0 - 1, d1) for (2:s0, 1:8) [%[[N]]] : !hpf.array<2 x f32>
    %row = hpf.access read %a (d0 - 1, d1) for (2:s0, 1:8) [%n] : !hpf.array<2 x f32>
    // CHECK-NEXT: hpf.reduction max %[[S]] : !fir.ref<f32>
    hpf.reduction max %s : !fir.ref<f32>
    // CHECK-NEXT: hpf.last_value %[[S]] by %[[KEY]] : !fir.ref<f32>, !fir.ref<i64>
    hpf.last_value %s by %key : !fir.ref<f32>, !fir.ref<i64>
    // CHECK-NEXT: hpf.for 0 %[[I:.*]] = %[[N]] to %[[N]] step %[[N]] attributes {note} {
    hpf.for 0 %i = %n to %n step %n attributes {note} {
      // CHECK-NEXT: hpf.element %{{.*}}[%[[I]], %[[N]]]
      %x = hpf.element %row[%i, %n] : !hpf.array<2 x f32> -> !fir.ref<f32>
    }
  }
  // CHECK: hpf.parallel () home %[[M]]{{ ?}}(1, 2) {
  hpf.parallel () home %m (1, 2) {
  }
  return
}

// CHECK-LABEL: func.func @handles
func.func @handles(%a: !hpf.array<2 x f32>, %n: index) {
  // CHECK-NEXT: %[[H:.*]] = hpf.handle %arg0 : !hpf.array<2 x f32>
  %h = hpf.handle %a : !hpf.array<2 x f32>
  // CHECK-NEXT: %[[M:.*]] = hpf.inherit "a"{{ ?}}(1:s0, 1:8) from %[[H]] [%arg1]
  %m = hpf.inherit "a" (1:s0, 1:8) from %h [%n]
  // CHECK-NEXT: %[[B:.*]] = hpf.bind %[[H]], %[[M]] : !hpf.array<2 x f32>
  %b = hpf.bind %h, %m : !hpf.array<2 x f32>
  // CHECK-NEXT: %[[P:.*]] = hpf.pack %[[B]]{{ ?}}(d0 * 2, 3) for (1:s0) [%arg1] : !hpf.array<2 x f32> -> !fir.box<!fir.array<?xf32>>
  %part = hpf.pack %b (d0 * 2, 3) for (1:s0) [%n] : !hpf.array<2 x f32> -> !fir.box<!fir.array<?xf32>>
  // CHECK-NEXT: hpf.unpack %[[P]] to %[[B]]{{ ?}}(d0 * 2, 3) for (1:s0) [%arg1] {stores} : !fir.box<!fir.array<?xf32>>, !hpf.array<2 x f32>
  hpf.unpack %part to %b (d0 * 2, 3) for (1:s0) [%n] {stores} : !fir.box<!fir.array<?xf32>>, !hpf.array<2 x f32>
  return
}

}
