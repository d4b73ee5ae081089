//! Runs that end normally: their values and their reports.

use ccopt_network::{Network, Pattern};
use ccopt_runtime::{DYNAMIC_VARIABLE, Program, Run};

use crate::harness::{Executable, all_pairs, describe, stencil};

/// A crossbar is the quickest to schedule.
fn on_crossbar(program: Program) -> Program {
    let network = Network::load(&format!("crossbar:{}", program.ranks)).unwrap();
    Program { network, ..program }
}

#[test]
fn random_exchanges_agree_with_enumeration() {
    let cases = std::env::var("CCOPT_CASES").unwrap_or("200".into());
    let executable = Executable::build("tests/abi/programs/exchanges.c");
    for ranks in [1, 2, 3, 4, 7, 12] {
        let program = on_crossbar(describe(ranks, [Pattern::default(), all_pairs(ranks)]));
        let (checked, run) = executable.run(&program, &[&cases]);
        assert!(checked.parse::<u64>().unwrap() > 1000);
        assert_eq!(run.phases[0].used, run.phases[0].connections);
        assert!(run.traffic.len() as u32 >= ranks * (ranks - 1) / 2);
    }
}

#[test]
fn collectives_agree_with_a_serial_evaluation() {
    let executable = Executable::build("tests/abi/programs/collectives.c");
    for ranks in [1, 2, 5, 8, 11] {
        let program = on_crossbar(describe(ranks, [all_pairs(ranks)]));
        assert_eq!(executable.run(&program, &[]).0, "done");
    }
}

fn serial_checksum(n: usize, steps: usize) -> String {
    let interior = || (2..n).flat_map(|j| (2..n).map(move |i| (i, j)));
    let mut u = vec![vec![0u64; n + 1]; n + 1];
    for (i, j) in interior() {
        u[j][i] = (i * i * j + 3 * j) as u64;
    }
    for _ in 0..steps {
        let old = u.clone();
        for (i, j) in interior() {
            let around = [old[j][i - 1], old[j][i + 1], old[j - 1][i], old[j + 1][i]];
            let terms = around.iter().zip([1, 3, 5, 7]);
            u[j][i] = terms.fold(0, |sum, (u, w)| u.wrapping_mul(w).wrapping_add(sum));
        }
    }
    let terms = interior().map(|(i, j)| u[j][i].wrapping_mul((i + n * j) as u64));
    terms.fold(0, u64::wrapping_add).to_string()
}

#[test]
fn stencils() {
    let executable = Executable::build("tests/abi/programs/stencil.c");
    for (ranks, n, steps) in [(6, 3, 2), (7, 20, 3000), (4, 700, 2), (256, 50, 5)] {
        for format in ["block", "cyclic"] {
            let arguments = [&n.to_string(), &steps.to_string(), format, "persistent"];
            let (sum, run) = executable.run(&stencil(ranks, Pattern::default()), &arguments);
            assert_eq!(sum, serial_checksum(n, steps), "{ranks} ranks, {format}");
            assert_eq!(run.phases[0].setups, steps as u64);
            assert_eq!(run.schedules, 2);
            assert_eq!(run.phases[0].used, run.phases[0].connections);
        }
    }

    // Two ranks swap 16 doubles, which are two packets: 2 + 3 slots a step, after a barrier of 2.
    let program = stencil(2, all_pairs(2));
    let (_, run) = executable.run(&program, &["18", "10", "block", "static"]);
    assert_eq!((run.phases[0].degree, run.phases[0].slots), (1, 52));
    assert_eq!(run.phases[0].reconfigurations, 1);
    let totals = |traffic: &[ccopt_runtime::Traffic]| -> Vec<_> {
        let total = |t: &ccopt_runtime::Traffic| (t.src.0, t.dst.0, t.messages, t.bytes);
        traffic.iter().map(total).collect()
    };
    let swapped = [(0, 1, 10, 1280), (1, 0, 10, 1280)];
    assert_eq!(totals(&run.sites[0].traffic), swapped);
    assert_eq!(totals(&run.traffic), [(0, 1, 11, 1288), (1, 0, 11, 1288)]);
    assert_eq!(run.peak_rss.len(), 2);
}

#[test]
fn baselines_and_optical_circuit_switches() {
    let executable = Executable::build("tests/abi/programs/stencil.c");
    let run = |spec, degrees| {
        let network = Network::load(spec).unwrap();
        let program = Program {
            network,
            ..stencil(2, all_pairs(2))
        };
        let mut command = executable.command(&program, &["18", "10", "block", "static"]);
        let output = command.env(DYNAMIC_VARIABLE, degrees).output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8(output.stderr).unwrap());
        }
        let report = std::fs::read(executable.file("run.json")).unwrap();
        Ok(serde_json::from_slice::<Run>(&report).unwrap())
    };
    let slots = |run: &Run| -> Vec<_> { run.baselines.iter().map(|b| b.slots).collect() };

    // Ten swaps of two packets, then one packet there and one back.
    let tdm = run("torus:2", "3,1").unwrap();
    let reserved = |degree: u64| 10 * (2 + 2 * degree + 3) + 2 * (2 + degree + 3);
    let kept = |degree: u64| reserved(degree) - 11 * 2;
    assert_eq!(
        tdm.slots.dynamic,
        [(1, reserved(1)), (3, reserved(3))].into()
    );
    assert_eq!(slots(&tdm)[2..], [kept(1), kept(3), 10 * 5 + 2 * 4]);

    // At 8 Gbps a byte takes 1 ns, the barrier 128 ns and the latency 192 ns.
    let ocs = run("ocs:2,rate=8Gbps,reconfig=1us", "1").unwrap();
    let nanoseconds = 128 + 1000 + 10 * (128 + 192) + 2 * (8 + 192);
    assert_eq!(ocs.time.total().0, 1000 * nanoseconds);
    assert_eq!((ocs.reconfigurations, ocs.baselines.len()), (1, 4));

    assert!(run("torus:2", "").unwrap().baselines.is_empty());
    let refusal = run("torus:2", "1,0").unwrap_err();
    assert!(
        refusal.contains("CCOPT_DYNAMIC=1,0: expected degrees"),
        "{refusal}"
    );
}
