// RUN: ccopt-opt %s --lower-scd --schedule-tdm | FileCheck %s

// A barrier takes 8 slots, and a message has 8 packets. Apart, the three shifts take
// 27 + 19 + 19 slots, and joining any two gains nothing. All three together take 3 * 19, as long
// as the rare reduction stays out.

// CHECK: phase.phase @p0 static {{.*}} degree 2
// CHECK-COUNT-3: comm.exchange {{.*}} phase.in = @p0
// CHECK: comm.reduce {{.*}} phase.in = @p1
module attributes {phase.network = "crossbar:16"} {
  func.func @main(%sum: !fir.ref<f64>) {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %period = arith.constant 25 : index
    %steps = arith.constant 100 : index
    %p = hpf.processors (16)
    %a = hpf.distribute "a" (0:15) as (block) onto %p
    %right = comm.scd fetch %a ((d0 + 1) mod 16) home %a (d0) for (0:15) into buffer bytes 512
    %left = comm.scd fetch %a ((d0 + 15) mod 16) home %a (d0) for (0:15) into buffer bytes 512
    fir.do_loop %step = %one to %steps step %one {
      comm.exchange %right, %left
      comm.exchange %right
      comm.exchange %left
      %rest = arith.remsi %step, %period : index
      %due = arith.cmpi eq, %rest, %zero : index
      fir.if %due {
        comm.reduce sum %sum count %one home %a : !fir.ref<f64>
      }
    }
    return
  }
}
