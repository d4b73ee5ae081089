//! One training step of a transformer, from its sizes and its parallelism.
//!
//! Rank `t + tensor·(d + data·p)` has tensor shard t of replica d in pipeline stage p. All microbatches go
//! forward and then all go back, as in GPipe, and then the replicas sum their gradients.

use std::ops::Range;
use std::sync::Arc;

use ccopt_network::{Picoseconds, Rank, Speed};
use serde::Deserialize;
use toml::Spanned;

use crate::{Collective, Error, MAX_RANKS, Node, Operation, Traffic, Training};

const MAX_STAGES: u64 = 256;

type Number = Option<Spanned<u32>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    layers: Spanned<u32>,
    hidden: Spanned<u32>,
    sequence: Spanned<u32>,
    batch: Number,
    microbatches: Number,
    element_bytes: Number,
    experts: Number,
    top_k: Number,
    tensor: Number,
    data: Number,
    pipeline: Number,
    expert: Number,
    forward: Option<Spanned<String>>,
    backward: Option<Spanned<String>>,
}

/// The sizes, and the sites of the tensor, expert and pipeline traffic.
struct Step {
    training: Training,
    tensor: u32,
    data: u32,
    expert: u32,
    stages: u32,
    layers: u64,
    /// Of one microbatch, and of what a rank gives the experts.
    activation: u64,
    dispatched: u64,
    sites: [Option<usize>; 4],
}

pub(crate) fn parse(file: &str, text: &str, speed: Speed) -> Result<Training, Error> {
    let line = |span: Range<usize>| text[..span.start].matches('\n').count() as u64 + 1;
    let wrong = |span, cause: &str| Error::at(format_args!("{file}:{}", line(span)), cause);
    let own: Description = toml::from_str(text)
        .map_err(|cause| wrong(cause.span().unwrap_or(0..0), cause.message()))?;
    let place = |key: &Number| key.as_ref().map_or(own.layers.span(), Spanned::span);
    let count = |key: Option<&Spanned<u32>>, default: u64| match key {
        Some(own) if *own.get_ref() == 0 => {
            Err(wrong(own.span(), "expected a number of at least 1"))
        }
        _ => Ok(key.map_or(default, |own| (*own.get_ref()).into())),
    };
    let [layers, hidden, sequence] = [
        count(Some(&own.layers), 1)?,
        count(Some(&own.hidden), 1)?,
        count(Some(&own.sequence), 1)?,
    ];
    let [tensor, data, stages, expert] = [
        count(own.tensor.as_ref(), 1)?,
        count(own.data.as_ref(), 1)?,
        count(own.pipeline.as_ref(), 1)?,
        count(own.expert.as_ref(), 1)?,
    ];
    let (experts, microbatches) = (
        count(own.experts.as_ref(), expert)?,
        count(own.microbatches.as_ref(), 1)?,
    );
    let top_k = count(own.top_k.as_ref(), experts.min(2))?;
    let ranks = tensor.saturating_mul(data).saturating_mul(stages);
    let rules = [
        (
            ranks <= MAX_RANKS.into(),
            &own.data,
            format!("tensor, data and pipeline make {ranks} ranks; the limit is {MAX_RANKS}"),
        ),
        (
            stages <= MAX_STAGES,
            &own.pipeline,
            format!("a pipeline may have at most {MAX_STAGES} stages"),
        ),
        (
            layers.is_multiple_of(stages),
            &own.pipeline,
            format!("{stages} stages do not divide {layers} layers"),
        ),
        (
            data.is_multiple_of(expert),
            &own.expert,
            format!(
                "the experts are spread over replicas, but {expert} does not divide data = {data}"
            ),
        ),
        (
            experts.is_multiple_of(expert),
            &own.experts,
            format!("expert = {expert} does not divide {experts} experts"),
        ),
        (
            top_k <= experts,
            &own.top_k,
            format!("a token cannot go to {top_k} of {experts} experts"),
        ),
    ];
    if let Some((_, key, cause)) = rules.iter().find(|own| !own.0) {
        return Err(wrong(place(key), cause));
    }
    let (tokens, element) = (
        (sequence * count(own.batch.as_ref(), 1)?) as f64,
        count(own.element_bytes.as_ref(), 2)? as f64,
    );
    let (hidden, shards, own_layers) = (hidden as f64, tensor as f64, layers / stages);
    // The weights of one layer's attention and of one expert, and the operations of each on a rank.
    let weights = [4.0, 8.0].map(|own| own * hidden * hidden / shards);
    let flops = [
        2.0 * tokens * weights[0] + 4.0 * tokens * sequence as f64 * hidden / shards,
        2.0 * tokens * top_k as f64 * weights[1],
    ];
    let seconds = |key: &Option<Spanned<String>>, otherwise: f64| match key {
        Some(own) => own
            .get_ref()
            .parse()
            .map(|time: Picoseconds| time.0 as f64 / 1e12)
            .map_err(|cause: String| wrong(own.span(), &cause)),
        None => Ok(otherwise),
    };
    let forward = seconds(
        &own.forward,
        own_layers as f64 * speed.seconds(flops[0] + flops[1], 0.0),
    )?;
    let backward = seconds(&own.backward, 2.0 * forward)?;

    let mut training = Training {
        ranks: ranks as u32,
        ..Training::default()
    };
    let mut site =
        |is_used: bool, key, name| is_used.then(|| training.add_site(file, line(place(key)), name));
    let sites = [
        site(tensor > 1, &own.tensor, "tensor"),
        site(expert > 1, &own.expert, "experts"),
        site(stages > 1, &own.pipeline, "forward"),
        site(stages > 1, &own.pipeline, "backward"),
    ];
    let gradients = [
        site(data > 1, &own.data, "gradients"),
        site(
            expert > 1 && data > expert,
            &own.expert,
            "experts' gradients",
        ),
    ];
    let activation = tokens * hidden * element;
    let mut step = Step {
        training,
        tensor: tensor as u32,
        data: data as u32,
        expert: expert as u32,
        stages: stages as u32,
        layers: own_layers,
        activation: activation as u64,
        dispatched: (activation * top_k as f64 / shards) as u64,
        sites,
    };
    let parts = |time: f64| flops.map(|own| time / own_layers as f64 * own / (flops[0] + flops[1]));
    let mut body = [
        step.pass(microbatches, parts(forward), false),
        step.pass(microbatches, parts(backward), true),
    ]
    .concat();
    let of_experts = weights[1] * (experts / expert) as f64;
    let sums = [
        (weights[0] + if expert == 1 { of_experts } else { 0.0 }, 1),
        (of_experts, step.expert),
    ];
    for (site, (weights, stride)) in gradients.into_iter().zip(sums) {
        let groups = step.groups(0..step.stages, |t, d| (t, d % stride));
        body.extend(step.collective(
            site,
            Operation::AllReduce,
            &groups,
            (weights * element * own_layers as f64) as u64,
        ));
    }
    Ok(Training {
        body,
        ..step.training
    })
}

