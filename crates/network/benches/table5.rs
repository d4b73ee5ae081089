//! Rebuilds Table 5 of Yuan, Melhem and Gupta, *Algorithms for Supporting Compiled Communication*,
//! and then sets compiled control against every baseline on its patterns.
//!
//! The paper gives no message sizes. Its GS rows fit 16 bytes an element, so P3M's redistributions
//! use that too. TSCF and P3M 5 get the fewest packets that its compiled times allow.

mod comparison;

use ccopt_network::sim::{Baseline, Step, Timer};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{ListedPhase, Network, Pattern, PatternFile, Picoseconds, Rank};
use comparison::{Family, Times};

const RANKS: u32 = 64;
const PACKET: u64 = 64;
const ELEMENT: u64 = 16;
/// The paper's network: dimension order, and as high a degree as a pattern needs.
const PAPER_NETWORK: &str = "torus:8x8,routing=xy,degree=128";
const PAPER_DEGREES: [u32; 4] = [1, 2, 5, 10];

fn pattern(bytes: impl Fn(u32, u32) -> u64) -> Pattern {
    let pairs = (0..RANKS).flat_map(|src| (0..RANKS).map(move |dst| (src, dst)));
    let sized = pairs.map(|(src, dst)| (Rank(src), Rank(dst), bytes(src, dst)));
    sized.filter(|connection| connection.2 > 0).collect()
}

/// The coordinates of a rank in a grid, first fastest.
fn coordinates(rank: u32, grid: [u32; 3]) -> [u32; 3] {
    [
        rank % grid[0],
        rank / grid[0] % grid[1],
        rank / grid[0] / grid[1],
    ]
}

/// Moves a cube from blocks on one grid of ranks to blocks on another.
fn redistribution(side: u32, from: [u32; 3], to: [u32; 3]) -> Pattern {
    let block = |rank, grid: [u32; 3], axis: usize| {
        let length = side.div_ceil(grid[axis]);
        let start = coordinates(rank, grid)[axis] * length;
        start..side.min(start + length)
    };
    pattern(|src, dst| {
        let overlap = |axis| {
            let (held, wanted) = (block(src, from, axis), block(dst, to, axis));
            (held.start.max(wanted.start)..held.end.min(wanted.end)).len() as u64
        };
        (0..3).map(overlap).product::<u64>() * ELEMENT
    })
}

struct Case {
    name: String,
    pattern: Pattern,
    /// The paper's compiled time, then its dynamic times.
    paper: [u64; 5],
    /// Whether it is a small exchange that a program makes on every step.
    stencil: bool,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |name: String, pattern, paper, stencil| {
        cases.push(Case {
            name,
            pattern,
            paper,
            stencil,
        });
    };
    for (side, paper) in [
        (64, [35, 105, 118, 171, 251]),
        (128, [67, 137, 154, 251, 411]),
        (256, [131, 265, 304, 411, 731]),
    ] {
        let line = pattern(|src, dst| u64::from(src.abs_diff(dst) == 1) * side * ELEMENT);
        add(format!("GS {side}²"), line, paper, true);
    }
    let hypercube = pattern(|src, dst| u64::from((src ^ dst).is_power_of_two()) * 2 * PACKET);
    add("TSCF".into(), hypercube, [19, 344, 268, 270, 300], true);

    let (cubes, slabs, pencils) = ([4, 4, 4], [1, 1, 64], [8, 8, 1]);
    let transposes = [
        [382, 9999, 6094, 4661, 4510],
        [2174, 17583, 14223, 10360, 9320],
    ];
    let first = [
        [831, 3905, 3625, 2018, 1861],
        [6207, 12471, 10754, 10333, 9619],
    ];
    let fourth = [
        [457, 3309, 2356, 1766, 1722],
        [3369, 9161, 7674, 7805, 7122],
    ];
    for (number, from, to, paper) in [
        (1, cubes, slabs, first),
        (2, slabs, pencils, transposes),
        (3, pencils, slabs, transposes),
        (4, slabs, cubes, fourth),
    ] {
        for (side, paper) in [32, 64].into_iter().zip(paper) {
            let moved = redistribution(side, from, to);
            add(format!("P3M {number} {side}³"), moved, paper, false);
        }
    }
    for (side, packets, paper) in [
        (32, 1, [40, 583, 374, 371, 480]),
        (64, 2, [68, 673, 457, 445, 505]),
    ] {
        let around = pattern(|src, dst| {
            let [here, there] = [src, dst].map(|rank| coordinates(rank, cubes));
            let adjacent = (0..3).all(|axis| here[axis].abs_diff(there[axis]) != 2);
            u64::from(adjacent) * packets * PACKET
        });
        add(format!("P3M 5 {side}³"), around, paper, true);
    }
    cases
}

/// A pattern with its schedule. On a TDM network, that does not depend on `reconfig`.
struct Scheduled {
    steps: Vec<Step>,
    degree: u32,
}

