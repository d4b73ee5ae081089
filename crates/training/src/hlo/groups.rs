//! The devices that an HLO collective joins. Device `replica · partitions + partition` is that rank.

use ccopt_network::Rank;

use super::text::{Instruction, inside, items, numbers};
use crate::MAX_RANKS;

type Lists = Vec<Vec<u64>>;

#[derive(Clone, Copy)]
pub(super) struct Devices {
    pub replicas: u64,
    pub partitions: u64,
}

fn size(extents: &[u64]) -> Option<u64> {
    extents
        .iter()
        .try_fold(1u64, |all, &own| all.checked_mul(own))
        .filter(|own| (1..=MAX_RANKS.into()).contains(own))
}

/// The elements of an array in row-major order, after its axes are put in `order`.
fn transposed(elements: &[u64], extents: &[u64], order: &[u64]) -> Option<Vec<u64>> {
    let is_permutation =
        order.len() == extents.len() && (0..extents.len() as u64).all(|axis| order.contains(&axis));
    (is_permutation && size(extents)? == elements.len() as u64).then_some(())?;
    let mut positions = vec![0];
    for &axis in order {
        let (extent, stride) = (extents[axis as usize], size(&extents[axis as usize + 1..])?);
        positions = positions
            .into_iter()
            .flat_map(|at| (0..extent).map(move |step| at + step * stride))
            .collect();
    }
    Some(
        positions
            .into_iter()
            .map(|at| elements[at as usize])
            .collect(),
    )
}

/// `[8,2]` or `[8,2]T(1,0)`.
fn iota(text: &str) -> Option<Vec<u64>> {
    let (extents, order) = text
        .split_once('T')
        .map_or((text, None), |(extents, order)| (extents, Some(order)));
    let extents = numbers(inside(extents, '[', ']')?)?;
    let all = Vec::from_iter(0..size(&extents)?);
    order.map_or(Some(all.clone()), |order| {
        transposed(&all, &extents, &numbers(inside(order, '(', ')')?)?)
    })
}

/// `['a'=4,'b'=16]`, its devices, and the axes along which a group runs. `'b':(2)4` is the part of
/// size 4 that follows one of size 2.
fn mesh(axes: &str, devices: Option<&str>, along: &str) -> Option<Lists> {
    let chosen = items(inside(along, '{', '}')?).map(|own| match own.split_once(":(") {
        Some((name, part)) => part.split_once(')').and_then(|(before, size)| {
            Some((
                name,
                Some((before.parse::<u64>().ok()?, size.parse::<u64>().ok()?)),
            ))
        }),
        None => Some((own, None)),
    });
    let chosen: Vec<_> = chosen.collect::<Option<_>>()?;
    let (mut extents, mut inner) = (Vec::new(), vec![None; chosen.len()]);
    for axis in items(inside(axes, '[', ']')?) {
        let (name, extent) = axis.rsplit_once('=')?;
        let (extent, mut done) = (extent.trim().parse::<u64>().ok()?, 1u64);
        let mut parts = Vec::from_iter(
            chosen
                .iter()
                .enumerate()
                .filter(|own| own.1.0 == name.trim())
                .map(|(at, own)| (own.1.unwrap_or((1, extent)), at)),
        );
        parts.sort_unstable();
        for ((before, size), at) in parts {
            extents.extend([before.checked_div(done)?, size]);
            (inner[at], done) = (Some(extents.len() as u64 - 1), before.checked_mul(size)?);
        }
        extents.push(extent.checked_div(done)?);
    }
    let inner: Vec<u64> = inner.into_iter().collect::<Option<_>>()?;
    let order = Vec::from_iter(
        (0..extents.len() as u64)
            .filter(|own| !inner.contains(own))
            .chain(inner.iter().copied()),
    );
    let devices = match devices {
        Some(own) if own.starts_with('[') => iota(own)?,
        Some(own) => numbers(own)?,
        None => Vec::from_iter(0..size(&extents)?),
    };
    let members = size(&Vec::from_iter(
        inner.iter().map(|&own| extents[own as usize]),
    ))?;
    Some(
        transposed(&devices, &extents, &order)?
            .chunks(members as usize)
            .map(Vec::from)
            .collect(),
    )
}

/// `{{0,1},{2,3}}`
fn listed(text: &str) -> Option<Lists> {
    items(inside(text, '{', '}')?)
        .map(|own| numbers(inside(own, '{', '}')?))
        .collect()
}

