//! The regular examples on an 8x8 torus, in the form of Tables 3 and 6 of Yuan, Melhem and Gupta,
//! *Algorithms for Supporting Compiled Communication*.

use ccopt_conformance::{Case, Checker, IRREGULAR_EXAMPLES, Report};
use ccopt_network::tdm::{self, Algorithm};
use ccopt_network::{Network, Rank};

const NETWORK: &str = "torus:8x8";

/// The connections and the degree of each phase that ran: as the run needed them, and as compiled.
fn precision(network: &Network, report: &Report) -> Vec<[f64; 4]> {
    let phases = report.phases.iter().filter(|phase| phase.run.setups > 0);
    let figures = phases.map(|phase| {
        let used = phase.run.used.iter();
        let pattern = used.map(|&(src, dst)| (Rank(src), Rank(dst), 1)).collect();
        let needed = tdm::schedule(network, &pattern, Algorithm::Best).unwrap();
        let [used, compiled] = [&phase.run.used, &phase.connections].map(|set| set.len() as f64);
        [used, compiled, needed.degree.into(), phase.degree.into()]
    });
    figures.collect()
}

fn main() {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let network = Network::load(NETWORK).unwrap();
    let examples = Case::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();

    println!("Precision: the mean over the phases that ran\n");
    println!("| Example | Phases | Connections used | compiled | Degree needed | compiled |");
    println!("|---|--:|--:|--:|--:|--:|");
    let mut times = Vec::new();
    for example in examples.into_iter().map(Case::rounded) {
        let name = example.name.trim_end_matches(".f90");
        if IRREGULAR_EXAMPLES.contains(&name) {
            continue;
        }
        let report = checker.check_with(&example, &["--net", NETWORK, "--dynamic", "1,4,14,20"]);
        let report = report.unwrap_or_else(|fault| panic!("{name}: {fault}"));
        let phases = precision(&network, &report);
        let means = [0, 1, 2, 3].map(|column| {
            let total: f64 = phases.iter().map(|phase| phase[column]).sum();
            format!("{:.1}", total / phases.len() as f64)
        });
        println!("| {name} | {} | {} |", phases.len(), means.join(" | "));

        let slots = report.run.slots;
        let best = *slots.dynamic.values().min().expect("a degree");
        let dynamic: Vec<_> = slots.dynamic.values().map(u64::to_string).collect();
        let (compiled, dynamic) = (slots.compiled, dynamic.join(" | "));
        let ratio = best as f64 / compiled as f64;
        times.push(format!("| {name} | {compiled} | {dynamic} | {ratio:.2} |"));
    }

    println!("\nCommunication time in slots\n");
    println!("| Example | Compiled | Dynamic, degree 1 | 4 | 14 | 20 | Best dynamic / compiled |");
    println!("|---|--:|--:|--:|--:|--:|--:|\n{}", times.join("\n"));
}
