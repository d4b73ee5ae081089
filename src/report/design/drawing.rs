//! The coordinates of a design's pictures: its topologies, and its plots of time.

use ccopt_network::Picoseconds;
use ccopt_network::ocs::Crosspoint;
use serde::Serialize;
use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fmt::Write;

/// Circuits are drawn among so many of the lowest ranks.
const MOST_NODES: u32 = 512;

/// The ranks stand on a circle of radius 100.
#[derive(Serialize)]
pub(super) struct Topology {
    circuits: usize,
    drawn: u32,
    nodes: Vec<[f64; 2]>,
    /// Each plane, with a path for all its circuits.
    planes: Vec<(u32, String)>,
}

impl Topology {
    pub fn of(circuits: &[Crosspoint], ranks: u32) -> Self {
        let drawn = ranks.min(MOST_NODES);
        let place = |rank: u32| {
            let (sine, cosine) = (TAU * f64::from(rank) / f64::from(drawn)).sin_cos();
            [sine, -cosine].map(|own| (own * 1000.0).round() / 10.0)
        };
        let mut planes = BTreeMap::<u32, String>::new();
        for own in circuits.iter().filter(|own| own.src.max(own.dst).0 < drawn) {
            let ([x, y], [far_x, far_y]) = (place(own.src.0), place(own.dst.0));
            // Parallel circuits bend apart.
            let bend = 0.4 - 0.02 * f64::from(own.plane % 12);
            _ = write!(
                planes.entry(own.plane).or_default(),
                "M{x} {y}Q{:.1} {:.1} {far_x} {far_y}",
                (x + far_x) * bend,
                (y + far_y) * bend
            );
        }
        Self {
            circuits: circuits.len(),
            drawn,
            nodes: (0..drawn).map(place).collect(),
            planes: planes.into_iter().collect(),
        }
    }
}

/// A position, a value and a time.
type Point = ([f64; 2], u64, Picoseconds);

/// Both axes are logarithmic, and run from 0 to 100.
#[derive(Serialize)]
pub(super) struct Plot {
    /// Each with its position.
    across: Vec<(f64, u64)>,
    up: Vec<(f64, Picoseconds)>,
    /// The points of each fabric.
    lines: BTreeMap<&'static str, Vec<Point>>,
}

impl Plot {
    pub fn of(mut points: Vec<(&'static str, u64, Picoseconds)>) -> Self {
        points.sort_unstable();
        let range = |values: Vec<u64>| {
            [values.iter().min(), values.iter().max()]
                .map(|own| (*own.unwrap_or(&1)).max(1) as f64)
                .map(f64::log10)
        };
        let (across, [low, high]) = (
            range(points.iter().map(|own| own.1).collect()),
            range(points.iter().map(|own| own.2.0).collect()),
        );
        let up = [low.floor(), high.ceil().max(low.floor() + 1.0)];
        let along = |value: u64, [low, high]: [f64; 2]| {
            (1000.0 * ((value.max(1) as f64).log10() - low) / (high - low).max(1e-9)).round() / 10.0
        };
        let mut plot = Self {
            across: Vec::new(),
            up: Vec::new(),
            lines: BTreeMap::new(),
        };
        plot.up.extend(
            (up[0] as u32..=up[1] as u32)
                .map(|power| 10u64.saturating_pow(power))
                .map(|own| (along(own, up), Picoseconds(own))),
        );
        for (fabric, value, time) in points {
            plot.across.extend(
                plot.across
                    .iter()
                    .all(|own| own.1 != value)
                    .then_some((along(value, across), value)),
            );
            plot.lines.entry(fabric).or_default().push((
                [along(value, across), along(time.0, up)],
                value,
                time,
            ));
        }
        plot
    }
}
