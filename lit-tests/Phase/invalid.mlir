// RUN: ccopt-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{no number may be negative, but one is -8}}
module attributes {test.value = #comm.pattern<0 -> 1 : -8>} {}

// -----

// expected-error @+1 {{rank 1 is connected to itself}}
module attributes {test.value = #comm.pattern<1 -> 1 : 8>} {}

// -----

// expected-error @+1 {{the connection 0 -> 1 stands twice}}
module attributes {test.value = #comm.pattern<0 -> 1 : 8, 0 -> 1 : 4>} {}

// -----

// expected-error @+1 {{expected ':'}}
module attributes {test.value = #comm.pattern<0 -> 1>} {}

// -----

// expected-error @+1 {{no number may be negative, but one is -1}}
module attributes {test.value = #phase.slots<[0, 1] in -1>} {}

// -----

// expected-error @+1 {{a path needs at least two nodes, but one has 1}}
module attributes {test.value = #phase.slots<[0] in 0>} {}

// -----

// expected-error @+1 {{no number may be negative, but one is -2}}
module attributes {test.value = #phase.timetable<0 -> 1 : 8 plane -2 from 0 to 5>} {}

// -----

// expected-error @+1 {{a circuit ends at 4, before its start at 5}}
module attributes {test.value = #phase.timetable<0 -> 1 : 8 plane 0 from 5 to 4>} {}

// -----

// expected-error @+1 {{no number may be negative, but one is -3}}
module attributes {test.value = #phase.crosspoints<0 -> -3 plane 0>} {}

// -----

// expected-error @+1 {{phase.network must be a string attribute, but is 8 : i64}}
module attributes {phase.network = 8} {}

// -----

func.func @f(%d: !comm.scd) {
  // expected-error @+1 {{phase.in must be a flat symbol reference attribute, but is "p"}}
  comm.exchange %d {phase.in = "p"}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects parent op 'builtin.module'}}
  phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<[0, 1] in 0>
  return
}

// -----

// expected-error @+1 {{one of static, persistent, dynamic}}
phase.phase @p fixed #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<[0, 1] in 0>

// -----

// expected-error @+1 {{whose value is non-negative}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree -1 lower_bound 0 #phase.slots<>

// -----

// expected-error @+1 {{has the lower bound 2, above its degree 1}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 2 #phase.slots<[0, 1] in 0>

// -----

// expected-error @+1 {{has a circuit for 1 -> 0, which is not in its pattern}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<[1, 0] in 0>

// -----

// expected-error @+1 {{has a circuit for 0 -> 2, which is not in its pattern}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1
    #phase.timetable<0 -> 2 : 8 plane 0 from 0 to 5> time 5 time_bound 5

// -----

// expected-error @+1 {{has no circuit for 0 -> 1}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<>

// -----

// expected-error @+1 {{uses slot 1, but has degree 1}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<[0, 1] in 1>

// -----

// expected-error @+1 {{needs `time` and `time_bound` with a timetable}}
phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.timetable<> time 5

// -----

func.func @f() {
  // expected-error @+1 {{names @f, which is not a phase}}
  phase.setup @f
  return
}

// -----

phase.phase @p static #comm.pattern<0 -> 1 : 8> degree 1 lower_bound 1 #phase.slots<[0, 1] in 0>
func.func @f(%d: !comm.scd) {
  // expected-error @+1 {{adds SCDs to the static phase @p}}
  phase.setup @p with %d
  return
}
