//! HPF kernels against their twins in hand-written MPI. `docs/performance.md` has the method.
//!
//! The arguments name the tables to print. Without any, all are printed.

mod automatic;
mod computing;
mod irregular;
mod kernel;
mod measure;
mod prediction;
mod simulator;
mod speed;
mod virtual_ranks;

const TABLES: [(&str, fn()); 19] = [
    ("speed", speed::against_twins),
    ("flang", speed::against_flang),
    ("tiles", speed::tiles),
    ("reproducible", speed::reproducible),
    ("savings", speed::savings),
    ("growth", speed::growth),
    ("large", speed::past_32_bits),
    ("sparse", irregular::against_twin),
    ("irregular", irregular::against_serial),
    ("dsm", irregular::shared_memory),
    ("auto", automatic::against_directives),
    ("computing", computing::against_runs),
    ("compile", simulator::compile_time),
    ("traffic", simulator::traffic),
    ("analyze", simulator::analysis_time),
    ("simgrid", simulator::against_simgrid),
    ("predict", prediction::time),
    ("instrument", prediction::overhead),
    ("virtual", virtual_ranks::against_smpirun),
];

fn main() {
    let arguments = std::env::args().skip(1);
    let wanted: Vec<_> = arguments.filter(|word| !word.starts_with('-')).collect();
    let names = TABLES.map(|(name, _)| name);
    for word in &wanted {
        assert!(names.contains(&word.as_str()), "the tables are {names:?}");
    }
    for (name, print) in TABLES {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            print();
            println!();
        }
    }
}