impl Step {
    fn ranks(&self, stages: Range<u32>) -> Range<u32> {
        self.tensor * self.data * stages.start..self.tensor * self.data * stages.end
    }

    /// The ranks of each stage, grouped by a key of their tensor shard and their replica.
    fn groups(&self, stages: Range<u32>, key: impl Fn(u32, u32) -> (u32, u32)) -> Arc<[Vec<Rank>]> {
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for rank in self.ranks(stages) {
            let replica = rank / self.tensor;
            groups
                .entry((
                    replica / self.data,
                    key(rank % self.tensor, replica % self.data),
                ))
                .or_default()
                .push(Rank(rank));
        }
        groups.into_values().collect()
    }

    fn collective(
        &mut self,
        site: Option<usize>,
        operation: Operation,
        groups: &Arc<[Vec<Rank>]>,
        bytes: u64,
    ) -> Option<Node> {
        Some(self.training.send(
            site?,
            Traffic::Collective(Collective {
                operation,
                groups: groups.clone(),
                bytes,
            }),
        ))
    }

    /// The pipeline fills, runs full, and drains. `seconds` are those of a layer's attention and experts.
    fn pass(&mut self, microbatches: u64, seconds: [f64; 2], is_backward: bool) -> Vec<Node> {
        let (stages, mut nodes, mut tick) = (u64::from(self.stages), Vec::new(), 0);
        while tick < microbatches + stages - 1 {
            let (first, end) = (
                (tick + 1).saturating_sub(microbatches) as u32,
                (tick + 1).min(stages) as u32,
            );
            let times = if end - first == self.stages {
                microbatches - tick
            } else {
                1
            };
            let busy = if is_backward {
                self.stages - end..self.stages - first
            } else {
                first..end
            };
            nodes.push(Node::Repeat(times, self.tick(busy, seconds, is_backward)));
            tick += times;
        }
        nodes
    }

    /// Each busy stage takes one microbatch through its layers, and hands it on.
    fn tick(&mut self, busy: Range<u32>, seconds: [f64; 2], is_backward: bool) -> Vec<Node> {
        let (shards, peers) = (
            self.groups(busy.clone(), |_, d| (d, 0)),
            self.groups(busy.clone(), |t, d| (t, d / self.expert)),
        );
        let sum = self.collective(
            self.sites[0],
            Operation::AllReduce,
            &shards,
            self.activation,
        );
        let dispatch = self.collective(self.sites[1], Operation::AllToAll, &peers, self.dispatched);
        let [attention, experts] = seconds.map(|own| Node::compute(self.ranks(busy.clone()), own));
        let mut halves = [
            vec![attention, sum.clone()],
            vec![dispatch.clone(), experts, dispatch, sum],
        ];
        halves.rotate_left(is_backward.into());
        let (width, all) = (self.tensor * self.data, self.training.ranks);
        let next = |src: u32| {
            if is_backward {
                src.checked_sub(width)
            } else {
                Some(src + width).filter(|&own| own < all)
            }
        };
        let sent = self.ranks(busy).filter_map(|src| {
            Some((
                Rank(src),
                Rank(next(src)?),
                self.activation.div_ceil(self.tensor.into()),
            ))
        });
        let sent = Some(sent.collect::<ccopt_network::Pattern>()).filter(|own| !own.is_empty());
        let handover = self.sites[2 + usize::from(is_backward)]
            .zip(sent)
            .map(|(site, own)| self.training.send(site, Traffic::Sends(own)));
        [Node::Repeat(
            self.layers,
            halves.into_iter().flatten().flatten().collect(),
        )]
        .into_iter()
        .chain(handover)
        .collect()
    }
}
