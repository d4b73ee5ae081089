// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @no_dimensions(%m: !hpf.mapping) {
  // expected-error @+1 {{an array has 1 to 15 dimensions, but this has 0}}
  %a = hpf.allocate %m : !hpf.array<0 x f32>
  return
}

// -----

func.func @too_many_dimensions(%m: !hpf.mapping) {
  // expected-error @+1 {{an array has 1 to 15 dimensions, but this has 16}}
  %a = hpf.allocate %m : !hpf.array<16 x f32>
  return
}

// -----

func.func @allocate_rank(%p: !hpf.processors) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{the array has rank 1, but its mapping has rank 2}}
  %a = hpf.allocate %m : !hpf.array<1 x f32>
  return
}

// -----

func.func @halo_count(%m: !hpf.mapping) {
  // expected-error @+1 {{needs two halo widths for each dimension, but has 1}}
  %a = hpf.allocate %m halo [1] : !hpf.array<1 x f32>
  return
}

// -----

func.func @negative_halo(%m: !hpf.mapping) {
  // expected-error @+1 {{has the negative halo width -1}}
  %a = hpf.allocate %m halo [0, -1] : !hpf.array<1 x f32>
  return
}

// -----

func.func @view_rank(%p: !hpf.processors, %v: !fir.ref<!fir.array<8xf32>>) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{the array has rank 1, but its mapping has rank 2}}
  %a = hpf.view %v, %m : !fir.ref<!fir.array<8xf32>> -> !hpf.array<1 x f32>
  return
}

// -----

func.func @free_a_mapping(%m: !hpf.mapping) {
  // expected-error @+1 {{must be a mapped array}}
  "hpf.free"(%m) : (!hpf.mapping) -> ()
  return
}

// -----

func.func @element_indices(%a: !hpf.array<1 x f32>, %i: index) {
  // expected-error @+1 {{needs one subscript for each of 1 dimensions, but has 2}}
  %x = hpf.element %a[%i, %i] : !hpf.array<1 x f32> -> !fir.ref<f32>
  return
}

// -----

func.func @store_indices(%a: !hpf.array<1 x f32>, %x: !fir.ref<f32>) {
  // expected-error @+1 {{needs one subscript for each of 1 dimensions, but has 0}}
  hpf.store %x to %a[] : !fir.ref<f32>, !hpf.array<1 x f32>
  return
}

// -----

func.func @stream_subscripts(%a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{needs one subscript for each of 1 dimensions, but has 2}}
  hpf.stream read %a (d0, 1) for (1:5) : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
  }
  return
}

// -----

func.func @stream_mode(%a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{one of read, write, update}}
  hpf.stream append %a (d0) for (1:5) : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
  }
  return
}

// -----

func.func @stream_body(%a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{needs one body argument, but has 0}}
  hpf.stream read %a (d0) for (1:5) : !hpf.array<1 x f32> {
  }
  return
}

// -----

func.func @inherit_symbols(%h: i64) {
  // expected-error @+1 {{use s0, but there are 0}}
  %m = hpf.inherit "a" (1:s0) from %h
  return
}

// -----

func.func @bind_rank(%h: i64) {
  %m = hpf.inherit "a" (1:8, 1:8) from %h
  // expected-error @+1 {{the array has rank 1, but its mapping has rank 2}}
  %a = hpf.bind %h, %m : !hpf.array<1 x f32>
  return
}

// -----

func.func @pack_rank(%a: !hpf.array<2 x f32>) {
  // expected-error @+1 {{dimensions}}
  %part = hpf.pack %a (d0) for (1:8) : !hpf.array<2 x f32> -> !fir.box<!fir.array<?xf32>>
  return
}

// -----

func.func @pack_linear(%a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  %part = hpf.pack %a (d0 + d1) for (1:2, 1:2) : !hpf.array<1 x f32> -> !fir.box<!fir.array<?x?xf32>>
  return
}

// -----

func.func @unpack_rank(%a: !hpf.array<2 x f32>, %part: !fir.box<!fir.array<?xf32>>) {
  // expected-error @+1 {{dimensions}}
  hpf.unpack %part to %a (d0) for (1:8) : !fir.box<!fir.array<?xf32>>, !hpf.array<2 x f32>
  return
}

// -----

func.func @unpack_linear(%a: !hpf.array<1 x f32>, %part: !fir.box<!fir.array<?xf32>>) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  hpf.unpack %part to %a (d0 mod 3) for (1:8) : !fir.box<!fir.array<?xf32>>, !hpf.array<1 x f32>
  return
}

// -----

func.func @move_without_a_range(%a: !hpf.array<2 x f32>, %b: !hpf.array<2 x f32>) {
  // expected-error @+1 {{needs a range for each of 2 dimensions, but has 1}}
  hpf.move %a to %b for (1:8) : !hpf.array<2 x f32>
  return
}
