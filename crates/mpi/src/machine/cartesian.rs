//! Cartesian communicators. Their last dimension varies fastest, and ranks are not reordered.

use super::Machine;
use super::communicators::Communicator;
use super::mpi::{Invocation, Outputs, integers};
use super::path::Path;
use crate::formula::Formula;
use crate::value::Value;

/// The extent of each dimension, and whether it wraps around.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Grid(Vec<(i64, bool)>);

impl Grid {
    fn coordinates(&self, mut position: i64) -> Vec<i64> {
        let mut coordinates = vec![0; self.0.len()];
        for (coordinate, &(extent, _)) in coordinates.iter_mut().zip(&self.0).rev() {
            (*coordinate, position) = (position % extent, position / extent);
        }
        coordinates
    }

    fn position(&self, coordinates: &[i64]) -> Option<i64> {
        let step = |position: i64, (&at, &(extent, wraps)): (&i64, &(i64, bool))| {
            (wraps || (0..extent).contains(&at)).then(|| position * extent + at.rem_euclid(extent))
        };
        coordinates.iter().zip(&self.0).try_fold(0, step)
    }

    fn shifted(&self, position: i64, dimension: usize, distance: i64) -> Option<i64> {
        let mut coordinates = self.coordinates(position);
        *coordinates.get_mut(dimension)? += distance;
        self.position(&coordinates)
    }
}

impl Communicator {
    /// As ranks of the world. Without a grid, any member may be one.
    pub(super) fn neighbours(&self, rank: u32) -> Vec<u32> {
        let (Some(grid), Some(me)) = (&self.grid, self.position(rank)) else {
            return self.members.to_vec();
        };
        let shifts = (0..grid.0.len()).flat_map(|dimension| [(dimension, -1), (dimension, 1)]);
        let neighbour =
            |(dimension, distance)| self.member(grid.shifted(me.into(), dimension, distance)?);
        shifts.filter_map(neighbour).collect()
    }
}

impl Machine<'_> {
    pub(super) fn cartesian(
        &mut self,
        at: &Invocation,
        path: &Path,
        doubts: &mut Vec<Value>,
    ) -> Option<Outputs> {
        let numbers = |numbers: Vec<i64>| {
            integers(numbers.into_iter().map(|n| Value::Known(n, Formula::LOST)))
        };
        if at.call.name == "dims_create" {
            let mut extents = self.numbers((at, "dims"), at.get("ndims"), path, doubts)?;
            let is_open_mpi = self.constant(at, "OMPI_MAJOR_VERSION") != Value::Undefined;
            fill(&mut extents, at.get("nnodes").known()?, is_open_mpi)?;
            return Some(vec![(
                "dims",
                integers(extents.into_iter().map(Value::number)),
            )]);
        }
        let own = self.members(self.find(at, at.any(&["comm", "comm_old"]))?.0);
        let me = i64::from(own.position(self.rank)?);
        if at.call.name == "cart_create" {
            let extents = self.numbers((at, "dims"), at.get("ndims"), path, doubts)?;
            let periods = self.numbers((at, "periods"), at.get("ndims"), path, doubts)?;
            let grow = |size: usize, &extent: &i64| size.checked_mul(extent.try_into().ok()?);
            let size = extents.iter().try_fold(1, grow).filter(|&size| size > 0)?;
            let grid = Grid(
                extents
                    .into_iter()
                    .zip(periods.iter().map(|&own| own != 0))
                    .collect(),
            );
            let members = own.members.get(..size)?.into();
            let number = self
                .shared
                .handles
                .borrow_mut()
                .communicator(members, Some(grid));
            return Some(self.joined(at, "comm_cart", Some(number)));
        }
        let grid = own.grid.as_ref()?;
        let dimensions = Value::number(grid.0.len() as i64);
        Some(match &*at.call.name {
            "cartdim_get" => vec![("ndims", integers([dimensions]))],
            "cart_coords" => vec![("coords", numbers(grid.coordinates(at.get("rank").known()?)))],
            "cart_get" => vec![
                (
                    "dims",
                    integers(grid.0.iter().map(|own| Value::number(own.0))),
                ),
                (
                    "periods",
                    integers(grid.0.iter().map(|own| Value::number(own.1.into()))),
                ),
                ("coords", numbers(grid.coordinates(me))),
            ],
            "cart_rank" => {
                let coordinates = self.numbers((at, "coords"), dimensions, path, doubts)?;
                vec![("rank", numbers(vec![grid.position(&coordinates)?]))]
            }
            "cart_shift" => {
                let dimension = usize::try_from(at.get("direction").known()?).ok()?;
                let distance = at.get("disp").known()?;
                let peer = |distance: i64| {
                    let formula = self
                        .values()
                        .formulas
                        .name(&format!("cart_shift({dimension}, {distance})"));
                    let peer = grid
                        .shifted(me, dimension, distance)
                        .map(|own| Value::Known(own, formula));
                    integers([peer.unwrap_or(self.constant(at, "MPI_PROC_NULL"))])
                };
                vec![
                    ("rank_source", peer(-distance)),
                    ("rank_dest", peer(distance)),
                ]
            }
            _ => {
                let remains = self.numbers((at, "remain_dims"), dimensions, path, doubts)?;
                let (mut kept, mut all) = (Vec::new(), vec![0]);
                for ((&(extent, wraps), remains), at) in
                    grid.0.iter().zip(remains).zip(grid.coordinates(me))
                {
                    kept.extend((remains != 0).then_some((extent, wraps)));
                    let along = if remains != 0 { 0..extent } else { at..at + 1 };
                    let extend = |outer: i64| along.clone().map(move |at| outer * extent + at);
                    all = all.into_iter().flat_map(extend).collect();
                }
                let members = all
                    .into_iter()
                    .map(|position| own.member(position))
                    .collect::<Option<_>>()?;
                let number = self
                    .shared
                    .handles
                    .borrow_mut()
                    .communicator(members, Some(Grid(kept)));
                self.joined(at, "newcomm", Some(number))
            }
        })
    }
}

