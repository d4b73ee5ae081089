//! Holds the prediction for each program in `mpi_programs/` to a log of its real sends.
//!
//! A program's first line has its ranks, the weakest class of its sends, and any input with the
//! `--value` that stands for it. With a `race`, two runs share out the same messages differently.
//! The second run is on virtual ranks, unless they lack a call and the line names a `backend`.

use ccopt_conformance::LOCAL_MPI;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mpi_programs");

type Pair = (u64, u64);

struct Case {
    source: String,
    settings: HashMap<String, String>,
    directory: TempDir,
}

impl Case {
    fn new(name: &str) -> Self {
        let source = format!("{PROGRAMS}/{name}");
        let text = fs::read_to_string(&source).unwrap();
        let first = text.lines().next().unwrap()[2..].trim_end_matches("*/");
        let setting = |own: &str| {
            own.split_once(':')
                .map(|(a, b)| (a.trim().into(), b.trim().into()))
        };
        let settings = first.split(';').map(|own| setting(own).unwrap()).collect();
        Self {
            source,
            settings,
            directory: TempDir::new().unwrap(),
        }
    }

    /// Gives the report.
    fn ccopt(&self, command: &str, options: &[&str], preload: &Path) -> Value {
        let file = |name| self.directory.path().join(name);
        fs::write(
            file("input"),
            self.settings.get("input").map_or("", |own| own).to_owned() + "\n",
        )
        .unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_ccopt"))
            .args([
                command,
                &self.source,
                "-n",
                &self.settings["ranks"],
                "--report",
                "r.json",
            ])
            .args(options)
            .envs(LOCAL_MPI)
            .envs([("LD_PRELOAD", preload), ("SEND_LOG", &file("log"))])
            .stdin(File::open(file("input")).unwrap())
            .current_dir(&self.directory)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}: {}",
            self.source,
            String::from_utf8_lossy(&output.stderr)
        );
        assert_eq!(
            output.stdout,
            if command == "run" {
                &b"done\n"[..]
            } else {
                b""
            },
            "{}",
            self.source
        );
        serde_json::from_slice(&fs::read(file("r.json")).unwrap()).unwrap()
    }

    /// Messages and bytes.
    fn log(&self) -> BTreeMap<Pair, [u64; 2]> {
        let text = fs::read_to_string(self.directory.path().join("log")).unwrap();
        let sends = text
            .lines()
            .map(|line| Vec::from_iter(line.split(' ').map(|n| n.parse().unwrap())));
        totals(sends.map(|send| ((send[0], send[1]), [1, send[2]])))
    }
}

fn totals(sent: impl Iterator<Item = (Pair, [u64; 2])>) -> BTreeMap<Pair, [u64; 2]> {
    let mut totals = BTreeMap::<_, [u64; 2]>::new();
    for (pair, [messages, bytes]) in sent {
        let total = totals.entry(pair).or_default();
        *total = [total[0] + messages, total[1] + bytes];
    }
    totals
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn sends(report: &Value) -> impl Iterator<Item = &Value> {
    list(&report["sites"]).filter(|site| site["kind"] == "p2p")
}

fn predicted(report: &Value) -> BTreeSet<Pair> {
    let connections = sends(report).flat_map(|site| list(&site["connections"]));
    connections
        .map(|pair| serde_json::from_value(pair.clone()).unwrap())
        .collect()
}

fn traced(run: &Value) -> BTreeMap<Pair, [u64; 2]> {
    let traffic = sends(run).flat_map(|site| list(&site["traffic"]));
    let numbers = traffic
        .map(|sent| ["src", "dst", "messages", "bytes"].map(|key| sent[key].as_u64().unwrap()));
    totals(numbers.map(|[src, dst, messages, bytes]| ((src, dst), [messages, bytes])))
}

fn check(name: &str, logger: &Path) {
    let (case, none) = (Case::new(name), Path::new(""));
    let blind = case.ccopt("analyze", &[], none);
    let classes = ["static", "persistent", "dynamic"];
    let weakest = classes
        .iter()
        .rfind(|&class| sends(&blind).any(|site| site["class"] == *class));
    assert_eq!(
        weakest.copied(),
        Some(&*case.settings["class"]),
        "{name}: {}",
        blind["remarks"]
    );
    assert!(
        list(&blind["remarks"]).all(|remark| remark["kind"] == "widened"),
        "{name}: {}",
        blind["remarks"]
    );

    let run = case.ccopt("run", &["--dynamic", "2", "--backend=mpi"], logger);
    let log = case.log();
    let logged: BTreeSet<_> = log.keys().copied().collect();
    let told = case
        .settings
        .get("value")
        .map(|value| case.ccopt("analyze", &["--value", value], none));
    assert_eq!(predicted(told.as_ref().unwrap_or(&blind)), logged, "{name}");
    assert!(predicted(&blind).is_superset(&logged), "{name}");

    assert_eq!(traced(&run), log, "{name}");
    let backend = case.settings.get("backend").map_or("sim", String::as_str);
    let again = traced(&case.ccopt("run", &["--backend", backend], none));
    if case.settings.contains_key("race") {
        let sum = |all: &BTreeMap<Pair, _>| totals(all.values().map(|&sent| ((0, 0), sent)));
        assert!(again.keys().eq(log.keys()), "{name}");
        assert_eq!(sum(&again), sum(&log), "{name}");
    } else {
        assert_eq!(again, log, "{name}");
    }
    let slots = &run["run"]["slots"];
    assert!(
        slots["compiled"].as_u64() > Some(0) && slots["dynamic"]["2"].as_u64() > Some(0),
        "{name}"
    );
}

fn check_all(is_chosen: fn(&str) -> bool) {
    let directory = TempDir::new().unwrap();
    let logger = directory.path().join("log.so");
    let mut compiler = Command::new("mpicc");
    compiler
        .args(["-shared", "-fPIC", &format!("{PROGRAMS}/log.c"), "-o"])
        .arg(&logger);
    assert!(compiler.status().unwrap().success());
    let names = fs::read_dir(PROGRAMS)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names
        .filter(|name| name != "log.c" && is_chosen(name))
        .collect();
    assert!(names.len() >= 7);
    names.iter().for_each(|name| check(name, &logger));
}

#[test]
fn c_programs_send_what_is_predicted() {
    check_all(|name| name.ends_with(".c"));
}

#[test]
fn fortran_programs_send_what_is_predicted() {
    check_all(|name| !name.ends_with(".c"));
}
