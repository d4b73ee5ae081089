//! The examples that end each command's `--help`.

use super::flags;

pub(super) const CCOPT: &str = "\
Examples:
  ccopt run heat.f90 -n 64 --net torus:8x8 --report heat.html
  ccopt build heat.f90 --backend mpi -o heat
  ccopt schedule pattern.csv --net torus:8x8 -o schedule.json
  ccopt compare heat.f90 -n 64 --net torus --net hypercube --net ocs";

pub(super) const RUN: &str = "\
Examples:
  ccopt run heat.f90 -n 64 --net torus:8x8 --report heat.html
  ccopt run heat.f90 -n 16 --dynamic 1,2,5,10
  ccopt run heat.f90 -n 2 --backend mpi --profile
  ccopt run ./halo -n 256 --net ocs -- 2";

pub(super) const TRACER: &str = "\
Example:
  ccopt tracer -o libccopt_trace.so && mkdir traces
  mpirun -n 2 env LD_PRELOAD=$PWD/libccopt_trace.so CCOPT_TRACE=traces ./halo
  ccopt simulate traces --net torus";

pub(super) const BUILD: &str = "\
Examples:
  ccopt build heat.f90 -n 16 -o heat
  ccopt build heat.f90 --backend mpi -O3 -o heat";

pub(super) const ANALYZE: &str = "\
Examples:
  ccopt analyze heat.f90 -n 1024 --report heat.html
  ccopt analyze heat.f90 --net mesh:4x4 --place --report heat.rankfile";

pub(super) const COMPARE: &str = "\
Examples:
  ccopt compare heat.f90 -n 4,16,64 --report scaling.html
  ccopt compare pattern.csv --net torus --net mesh --vary degree=2,4
  ccopt compare pattern.csv --net ocs --vary reconfig=1us,1ms";

pub(super) const DESIGN: &str = "\
Examples:
  ccopt design pattern.csv --ports 6 --rate 400Gbps --reconfig 25ms -o switch.json
  ccopt design step.hlo --ports 8 --with flops=400T,memory=3T --report design.html";

pub(super) const IMPORT: &str = "\
Example:
  ccopt import step.hlo -o step.mlir";

pub(super) const SCHEDULE: &str = "\
Examples:
  ccopt schedule pattern.csv --net torus:8x8 -o schedule.json
  ccopt schedule pattern.csv --net torus:8x8 --report switches.slots.csv
  ccopt schedule pattern.csv --net mesh:8x8 --place --report job.rankfile";

pub(super) const SIMULATE: &str = "\
Examples:
  ccopt simulate pattern.csv --net torus:8x8 --dynamic 1,2,5,10
  ccopt simulate pattern.csv --net ocs:64,planes=2 --report pattern.html";

pub(super) const CHECK: &str = "\
Examples:
  ccopt check schedule.json --pattern pattern.csv
  ccopt check switches.slots.csv --net torus:8x8";

pub(super) const PREPROCESS: &str = "\
Example:
  ccopt preprocess heat.f90 -o plain.f90";

pub(super) const COMPLETIONS: &str = "\
Example:
  ccopt completions bash > ccopt.bash";

pub(super) const FC: &str = "\
Examples:
  ccopt-fc -c heat.f90
  ccopt-fc heat.o -n 16 --net torus:4x4 -o heat";

/// For a command that takes flang's flags.
pub(super) fn compiling(examples: &str) -> String {
    format!("{}\n\n{examples}", flags::HELP)
}