fn replica_groups(own: &Instruction) -> Option<Lists> {
    let text = own.get("replica_groups").unwrap_or("{}");
    if let Some(rest) = text.strip_prefix("mesh") {
        // The devices stand after a comma, as if they were an attribute.
        let (axes, rest) = rest.split_at(rest.find(']')? + 1);
        let (devices, along) = match own.get("device_ids") {
            Some(rest) => rest
                .split_at_checked(rest.rfind('{')?)
                .and_then(|(devices, along)| Some((Some(inside(devices, '(', ')')?), along)))?,
            None => (None, rest),
        };
        return mesh(axes, devices, along);
    }
    let Some((shape, devices)) = text.split_once("<=") else {
        return listed(text);
    };
    let (shape, devices) = (numbers(inside(shape, '[', ']')?)?, iota(devices)?);
    (size(&shape)? == devices.len() as u64).then_some(())?;
    Some(
        devices
            .chunks(*shape.last()? as usize)
            .map(Vec::from)
            .collect(),
    )
}

impl Devices {
    /// The ranks of each group. XLA's four modes say whether its numbers are replicas, partitions or devices.
    pub fn groups(self, own: &Instruction, operation: &str) -> Result<Vec<Vec<Rank>>, String> {
        let lists = replica_groups(own).ok_or(
            "expected replica groups such as {{0,1},{2,3}}, [2,2]<=[4] or mesh['x'=2,'y'=2] {'y'}",
        )?;
        let mut named = lists.concat();
        named.sort_unstable();
        if let Some(pair) = named.windows(2).find(|own| own[0] == own[1]) {
            return Err(format!("its replica groups name {} twice", pair[0]));
        }
        self.ranks(
            own,
            lists,
            matches!(operation, "all-reduce" | "all-gather" | "reduce-scatter"),
        )
    }

    /// Each is a source and a target.
    pub fn pairs(self, own: &Instruction, text: &str) -> Result<Vec<Vec<Rank>>, String> {
        let lists = listed(text).filter(|all| all.iter().all(|own| own.len() == 2));
        match lists.ok_or("expected pairs of a source and a target, such as {{0,1},{1,0}}")? {
            lists if lists.is_empty() => Ok(Vec::new()),
            lists => self.ranks(own, lists, false),
        }
    }

    fn ranks(
        self,
        own: &Instruction,
        mut lists: Lists,
        may_be_global: bool,
    ) -> Result<Vec<Vec<Rank>>, String> {
        let Self {
            replicas,
            partitions,
        } = self;
        // What the numbers name, how many there are and how far apart, and the offsets of the groups' copies.
        let each_partition = Vec::from_iter(0..partitions);
        let (what, count, stride, copies): (_, _, _, Lists) =
            match (own.get("channel_id"), own.get("use_global_device_ids")) {
                (None, _) => (
                    "replica",
                    replicas,
                    partitions,
                    each_partition.chunks(1).map(Vec::from).collect(),
                ),
                (_, Some("true")) => ("device", replicas * partitions, 1, vec![vec![0]]),
                _ if may_be_global => ("replica", replicas, partitions, vec![each_partition]),
                _ => (
                    "partition",
                    partitions,
                    1,
                    (0..replicas).map(|own| vec![own * partitions]).collect(),
                ),
            };
        if let Some(missing) = lists.iter().flatten().find(|&&own| own >= count) {
            return Err(format!(
                "it names {what} {missing}, but the module's {what}s are 0 to {}",
                count - 1
            ));
        }
        if lists.is_empty() {
            lists.push((0..count).collect());
        }
        let group = |list: &[u64], offsets: &[u64]| {
            list.iter()
                .flat_map(|own| {
                    offsets
                        .iter()
                        .map(move |offset| Rank((own * stride + offset) as u32))
                })
                .collect()
        };
        Ok(copies
            .iter()
            .flat_map(|offsets| lists.iter().map(|list| group(list, offsets)))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iotas_and_meshes_count_as_numpy_would() {
        assert_eq!(iota("[2,3]T(1,0)").unwrap(), [0, 3, 1, 4, 2, 5]);
        assert_eq!(
            mesh("['a'=2,'b'=3]", None, "{'a'}").unwrap(),
            [[0, 3], [1, 4], [2, 5]]
        );
        assert_eq!(
            mesh("['a'=2,'b'=2]", None, "{'b','a'}").unwrap(),
            [[0, 2, 1, 3]]
        );
        assert_eq!(
            mesh("['a'=8]", None, "{'a':(2)2}").unwrap(),
            [[0, 2], [1, 3], [4, 6], [5, 7]]
        );
        assert_eq!(
            mesh("['a'=2,'b'=2]", Some("[2,2]T(1,0)"), "{'b'}").unwrap(),
            [[0, 2], [1, 3]]
        );
        assert!(mesh("['a'=2]", None, "{'b'}").is_none() && iota("[2,3]T(1,1)").is_none());
    }
}
