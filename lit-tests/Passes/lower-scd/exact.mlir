// RUN: ccopt-opt --lower-scd --mlir-print-local-scope %s | FileCheck %s

// Each pattern is worked out from the elements. Elements have one byte, so sizes count them.
module attributes {hpf.ranks = 4} {

// Blocks of 3, 3, 3 and 1.
// CHECK-LABEL: @shift
// CHECK: kind = "shift", pattern = #comm.pattern<1 -> 0 : 2, 2 -> 1 : 2, 3 -> 2 : 1>, pattern_class = "static", site = 0
func.func @shift() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:10) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 2) home %a (d0) for (1:8) into halo bytes 1
  comm.exchange %d
  return
}

// CHECK-LABEL: @circular_shift
// CHECK: kind = "shift", pattern = #comm.pattern<0 -> 3 : 1, 1 -> 0 : 1, 2 -> 1 : 1, 3 -> 2 : 1>, {{.*}} site = 1
func.func @circular_shift() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (0:7) as (block) onto %p
  %d = comm.scd fetch %a ((d0 + 1) mod 8) home %a (d0) for (0:7) into halo bytes 1
  comm.exchange %d
  return
}

// A store goes from the home to the owner.
// CHECK-LABEL: @store
// CHECK: pattern = #comm.pattern<0 -> 1 : 1, 1 -> 2 : 1, 2 -> 3 : 1>
func.func @store() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd store %a (d0 + 1) home %a (d0) for (1:7) into buffer bytes 1
  comm.exchange %d
  return
}

// CHECK-LABEL: @transpose
// CHECK: kind = "transpose", pattern = #comm.pattern<1 -> 2 : 16, 2 -> 1 : 16>
func.func @transpose() {
  %p = hpf.processors (2, 2)
  %a = hpf.distribute "a" (1:8, 1:8) as (block, block) onto %p
  %d = comm.scd fetch %a (d1, d0) home %a (d0, d1) for (1:8, 1:8) into buffer bytes 1
  comm.exchange %d
  return
}

// The home of a transpose of whole columns has no row. The same columns sent as rows are not one.
// CHECK-LABEL: @columns
// CHECK: kind = "transpose"
// CHECK: kind = "redistribute"
func.func @columns() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8, 1:8) as (*, block) onto %p
  %b = hpf.distribute "b" (1:8, 1:8) as (block, *) onto %p
  %d = comm.scd fetch %a (d1, d0) home %a (1, d1) for (1:8, 1:8) into buffer bytes 1
  comm.exchange %d
  %e = comm.scd fetch %b (d0, d1) home %a (1, d1) for (1:8, 1:8) into buffer bytes 1
  comm.exchange %e
  return
}

// One variable in two dimensions, for which Yuan, Melhem and Gupta assume all-to-all.
// CHECK-LABEL: @diagonal
// CHECK: pattern = #comm.pattern<0 -> 1 : 2, 3 -> 2 : 2>
func.func @diagonal() {
  %p = hpf.processors (2, 2)
  %q = hpf.processors (4)
  %a = hpf.distribute "a" (1:8, 1:8) as (block, block) onto %p
  %b = hpf.distribute "b" (1:8) as (block) onto %q
  %d = comm.scd fetch %a (d0, d0) home %b (d0) for (1:8) into buffer bytes 1
  comm.exchange %d
  return
}

// CHECK-LABEL: @block_to_cyclic
// CHECK: kind = "redistribute", pattern = #comm.pattern<0 -> 1 : 1, 1 -> 2 : 1, 1 -> 3 : 1, 2 -> 0 : 1, 2 -> 1 : 1, 3 -> 2 : 1>
func.func @block_to_cyclic() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %b = hpf.distribute "b" (1:8) as (cyclic) onto %p
  %d = comm.scd fetch %a (d0) home %b (d0) for (1:8) into buffer bytes 1
  comm.exchange %d
  return
}

// CHECK-LABEL: @nothing_moves
// CHECK: pattern = #comm.pattern<>, pattern_class = "static"
func.func @nothing_moves() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:16) as (cyclic) onto %p
  %d = comm.scd fetch %a (d0 + 4) home %a (d0) for (1:12) into buffer bytes 1
  comm.exchange %d
  return
}

// Enumerating these elements would not end.
// CHECK-LABEL: @huge
// CHECK: pattern = #comm.pattern<0 -> 3 : 250000000000000, 1 -> 2 : 250000000000000, 2 -> 1 : 250000000000000, 3 -> 0 : 250000000000000>
func.func @huge() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:1000000000000000) as (cyclic) onto %p
  %d = comm.scd fetch %a (1000000000000001 - d0) home %a (d0) for (1:1000000000000000) into buffer bytes 1
  comm.exchange %d
  return
}

}
