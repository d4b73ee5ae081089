//! Predicts who sends to whom in an MPI program, without running it.
//!
//! The caller turns the program into a [`Program`]. [`predict`] cuts that down to what can affect a
//! message, and runs the rest abstractly for each rank. [`trace`] reads what a real run sent.

mod calls;
mod collective;
mod failures;
mod flow;
mod formula;
mod machine;
mod memory;
mod operator;
mod outline;
mod prediction;
pub mod program;
mod remarks;
mod slice;
pub mod trace;
mod value;

pub use calls::{Call, Effect, Passing};
pub use collective::Collective;
pub use operator::{Operator, Type};
pub use outline::{Element, Node, Outline};
pub use prediction::{Class, Prediction, Site};
pub use program::Program;
pub use remarks::Remark;

use flow::Flow;
use slice::{PointsTo, Slice};

/// The names in `mpi.h` and `mpif.h` that [`Program::constants`] should have, if they are defined.
///
/// It also needs `handle bytes`, `status bytes`, and the `source offset` in a status.
pub fn constant_names() -> Vec<String> {
    let plain = "COMM_WORLD COMM_SELF COMM_NULL PROC_NULL ANY_SOURCE ANY_TAG UNDEFINED REQUEST_NULL \
                 IN_PLACE MAX MIN SUM PROD BAND BOR BXOR LAND LOR";
    let plain = plain.split(' ').map(|name| format!("MPI_{name}"));
    plain
        .chain(datatype_names())
        .chain(["OMPI_MAJOR_VERSION".to_owned()])
        .collect()
}

pub fn datatype_names() -> impl Iterator<Item = String> {
    machine::predefined().map(|datatype| datatype.0)
}

/// `given` has the values of each of [`Program::inputs`], in the order that they are read. The last
/// is repeated, and an input without any is unknown.
pub fn predict(mut program: Program, ranks: u32, given: &[Vec<f64>]) -> Prediction {
    let flows: Vec<_> = program.functions.iter_mut().map(Flow::arrange).collect();
    let pointers = PointsTo::new(&program);
    let slice = Slice::new(&program, &flows, &pointers);
    let shared = machine::Shared::new((&program, &slice), (&flows, &pointers), ranks, given);
    shared.run();
    let (findings, values) = (shared.findings.borrow(), shared.values.borrow());
    let sites = prediction::sites(
        &program,
        &findings,
        &values,
        &shared.handles.borrow().communicators,
    );
    Prediction {
        outline: Outline::new(
            &program,
            (&flows, &pointers, &slice.talks),
            &findings,
            &sites,
        ),
        remarks: remarks::all(&program, &findings, &sites, ranks),
        inputs: findings.inputs.keys().copied().collect(),
        sites,
    }
}
