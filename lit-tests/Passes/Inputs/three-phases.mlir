// Two shifts in a loop and a reduction after it. By cost, each gets a phase: p0, p1 and p2.
module attributes {phase.network = "crossbar:4"} {
  func.func @main(%n: index, %sum: !fir.ref<f64>) {
    %one = arith.constant 1 : index
    %p = hpf.processors (4)
    %a = hpf.distribute "a" (0:3) as (block) onto %p
    %right = comm.scd fetch %a ((d0 + 1) mod 4) home %a (d0) for (0:3) into buffer bytes 4096
    %left = comm.scd fetch %a ((d0 + 3) mod 4) home %a (d0) for (0:3) into buffer bytes 4096
    fir.do_loop %k = %one to %n step %one {
      comm.exchange %right
      comm.exchange %left
    }
    comm.reduce sum %sum count %one home %a : !fir.ref<f64>
    return
  }
}