impl Scheduled {
    fn new(network: &Network, pattern: &Pattern, repeat: u64) -> Self {
        let phases = vec![ListedPhase {
            name: None,
            line: 1,
            repeat,
            computing: Vec::new(),
            pattern: pattern.clone(),
        }];
        let warnings = Vec::new();
        let workload = PatternFile { phases, warnings }.into_workload("");
        let configurations = workload
            .configure(network, Algorithm::Best, &mut |_, _| ())
            .unwrap();
        Self {
            steps: Step::configured(&workload.steps, &configurations),
            degree: configurations[0].degree(),
        }
    }

    /// Against every baseline, or those of one family.
    fn compare(&self, network: &Network, family: Option<Family>) -> Times {
        let mut baselines = Baseline::all(network, &comparison::DEGREES);
        baselines.retain(|&baseline| family.is_none_or(|f| f == Family::of(baseline)));
        self.times(network, baselines)
    }

    fn times(&self, network: &Network, baselines: impl IntoIterator<Item = Baseline>) -> Times {
        let (trace, mut timer) = (&self.steps, Timer::new(network, RANKS, Default::default()));
        timer.play(trace).unwrap();
        let time = |baseline: Baseline| baseline.time(network, RANKS, trace, &mut |_| ()).unwrap();
        Times {
            compiled: timer.finish(1).unwrap().0.slots,
            baselines: baselines.into_iter().map(time).collect(),
        }
    }
}

fn print_table_5(cases: &[Case]) {
    let network = Network::load(PAPER_NETWORK).unwrap();
    println!("Slots on {PAPER_NETWORK}, with the paper's in brackets\n");
    println!(
        "| Pattern | Degree | Compiled | Dynamic 1 | 2 | 5 | 10 |\n|---|---|---|---|---|---|---|"
    );
    let mut rows = Vec::new();
    for case in cases {
        let scheduled = Scheduled::new(&network, &case.pattern, 1);
        let times = scheduled.times(
            &network,
            PAPER_DEGREES.map(|degree| Baseline::Reservation { degree }),
        );
        let mut row = vec![times.compiled];
        row.extend(times.baselines.iter().map(|time| time.slots));
        print!("| {} | {} |", case.name, scheduled.degree);
        for (ours, theirs) in row.iter().zip(case.paper) {
            print!(" {ours} ({theirs}) |");
        }
        println!();
        rows.push(row);
    }
    for (label, from, packets) in [("16 to 32", 0, 16.0), ("32 to 64", 1, 32.0)] {
        print!("| GS, slots a packet from {label} | |");
        for column in 0..5 {
            let growth = |a: &[u64], b: &[u64]| (b[column] as f64 - a[column] as f64) / packets;
            let ours = growth(&rows[from], &rows[from + 1]);
            let theirs = growth(&cases[from].paper, &cases[from + 1].paper);
            print!(" {ours:.1} ({theirs:.1}) |");
        }
        println!();
    }
}

fn print_comparison(cases: &[Case]) {
    println!("\nSlots on torus:8x8: each baseline at its best degree, in bold where it wins\n");
    comparison::print_heading(&Family::TDM);
    // Under dimension order, dynamic control finds the line of GS its two slots at once.
    let ordered = cases.iter().filter(|case| case.name.starts_with("GS"));
    let ordered = ordered.map(|case| (case, "xy", ", `xy`"));
    for (case, routing, label) in cases.iter().map(|c| (c, "shortest", "")).chain(ordered) {
        let spec = format!("torus:8x8,routing={routing}");
        let network = Network::load(&spec).unwrap();
        let mut scheduled = Scheduled::new(&network, &case.pattern, 1);
        for (repeat, suffix) in &[(1, ""), (100, " ×100")][..1 + usize::from(case.stencil)] {
            if let Some(Step::Repeat(times, _)) = scheduled.steps.last_mut() {
                *times = *repeat;
            }
            let name = format!("{}{suffix}{label}", case.name);
            comparison::print_row(&name, &Family::TDM, Picoseconds(0), |reconfig, family| {
                let network = Network::load(&format!("{spec},reconfig={}ps", reconfig.0));
                scheduled.compare(&network.unwrap(), family)
            });
        }
    }
}

fn print_ocs_comparison(cases: &[Case]) {
    println!("\nSlots on ocs:64,planes=4, in bold where a baseline wins\n");
    comparison::print_heading(&Family::OCS);
    for reconfig in [Picoseconds(10_000), Picoseconds(10_000_000)] {
        for case in cases {
            let (repeat, suffix) = if case.stencil {
                (100, " ×100")
            } else {
                (1, "")
            };
            let name = format!("{}{suffix}, {reconfig}", case.name);
            comparison::print_row(&name, &Family::OCS, reconfig, |reconfig, family| {
                let spec = format!("ocs:64,planes=4,reconfig={}ps", reconfig.0);
                let network = Network::load(&spec).unwrap();
                Scheduled::new(&network, &case.pattern, repeat).compare(&network, family)
            });
        }
    }
}

fn main() {
    let cases = cases();
    print_table_5(&cases);
    print_comparison(&cases);
    print_ocs_comparison(&cases);
}
