//! Chakra traces, written here byte by byte from the schema, against times worked by hand.

use ccopt_network::sim::{Detail, Step, Timer};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, Speed};
use ccopt_training::Format;

const COMPUTE: u64 = 4;
const SEND: u64 = 5;
const RECEIVE: u64 = 6;
const COLLECTIVE: u64 = 7;

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn number(tag: u64, value: u64) -> Vec<u8> {
    [varint(tag << 3), varint(value)].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len() as u64), bytes].concat()
}

fn field(tag: u64, bytes: &[u8]) -> Vec<u8> {
    [varint(tag << 3 | 2), sized(bytes)].concat()
}

fn node(id: u64, kind: u64, needs: &[u64], micros: u64, attributes: &[(&str, u64)]) -> Vec<u8> {
    let mut bytes = [number(1, id), number(3, kind), number(7, micros)].concat();
    bytes.extend(needs.iter().flat_map(|&own| number(5, own)));
    for &(name, value) in attributes {
        let value = if name == "pg_name" {
            field(29, value.to_string().as_bytes())
        } else {
            number(9, value)
        };
        bytes.extend(field(10, &[field(1, name.as_bytes()), value].concat()));
    }
    sized(&bytes)
}

fn collective(id: u64, needs: &[u64], [kind, bytes, group]: [u64; 3]) -> Vec<u8> {
    node(
        id,
        COLLECTIVE,
        needs,
        0,
        &[
            ("comm_type", kind),
            ("comm_size", bytes),
            ("pg_name", group),
        ],
    )
}

/// The microseconds where a byte takes 1 ns, or the error.
fn time(traces: &[Vec<u8>], groups: &str) -> Result<f64, String> {
    let directory = tempfile::tempdir().unwrap();
    for (rank, nodes) in traces.iter().enumerate() {
        std::fs::write(
            directory.path().join(format!("t.{rank}.et")),
            [sized(&field(1, b"0.0.4")), nodes.clone()].concat(),
        )
        .unwrap();
    }
    std::fs::write(directory.path().join("t.json"), groups).unwrap();
    let training = Format::Chakra
        .load(&directory.path().join("t.et"), Speed::default())
        .map_err(|cause| cause.to_string())?;
    let network = Network::load("fattree:8,rate=8Gbps").unwrap();
    let workload = training.workload(&network, "t").unwrap();
    let configurations = workload
        .configure(&network, Algorithm::Best, &mut |_, _| ())
        .unwrap();
    let mut timer = Timer::new(&network, 8, Detail::Totals);
    timer
        .play(&Step::configured(&workload.steps, &configurations))
        .unwrap();
    Ok(timer.elapsed().unwrap().0 as f64 / 1e6)
}

#[test]
fn collectives_take_their_bytes_and_overlap_with_computing() {
    // All-reduce, all-gather, all-to-all and reduce-scatter of 4 MB among 4 ranks.
    for (kind, micros) in [(0, 6000.0), (2, 12000.0), (6, 3000.0), (7, 3000.0)] {
        let trace = [
            node(0, COMPUTE, &[], 100, &[]),
            collective(1, &[0], [kind, 4_000_000, 1]),
            node(2, COMPUTE, &[0], 2000, &[]),
            node(3, COMPUTE, &[1, 2], 50, &[]),
        ];
        assert_eq!(
            time(&vec![trace.concat(); 4], ""),
            Ok(150.0 + micros),
            "{kind}"
        );
    }
    // Two groups of two, of which one starts late.
    let trace = |rank: u64| {
        [
            node(0, COMPUTE, &[], 500 * u64::from(rank == 3), &[]),
            collective(1, &[0], [0, 1_000_000, rank % 2]),
        ]
        .concat()
    };
    assert_eq!(
        time(&[0, 1, 2, 3].map(trace), r#"{"0": [0, 2], "1": [1, 3]}"#),
        Ok(1500.0)
    );
}

/// Only the data's dependences are given, so each stage takes what is ready.
#[test]
fn a_pipeline_fills_and_drains() {
    let stage = |rank: u64| {
        let mut trace = Vec::new();
        for (batch, back) in (0..8).flat_map(|batch| [(batch, 0), (batch, 1)]) {
            let (id, [from, to]) = (
                10 * batch + 5 * back,
                if back == 0 {
                    [rank.wrapping_sub(1), rank + 1]
                } else {
                    [rank + 1, rank.wrapping_sub(1)]
                },
            );
            let mut needs = vec![id - 4 * back; back as usize];
            if from < 4 {
                trace.extend(node(
                    id,
                    RECEIVE,
                    &[],
                    0,
                    &[("comm_src", from), ("comm_size", 0), ("comm_tag", id)],
                ));
                needs.push(id);
            }
            trace.extend(node(id + 1, COMPUTE, &needs, 10_000 * (1 + back), &[]));
            trace.extend(if to < 4 {
                node(
                    id + 2,
                    SEND,
                    &[id + 1],
                    0,
                    &[("comm_dst", to), ("comm_size", 0), ("comm_tag", id)],
                )
            } else {
                Vec::new()
            });
        }
        trace
    };
    assert_eq!(time(&[0, 1, 2, 3].map(stage), ""), Ok(330_000.0));
}

#[test]
fn faults_name_their_place() {
    let sum = |id, needs: &[u64], group| collective(id, needs, [0, 8, group]);
    let refusal = |traces: [Vec<u8>; 2], groups, expected: &str| {
        let error = time(&traces, groups).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    };
    refusal(
        [sum(0, &[], 1), collective(3, &[], [12, 8, 1])],
        "",
        "t.1.et, node 3: unknown collective 12",
    );
    refusal(
        [sum(0, &[], 1), sum(0, &[], 1)],
        r#"{"1": [0, 1, 2]}"#,
        "t.json: group \"1\" names rank 2, which has no trace",
    );
    refusal(
        [sum(0, &[], 1), sum(0, &[], 1)[..9].into()],
        "",
        "t.1.et, byte 8: the trace is truncated",
    );
    refusal(
        [[sum(0, &[], 1), sum(1, &[], 1)].concat(), sum(0, &[], 1)],
        "",
        "t.0.et, node 1: rank 1 never joins",
    );
    refusal(
        [sum(0, &[7], 1), sum(0, &[], 1)],
        "",
        "t.0.et, node 0: it depends on node 7",
    );
    refusal(
        [node(4, SEND, &[], 0, &[("comm_dst", 2)]), Vec::new()],
        "",
        "t.0.et, node 4: it names rank 2",
    );
    let crossed = [
        [sum(0, &[], 1), sum(1, &[0], 2)].concat(),
        [sum(0, &[], 2), sum(1, &[0], 1)].concat(),
    ];
    refusal(crossed, "", "t.0.et, node 1: its dependences form a cycle");
}
