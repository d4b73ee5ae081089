// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @extent_with_variable() {
  // expected-error @+1 {{extents use d0, but there are 0 variables}}
  %p = hpf.processors (d0)
  return
}

// -----

func.func @missing_symbol(%n: index) {
  // expected-error @+1 {{extents use s1, but there are 1 symbols}}
  %p = hpf.processors (s0, s1) [%n]
  return
}

// -----

func.func @empty_grid() {
  // expected-error @+1 {{an extent must be at least 1, but is 0}}
  %p = hpf.processors (2, 0)
  return
}

// -----

func.func @too_few_formats(%p: !hpf.processors) {
  // expected-error @+1 {{needs one format for each of 2 dimensions, but has 1}}
  %t = hpf.distribute "t" (1:8, 1:8) as (block) onto %p
  return
}

// -----

func.func @wrong_axes() {
  %p = hpf.processors (2, 2)
  // expected-error @+1 {{distributes 1 dimensions, but the grid has 2 axes}}
  %t = hpf.distribute "t" (1:8, 1:8) as (block, *) onto %p
  return
}

// -----

func.func @empty_block(%p: !hpf.processors) {
  // expected-error @+1 {{a block size must be at least 1, but is 0}}
  %t = hpf.distribute "t" (1:8) as (cyclic(0)) onto %p
  return
}

// -----

func.func @block_without_symbol(%p: !hpf.processors) {
  // expected-error @+1 {{block sizes use s0, but there are 0 symbols}}
  %t = hpf.distribute "t" (1:8) as (block(s0)) onto %p
  return
}

// -----

func.func @bound_with_variable(%p: !hpf.processors) {
  // expected-error @+1 {{ranges use d0, but there are 0 variables}}
  %t = hpf.distribute "t" (1:d0) as (block) onto %p
  return
}

// -----

func.func @misspelt_format(%p: !hpf.processors) {
  // expected-error @+1 {{expected '*', 'block' or 'cyclic'}}
  %t = hpf.distribute "t" (1:8) as (blok) onto %p
  return
}

// -----

func.func @unknown_format(%p: !hpf.processors) {
  // expected-error @+1 {{has the unknown format 9}}
  %t = "hpf.distribute"(%p) <{name = "t", bounds = affine_map<() -> (1, 8)>,
    formats = array<i64: 9>, sizes = affine_map<() -> (1)>}> : (!hpf.processors) -> !hpf.mapping
  return
}

// -----

func.func @half_a_range(%p: !hpf.processors) {
  // expected-error @+1 {{ranges need two bounds each, but there are 3}}
  %t = "hpf.distribute"(%p) <{name = "t", bounds = affine_map<() -> (1, 8, 1)>,
    formats = array<i64: 1>, sizes = affine_map<() -> (1)>}> : (!hpf.processors) -> !hpf.mapping
  return
}

// -----

func.func @too_few_subscripts(%p: !hpf.processors) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{needs one subscript for each of 2 dimensions, but has 1}}
  %x = hpf.align "x" (1:8) with %m (d0)
  return
}

// -----

func.func @two_variables(%m: !hpf.mapping) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  %x = hpf.align "x" (1:4, 1:4) with %m (d0 + d1)
  return
}

// -----

func.func @remainder(%m: !hpf.mapping) {
  // expected-error @+1 {{subscript 1 must be linear in at most one variable}}
  %x = hpf.align "x" (1:4) with %m (*, d0 mod 2)
  return
}

// -----

func.func @diagonal(%m: !hpf.mapping) {
  // expected-error @+1 {{d0 occurs in two subscripts}}
  %x = hpf.align "x" (1:4) with %m (d0, d0)
  return
}

// -----

func.func @unknown_variable(%m: !hpf.mapping) {
  // expected-error @+1 {{subscripts use d1, but there are 1 variables}}
  %x = hpf.align "x" (1:4) with %m (d1)
  return
}

// -----

// expected-error @+1 {{hpf.ranks must be a positive integer, but is 0}}
module attributes {hpf.ranks = 0} {
}

// -----

func.func @replicated_outside(%m: !hpf.mapping) {
  // expected-error @+1 {{replicates along dimension 1, but has 1 subscripts}}
  %x = "hpf.align"(%m) <{name = "x", bounds = affine_map<() -> (1, 4)>,
    subscripts = affine_map<(d0) -> (d0)>, replicated = array<i64: 1>}> : (!hpf.mapping) -> !hpf.mapping
  return
}

// -----

func.func @extent_of_no_axis() {
  // expected-error @+1 {{a grid of 2 axes has no axis 2}}
  %n = hpf.extent 2 of 2
  return
}
