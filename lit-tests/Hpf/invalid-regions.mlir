// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @home_subscripts(%p: !hpf.processors) {
  %m = hpf.distribute "t" (1:8, 1:8) as (block, block) onto %p
  // expected-error @+1 {{needs one subscript for each of 2 dimensions, but has 1}}
  hpf.parallel (1:8) home %m (d0) {
  }
  return
}

// -----

func.func @home_with_two_axes(%m: !hpf.mapping) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  hpf.parallel (1:8, 1:8) home %m (d0 + d1) {
  }
  return
}

// -----

func.func @home_with_quotient(%m: !hpf.mapping) {
  // expected-error @+1 {{subscript 0 must be linear in at most one variable}}
  hpf.parallel (1:8) home %m (d0 floordiv 2) {
  }
  return
}

// -----

func.func @home_with_unknown_axis(%m: !hpf.mapping) {
  // expected-error @+1 {{subscripts use d1, but there are 1 variables}}
  hpf.parallel (1:8) home %m (d1) {
  }
  return
}

// -----

func.func @nested(%m: !hpf.mapping) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{is inside another parallel region}}
    hpf.parallel (1:8) home %m (d0) {
    }
  }
  return
}

// -----

func.func @loop_outside(%n: index) {
  // expected-error @+1 {{must be inside an hpf.parallel that has axis 0}}
  hpf.for 0 %i = %n to %n step %n {
  }
  return
}

// -----

func.func @loop_on_unknown_axis(%m: !hpf.mapping, %n: index) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{must be inside an hpf.parallel that has axis 1}}
    hpf.for 1 %i = %n to %n step %n {
    }
  }
  return
}

// -----

func.func @loop_without_variable(%m: !hpf.mapping, %n: index) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{needs one body argument of type index}}
    "hpf.for"(%n, %n, %n) <{axis = 0}> ({
    ^bb0:
    }) : (index, index, index) -> ()
  }
  return
}

// -----

func.func @access_outside(%a: !hpf.array<1 x f32>) {
  // expected-error @+1 {{expects parent op 'hpf.parallel'}}
  %r = hpf.access read %a (d0) for (1:8) : !hpf.array<1 x f32>
  return
}

// -----

func.func @access_subscripts(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{needs one subscript for each of 1 dimensions, but has 2}}
    %r = hpf.access read %a (d0, 1) for (1:8) : !hpf.array<1 x f32>
  }
  return
}

// -----

func.func @axis_without_range(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{needs a range for each of 1 axes, but has 0}}
    %r = hpf.access read %a (3) for () : !hpf.array<1 x f32>
  }
  return
}

// -----

func.func @variable_without_range(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{subscripts use d1, but there are 1 variables}}
    %r = hpf.access read %a (d1) for (1:8) : !hpf.array<1 x f32>
  }
  return
}

// -----

func.func @unknown_operator(%m: !hpf.mapping, %s: !fir.ref<f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{one of sum, product, max, min, and, or, xor, eqv}}
    hpf.reduction mean %s : !fir.ref<f32>
  }
  return
}

// -----

func.func @reduction_outside(%s: !fir.ref<f32>) {
  // expected-error @+1 {{expects parent op 'hpf.parallel'}}
  hpf.reduction sum %s : !fir.ref<f32>
  return
}

// -----

func.func @last_value_in_loop(%m: !hpf.mapping, %n: index, %t: !fir.ref<i64>) {
  hpf.parallel (1:8) home %m (d0) {
    hpf.for 0 %i = %n to %n step %n {
      // expected-error @+1 {{expects parent op 'hpf.parallel'}}
      hpf.last_value %t by %t : !fir.ref<i64>, !fir.ref<i64>
    }
  }
  return
}

// -----

func.func @remark_in_function() {
  // expected-error @+1 {{expects parent op 'builtin.module'}}
  hpf.remark "fallback" "why"
  return
}

// -----

func.func @loop_that_stands_still(%m: !hpf.mapping, %n: index) {
  %c0 = arith.constant 0 : index
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{needs a positive step, but has 0}}
    hpf.for 0 %i = %n to %n step %c0 {
    }
  }
  return
}


// -----

func.func @margins(%m: !hpf.mapping) {
  // expected-error @+1 {{needs one margin for each axis, but has 2}}
  hpf.parallel (1:8) home %m (d0) attributes {margins = array<i64: 1, 1>} {
  ^bb0:
  }
  return
}

// -----

func.func @carried_write(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{is carried, but is no read}}
    %w = hpf.access write %a (d0) for (1:8) carried : !hpf.array<1 x f32>
  }
  return
}

// -----

func.func @regular_accumulation(%m: !hpf.mapping, %a: !hpf.array<1 x f32>) {
  hpf.parallel (1:8) home %m (d0) {
    // expected-error @+1 {{has an operator, but is no irregular update}}
    %w = hpf.access update %a (d0) for (1:8) {op = "sum"} : !hpf.array<1 x f32>
  }
  return
}
