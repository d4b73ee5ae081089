// RUN: ccopt-opt %s --lower-scd --schedule-tdm --split-input-file | FileCheck %s
// RUN: ccopt-opt %s --lower-scd --schedule-tdm=phases=greedy --split-input-file | FileCheck %s

// A loop made of branches gets its set-up on the way in.
// CHECK-LABEL: func.func @do_while
// CHECK: phase.setup @p0
// CHECK-NEXT: cf.br
// CHECK-NOT: phase.setup
func.func @do_while(%again: i1) {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
  cf.br ^test
^test:
  cf.cond_br %again, ^body, ^end
^body:
  comm.exchange %d
  cf.br ^test
^end:
  return
}

// -----

// A loop with two ways in gets one on each.
// CHECK-LABEL: func.func @two_entries
// CHECK: phase.setup @p0
// CHECK-NEXT: cf.br
// CHECK: phase.setup @p0
// CHECK-NEXT: cf.br
// CHECK-NOT: phase.setup
func.func @two_entries(%which: i1, %again: i1) {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
  cf.cond_br %which, ^left, ^right
^left:
  cf.br ^top
^right:
  cf.br ^bottom
^top:
  comm.exchange %d
  cf.br ^bottom
^bottom:
  cf.cond_br %again, ^top, ^end
^end:
  return
}

// -----

// A site after a branch cannot rely on a set-up in one arm.
// CHECK-LABEL: func.func @one_arm
// CHECK: fir.if
// CHECK-NEXT: phase.setup @p0
// CHECK-NEXT: comm.exchange
// CHECK-NEXT: {{^ *}}}
// CHECK-NEXT: phase.setup @p0
// CHECK-NEXT: comm.exchange
func.func @one_arm(%condition: i1) {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
  fir.if %condition {
    comm.exchange %d
  }
  comm.exchange %d
  return
}

// -----

// Sites that send nothing need no phase.
// CHECK-LABEL: module
// CHECK-NOT: phase.
func.func @_QQmain() {
  %p = hpf.processors (4)
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0) home %a (d0) for (1:8) into buffer bytes 4
  comm.exchange %d
  return
}
