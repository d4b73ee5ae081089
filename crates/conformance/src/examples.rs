//! The examples that have indirect subscripts.

use crate::Case;

/// Each runs for seconds, so as to outweigh MPI's start. Its constants, and what tests put for them.
const SHORTER: [&[[&str; 2]]; 5] = [
    &[["loads = 200", "loads = 2"]],
    &[
        ["rounds = 400", "rounds = 6"],
        ["sweeps = 60", "sweeps = 10"],
    ],
    &[["passes = 140", "passes = 2"]],
    &[["steps = 1000", "steps = 40"]],
    &[["steps = 200", "steps = 8"], ["dt = 0.125d0", "dt = 0.5d0"]],
];

/// The programs in `examples/` that have indirect subscripts.
pub const IRREGULAR_EXAMPLES: [&str; 5] = ["sparse_cg", "lcp", "trfd", "mdg", "particle_mesh"];

/// An irregular example with fewer steps, or any other as it is.
pub fn shortened(mut example: Case) -> Case {
    let name = example.name.trim_end_matches(".f90");
    let known = IRREGULAR_EXAMPLES
        .into_iter()
        .zip(SHORTER)
        .filter(|(known, _)| *known == name);
    for [long, short] in known.flat_map(|(_, changes)| changes) {
        assert!(example.source.contains(long), "{name} lacks `{long}`");
        example.source = example.source.replacen(long, short, 1);
    }
    example
}
