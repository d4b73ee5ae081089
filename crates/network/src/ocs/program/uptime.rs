//! When each circuit can carry data, from the events of a switch program alone.

use rustc_hash::FxHashMap;

use super::{Action, Event, ProgramError};
use crate::ocs::Crosspoint;
use crate::{Network, OcsParameters, Stop};

/// From one picosecond until another.
pub(super) type Span = (u64, u64);

pub(super) struct Uptime {
    /// Each circuit's, in order.
    pub spans: FxHashMap<Crosspoint, Vec<Span>>,
    /// When the whole switch is halted, in order and apart.
    halts: Vec<Span>,
}

impl Uptime {
    /// Refuses events that a switch could not follow.
    pub fn new(
        network: &Network,
        ocs: &OcsParameters,
        events: &[Event],
    ) -> Result<Self, ProgramError> {
        let mut uptime = Self {
            spans: FxHashMap::default(),
            halts: Vec::new(),
        };
        let mut partners = FxHashMap::default();
        for (number, &event) in events.iter().enumerate() {
            let Event {
                time,
                action,
                plane,
                src,
                dst,
            } = event;
            let wrong = |cause| {
                Err(ProgramError::Event {
                    number,
                    event,
                    cause,
                })
            };
            if number > 0 && time < events[number - 1].time {
                return wrong("comes before the one above it");
            } else if plane >= ocs.planes
                || src.max(dst).0 >= network.nodes()
                || src == dst
                || !network.share_switches(src, dst)
            {
                return wrong("names ports that no switch has together");
            }
            for (src, dst) in [(src, dst), (dst, src)]
                .into_iter()
                .take(1 + usize::from(ocs.duplex))
            {
                let (ports, ready) = (
                    [(plane, src, true), (plane, dst, false)],
                    (time + ocs.reconfig).0,
                );
                let spans = uptime
                    .spans
                    .entry(Crosspoint { src, dst, plane })
                    .or_default();
                if action == Action::Disconnect {
                    if ports
                        .iter()
                        .any(|port| partners.remove(port) != Some((src, dst)))
                    {
                        return wrong("disconnects what is not connected");
                    }
                    spans
                        .last_mut()
                        .into_iter()
                        .for_each(|own| own.1 = time.0.max(own.0));
                    continue;
                }
                if ports
                    .into_iter()
                    .any(|port| partners.insert(port, (src, dst)).is_some())
                {
                    return wrong("connects a port that is in use");
                }
                spans.push((ready, u64::MAX));
                match uptime.halts.last_mut() {
                    _ if ocs.stop != Stop::All || ready == time.0 => {}
                    Some(last) if last.1 > time.0 => last.1 = ready,
                    _ => uptime.halts.push((time.0, ready)),
                }
            }
        }
        Ok(uptime)
    }

    /// The first stretch from `time` on, of at least `length`, in which a circuit with these spans can carry data.
    pub fn next(&self, spans: &[Span], mut time: u64, length: u64) -> Option<Span> {
        loop {
            let end = time.checked_add(length)?;
            let &(from, until) = spans.get(spans.partition_point(|own| own.1 < end))?;
            match self
                .halts
                .get(self.halts.partition_point(|own| own.1 <= time))
            {
                _ if from > time => time = from,
                Some(halt) if halt.0 < end => time = halt.1,
                halt => return Some((time, halt.map_or(until, |own| own.0.min(until)))),
            }
        }
    }
}
