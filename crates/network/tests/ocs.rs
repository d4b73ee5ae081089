//! OCS schedules, against the checker and against times worked by hand.
//!
//! The hand-worked cases run at 8 Gbps, where a byte takes 1 ns.

use ccopt_network::ocs::{self, CheckError, Context, Crosspoint, Schedule};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, Pattern, Picoseconds, Rank};

fn switch(keys: &str) -> Network {
    Network::load(&format!("ocs:8,rate=8Gbps,reconfig=1us,{keys}")).unwrap()
}

fn pattern(triples: &[(u32, u32, u64)]) -> Pattern {
    let connection = |&(src, dst, bytes)| (Rank(src), Rank(dst), bytes);
    triples.iter().map(connection).collect()
}

fn ns(nanoseconds: u64) -> Picoseconds {
    Picoseconds(1000 * nanoseconds)
}

fn best(network: &Network, pattern: &Pattern, context: Context) -> Schedule {
    let schedule = ocs::schedule(network, pattern, Algorithm::Best, context).unwrap();
    ocs::check(network, pattern, &schedule).unwrap();
    schedule
}

fn once(keys: &str, triples: &[(u32, u32, u64)]) -> Schedule {
    best(&switch(keys), &pattern(triples), Context::default())
}

#[test]
fn a_move_halts_its_ports_or_all() {
    let triples = [(0, 1, 60), (0, 2, 10), (3, 4, 100)];
    let ports = once("stop=ports", &triples);
    assert_eq!((ports.time, ports.optimal), (ns(2000 + 60 + 10), true));
    // Two rounds; the longest of each is 100 and 10.
    assert_eq!(once("stop=all", &triples).time, ns(2000 + 100 + 10));
}

#[test]
fn a_heavy_connection_spreads_over_the_planes() {
    let schedule = once("planes=4", &[(0, 1, 30_000), (0, 2, 10_000)]);
    assert_eq!(schedule.circuits_between(Rank(0), Rank(1)).len(), 3);
    assert_eq!((schedule.time, schedule.degree), (ns(11_000), 1));
    assert!(schedule.optimal);
}

#[test]
fn repeats_favour_circuits_that_stand() {
    let network = switch("packet_rate=800Mbps");
    let pattern = pattern(&[(0, 1, 50)]);
    let circuits = |repeats| {
        let context = Context {
            repeats,
            ..Context::default()
        };
        best(&network, &pattern, context).circuits.len()
    };
    // Packets take 500 ns each time; a circuit takes 1000 ns once and 50 ns each time.
    assert_eq!([1, 2, 3].map(circuits), [0, 0, 1]);
}

#[test]
fn circuits_that_the_next_phase_needs_are_left_standing_and_used_first() {
    let first = pattern(&[(0, 1, 50), (0, 2, 40), (0, 3, 30)]);
    for (stop, shared) in [("ports", 1), ("ports", 3), ("all", 1), ("all", 2)] {
        let network = switch(&format!("stop={stop}"));
        let second = pattern(&[(0, shared, 5), (0, 4, 60)]);
        let next = Context {
            next: Some(&second),
            ..Context::default()
        };
        let before = best(&network, &first, next);
        let standing = before.left_standing();
        let (src, dst, plane) = (Rank(0), Rank(shared), 0);
        assert_eq!(standing, [Crosspoint { src, dst, plane }]);
        assert_eq!(before.time, ns(3120));
        let context = Context {
            standing: &standing,
            ..Context::default()
        };
        let after = best(&network, &second, context);
        assert_eq!((after.time, after.optimal), (ns(5 + 1000 + 60), true));
    }
}

#[test]
fn light_connections_go_as_packets() {
    let triples = [(0, 1, 100_000), (0, 2, 10), (0, 3, 20), (4, 1, 30)];
    let schedule = once("packet_rate=80Mbps", &triples);
    assert_eq!(schedule.packet_switched.len(), 3);
    assert_eq!(schedule.time, ns(101_000));
    // A byte takes 1 us here, more than the move that it would save.
    assert_eq!(once("packet_rate=8Mbps", &triples[1..3]).time, ns(2030));
}

#[test]
fn presets_set_the_delay_and_limit_the_ports() {
    let delay = |spec| Network::load(spec).unwrap().ocs().unwrap().reconfig;
    assert_eq!(delay("ocs:24,preset=Mordia"), ns(11_500));
    assert_eq!(delay("ocs:64,reconfig=10ms,preset=polatis"), ns(10_000_000));
    let error = |spec| Network::load(spec).unwrap_err().to_string();
    assert!(error("ocs:64,preset=mordia").contains("24 ports, not 64"));
    assert!(error("ocs:64,preset=x").contains("polatis, calient"));
    assert!(error("torus:4,preset=sirius").contains("only an OCS"));
}

fn random_pattern(rng: &mut fastrand::Rng, ranks: u32) -> Pattern {
    let largest = rng.choice([1, 100, 5000, 1_000_000]).unwrap();
    let connections = rng.u32(..=ranks * ranks);
    let connection = |_| {
        let (src, dst) = (rng.u32(..ranks), rng.u32(..ranks));
        (Rank(src), Rank(dst), rng.u64(..largest))
    };
    (0..connections).map(connection).collect()
}

