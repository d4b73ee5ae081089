//! A run as Chakra traces of computing, sends and receives, which ASTRA-sim replays.

use ccopt_network::sim::Journal;
use ccopt_network::{Picoseconds, Rank};
use prost::Message;

use super::schema::{self, Attribute, GlobalMetadata, Node, Value};

const MICROSECOND: u64 = 1_000_000;

#[derive(Clone, Default)]
struct Trace {
    bytes: Vec<u8>,
    nodes: u64,
    /// What the next nodes wait for.
    last: Vec<u64>,
    /// Computing that is less than the schema's unit, and so goes with the next.
    rest: u64,
}

impl Trace {
    fn add(
        &mut self,
        name: &str,
        kind: i32,
        duration_micros: u64,
        values: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> u64 {
        let attr = [("is_cpu_op", Value::Bool(false))]
            .into_iter()
            .chain(values);
        let attr = attr
            .map(|(name, value)| Attribute {
                name: name.into(),
                value: Some(value),
            })
            .collect();
        let node = Node {
            id: self.nodes,
            name: name.into(),
            kind,
            data_deps: self.last.clone(),
            duration_micros,
            attr,
            ..Node::default()
        };
        self.bytes.extend(node.encode_length_delimited_to_vec());
        self.nodes += 1;
        node.id
    }

    fn compute(&mut self, length: Picoseconds) {
        let all = self.rest.saturating_add(length.0);
        self.rest = all % MICROSECOND;
        if all >= MICROSECOND {
            self.last = vec![self.add(
                "compute",
                schema::COMPUTE,
                all / MICROSECOND,
                [("num_ops", Value::Int64(0))],
            )];
        }
    }
}

/// The file of each rank. `sites` has the name of each site.
pub fn write(journal: &Journal, ranks: u32, sites: &[&str]) -> Vec<Vec<u8>> {
    let bytes = GlobalMetadata {
        version: "0.0.4".into(),
    }
    .encode_length_delimited_to_vec();
    let (mut traces, mut tag) = (
        vec![
            Trace {
                bytes,
                ..Trace::default()
            };
            ranks as usize
        ],
        0,
    );
    // ASTRA-sim stops at a message that starts and ends at time 0. It gives this node 1 ns.
    for trace in &mut traces {
        trace.last = vec![trace.add("start", schema::COMPUTE, 0, [("num_ops", Value::Int64(1))])];
    }
    for exchange in &journal.exchanges {
        exchange
            .computing
            .iter()
            .for_each(|(rank, &length)| traces[rank.index()].compute(length));
        let mut received = std::collections::BTreeMap::<Rank, Vec<u64>>::new();
        for own in exchange.messages.iter().filter(|own| own.src != own.dst) {
            // ASTRA-sim takes no empty message.
            let values = [
                ("comm_src", Value::Int32(own.src.0 as i32)),
                ("comm_dst", Value::Int32(own.dst.0 as i32)),
                ("comm_tag", Value::Int32(tag)),
                (
                    "comm_size",
                    Value::Int64(own.bytes.clamp(1, i64::MAX as u64) as i64),
                ),
            ];
            traces[own.src.index()].add(sites[exchange.site], schema::SEND, 0, values.clone());
            received
                .entry(own.dst)
                .or_default()
                .push(traces[own.dst.index()].add(
                    sites[exchange.site],
                    schema::RECEIVE,
                    0,
                    values,
                ));
            tag += 1;
        }
        received
            .into_iter()
            .for_each(|(rank, nodes)| traces[rank.index()].last = nodes);
    }
    journal
        .computing
        .iter()
        .for_each(|(rank, &length)| traces[rank.index()].compute(length));
    traces.into_iter().map(|own| own.bytes).collect()
}
