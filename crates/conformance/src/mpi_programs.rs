//! Random MPI programs in C, and a check of what ccopt says that they send.
//!
//! Each program logs its own sends, so the check shares nothing with the tracer. The values that decide its peers pass
//! through tables, pointers, procedures, its input and MPI itself.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const START: &str = r#"#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#define WORLD MPI_COMM_WORLD
static int me, n, table[4] = {1, 2, 0, 3}, payload[64];
struct box { int value, *alias; struct box *next; };
static struct box outer, inner;
static int wrap(int value, int range) { return (value % range + range) % range; }
static void note(int to, int count) { printf("%d %d %d\n", me, to, 4 * count); }
static void pass(int by, int count) {
    note(wrap(me + by, n), count);
    MPI_Sendrecv_replace(payload, count, MPI_INT, wrap(me + by, n), 1, wrap(me - by, n), 1, WORLD, MPI_STATUS_IGNORE);
}
static void bump(int *cell, int by) { *cell = wrap(*cell + by, 7); }
static int twice(int value) { return 2 * value; }
static int depth(int value) { return value <= 0 ? 1 : 1 + depth(value - 2); }
int main(int argc, char **argv) {
    int a = 1, b = 2, c = 3, read = 0, *heap = calloc(4, sizeof *heap), *cell = &a;
    int (*step)(int) = twice;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &n);
    outer.next = &inner, inner.alias = &b, outer.alias = heap;
"#;

/// What always has the same value on all ranks.
const VARIABLES: [&str; 10] = [
    "a",
    "b",
    "c",
    "*cell",
    "heap[1]",
    "table[2]",
    "outer.next->value",
    "*inner.alias",
    "outer.alias[1]",
    "table[wrap(a, 4)]",
];

fn variable(rng: &mut Rng) -> &'static str {
    VARIABLES[rng.usize(..VARIABLES.len())]
}

fn expression(rng: &mut Rng) -> String {
    let (x, y, k) = (variable(rng), variable(rng), rng.i32(1..5));
    match rng.u32(..7) {
        0 => format!("{k}"),
        1 => format!("wrap({x} + {y}, 7)"),
        2 => format!("wrap(step({x}) + {k}, 9)"),
        3 => format!("({x} > {k} ? {y} : {k})"),
        4 => format!("wrap(n / {k} - {x}, 8)"),
        _ => x.to_owned(),
    }
}

fn statements(rng: &mut Rng, count: u32, nesting: u32) -> String {
    String::from_iter((0..count).map(|_| statement(rng, nesting) + "\n"))
}

fn statement(rng: &mut Rng, nesting: u32) -> String {
    let (x, y, e, k) = (variable(rng), variable(rng), expression(rng), rng.i32(1..5));
    let ignored = "MPI_STATUS_IGNORE";
    match rng.u32(..if nesting > 0 { 23 } else { 20 }) {
        0 | 1 => format!("{x} = {e};"),
        2 => format!("bump(&{x}, {e});"),
        3 => format!("cell = {e} > 2 ? &{x} : &{y};"),
        4 => format!("step = {e} > 1 ? depth : twice;"),
        5 => format!("{x} = atoi(argv[{k}]);"),
        6 => format!(
            "if (me == 0) sscanf(argv[{k}], \"%d\", &read);\nMPI_Bcast(&read, 1, MPI_INT, 0, WORLD);\n{x} = read;"
        ),
        7 => format!(
            "{{ int own = wrap(me + {e}, 5); MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_MAX, WORLD); {x} = own; }}"
        ),
        8 => format!(
            "{{ int *to = &{x}, root = wrap({y}, n); *to = wrap(me * {k}, 6); MPI_Bcast(to, 1, MPI_INT, root, WORLD); }}"
        ),
        9 => format!(
            "{{ int own = {e}, *to = &{x}; MPI_Request both[2]; note(wrap(me + 1, n), 1);\n\
             MPI_Recv_init(to, 1, MPI_INT, wrap(me - 1, n), 2, WORLD, both); MPI_Send_init(&own, 1, MPI_INT, wrap(me + 1, n), 2, WORLD, both + 1);\n\
             MPI_Startall(2, both); MPI_Waitall(2, both, MPI_STATUSES_IGNORE); MPI_Request_free(both); MPI_Request_free(both + 1); }}"
        ),
        10 => format!(
            "{{ int own = {e}, seen = 0; MPI_Win window; MPI_Win_create(&seen, 4, 4, MPI_INFO_NULL, WORLD, &window); MPI_Win_fence(0, window);\n\
             note(wrap(me + {k}, n), 1); MPI_Put(&own, 1, MPI_INT, wrap(me + {k}, n), 0, 1, MPI_INT, window);\n\
             MPI_Win_fence(0, window); MPI_Win_free(&window); {x} = seen; }}"
        ),
        11 => format!(
            "{{ int *to = &{x}, own = {e}, one = 1; MPI_Aint at; MPI_Datatype type, plain = MPI_INT; MPI_Get_address(to, &at);\n\
             MPI_Type_create_struct(1, &one, &at, &plain, &type); MPI_Type_commit(&type);\n\
             if (me == 0) *to = own; MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD); MPI_Type_free(&type); }}"
        ),
        12 => format!(
            "{{ int parts = 1 + wrap({e}, 3), own, size; MPI_Comm part; MPI_Comm_split(WORLD, me % parts, me, &part);\n\
             MPI_Comm_rank(part, &own); MPI_Comm_size(part, &size); note(me % parts + (own + 1) % size * parts, 2);\n\
             MPI_Sendrecv_replace(payload, 2, MPI_INT, (own + 1) % size, 3, MPI_ANY_SOURCE, 3, part, {ignored}); MPI_Comm_free(&part); }}"
        ),
        13 => format!(
            "{{ int by = 1 + wrap({e}, 3); if (me + by < n) note(me + by, {k}), MPI_Send(payload, {k}, MPI_INT, me + by, 4, WORLD);\n\
             if (me >= by) MPI_Recv(payload, 64, MPI_INT, me - by, 4, WORLD, {ignored}); }}"
        ),
        14 => format!(
            "{{ int root = wrap({e}, n); MPI_Status from; if (me != root) note(root, 1), MPI_Sendrecv_replace(payload, 1, MPI_INT, root, 5, root, 6, WORLD, {ignored});\n\
             else for (int left = 1; left < n; left++) {{ MPI_Recv(payload, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &from);\n\
             note(from.MPI_SOURCE, 1); MPI_Send(payload, 1, MPI_INT, from.MPI_SOURCE, 6, WORLD); }} MPI_Barrier(WORLD); }}"
        ),
        15 => format!(
            "{{ int other = me ^ wrap({e}, 4), own = {y}, which; MPI_Request both[2]; if (other < n) {{ note(other, 1);\n\
             MPI_Irecv(payload, 1, MPI_INT, other, 7, WORLD, both); MPI_Isend(&own, 1, MPI_INT, other, 7, WORLD, both + 1);\n\
             MPI_Waitany(2, both, &which, {ignored}); MPI_Waitany(2, both, &which, {ignored}); }} }}"
        ),
        16..20 => format!("pass({e}, 1 + wrap({y}, 8));"),
        20 => format!(
            "if ({e} > {k}) {{\n{}}} else {{\n{}}}",
            statements(rng, 2, nesting - 1),
            statements(rng, 1, nesting - 1)
        ),
        21 => format!(
            "for (int left = wrap({e}, 4); left > 0; left--) {{\n{}}}",
            statements(rng, 3, nesting - 1)
        ),
        _ => format!(
            "for (int done = 0; done < {}; done++) {{\n{}if ({x} == {k}) break;\n}}",
            3 * k,
            statements(rng, 2, nesting - 1)
        ),
    }
}

