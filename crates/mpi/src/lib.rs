//! Predicts who sends to whom in an MPI program, without running it.
//!
//! The caller turns the program into a [`Program`]. [`predict`] cuts that down to what can affect a
//! message, and runs the rest abstractly for each rank. [`trace`] reads what the [`tracer`] has logged of a run, on real or
//! [`virtual_ranks`].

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
pub mod tracer;
mod value;
pub mod virtual_ranks;

pub use calls::{Call, Effect, Passing};
pub use collective::Collective;
pub use machine::UNKNOWN_BYTES;
pub use operator::{Operator, Type};
pub use outline::{Element, Node, Outline};
pub use prediction::{Class, Prediction, Site, Volume};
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
/// is repeated, and an input without any is unknown. `input` is the file of the standard input.
///
/// `None` if a rank has read a file that another was yet to write.
pub fn predict(
    mut program: Program,
    ranks: u32,
    given: &[Vec<f64>],
    input: Option<std::path::PathBuf>,
) -> Option<Prediction> {
    let flows: Vec<_> = program.functions.iter_mut().map(Flow::arrange).collect();
    let pointers = tracing::info_span!("pointers").in_scope(|| PointsTo::new(&program));
    let slice = tracing::info_span!("slice").in_scope(|| Slice::new(&program, &flows, &pointers));
    let shared = machine::Shared::new(
        (&program, &slice),
        (&flows, &pointers),
        ranks,
        (given, input),
    );
    shared.run();
    let (findings, values) = (shared.findings.borrow(), shared.values.borrow());
    let sites = prediction::sites(
        &program,
        &findings,
        &values,
        &shared.handles.borrow().communicators,
    );
    let callable = slice
        .reach(vec![program.main])
        .into_iter()
        .flat_map(|id| slice.functions[id].instructions());
    let mut sends = Vec::from_iter(
        callable
            .filter(|own| matches!(own.action, program::Action::Mpi(..)))
            .filter_map(|own| Some((own.site()?, own.line))),
    );
    sends.sort_unstable();
    let files = shared.files.borrow().consulted()?;
    Some(Prediction {
        outline: Outline::new(
            &program,
            (&flows, &pointers, &slice.talks),
            &findings,
            &sites,
        ),
        remarks: remarks::all(&program, &findings, (&sites, &sends), files, ranks),
        inputs: findings.inputs.keys().copied().collect(),
        sites,
    })
}
