// The ops that stand between the passes of import read back from their own form and the generic one.
// RUN: ccopt-opt %s | ccopt-opt | FileCheck %s
// RUN: ccopt-opt %s --mlir-print-op-generic | ccopt-opt | FileCheck %s

func.func @directives(%n: index, %a: !fir.ref<!fir.array<8xf32>>, %t: !fir.ref<f32>) {
  // CHECK: hpf.directive.processors "p" (1:2, 1:s0) [%arg0]
  hpf.directive.processors "p" (1:2, 1:s0) [%n]
  // CHECK: hpf.directive.template "t" (0:99)
  hpf.directive.template "t" (0:99)
  // CHECK: hpf.directive.distribute "t" as (cyclic(s0)) onto "p" [%arg0] {executable}
  hpf.directive.distribute "t" as (cyclic(s0)) onto "p" [%n] {executable}
  // CHECK: hpf.directive.align "a" (%arg1 : {{.*}}) with "t" at (d0 * 2, *)
  hpf.directive.align "a" (%a : !fir.ref<!fir.array<8xf32>>) with "t" at (d0 * 2, *)
  // CHECK: hpf.directive.shadow %arg1 (1, 2)
  hpf.directive.shadow %a (1, 2) : !fir.ref<!fir.array<8xf32>>
  // CHECK: hpf.directive.attribute dynamic %arg1
  hpf.directive.attribute dynamic %a : !fir.ref<!fir.array<8xf32>>
  // CHECK: hpf.directive.independent 2 new(%arg2 : {{.*}}) reduction(%arg1 :
  hpf.directive.independent 2 new(%t : !fir.ref<f32>) reduction(%a : !fir.ref<!fir.array<8xf32>>)
  // CHECK: hpf.directive.on_home %arg2
  hpf.directive.on_home %t : !fir.ref<f32>
  // CHECK: hpf.directive.extrinsic local
  hpf.directive.extrinsic local
  return
}

func.func @variables(%v: !fir.ref<!fir.array<8xf32>>, %a: !hpf.array<1 x f32>, %n: index) {
  // CHECK: hpf.stands_for %arg0, %arg1
  hpf.stands_for %v, %a : !fir.ref<!fir.array<8xf32>>, !hpf.array<1 x f32>
  // CHECK: hpf.beside "x" (1:8) of %arg0
  %m = hpf.beside "x" (1:8) of %v : !fir.ref<!fir.array<8xf32>>
  // CHECK: hpf.release %arg0
  hpf.release %v : !fir.ref<!fir.array<8xf32>>
  // CHECK: hpf.floor_divide %arg2, %arg2
  %q = hpf.floor_divide %n, %n
  // CHECK: hpf.modulo %arg2, %arg2
  %r = hpf.modulo %n, %n
  return
}