/// Replaces the zeros as MPI_Dims_create does. The standard asks for extents that are as close as
/// possible, which MPICH gives. Open MPI deals out the prime factors, largest first.
fn fill(extents: &mut [i64], nodes: i64, deals: bool) -> Option<()> {
    let mut fixed = extents.iter().filter(|&&extent| extent != 0);
    let fixed = fixed.try_fold(1, |all: i64, &extent| all.checked_mul(extent))?;
    let nodes = (fixed > 0 && nodes > 0 && nodes % fixed == 0).then(|| nodes / fixed)?;
    let free = extents.iter().filter(|&&extent| extent == 0).count();
    let mut chosen = if deals {
        dealt(nodes, free)
    } else {
        let spread = |factors: &Vec<i64>| {
            factors
                .last()
                .zip(factors.first())
                .map(|(most, least)| most - least)
        };
        factorings(nodes, free, 1)
            .into_iter()
            .rev()
            .min_by_key(spread)?
    };
    chosen.sort_unstable();
    for extent in extents.iter_mut().filter(|extent| **extent == 0) {
        *extent = chosen.pop()?;
    }
    Some(())
}

fn dealt(mut nodes: i64, parts: usize) -> Vec<i64> {
    let mut primes = Vec::new();
    while nodes > 1 {
        let prime = (2..=nodes.isqrt())
            .find(|factor| nodes % factor == 0)
            .unwrap_or(nodes);
        primes.push(prime);
        nodes /= prime;
    }
    let mut extents = vec![1; parts];
    for prime in primes.into_iter().rev() {
        extents
            .iter_mut()
            .min()
            .into_iter()
            .for_each(|least| *least *= prime);
    }
    extents
}

/// The ascending lists of so many factors from `least` on, in order. MPICH takes the last of those with the least spread.
fn factorings(nodes: i64, parts: usize, least: i64) -> Vec<Vec<i64>> {
    if parts <= 1 {
        return Vec::from_iter(
            (nodes >= least && (parts == 1 || nodes == 1)).then(|| vec![nodes; parts]),
        );
    }
    let with = |first: i64| {
        factorings(nodes / first, parts - 1, first)
            .into_iter()
            .map(move |rest| [vec![first], rest].concat())
    };
    (least..=nodes.isqrt())
        .filter(|first| nodes % first == 0)
        .flat_map(with)
        .collect()
}
