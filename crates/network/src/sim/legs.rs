//! Divides the messages of one exchange among the circuits of an OCS schedule, stage by stage.

use super::{Message, SimError};
use crate::ocs::forwarding::{divide, spread};
use crate::ocs::timetable::Transfer;
use crate::ocs::{Crosspoint, Groups, Schedule};
use crate::{Network, Pattern, Rank, Way};

/// What an exchange sends in one stage.
#[derive(Default)]
pub(super) struct Leg {
    /// In the schedule's order, or by flow.
    pub transfers: Vec<Transfer>,
    /// All the circuits of the stage, if the schedule has stages and these stand together.
    pub circuits: Vec<Crosspoint>,
    /// If bytes pass through nodes, the transfers that are joined by them run together.
    pub flows: Vec<Flow>,
}

#[derive(Clone, Default)]
pub(super) struct Flow {
    pub transfers: usize,
    /// The ranks whose own bytes it carries.
    pub senders: Vec<Rank>,
    pub hops: u32,
}

#[derive(Default)]
pub(super) struct Legs {
    /// What crosses a fast domain, each with whether it ends there.
    pub local: Vec<(Message, bool)>,
    pub stages: Vec<Leg>,
    pub packets: Vec<Message>,
    /// The ends of the messages that take circuits.
    pub receivers: Vec<Rank>,
}

impl Legs {
    /// Each connection's bytes are divided as the schedule divides those that it was made for.
    pub fn new(
        network: &Network,
        schedule: Option<&Schedule>,
        messages: &[Message],
    ) -> Result<Self, SimError> {
        let (mut legs, mut switched) = (Self::default(), Vec::new());
        for &message in Pattern::from(messages.to_vec()).connections() {
            match network.way(message.src, message.dst) {
                Way::Domain => legs.local.push((message, true)),
                Way::Packets => legs.packets.push(message),
                Way::Fabric(src) => {
                    legs.local.extend((src != message.src).then_some((
                        Message {
                            dst: src,
                            ..message
                        },
                        false,
                    )));
                    let is_light =
                        schedule.is_some_and(|own| own.is_packet_switched(src, message.dst));
                    if is_light {
                        &mut legs.packets
                    } else {
                        &mut switched
                    }
                    .push(Message { src, ..message });
                }
            }
        }
        let missing = |own: Message| SimError::NoCircuit {
            src: own.src,
            dst: own.dst,
        };
        if let Some(&own) = legs
            .packets
            .first()
            .filter(|_| network.ocs().is_none_or(|own| own.packet_rate.is_none()))
        {
            return Err(missing(own));
        }
        let switched = Pattern::from(switched);
        let Some(&first) = switched.connections().first() else {
            return Ok(legs);
        };
        let schedule = schedule.ok_or(missing(first))?;
        legs.receivers = switched.connections().iter().map(|own| own.dst).collect();
        if schedule.forwarding.is_empty() {
            legs.stages.push(Leg {
                transfers: transfers(schedule, 0, &switched).map_err(missing)?,
                ..Leg::default()
            });
            return Ok(legs);
        }
        let mut used = spread(&schedule.forwarding, &switched).map_err(missing)?;
        used.sort_by_key(|own| own.0.stage);
        for used in used.chunk_by(|a, b| a.0.stage == b.0.stage) {
            let (stage, links) = (
                used[0].0.stage,
                used.iter()
                    .map(|(own, _)| (own.node, own.next, own.bytes))
                    .collect(),
            );
            let mut leg = Leg {
                transfers: transfers(schedule, stage, &links).map_err(missing)?,
                ..Leg::default()
            };
            let circuits = Vec::from_iter(
                schedule
                    .circuits
                    .iter()
                    .filter(|own| own.stage == stage)
                    .copied(),
            );
            if crate::ocs::degree(&circuits) == 1 {
                leg.circuits = circuits.iter().map(|own| own.crosspoint()).collect();
            }
            if used.iter().any(|own| own.1 > 1) {
                let groups = Groups::joined_by([&links]);
                let group = |rank| groups.group_of(rank).unwrap_or(0);
                leg.flows = vec![Flow::default(); groups.members.len()];
                leg.transfers.sort_by_key(|own| group(own.at.src));
                leg.transfers
                    .iter()
                    .for_each(|own| leg.flows[group(own.at.src)].transfers += 1);
                for (own, hops) in used {
                    let flow = &mut leg.flows[group(own.node)];
                    flow.hops = flow.hops.max(*hops);
                    flow.senders.extend(
                        (stage > 0 || switched.position(own.node, own.dst).is_some())
                            .then_some(own.node),
                    );
                }
                for flow in &mut leg.flows {
                    flow.senders.sort_unstable();
                    flow.senders.dedup();
                }
            }
            legs.stages.push(leg);
        }
        Ok(legs)
    }
}

/// In the schedule's order. Fails with a link that has no circuit.
fn transfers(schedule: &Schedule, stage: u32, links: &Pattern) -> Result<Vec<Transfer>, Message> {
    let (mut all, mut circuits) = (Vec::with_capacity(links.len()), Vec::new());
    for &link in links.connections() {
        circuits.clear();
        circuits.extend(
            schedule
                .circuits_between(link.src, link.dst)
                .iter()
                .filter(|own| own.stage == stage),
        );
        circuits.first().ok_or(link)?;
        let shares = divide(link.bytes, &circuits, |own: &&crate::ocs::Circuit| {
            own.bytes
        });
        all.extend(shares.map(|(own, bytes)| Transfer {
            at: own.crosspoint(),
            bytes,
            round: own.start.0,
        }));
    }
    all.sort_by_key(|own| (own.round, own.bytes > 0));
    Ok(all)
}