type Pair = (u64, u64);

/// A program, with the ranks and the arguments of its run.
pub struct MpiProgram {
    pub source: String,
    pub ranks: u32,
    pub arguments: Vec<String>,
}

impl MpiProgram {
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        Self {
            source: format!(
                "{START}{}pass({}, 1);\nMPI_Finalize();\n}}\n",
                statements(rng, 7, 2),
                expression(rng)
            ),
            ranks: rng.u32(2..10),
            arguments: Vec::from_iter((0..4).map(|_| rng.u32(..7).to_string())),
        }
    }

    /// The sites that send to one rank at a time, and the program's output.
    fn sites(&self, ccopt: &Path, directory: &Path, command: &str) -> Result<(Vec<Value>, String)> {
        let mut run = Command::new(ccopt);
        run.args([
            command,
            "random.c",
            "-w",
            "-q",
            "-n",
            &self.ranks.to_string(),
            "--report",
            "report.json",
        ]);
        run.arg("--").args(&self.arguments);
        let output = run.current_dir(directory).output()?;
        ensure!(
            output.status.success() && output.stderr.is_empty(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let report: Value = serde_json::from_slice(&std::fs::read(directory.join("report.json"))?)?;
        let sites = report["sites"]
            .as_array()
            .context("the report has no sites")?
            .iter();
        let sends = sites.filter(|own| own["kind"] == "p2p" || own["call"] == "MPI_Put");
        Ok((sends.cloned().collect(), String::from_utf8(output.stdout)?))
    }

    /// The run's traffic must be what the program logs, and the analysis must allow for it, with and without the arguments.
    pub fn check(&self, ccopt: &Path) -> Result<()> {
        let directory = tempfile::tempdir()?;
        std::fs::write(directory.path().join("random.c"), &self.source)?;
        let (sites, log) = self.sites(ccopt, directory.path(), "run")?;
        let (mut logged, mut traced) = (
            BTreeMap::<Pair, [u64; 2]>::new(),
            BTreeMap::<Pair, [u64; 2]>::new(),
        );
        for line in log.lines() {
            let numbers = line
                .split(' ')
                .map(str::parse)
                .collect::<Result<Vec<u64>, _>>()?;
            let total = logged.entry((numbers[0], numbers[1])).or_default();
            *total = [total[0] + 1, total[1] + numbers[2]];
        }
        logged.retain(|pair, _| pair.0 != pair.1);
        for sent in sites
            .iter()
            .flat_map(|own| own["traffic"].as_array())
            .flatten()
        {
            let [src, dst, messages, bytes] = ["src", "dst", "messages", "bytes"]
                .map(|key| sent[key].as_u64().unwrap_or_default());
            let total = traced.entry((src, dst)).or_default();
            *total = [total[0] + messages, total[1] + bytes];
        }
        ensure!(
            traced == logged,
            "the run reports {traced:?}, and the program logged {logged:?}"
        );
        // The run has been held to the analysis without arguments, site by site.
        let (sites, _) = self.sites(ccopt, directory.path(), "analyze")?;
        let predicted = sites
            .iter()
            .map(|own| serde_json::from_value::<Vec<Pair>>(own["connections"].clone()));
        let predicted = predicted.collect::<Result<Vec<_>, _>>()?.concat();
        let missing = logged.keys().find(|pair| !predicted.contains(pair));
        ensure!(
            missing.is_none(),
            "given its arguments, the analysis leaves out {missing:?}"
        );
        Ok(())
    }
}
