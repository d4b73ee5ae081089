//! Plans and connections of random SCDs against the moves that enumeration finds.

use std::collections::{BTreeMap, BTreeSet};

use ccopt_mapping::{
    Addressing, ArrayId, Connection, Direction, Exchange, Halo, Interval, Landing, Layout, Rank,
    Scd, Section, Side, Slots, Subscript, Wrap,
};
use fastrand::Rng;

use crate::model::{Model, cases, evaluate, linear, points, stride};

/// Source, destination, the element, and where the user keeps it.
type Move = (Rank, Rank, Vec<i64>, Vec<i64>);

fn variables_of(subscript: &Subscript) -> usize {
    subscript.coefficients.iter().filter(|&&c| c != 0).count()
}

fn random_subscript(rng: &mut Rng, variables: usize, bounds: Interval) -> Subscript {
    let middle = rng.i64(bounds.lower..=bounds.upper.max(bounds.lower));
    match rng.u8(..10) {
        0 => Subscript::constant(middle),
        _ if variables == 0 => Subscript::constant(middle),
        1..=5 => Subscript::affine(rng.usize(..variables), 1, rng.i64(-2..3)),
        _ => Subscript::affine(rng.usize(..variables), stride(rng), middle),
    }
}

fn random_scd(rng: &mut Rng, array: &Model, home: &Model, landing: Landing, windows: bool) -> Scd {
    let count = rng
        .usize(0..16)
        .min(array.bounds.len().max(home.bounds.len()) + usize::from(windows))
        .min(3);
    let longest = [1, 90, 16, 7][count];
    let variables: Vec<_> = (0..count)
        .map(|_| Interval::new(rng.i64(-4..3), rng.i64(0..longest)))
        .collect();
    let (mut subscripts, mut tracked) = (Vec::new(), Vec::new());
    for &bounds in &array.bounds {
        let mut subscript = random_subscript(rng, count, bounds);
        if windows && count > 1 && rng.bool() {
            subscript.coefficients = (0..count).map(|_| stride(rng)).collect();
        }
        if rng.u8(..4) == 0 {
            let scale = [1, 1, 1, 2, -1][rng.usize(..5)];
            let base = if scale > 0 {
                bounds.lower
            } else {
                bounds.upper
            };
            let modulus = (bounds.len() as i64 / i64::abs(scale) + rng.i64(-1..2)).max(1);
            subscript.wrap = Some(Wrap {
                modulus,
                scale,
                base,
            });
        }
        let only = subscript.coefficients.iter().position(|&c| c != 0);
        tracked.push(only.filter(|_| variables_of(&subscript) == 1 && rng.u8(..5) > 0));
        subscripts.push(subscript);
    }
    let store = landing == Landing::Buffer && rng.u8(..3) == 0;
    Scd {
        direction: if store {
            Direction::Store
        } else {
            Direction::Fetch
        },
        landing,
        element_bytes: 8,
        flagged: store && rng.bool(),
        array: array.mapping.clone(),
        home: home.mapping.clone(),
        variables,
        subscripts,
        home_subscripts: home
            .bounds
            .iter()
            .map(|&b| random_subscript(rng, count, b))
            .collect(),
        tracked,
        distances: Vec::new(),
    }
}

fn landing(scd: &Scd, point: &[i64]) -> Vec<i64> {
    let index = |(d, subscript): (usize, &Subscript)| {
        let x = linear(subscript, point);
        match scd.tracked[d] {
            _ if scd.landing == Landing::Halo => subscript.wrap.map_or(x, |w| w.base + w.scale * x),
            _ if variables_of(subscript) == 0 => 0,
            Some(_) if scd.tracked[..d].contains(&scd.tracked[d]) => 0,
            Some(variable) => point[variable],
            None => evaluate(subscript, point),
        }
    };
    scd.subscripts.iter().enumerate().map(index).collect()
}

fn enumerate(scd: &Scd, array: &Model, home: &Model) -> BTreeSet<Move> {
    let mut moves = BTreeSet::new();
    for point in points(&scd.variables) {
        let at = |subscripts: &[Subscript]| {
            subscripts
                .iter()
                .map(|s| evaluate(s, &point))
                .collect::<Vec<_>>()
        };
        let (element, place) = (at(&scd.subscripts), landing(scd, &point));
        let users = home.homes(&at(&scd.home_subscripts));
        for owner in array.owners(&element) {
            for &user in &users {
                let in_place = scd.landing == Landing::Halo && owner == user && element == place;
                if scd.direction == Direction::Store && user == users[0] {
                    moves.insert((user, owner, element.clone(), place.clone()));
                } else if scd.direction == Direction::Fetch
                    && array.replica(owner) == array.replica(user)
                    && !in_place
                {
                    moves.insert((owner, user, element.clone(), place.clone()));
                }
            }
        }
    }
    moves
}

