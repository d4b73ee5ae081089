// RUN: ccopt-opt --derive-scd %s | FileCheck %s
!vector = !hpf.array<1 x f32>
module attributes {hpf.ranks = 4} {
  func.func @landings(%sum: !fir.ref<f32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c99 = arith.constant 99 : index
    %p = hpf.processors (4)
    // CHECK: %[[BLOCK:.*]] = hpf.distribute "a"
    %block = hpf.distribute "a" (1:100) as (block) onto %p
    // CHECK: %[[CYCLIC:.*]] = hpf.distribute "c"
    %cyclic = hpf.distribute "c" (1:100) as (cyclic) onto %p
    // CHECK: %[[A:.*]] = hpf.allocate %[[BLOCK]] halo [1, 0]
    %a = hpf.allocate %block : !vector
    // CHECK: %[[C:.*]] = hpf.allocate %[[CYCLIC]] :
    %c = hpf.allocate %cyclic : !vector

    // CHECK: %[[SHIFT:.*]] = comm.scd fetch %[[BLOCK]] (d0 - 1) home %[[BLOCK]] (d0) for (2:99) into halo
    // CHECK: %[[BACK:.*]] = comm.scd store %[[CYCLIC]] (d0) home %[[BLOCK]] (d0) for (2:99) into buffer tracked [0] flagged
    // CHECK: %[[BUFFER:.*]] = comm.buffer %[[BACK]]
    // CHECK: comm.exchange %[[SHIFT]] data(%[[A]], %[[A]] :
    // CHECK: comm.reduce_begin sum
    // CHECK: hpf.parallel
    hpf.parallel (2:99) home %block (d0) {
      %left = hpf.access read %a (d0 - 1) for (2:99) : !vector
      %own = hpf.access read %a (d0) for (2:99) : !vector
      %far = hpf.access update %c (d0) for (2:99) : !vector
      hpf.reduction sum %sum : !fir.ref<f32>
      hpf.for 0 %i = %c2 to %c99 step %c1 {
        %before = arith.subi %i, %c1 : index
        // CHECK-COUNT-2: hpf.element %[[A]]
        %x = hpf.element %left[%before] : !vector -> !fir.ref<f32>
        %y = hpf.element %own[%i] : !vector -> !fir.ref<f32>
        // CHECK: hpf.element %[[BUFFER]][%{{.*}}] marks
        %z = hpf.element %far[%i] : !vector -> !fir.ref<f32>
        %u = fir.load %x : !fir.ref<f32>
        fir.store %u to %z : !fir.ref<f32>
        %v = fir.load %y : !fir.ref<f32>
        %old = fir.load %sum : !fir.ref<f32>
        %new = arith.addf %old, %v : f32
        fir.store %new to %sum : !fir.ref<f32>
      }
    }
    // CHECK: comm.exchange %[[BACK]] data(%[[C]], %[[BUFFER]] :
    // CHECK: hpf.free %[[BUFFER]]
    // CHECK: comm.reduce sum %{{.*}} home %[[BLOCK]]

    // Outside a region, every rank gets what is read, and owners store what is written.
    // CHECK: comm.element broadcast %[[A]]
    // CHECK: hpf.store %{{.*}} to %[[C]]
    %from = hpf.element %a[%c99] : !vector -> !fir.ref<f32>
    %value = fir.load %from : !fir.ref<f32>
    %to = hpf.element %c[%c2] : !vector -> !fir.ref<f32>
    fir.store %value to %to : !fir.ref<f32>
    return
  }
}
