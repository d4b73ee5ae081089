// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @bound_without_a_value() {
  // expected-error @+1 {{symbol}}
  hpf.directive.template "t" (1:s0)
  return
}

// -----

func.func @size_without_a_value() {
  // expected-error @+1 {{symbol}}
  hpf.directive.distribute "t" as (cyclic(s0))
  return
}

// -----

func.func @two_variables() {
  // expected-error @+1 {{one variable}}
  hpf.directive.align "a" with "t" at (d0 + d1)
  return
}

// -----

func.func @beside_without_a_value(%v: !fir.ref<!fir.array<8xf32>>) {
  // expected-error @+1 {{symbol}}
  %m = hpf.beside "x" (1:s0) of %v : !fir.ref<!fir.array<8xf32>>
  return
}