fn offsets(section: &Section, side: Side, memory: &[Addressing]) -> Vec<i64> {
    section
        .loops(side, memory)
        .iter()
        .fold(vec![0], |inner, spans| {
            let outer = spans.iter().flat_map(|s| {
                (0..s.repeats).flat_map(move |r| {
                    (0..s.count).map(move |t| s.first + t * s.step + r * s.pitch)
                })
            });
            outer
                .flat_map(|outer| inner.iter().map(move |inner| inner + outer))
                .collect()
        })
}

/// The indices of a section, read off a memory with 16 bits of offset for each dimension.
fn indices(section: &Section, side: Side, rank: usize) -> Vec<Vec<i64>> {
    let memory = [0, 16, 32].map(|shift| Addressing {
        origin: -0x8000,
        stride: 1 << shift,
        slots: Slots::IDENTITY,
    });
    let decode = |offset: i64| {
        (0..rank)
            .map(|d| (offset >> (16 * d) & 0xffff) - 0x8000)
            .collect()
    };
    offsets(section, side, &memory)
        .into_iter()
        .map(decode)
        .collect()
}

/// Strided loops over real storage must visit what the slot formula gives each index.
fn check_addresses(section: &Section, side: Side, layouts: &[Layout]) {
    let dimension = |(l, shift): (&Layout, u32)| Addressing {
        origin: l.held.lower,
        stride: 1 << shift,
        slots: l.slots,
    };
    let memory: Vec<_> = layouts.iter().zip([0, 16, 32]).map(dimension).collect();
    for (index, offset) in indices(section, side, layouts.len())
        .iter()
        .zip(offsets(section, side, &memory))
    {
        assert!(
            layouts
                .iter()
                .zip(index)
                .all(|(l, &i)| l.held.contains(l.slots.slot(i)))
        );
        assert_eq!(
            offset,
            memory.iter().zip(index).map(|(m, &i)| m.offset(i)).sum()
        );
    }
}

/// What the plans of all ranks move, once it is checked that both ends and the connections agree.
fn planned(scds: &[Scd], ranks: Rank) -> Vec<Move> {
    let exchange = Exchange::new(scds.iter().map(|scd| (scd, ArrayId(0)))).unwrap();
    let (mut sent, mut received, mut connections) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for rank in 0..ranks {
        let contents = |sections: &[Section], sending: bool| {
            let mut contents = Vec::new();
            for section in sections {
                let scd = &scds[section.scd];
                if sending == (scd.direction == Direction::Fetch) {
                    check_addresses(
                        section,
                        Side::Owner,
                        &scd.array.layout(rank, &[Halo::default(); 3]),
                    );
                } else if scd.landing == Landing::Buffer {
                    check_addresses(
                        section,
                        Side::User,
                        &exchange.buffer_layout(section.scd, rank),
                    );
                } else if let Ok(bounds) = section.landing_bounds(rank) {
                    let mut layouts = scd.array.layout(rank, &[Halo::default(); 3]);
                    for (l, b) in layouts.iter_mut().zip(bounds) {
                        let (a, b) = (l.slots.slot(b.lower), l.slots.slot(b.upper));
                        l.held = Interval::new(a.min(b), a.max(b));
                    }
                    check_addresses(section, Side::User, &layouts);
                }
                let [elements, places] =
                    [Side::Owner, Side::User].map(|side| indices(section, side, scd.array.rank()));
                assert_eq!(elements.len() as u64, section.elements());
                contents.extend(elements.into_iter().zip(places));
            }
            contents
        };
        let plan = exchange.plan(rank);
        for message in &plan.sends {
            sent.insert((rank, message.peer), contents(&message.sections, true));
            connections.push(Connection {
                src: rank,
                dst: message.peer,
                bytes: message.bytes(),
            });
        }
        for message in &plan.receives {
            received.insert((message.peer, rank), contents(&message.sections, false));
        }
        sent.insert((rank, rank), contents(&plan.local, true));
        received.insert((rank, rank), contents(&plan.local, false));
    }
    assert_eq!(sent, received);
    assert_eq!(exchange.connections(), connections);
    let moves = sent.into_iter().flat_map(|((src, dst), contents)| {
        contents
            .into_iter()
            .map(move |(element, place)| (src, dst, element, place))
    });
    let mut moves: Vec<_> = moves.collect();
    moves.sort();
    moves
}

