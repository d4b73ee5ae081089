//! Gives a kind of network the shape that suits a number of ranks.

/// The shape of `kind` for `ranks`, if there is such a kind. A grid has two dimensions, or up to one for
/// every two of its `ports` as long as that gives a node more links.
pub(super) fn shape(kind: &str, ranks: u32, ports: u32) -> Option<Result<String, String>> {
    let joined = |sides: Vec<u32>| Vec::from_iter(sides.iter().map(u32::to_string)).join("x");
    Some(Ok(match kind {
        "torus" | "mesh" => {
            let shapes = (2..=(ports / 2).clamp(2, ranks.max(4).ilog2()))
                .rev()
                .map(|own| evenest(ranks, own));
            joined(shapes.max_by_key(|sides| sides.iter().map(|&own| own.min(3) - 1).sum::<u32>())?)
        }
        "twisted" => match twisted(ranks) {
            Some(sides) => joined(sides),
            None => {
                return Some(Err(format!(
                    "no twisted torus has {ranks} nodes; give its shape, as in twisted:4x4x8"
                )));
            }
        },
        "hypercube" => ranks.next_power_of_two().ilog2().max(1).to_string(),
        "crossbar" | "ocs" | "fattree" => ranks.to_string(),
        _ => return None,
    }))
}

/// So many factors of `nodes`, in falling order and with the least sum.
pub(super) fn evenest(nodes: u32, dimensions: u32) -> Vec<u32> {
    if dimensions == 1 {
        return vec![nodes];
    }
    let fits = |side: &u32| {
        side.checked_pow(dimensions)
            .is_some_and(|least| least <= nodes)
    };
    let shortest = (1..)
        .take_while(fits)
        .filter(|&side| nodes.is_multiple_of(side));
    // The shortest side is nearly always one of the greatest few that divide the nodes.
    let shapes = Vec::from_iter(shortest)
        .into_iter()
        .rev()
        .take(3)
        .map(|side| {
            let mut sides = [evenest(nodes / side, dimensions - 1), vec![side]].concat();
            sides.sort_unstable_by(|a, b| b.cmp(a));
            sides
        });
    shapes
        .min_by_key(|sides| sides.iter().sum::<u32>())
        .unwrap_or_else(|| vec![nodes])
}

fn twisted(nodes: u32) -> Option<Vec<u32>> {
    let shapes = (2..=nodes.isqrt())
        .flat_map(|k| [vec![k, k, 2 * k], vec![k, 2 * k, 2 * k], vec![k, 2 * k]]);
    let size = |sides: &Vec<u32>| sides.iter().map(|&side| u64::from(side)).product::<u64>();
    shapes
        .filter(|sides| size(sides) == nodes.into())
        .max_by_key(Vec::len)
}
