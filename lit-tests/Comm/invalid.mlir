// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @array_subscripts(%p: !hpf.processors) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{needs one subscript for each of 2 dimensions, but has 1}}
  %d = comm.scd fetch %m (d0) home %m (d0, 1) for (1:8) into buffer bytes 4
  return
}

// -----

func.func @home_subscripts(%p: !hpf.processors) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{needs one subscript for each of 2 dimensions, but has 3}}
  %d = comm.scd fetch %m (d0, 1) home %m (d0, 1, 1) for (1:8) into buffer bytes 4
  return
}

// -----

func.func @variable_without_range(%m: !hpf.mapping) {
  // expected-error @+1 {{subscripts use d1, but there are 1 variables}}
  %d = comm.scd fetch %m (d1) home %m (d0) for (1:8) into buffer bytes 4
  return
}

// -----

func.func @home_variable_without_range(%m: !hpf.mapping) {
  // expected-error @+1 {{home subscripts use d1, but there are 1 variables}}
  %d = comm.scd fetch %m (d0) home %m (d1) for (1:8) into buffer bytes 4
  return
}

// -----

func.func @missing_symbol(%m: !hpf.mapping) {
  // expected-error @+1 {{ranges use s0, but there are 0 symbols}}
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:s0) into buffer bytes 4
  return
}

// -----

func.func @home_with_two_variables(%m: !hpf.mapping) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  %d = comm.scd fetch %m (d0) home %m (d0 + d1) for (1:4, 1:4) into buffer bytes 4
  return
}

// -----

func.func @unknown_direction(%m: !hpf.mapping) {
  // expected-error @+1 {{one of fetch, store}}
  %d = comm.scd send %m (d0) home %m (d0) for (1:8) into buffer bytes 4
  return
}

// -----

func.func @unknown_landing(%m: !hpf.mapping) {
  // expected-error @+1 {{one of halo, buffer, stream}}
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into heap bytes 4
  return
}

// -----

func.func @stored_halo(%m: !hpf.mapping) {
  // expected-error @+1 {{cannot store from a halo}}
  %d = comm.scd store %m (d0) home %m (d0) for (1:8) into halo bytes 4
  return
}

// -----

func.func @negative_size(%m: !hpf.mapping) {
  // expected-error @+1 {{has the negative element size -4}}
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into buffer bytes -4
  return
}

// -----

func.func @tracked_count(%m: !hpf.mapping) {
  // expected-error @+1 {{needs one tracked entry for each dimension, but has 2}}
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into buffer tracked [0, -1] bytes 4
  return
}

// -----

func.func @tracked_sum(%m: !hpf.mapping) {
  // expected-error @+1 {{tracks d0, which is not its subscript's only variable}}
  %d = comm.scd fetch %m (d0 + d1) home %m (d0) for (1:4, 1:4) into buffer tracked [0] bytes 4
  return
}

// -----

func.func @buffer_of_halo(%m: !hpf.mapping) {
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into halo bytes 4
  // expected-error @+1 {{cannot take an SCD that lands in a halo}}
  %b = comm.buffer %d : !hpf.array<1 x f32>
  return
}

// -----

func.func @empty_exchange() {
  // expected-error @+1 {{needs at least one SCD}}
  "comm.exchange"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> ()
  return
}

// -----

func.func @exchange_of_stream(%m: !hpf.mapping) {
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into stream bytes 4
  // expected-error @+1 {{cannot take an SCD that lands in a stream}}
  comm.exchange %d
  return
}

// -----

func.func @exchange_data(%d: !comm.scd, %a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{needs two arrays for each of 1 SCDs, but has 1}}
  comm.exchange %d data(%a : !hpf.array<1 x f32>)
  return
}

// -----

func.func @stream_of_buffer(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into buffer bytes 4
  // expected-error @+1 {{cannot take an SCD that lands in a buffer}}
  comm.stream %d, %a : !hpf.array<1 x f32> {
  ^bb0(%chunk: !fir.box<!fir.array<?xf32>>):
  }
  return
}

// -----

func.func @stream_body(%d: !comm.scd, %a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{needs one body argument, but has 0}}
  comm.stream %d, %a : !hpf.array<1 x f32> {
  }
  return
}

// -----

func.func @element_indices(%a: !hpf.array<1 x f32>, %i: index, %x: !fir.ref<f32>) {
  // expected-error @+1 {{needs one subscript for each of 1 dimensions, but has 2}}
  comm.element broadcast %a[%i, %i] into %x : !hpf.array<1 x f32>, !fir.ref<f32>
  return
}

// -----

func.func @element_mode(%a: !hpf.array<1 x f32>, %i: index, %x: !fir.ref<f32>) {
  // expected-error @+1 {{one of broadcast, collect}}
  comm.element scatter %a[%i] into %x : !hpf.array<1 x f32>, !fir.ref<f32>
  return
}

// -----

func.func @begin_operator(%s: !fir.ref<f32>, %n: index) {
  // expected-error @+1 {{one of sum, product, max, min, and, or, xor, eqv}}
  comm.reduce_begin mean %s count %n : !fir.ref<f32>
  return
}

// -----

func.func @reduce_operator(%m: !hpf.mapping, %s: !fir.ref<f32>, %n: index) {
  // expected-error @+1 {{one of sum, product, max, min, and, or, xor, eqv}}
  comm.reduce mean %s count %n home %m : !fir.ref<f32>
  return
}

// -----

func.func @empty_key(%t: !fir.ref<i64>, %n: index) {
  // expected-error @+1 {{whose value is positive}}
  comm.select %t bytes %n by %t words 0 : !fir.ref<i64>, !fir.ref<i64>
  return
}

// -----

func.func @beside_a_buffer(%m: !hpf.mapping) {
  // expected-error @+1 {{needs a halo, and one distance for each dimension}}
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into buffer beside [1] bytes 4
  return
}

// -----

func.func @early_broadcast(%d: !comm.scd) {
  // expected-error @+1 {{is a broadcast, so it cannot be early}}
  comm.exchange %d {broadcast, early}
  return
}

// -----

func.func @pipeline_into_a_buffer(%m: !hpf.mapping) {
  %d = comm.scd fetch %m (d0) home %m (d0) for (1:8) into buffer bytes 4
  // expected-error @+1 {{buffer}}
  comm.pipeline %d {
  ^bb0:
  }
  return
}