fn random_models(rng: &mut Rng) -> (Rank, Model, Model) {
    let (ranks, rank, home_rank) = (
        rng.u32(1..13),
        [0, 1, 1, 1, 2, 2, 2, 3][rng.usize(..8)],
        rng.usize(0..3),
    );
    let array = Model::random(rng, ranks, rank);
    let home = if rng.u8(..3) == 0 {
        array.clone()
    } else {
        Model::random(rng, ranks, home_rank)
    };
    (ranks, array, home)
}

/// A wrapped variable that two dimensions share, and neither tracks, may fill one place twice.
fn may_repeat(scd: &Scd) -> bool {
    let untracked = scd
        .subscripts
        .iter()
        .zip(&scd.tracked)
        .filter(|(s, t)| s.wrap.is_some() && t.is_none());
    scd.landing == Landing::Buffer && untracked.count() > 1
}

#[test]
fn one_variable_subscripts_are_exact() {
    let mut communicating = 0;
    for seed in 0..cases(6000) {
        let rng = &mut Rng::with_seed(seed);
        let (ranks, array, home) = random_models(rng);
        let landing = if rng.u8(..4) == 0 {
            Landing::Halo
        } else {
            Landing::Buffer
        };
        let scd = random_scd(rng, &array, &home, landing, false);
        let mut moves = planned(std::slice::from_ref(&scd), ranks);
        if may_repeat(&scd) {
            moves.dedup();
        }
        communicating += u64::from(moves.iter().any(|m| m.0 != m.1));
        assert_eq!(
            moves,
            Vec::from_iter(enumerate(&scd, &array, &home)),
            "seed {seed}: {scd:?}"
        );
    }
    assert!(communicating > cases(6000) / 4);
}

#[test]
fn windows_are_exact_unless_they_share_a_variable() {
    for seed in 0..cases(3000) {
        let rng = &mut Rng::with_seed(seed);
        let (ranks, array, home) = random_models(rng);
        let landing = if rng.u8(..4) == 0 {
            Landing::Halo
        } else {
            Landing::Buffer
        };
        let scd = random_scd(rng, &array, &home, landing, true);
        let (moves, expected) = (
            planned(std::slice::from_ref(&scd), ranks),
            enumerate(&scd, &array, &home),
        );
        if scd
            .subscripts
            .iter()
            .filter(|s| variables_of(s) > 0)
            .count()
            == 1
        {
            assert_eq!(moves, Vec::from_iter(expected), "seed {seed}: {scd:?}");
        } else {
            assert!(
                expected.is_subset(&moves.into_iter().collect()),
                "seed {seed}: {scd:?}"
            );
        }
    }
}

#[test]
fn no_halo_element_is_sent_twice() {
    for seed in 0..cases(3000) {
        let rng = &mut Rng::with_seed(seed);
        let (ranks, array, home) = random_models(rng);
        let mut scds: Vec<_> = (0..rng.usize(2..5))
            .map(|_| random_scd(rng, &array, &home, Landing::Halo, false))
            .collect();
        // One place of a halo must stand for one element, so all wrap around the bounds.
        for scd in &mut scds {
            for (subscript, bounds) in scd.subscripts.iter_mut().zip(&array.bounds) {
                let modulus = (bounds.len() as i64).max(1);
                subscript.wrap = subscript.wrap.map(|_| Wrap {
                    modulus,
                    scale: 1,
                    base: bounds.lower,
                });
            }
        }
        let expected: BTreeSet<_> = scds
            .iter()
            .flat_map(|scd| enumerate(scd, &array, &home))
            .collect();
        assert_eq!(
            planned(&scds, ranks),
            Vec::from_iter(expected),
            "seed {seed}"
        );
    }
}

#[test]
fn first_owners_agree_with_enumeration() {
    for seed in 0..cases(1000) {
        let rng = &mut Rng::with_seed(seed);
        let (_, array, home) = random_models(rng);
        let Scd {
            variables,
            subscripts,
            ..
        } = random_scd(rng, &array, &home, Landing::Buffer, false);
        let first = |point: Vec<i64>| {
            let element: Vec<_> = subscripts.iter().map(|s| evaluate(s, &point)).collect();
            array.owners(&element).first().copied()
        };
        let expected: BTreeSet<_> = points(&variables).into_iter().filter_map(first).collect();
        assert_eq!(
            array.mapping.first_owners(&variables, &subscripts),
            Ok(Vec::from_iter(expected)),
            "seed {seed}"
        );
    }
}
