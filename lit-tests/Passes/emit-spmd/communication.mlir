// Sites and phases become calls of the runtime, between the start and the end of the ranks.
// RUN: ccopt-opt %s --lower-scd --schedule-tdm --emit-spmd | FileCheck %s --implicit-check-not='{{(hpf|comm|phase)\.}}'

module attributes {hpf.ranks = 4} {

// CHECK-LABEL: func.func @_QQmain
// CHECK: fir.call @ccopt_start
// CHECK: fir.call @ccopt_distribute
// CHECK: fir.call @ccopt_align
// CHECK: %[[A:.*]] = fir.call @ccopt_allocate
// CHECK: fir.call @ccopt_buffer
// CHECK: fir.call @ccopt_setup
// CHECK: fir.call @ccopt_exchange
// CHECK: fir.call @ccopt_reduce_begin
// CHECK: fir.call @ccopt_reduce(
// CHECK: fir.call @ccopt_select
// CHECK: fir.call @ccopt_broadcast(
// CHECK: fir.call @ccopt_broadcast_element(%{{.*}}, %[[A]],
// CHECK: fir.call @ccopt_collect_element(%{{.*}}, %[[A]],
// CHECK: %[[STREAM:.*]] = fir.call @ccopt_stream_open(%{{.*}}, %[[A]])
// CHECK: fir.iterate_while
// CHECK: fir.call @ccopt_stream_next(%[[STREAM]],
// CHECK: %[[CHUNK:.*]] = fir.embox
// CHECK: fir.call @use(%[[CHUNK]])
// CHECK: fir.call @ccopt_finish()
// CHECK-NEXT: return
func.func @_QQmain() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %s = fir.alloca f32
  %key = fir.alloca i64
  %p = hpf.processors (4)
  %t = hpf.distribute "t" (0:16) as (block) onto %p
  %m = hpf.align "a" (1:16) with %t (d0)
  %a = hpf.allocate %m halo [1, 0] : !hpf.array<1 x f32>
  %left = comm.scd fetch %m (d0 - 1) home %m (d0) for (2:16) into halo bytes 4
  %mirror = comm.scd fetch %m (17 - d0) home %m (d0) for (1:16) into buffer tracked [0] bytes 4
  %b = comm.buffer %mirror : !hpf.array<1 x f32>
  comm.exchange %left, %mirror data(%a, %a, %a, %b
      : !hpf.array<1 x f32>, !hpf.array<1 x f32>, !hpf.array<1 x f32>, !hpf.array<1 x f32>)
  comm.reduce_begin sum %s count %c1 : !fir.ref<f32>
  comm.reduce sum %s count %c1 home %m : !fir.ref<f32>
  comm.select %s bytes %c4 by %key words 1 : !fir.ref<f32>, !fir.ref<i64>
  comm.broadcast %s bytes %c4 : !fir.ref<f32>
  comm.element broadcast %a[%c4] into %s : !hpf.array<1 x f32>, !fir.ref<f32>
  comm.element collect %a[%c4] into %s : !hpf.array<1 x f32>, !fir.ref<f32>
  %one = hpf.processors (1)
  %root = hpf.distribute "root" (1:1) as (block) onto %one
  %all = comm.scd fetch %m (d0) home %root (1) for (1:16) into stream tracked [0] bytes 4
  comm.stream %all, %a : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
    fir.call @use(%chunk) : (!fir.box<!fir.array<?xf32>>) -> ()
  }
  return
}

func.func private @use(!fir.box<!fir.array<?xf32>>)

}
