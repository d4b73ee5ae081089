// Each op reads back from its own form and from the generic one.
// RUN: ccopt-opt %s | ccopt-opt | FileCheck %s
// RUN: ccopt-opt %s --mlir-print-op-generic | ccopt-opt | FileCheck %s

// CHECK-LABEL: @sections
// CHECK-SAME: (%[[X:.*]]: !hpf.mapping, %[[Y:.*]]: !hpf.mapping, %[[A:.*]]: !hpf.array<1 x f32>, %[[N:.*]]: index)
func.func @sections(%x: !hpf.mapping, %y: !hpf.mapping, %a: !hpf.array<1 x f32>, %n: index) {
  // CHECK: %[[HALO:.*]] = comm.scd fetch %[[Y]]{{ ?}}(d0 - 1) home %[[Y]]{{ ?}}(d0) for (2:s0) [%[[N]]] into halo bytes 4
  %halo = comm.scd fetch %y (d0 - 1) home %y (d0) for (2:s0) [%n] into halo bytes 4
  // CHECK: %[[BACK:.*]] = comm.scd store %[[Y]]{{ ?}}(d0 * 2) home %[[X]]{{ ?}}(d0, d1) for (1:5, 1:5) into buffer tracked [0] flagged bytes 4
  %back = comm.scd store %y (d0 * 2) home %x (d0, d1) for (1:5, 1:5) into buffer tracked [0] flagged bytes 4
  // CHECK: %[[OUT:.*]] = comm.scd fetch %[[Y]]{{ ?}}(3) home %[[X]]{{ ?}}(1, 1) for () into stream tracked [-1] bytes 0
  %out = comm.scd fetch %y (3) home %x (1, 1) for () into stream tracked [-1] bytes 0
  // CHECK: %[[B:.*]] = comm.buffer %[[BACK]] : !hpf.array<1 x f32>
  %b = comm.buffer %back : !hpf.array<1 x f32>
  // CHECK: comm.exchange %[[HALO]], %[[BACK]]{{$}}
  comm.exchange %halo, %back
  // CHECK: comm.exchange %[[BACK]] data(%[[A]], %[[B]] : !hpf.array<1 x f32>, !hpf.array<1 x f32>)
  comm.exchange %back data(%a, %b : !hpf.array<1 x f32>, !hpf.array<1 x f32>)
  // CHECK: comm.stream %[[OUT]], %[[A]] : !hpf.array<1 x f32> {
  // CHECK-NEXT: ^bb0(%{{.*}}: !fir.box<!fir.array<?xf32>>):
  comm.stream %out, %a : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
  }
  return
}

// CHECK-LABEL: @collectives
// CHECK-SAME: (%[[M:.*]]: !hpf.mapping, %[[A:.*]]: !hpf.array<1 x f32>, %[[N:.*]]: index, %[[S:.*]]: !fir.ref<f32>, %[[KEY:.*]]: !fir.ref<i64>)
func.func @collectives(%m: !hpf.mapping, %a: !hpf.array<1 x f32>, %n: index, %s: !fir.ref<f32>, %key: !fir.ref<i64>) {
  // CHECK-NEXT: comm.element broadcast %[[A]][%[[N]]] into %[[S]] : !hpf.array<1 x f32>, !fir.ref<f32>
  comm.element broadcast %a[%n] into %s : !hpf.array<1 x f32>, !fir.ref<f32>
  // CHECK-NEXT: comm.element collect %[[A]][%[[N]]] into %[[S]] : !hpf.array<1 x f32>, !fir.ref<f32>
  comm.element collect %a[%n] into %s : !hpf.array<1 x f32>, !fir.ref<f32>
  // CHECK-NEXT: comm.broadcast %[[S]] bytes %[[N]] : !fir.ref<f32>
  comm.broadcast %s bytes %n : !fir.ref<f32>
  // CHECK-NEXT: comm.reduce_begin sum %[[S]] count %[[N]] : !fir.ref<f32>
  comm.reduce_begin sum %s count %n : !fir.ref<f32>
  // CHECK-NEXT: comm.reduce sum %[[S]] count %[[N]] home %[[M]] : !fir.ref<f32>
  comm.reduce sum %s count %n home %m : !fir.ref<f32>
  // CHECK-NEXT: comm.select %[[S]] bytes %[[N]] by %[[KEY]] words 1 : !fir.ref<f32>, !fir.ref<i64>
  comm.select %s bytes %n by %key words 1 : !fir.ref<f32>, !fir.ref<i64>
  return
}

// CHECK-LABEL: @skeleton
func.func @skeleton() {
  // CHECK-NEXT: comm.call "MPI_Send" as "P2P" {formulas = "rank + 1", kind = "p2p", pattern = #comm.pattern<0 -> 1 : 8>
  comm.call "MPI_Send" as "P2P" {site = 0, kind = "p2p", pattern_class = "static", formulas = "rank + 1",
                                 pattern = #comm.pattern<0 -> 1 : 8>}
  return
}

// CHECK-LABEL: @irregular
func.func @irregular(%m: !hpf.mapping, %x: !hpf.array<1 x f64>, %col: !hpf.array<1 x i32>, %n: index) {
  // CHECK: %[[BUFFER:.*]] = comm.inspect %[[X:.*]] home %{{.*}} values(%[[N:.*]] : index) versions(%{{.*}} : !hpf.array<1 x i32>)
  // CHECK-SAME: attributes {fetches, references = 1 : i64, stores}
  %buffer = comm.inspect %x home %m values(%n : index) versions(%col : !hpf.array<1 x i32>)
      : !hpf.array<1 x f64> -> !hpf.array<1 x f64> attributes {references = 1, fetches, stores} {
    // CHECK: comm.note 0 %[[X]][%[[N]]] count %[[N]] {guess}
    comm.note 0 %x[%n] count %n {guess} : !hpf.array<1 x f64>
  }
  // CHECK: comm.table 0 %[[BUFFER]] : !hpf.array<1 x f64> -> !fir.ref<!fir.array<?xi32>>
  %table = comm.table 0 %buffer : !hpf.array<1 x f64> -> !fir.ref<!fir.array<?xi32>>
  // CHECK: comm.gather %[[X]], %[[BUFFER]]
  comm.gather %x, %buffer : !hpf.array<1 x f64>, !hpf.array<1 x f64>
  // CHECK: comm.scatter %[[X]], %[[BUFFER]]
  comm.scatter %x, %buffer : !hpf.array<1 x f64>, !hpf.array<1 x f64>
  // CHECK: comm.share %[[X]] block 128 {stores}
  %shared = comm.share %x block 128 {stores} : !hpf.array<1 x f64>
  // CHECK: comm.cached home
  comm.cached home %m {
    // CHECK: hpf.require %[[X]][%[[N]]]
    %zero = hpf.require %x[%n] : !hpf.array<1 x f64>
  }
  return
}
