// RUN: ccopt-opt %s --split-input-file --emit-spmd --verify-diagnostics

module attributes {hpf.ranks = 4} {
func.func @underived(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{hpf.access needs --derive-scd first}}
    %r = hpf.access read %a (d0) for (1:8) : !hpf.array<1 x f32>
  }
  return
}
}

// -----

module attributes {hpf.ranks = 4} {
func.func @unlowered(%x: !fir.ref<f32>, %n: index) {
  // expected-error @+1 {{--lower-scd}}
  comm.broadcast %x bytes %n : !fir.ref<f32>
  return
}
}

// -----

module attributes {hpf.ranks = 4} {
func.func @unsized(%m: !hpf.mapping) {
  // expected-error @+1 {{the size of !fir.char<1,?> is not a constant}}
  %a = hpf.allocate %m : !hpf.array<1 x !fir.char<1,?>>
  return
}
}

// -----

module attributes {hpf.ranks = 4} {
func.func @scalar(%m: !hpf.mapping, %x: !fir.ref<f32>) {
  // expected-error @+1 {{!fir.ref<f32> is no variable of rank 1}}
  %a = hpf.view %x, %m : !fir.ref<f32> -> !hpf.array<1 x f32>
  return
}
}

// -----

module attributes {hpf.ranks = 4} {
func.func @text(%x: !fir.ref<!fir.char<1>>, %n: index) {
  // expected-error @+1 {{values of type !fir.char<1> cannot be reduced}}
  comm.reduce_begin max %x count %n : !fir.ref<!fir.char<1>>
  return
}
}
