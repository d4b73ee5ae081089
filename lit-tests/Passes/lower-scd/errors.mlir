// RUN: ccopt-opt %s --lower-scd --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown}}
module attributes {phase.network = "donut:4x4"} {}

// -----

// expected-error @+1 {{8 ranks do not fit on torus:2x2, which has 4 nodes}}
module attributes {hpf.ranks = 8, phase.network = "torus:2x2"} {}

// -----

// expected-error @+1 {{1000000000 ranks are more than the limit}}
module attributes {hpf.ranks = 1000000000} {}

// -----

module attributes {hpf.ranks = 2} {
  %p = hpf.processors (4)
  // expected-error @+1 {{cannot distribute `a`}}
  %a = hpf.distribute "a" (1:8) as (block) onto %p
  %d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
  comm.exchange %d
}
