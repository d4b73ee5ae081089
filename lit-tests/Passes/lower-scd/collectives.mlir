// RUN: ccopt-opt %s --lower-scd=network=crossbar:4 | FileCheck %s --check-prefix=FEW
// RUN: ccopt-opt %s --lower-scd=network=crossbar:64 | FileCheck %s --check-prefix=MANY
// RUN: ccopt-opt %s --lower-scd=network=ocs:64,planes=6 | FileCheck %s --check-prefix=PLANES

// A step of k packets at degree d takes d·k + 3 slots.
func.func @main(%x: !fir.ref<f64>, %long: !fir.ref<!fir.array<8000xf64>>, %m: !hpf.mapping) {
  %one = arith.constant 1 : index
  %eight = arith.constant 8 : index
  %many = arith.constant 8000 : index

  // 4 ranks: flat takes one step at degree 3, which is 6 slots, and a butterfly two at degree 2, 10.
  // FEW: comm.broadcast {{.*}} {algorithm = "flat", kind = "broadcast", pattern = #comm.pattern<0 -> 1 : 8, 0 -> 2 : 8, 0 -> 3 : 8>
  // 64 ranks: a butterfly takes 6 steps at degree 6, which is 54 slots, and a tree 11 at degree 2, 55.
  // MANY: comm.broadcast {{.*}} {algorithm = "butterfly"
  comm.broadcast %x bytes %eight : !fir.ref<f64>

  // With 125 packets the tree takes 2,783 slots. A butterfly whose steps each have the whole frame takes 828.
  // MANY-NEXT: comm.broadcast {{.*}} {algorithm = "butterfly"
  comm.broadcast %long bytes %many : !fir.ref<!fir.array<8000xf64>>

  // 4 ranks: flat takes 12 slots, and a butterfly 10.
  // 64 ranks: a butterfly takes 6 steps at degree 6, and a tree 12 at degree 3 or 4.
  // FEW: comm.reduce {{.*}} {algorithm = "butterfly", kind = "reduce"
  // MANY: comm.reduce {{.*}} {algorithm = "butterfly"
  comm.reduce sum %x count %one home %m : !fir.ref<f64>

  // Six planes hold the circuits of a hypercube all at once, and halving sends less on them than a butterfly.
  // PLANES: comm.reduce sum %arg1 {{.*}} {algorithm = "halving"
  comm.reduce sum %long count %many home %m : !fir.ref<!fir.array<8000xf64>>
  return
}
