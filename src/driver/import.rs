//! `ccopt import`: a training step in the `comm` dialect, with a `comm.call` for each collective or send.
//!
//! The dialect has no computing, so what runs in the background stands where it starts.

use super::error::warn;
use super::output::print_to;
use crate::analysis::site;
use crate::ir::{Builder, Location, Op, Type, comm, func, hpf};
use anyhow::{Context, Result};
use ccopt_network::{Network, Speed};
use ccopt_training::{Format, Node, Operation, Traffic, Training};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Import {
    /// Compiled XLA HLO (.hlo, .hlo.txt), a Chakra trace (.et) or a description of a model (.toml)
    file: PathBuf,
    /// Write the IR to this file [default: standard output]
    #[arg(short, long, value_name = "FILE.mlir")]
    output: Option<PathBuf>,
}

struct Importer<'a> {
    training: &'a Training,
    network: Network,
    sites: i64,
}

impl Import {
    pub(super) fn execute(self) -> Result<()> {
        let format = Format::of(&self.file).with_context(|| {
            format!(
                "{} does not end in .hlo, .hlo.txt, .et or .toml",
                self.file.display()
            )
        })?;
        let training = &format.load(&self.file, Speed::default())?;
        training.warnings.iter().for_each(warn);
        let (network, location) = (
            Network::load(&format!("ocs:{}", training.ranks))?,
            Location::at(&self.file.to_string_lossy(), 1),
        );
        training.admit(&network, &self.file.to_string_lossy())?;
        let module = Op::new_module(location);
        module.set(hpf::RANKS, training.ranks.into());
        let main = Builder::at_end(module.body(), location)
            .op::<func::Func>()
            .sym_name("main")
            .function_type(Type::function(&[], &[]));
        let end = Builder::at_end(main.build().region().add_block(&[]), location)
            .op::<func::Return>()
            .build();
        Importer {
            training,
            network,
            sites: 0,
        }
        .nodes(Builder::before(end), &training.body);
        print_to(
            self.output.as_deref(),
            std::slice::from_ref(&self.file),
            module.to_string().as_bytes(),
        )
    }
}

impl Importer<'_> {
    fn nodes(&mut self, at: Builder, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Send(site, traffic) => self.call(at, *site, &self.training.traffic[*traffic]),
                Node::Start(_, body) | Node::Repeat(1, body) => self.nodes(at, body),
                Node::Repeat(times, body) => {
                    let (one, times) = (at.index(1), at.index(site::number(*times)));
                    self.nodes(at.do_loop(one, times, one).2, body);
                }
                Node::Compute(_) | Node::Await(_) => {}
            }
        }
    }

    fn call(&mut self, at: Builder, site: usize, traffic: &Traffic) {
        let (site, (algorithm, pattern)) =
            (&self.training.sites[site], traffic.usual(&self.network));
        let collective = if let Traffic::Collective(own) = traffic {
            Some(own)
        } else {
            None
        };
        let (symbol, has_algorithms) = match collective.map(|own| own.operation) {
            None => ("P2P", false),
            Some(Operation::AllReduce) => ("AR", true),
            Some(Operation::AllGather) => ("AG", true),
            Some(Operation::ReduceScatter) => ("RS", true),
            Some(Operation::Broadcast) => ("BC", true),
            Some(Operation::Reduce) => ("RD", true),
            Some(Operation::AllToAll) => ("AA", false),
            Some(Operation::Gather) => ("GA", false),
            Some(Operation::Scatter) => ("SC", false),
        };
        let op = (at
            .located(Location::at(&site.file, site.line as u32))
            .op::<comm::Call>())
        .function_(&site.name)
        .symbol(symbol)
        .site(self.sites)
        .kind(traffic.kind())
        .pattern_class(comm::Class::Static)
        .pattern(site::pattern_attr(&pattern))
        .build();
        self.sites += 1;
        if let Some(own) = collective.filter(|_| has_algorithms) {
            let groups = own
                .groups
                .iter()
                .map(|own| Vec::from_iter(own.iter().map(|rank| i64::from(rank.0))));
            op.set_members(&Vec::from_iter(groups).join(&-1));
            op.set(comm::BYTES, site::number(own.bytes));
            op.set_algorithm(algorithm);
        }
    }
}
