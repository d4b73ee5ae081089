// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @misspelt(%n: index) {
  // expected-error @+1 {{there is no mark hpf.independant; the nearest is hpf.independent}}
  fir.do_loop %i = %n to %n step %n attributes {hpf.independant} {}
  return
}

// -----

func.func @wrong_value(%n: index) {
  // expected-error @+1 {{hpf.new must be a string attribute, but is 5 : i64}}
  fir.do_loop %i = %n to %n step %n attributes {hpf.new = 5} {}
  return
}

// -----

func.func @wrong_keyword(%x: f32, %a: !fir.ref<f32>) {
  // expected-error @+1 {{but is "size"}}
  hlfir.assign %x to %a {hpf.reshapes = "size"} : f32, !fir.ref<f32>
  return
}

// -----

// expected-error @+1 {{hpf.independent belongs on fir.do_loop or hpf.for, but is on func.func}}
func.func private @wrong_op() attributes {hpf.independent}

// -----

// expected-error @+1 {{there is no mark comm.mpo; the nearest is comm.mpi}}
module attributes {comm.mpo} {}

// -----

// expected-error @+1 {{there is no mark phase.net}}
module attributes {phase.net = "torus:4"} {}

// -----

// expected-error @+1 {{an argument takes no marks, but has hpf.independent}}
func.func private @on_an_argument(i32 {hpf.independent})

// -----

func.func @no_site() {
  // expected-error @+1 {{phase.in belongs on comm.exchange or}}
  return {phase.in = @p0}
}
