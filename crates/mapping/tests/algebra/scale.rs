//! Extents and rank counts at which only closed forms finish.

use ccopt_mapping::{
    ArrayId, Connection, Direction, Distribution, Exchange, Format, Interval, Landing, Mapping,
    Rank, Scd, ScdError, Subscript, Wrap,
};

fn mapping(extent: i64, axes: &[(Format, i64)]) -> Mapping {
    let bounds = Interval::new(1, extent);
    let dimensions: Vec<_> = axes
        .iter()
        .map(|&(format, processors)| Distribution {
            bounds,
            format,
            processors,
        })
        .collect();
    Mapping::distribute(
        &dimensions,
        axes.iter().map(|axis| axis.1 as Rank).product(),
    )
    .unwrap()
}

/// `home = array`, over the whole of both.
fn copy(array: &Mapping, home: &Mapping) -> Scd {
    let identity: Vec<_> = (0..array.rank())
        .map(|v| Subscript::affine(v, 1, 0))
        .collect();
    Scd {
        direction: Direction::Fetch,
        landing: Landing::Buffer,
        element_bytes: 1,
        flagged: false,
        array: array.clone(),
        home: home.clone(),
        variables: (0..array.rank()).map(|d| array.bounds(d)).collect(),
        subscripts: identity.clone(),
        home_subscripts: identity,
        tracked: (0..array.rank()).map(Some).collect(),
        distances: Vec::new(),
    }
}

#[test]
fn a_periodic_stencil_on_4096_ranks_sends_its_edges() {
    let extent = 1 << 31;
    let grid = mapping(extent, &[(Format::Block, 64); 2]);
    let shift = |(dimension, by): (usize, i64)| {
        let mut scd = Scd {
            landing: Landing::Halo,
            ..copy(&grid, &grid)
        };
        scd.subscripts[dimension].constant = by - 1;
        scd.subscripts[dimension].wrap = Some(Wrap {
            modulus: extent,
            scale: 1,
            base: 1,
        });
        scd
    };
    let scds = [(0, 1), (0, -1), (1, 1), (1, -1), (0, 1)].map(shift);
    let connections = Exchange::new(scds.iter().map(|scd| (scd, ArrayId(0))))
        .unwrap()
        .connections();
    assert_eq!(connections.len(), 4 * 4096);
    assert!(connections.iter().all(|c| c.bytes == 1 << 25));
    assert_eq!(
        connections[..4].iter().map(|c| c.dst).collect::<Vec<_>>(),
        [1, 63, 64, 4032]
    );
}

#[test]
fn redistributions_of_2_to_the_40_elements_move_each_once() {
    let extent = (1 << 40) + 12345;
    let formats = [
        Format::Block,
        Format::Cyclic(1),
        Format::Cyclic(7),
        Format::Cyclic(1000),
        Format::Cyclic(1 << 36),
    ];
    for (from, to) in formats
        .iter()
        .flat_map(|&from| formats.map(|to| (from, to)))
    {
        let scd = copy(&mapping(extent, &[(from, 6)]), &mapping(extent, &[(to, 5)]));
        let exchange = Exchange::new([(&scd, ArrayId(0))]).unwrap();
        let kept: u64 = (0..6)
            .flat_map(|rank| exchange.plan(rank).local)
            .map(|s| s.elements())
            .sum();
        let sent: u64 = exchange.connections().iter().map(|c| c.bytes).sum();
        assert_eq!(kept + sent, extent as u64, "{from:?} to {to:?}");
    }
}

#[test]
fn a_convolution_window_is_a_halo() {
    let line = mapping(4_000_000_000, &[(Format::Block, 4)]);
    let mut scd = Scd {
        tracked: Vec::new(),
        distances: Vec::new(),
        ..copy(&line, &line)
    };
    scd.variables.push(Interval::new(0, 500_000));
    scd.subscripts[0].coefficients.push(1);
    let expected = [1, 2, 3].map(|src| Connection {
        src,
        dst: src - 1,
        bytes: 500_000,
    });
    assert_eq!(scd.connections().unwrap(), expected);
}

#[test]
fn a_flagged_stream_goes_both_ways() {
    let line = mapping(1 << 40, &[(Format::Cyclic(1), 2)]);
    let scd = Scd {
        direction: Direction::Store,
        landing: Landing::Stream,
        flagged: true,
        ..copy(&line, &line)
    };
    let expected = [(0, 1), (1, 0)].map(|(src, dst)| Connection {
        src,
        dst,
        bytes: 1 << 39,
    });
    assert_eq!(scd.connections().unwrap(), expected);
}

#[test]
fn broken_descriptors_are_refused() {
    let line = mapping(10, &[(Format::Block, 2)]);
    let refusal = |change: fn(&mut Scd)| {
        let mut scd = copy(&line, &line);
        change(&mut scd);
        scd.connections().unwrap_err()
    };
    assert!(matches!(
        refusal(|scd| scd.subscripts.clear()),
        ScdError::RankMismatch { .. }
    ));
    assert!(matches!(
        refusal(|scd| scd.variables.clear()),
        ScdError::NoSuchVariable { .. }
    ));
    assert!(matches!(
        refusal(|scd| scd.tracked[0] = Some(1)),
        ScdError::BadTracking { .. }
    ));
    assert_eq!(
        refusal(|scd| (scd.direction, scd.landing) = (Direction::Store, Landing::Halo)),
        ScdError::HaloStore
    );
    const WRAP: Option<Wrap> = Some(Wrap {
        modulus: 0,
        scale: 1,
        base: 1,
    });
    assert!(matches!(
        refusal(|scd| scd.subscripts[0].wrap = WRAP),
        ScdError::BadWrap { .. }
    ));
    assert!(matches!(
        refusal(|scd| scd.home_subscripts[0].wrap = WRAP),
        ScdError::HomeNotAffine { .. }
    ));
}
