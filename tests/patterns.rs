//! `--lower-scd` against enumeration: random sites in loops, some of them under a branch.

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;

const RANKS: i64 = 5;
const CASES: u64 = 200;

type Connections = BTreeSet<(i64, i64)>;

/// A format for an array of that extent, and its block size.
fn distribution(rng: &mut Rng, extent: i64) -> (String, i64) {
    match rng.i64(-2..=6) {
        size @ 1.. => (format!("cyclic({size})"), size),
        _ => ("block".into(), (extent + RANKS - 1) / RANKS),
    }
}

/// A function with one site, and the connections that its elements need.
fn case(seed: u64) -> (String, Connections) {
    let rng = &mut Rng::with_seed(seed);
    let n = rng.i64(3..=200);
    let ((from, from_block), (to, to_block)) = (distribution(rng, n), distribution(rng, n));
    let (first, last) = (rng.i64(1..=n), rng.i64(1..=n));
    let step = rng.i64(1..=4) * if first <= last { 1 } else { -1 };
    let (stride, drift) = (rng.i64(-1..=2), rng.i64(-1..=1));
    let (slide, start, width) = (rng.i64(0..=1), rng.i64(1..=3), rng.i64(0..=n / 8));
    // A section that ignores the index has its pattern even if no iteration reaches it.
    let slide = if drift == 0 { 1 } else { slide };
    // The middle iteration's first element is in the array, so that most sites send something.
    let middle = first.midpoint(last);
    let offset = rng.i64(1..=n) - stride * (slide * middle + start) - drift * middle;
    let test = rng.usize(..6);
    let limit = rng.i64(first.min(last)..=first.max(last));
    let predicate = ["eq", "ne", "slt", "sle", "sgt", "sge"][test];
    let in_else = rng.bool();

    let mut connections = Connections::new();
    for k in (0..=(last - first) / step).map(|trip| first + trip * step) {
        let order = k.cmp(&limit);
        let (eq, lt) = (order.is_eq(), order.is_lt());
        if [eq, !eq, lt, lt || eq, !lt && !eq, !lt][test] == in_else {
            continue;
        }
        for home in (0..=width).map(|i| slide * k + start + i) {
            let element = stride * home + drift * k + offset;
            if (1..=n).contains(&element) && home <= n {
                let owner = |index: i64, block| (index - 1) / block % RANKS;
                connections.insert((owner(element, from_block), owner(home, to_block)));
            }
        }
    }
    connections.retain(|(src, dst)| src != dst);

    let arm = if in_else { "} else {" } else { "" };
    let function = format!(
        "func.func @seed{seed}() {{
           %first = arith.constant {first} : index
           %last = arith.constant {last} : index
           %step = arith.constant {step} : index
           %limit = arith.constant {limit} : index
           %p = hpf.processors ({RANKS})
           %a = hpf.distribute \"a\" (1:{n}) as ({from}) onto %p
           %b = hpf.distribute \"b\" (1:{n}) as ({to}) onto %p
           fir.do_loop %k = %first to %last step %step {{
             %d = comm.scd fetch %a (d0 * {stride} + s0 * {drift} + {offset}) home %b (d0)
                 for (s0 * {slide} + {start}:s0 * {slide} + {start} + {width}) [%k] into buffer bytes 1
             %test = arith.cmpi {predicate}, %k, %limit : index
             fir.if %test {{ {arm} comm.exchange %d }}
           }}
           return
         }}\n"
    );
    (function, connections)
}

fn printed_pattern(site: &str) -> Option<Connections> {
    let (rows, _) = site.split_once("#comm.pattern<")?.1.split_once(">, ")?;
    let pair = |row: &str| {
        let (src, dst) = row.split_once(" : ")?.0.split_once(" -> ")?;
        src.parse().ok().zip(dst.parse().ok())
    };
    rows.split_terminator(", ").map(pair).collect()
}

#[test]
fn patterns_over_loops_are_exact() {
    let (functions, expected): (Vec<_>, Vec<_>) = (0..CASES).map(case).unzip();
    let input = concat!(env!("CARGO_TARGET_TMPDIR"), "/patterns.mlir");
    std::fs::write(input, functions.concat()).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_ccopt-opt"))
        .args(["--lower-scd", "--mlir-print-local-scope", input])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");

    let text = String::from_utf8(output.stdout).unwrap();
    let sites = text.lines().filter(|line| line.contains("comm.exchange"));
    let found: Vec<_> = sites.map(printed_pattern).collect();
    assert_eq!(found.len(), expected.len());
    for ((found, expected), function) in found.iter().zip(&expected).zip(&functions) {
        assert_eq!(found.as_ref(), Some(expected), "{function}");
    }
}