#[test]
fn every_schedule_passes_the_checker() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let ranks = rng.u32(1..10);
        let spec = format!(
            "ocs:{ranks},planes={},stop={},reconfig={}ns,rate=7Gbps{}",
            rng.u32(1..5),
            rng.choice(["ports", "all"]).unwrap(),
            rng.choice([0, 3, 1000, 100_000]).unwrap(),
            rng.choice(["", ",packet_rate=1Gbps"]).unwrap(),
        );
        let network = Network::load(&spec).unwrap();
        let [before, pattern, next] = [(); 3].map(|()| random_pattern(&mut rng, ranks));
        let standing = best(&network, &before, Context::default()).left_standing();
        let context = Context {
            standing: &standing,
            next: rng.bool().then_some(&next),
            repeats: rng.u64(..4),
        };
        for algorithm in Algorithm::ALL {
            let schedule = ocs::schedule(&network, &pattern, algorithm, context).unwrap();
            assert_eq!(ocs::check(&network, &pattern, &schedule), Ok(()), "{spec}");
        }
    }
}

#[test]
fn dense_patterns_on_one_plane_come_within_a_tenth_of_the_busiest_port() {
    let mut rng = fastrand::Rng::with_seed(2);
    let pairs = (0..24).flat_map(|src| (0..24).map(move |dst| (Rank(src), Rank(dst))));
    let dense: Pattern = pairs.map(|(s, d)| (s, d, rng.u64(1..2000))).collect();
    // At a byte a nanosecond, the mean transfer takes 1000.
    for (stop, delay) in [("ports", 10), ("ports", 1000), ("all", 10), ("all", 1000)] {
        let mut work = [[0; 24]; 2];
        for connection in dense.connections() {
            work[0][connection.src.index()] += connection.bytes + delay;
            work[1][connection.dst.index()] += connection.bytes + delay;
        }
        let busiest = work.into_iter().flatten().max().unwrap();
        let spec = format!("ocs:24,rate=8Gbps,stop={stop},reconfig={delay}ns");
        let schedule = best(&Network::load(&spec).unwrap(), &dense, Context::default());
        assert_eq!(schedule.time_bound, ns(busiest));
        assert!(schedule.time <= ns(busiest * 11 / 10), "{spec}");
    }
}

#[test]
fn a_timetable_too_long_to_count_is_refused() {
    let endless = pattern(&[(0, 1, u64::MAX)]);
    let result = ocs::schedule(&switch(""), &endless, Algorithm::Best, Context::default());
    assert_eq!(result, Err(ocs::ScheduleError::TooLong));
}

#[test]
fn a_gather_from_many_ports_is_at_its_bound() {
    let gather: Pattern = (1..5000).map(|src| (Rank(src), Rank(0), 100)).collect();
    for spec in ["ocs:5000", "ocs:5000,stop=all"] {
        let schedule = best(&Network::load(spec).unwrap(), &gather, Context::default());
        assert_eq!((schedule.degree, schedule.optimal), (4999, true));
    }
}

#[test]
fn the_checker_finds_each_fault() {
    let triples = [(0, 1, 60), (0, 2, 10), (3, 4, 2000)];
    let (network, pattern) = (switch(""), pattern(&triples));
    let valid = best(&network, &pattern, Context::default());
    let fault = |spoil: &dyn Fn(&mut Schedule)| {
        let mut schedule = valid.clone();
        spoil(&mut schedule);
        ocs::check(&network, &pattern, &schedule).unwrap_err()
    };
    use CheckError::*;
    assert!(matches!(fault(&|s| s.circuits.reverse()), Unsorted));
    assert!(matches!(
        fault(&|s| s.circuits[0].plane = 1),
        Outside { .. }
    ));
    assert!(matches!(fault(&|s| s.circuits.truncate(2)), Missing { .. }));
    assert!(matches!(fault(&|s| s.circuits[2].dst.0 = 5), Extra { .. }));
    assert!(matches!(fault(&|s| s.circuits[0].bytes -= 1), Bytes { .. }));
    assert!(matches!(fault(&|s| s.circuits[0].end.0 -= 1), TooShort(_)));
    for circuit in 0..3 {
        let early = fault(&|s| s.circuits[circuit].start.0 -= 1);
        assert!(matches!(early, TooEarly(_)));
    }
    assert_eq!(fault(&|s| s.degree = 3), Misstated("degree"));
    assert_eq!(fault(&|s| s.time.0 -= 1), Misstated("time"));
    let as_packets = |s: &mut Schedule| {
        s.circuits.truncate(2);
        s.packet_switched.push(pattern.connections()[2]);
    };
    assert_eq!(fault(&as_packets), NoPacketNetwork);
    let halted = ocs::check(&switch("stop=all"), &pattern, &valid);
    assert!(matches!(halted, Err(Halted(_))));
}
