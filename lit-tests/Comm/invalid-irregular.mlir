// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

func.func @buffer(%m: !hpf.mapping, %x: !hpf.array<1 x f64>) {
  // expected-error @+1 {{needs a buffer with one dimension and the elements of the array}}
  %b = comm.inspect %x home %m : !hpf.array<1 x f64> -> !hpf.array<1 x f32> attributes {references = 0} {
  }
  return
}

// -----

func.func @stray_note(%x: !hpf.array<1 x f64>, %n: index) {
  // expected-error @+1 {{needs a comm.inspect that has reference 0}}
  comm.note 0 %x[%n] count %n : !hpf.array<1 x f64>
  return
}

// -----

func.func @indices(%m: !hpf.mapping, %x: !hpf.array<1 x f64>, %n: index) {
  %b = comm.inspect %x home %m : !hpf.array<1 x f64> -> !hpf.array<1 x f64> attributes {references = 1} {
    // expected-error @+1 {{but has 2}}
    comm.note 0 %x[%n, %n] count %n : !hpf.array<1 x f64>
  }
  return
}

// -----

func.func @table(%m: !hpf.mapping, %x: !hpf.array<1 x f64>) {
  %b = comm.inspect %x home %m : !hpf.array<1 x f64> -> !hpf.array<1 x f64> attributes {references = 1} {
  }
  // expected-error @+1 {{needs a comm.inspect that has reference 1}}
  %t = comm.table 1 %b : !hpf.array<1 x f64> -> !fir.ref<!fir.array<?xi32>>
  return
}

// -----

func.func @gather(%x: !hpf.array<1 x f64>) {
  // expected-error @+1 {{needs the buffer of a comm.inspect that fetches}}
  comm.gather %x, %x : !hpf.array<1 x f64>, !hpf.array<1 x f64>
  return
}

// -----

func.func @scatter(%m: !hpf.mapping, %x: !hpf.array<1 x f64>) {
  %b = comm.inspect %x home %m : !hpf.array<1 x f64> -> !hpf.array<1 x f64> attributes {references = 0, fetches} {
  }
  // expected-error @+1 {{needs the buffer of a comm.inspect that stores}}
  comm.scatter %x, %b : !hpf.array<1 x f64>, !hpf.array<1 x f64>
  return
}

// -----

func.func @block(%x: !hpf.array<1 x f64>) {
  // expected-error @+1 {{maximum value is 512}}
  %s = comm.share %x block 1024 : !hpf.array<1 x f64>
  return
}

// -----

func.func @required_indices(%x: !hpf.array<1 x f64>, %n: index) {
  // expected-error @+1 {{but has 2}}
  %zero = hpf.require %x[%n, %n] : !hpf.array<1 x f64>
  return
}
