//! The baselines, against times worked by hand.

use ccopt_network::sim::{Baseline, Message, SimError, Step};
use ccopt_network::{Network, Picoseconds, Rank};

type Exchange<'a> = &'a [(u32, u32, u64)];

fn trace(exchanges: &[Exchange], bytes_a_unit: u64) -> Vec<Step> {
    let message =
        |(src, dst, size): (u32, u32, u64)| Message::new(Rank(src), Rank(dst), size * bytes_a_unit);
    let step = |exchange: &Exchange| {
        Step::exchange(0, Vec::from_iter(exchange.iter().copied().map(message)))
    };
    exchanges.iter().map(step).collect()
}

/// Sizes count packets.
fn try_slots(spec: &str, baseline: Baseline, exchanges: &[Exchange]) -> Result<u64, SimError> {
    let network = Network::load(spec).unwrap();
    let trace = trace(exchanges, 64);
    let time = baseline.time(&network, network.nodes(), &trace, &mut |_| ())?;
    Ok(time.slots)
}

fn reserved(spec: &str, degree: u32, exchanges: &[Exchange]) -> u64 {
    try_slots(spec, Baseline::Reservation { degree }, exchanges).unwrap()
}

fn kept(spec: &str, degree: u32, exchanges: &[Exchange]) -> u64 {
    try_slots(spec, Baseline::Kept { degree }, exchanges).unwrap()
}

#[test]
fn a_message_pays_a_round_trip_then_a_frame_a_packet() {
    for degree in [1, 2, 10, 128] {
        let data = 7 * u64::from(degree);
        assert_eq!(reserved("mesh:4", degree, &[&[(0, 3, 7)]]), 6 + data + 3);
        assert_eq!(reserved("torus:4", degree, &[&[(0, 3, 7)]]), 2 + data + 3);
    }
    // 51.2 ns are 10 slots.
    let slow = "mesh:4,reconfig=51.2ns";
    assert_eq!(reserved(slow, 2, &[&[(0, 3, 7)]]), 6 + 10 + 14 + 3);
}

#[test]
fn only_a_receiver_waits() {
    let relay: [Exchange; 2] = [&[(0, 1, 5)], &[(1, 2, 1)]];
    assert_eq!(reserved("mesh:4", 1, &relay), (2 + 5 + 3) + (2 + 1 + 3));
    let apart: [Exchange; 2] = [&[(0, 1, 5)], &[(2, 3, 1)]];
    assert_eq!(reserved("mesh:4", 1, &apart), 2 + 5 + 3);
    // Rank 1 has the second message at 6, but takes it only after the first, at 45.
    let overtaken: [Exchange; 3] = [&[(0, 1, 20)], &[(3, 1, 0)], &[(1, 0, 1)]];
    assert_eq!(
        reserved("mesh:4", 2, &overtaken),
        (2 + 40 + 3) + (2 + 2 + 3)
    );
}

#[test]
fn a_request_locks_every_free_slot_until_its_reply() {
    // The second request finds its port locked until slot 2, and tries again at 2 or 3.
    let slots = reserved("mesh:3", 2, &[&[(1, 0, 10), (1, 2, 10)]]);
    assert!((2..=3).contains(&(slots - (2 + 20 + 3))), "{slots}");
}

#[test]
fn a_blocked_request_gets_through_soon_after_the_circuit_ends() {
    for packets in [10, 1000, 1 << 40] {
        // The port is free at 2 + packets; a wait is 1 or 2 slots.
        let own_port = reserved("mesh:3", 1, &[&[(1, 0, packets), (1, 2, 1)]]);
        assert!((0..=1).contains(&(own_port - (2 + packets) - (2 + 1 + 3))));
        // The link from 1 to 2 is free at 2 + packets. An attempt reaches it after 1 slot, and
        // attempts are 3 to 8 slots apart.
        let link = reserved("mesh:4", 1, &[&[(1, 2, packets), (0, 3, 1)]]);
        assert!((0..=7).contains(&(link - (2 + packets - 1) - (6 + 1 + 3))));
    }
}

#[test]
fn a_request_goes_round_a_busy_link_if_the_routing_allows() {
    // On 3x2 nodes, 0->2 takes the link from 1 to 2; 1->5 can also go through 4.
    let exchanges: [Exchange; 2] = [&[(0, 2, 100), (4, 1, 1)], &[(1, 5, 200)]];
    assert_eq!(reserved("mesh:3x2", 1, &exchanges), 6 + (4 + 200 + 3));
    assert!(reserved("mesh:3x2,routing=xy", 1, &exchanges) >= 104 + (4 + 200 + 3));
}

#[test]
fn kept_circuits_are_reserved_once() {
    let swap: Exchange = &[(0, 3, 5), (3, 0, 5)];
    assert_eq!(reserved("mesh:4", 1, &[swap; 10]), 10 * (6 + 5 + 3));
    assert_eq!(kept("mesh:4", 1, &[swap; 10]), 6 + 10 * (5 + 3));
    assert_eq!(kept("mesh:4", 2, &[&[(0, 1, 5), (0, 1, 5)]]), 2 + 20 + 3);
}

#[test]
fn the_circuit_that_has_been_idle_longest_is_evicted() {
    let visit = |partners: &[u32]| {
        let there_and_back = |&other: &u32| [[(0, other, 1)], [(other, 0, 1)]];
        let steps: Vec<_> = partners.iter().flat_map(there_and_back).collect();
        let steps: Vec<Exchange> = steps.iter().map(|step| &step[..]).collect();
        kept("crossbar:4", 2, &steps)
    };
    let (hit, miss) = (2 * (2 + 3), 2 * (2 + 2 + 3));
    assert_eq!(visit(&[1, 2, 1, 3, 1]), 3 * miss + 2 * hit);
    assert_eq!(visit(&[1, 2, 1, 3, 2]), 4 * miss + hit);
}

#[test]
fn only_ports_limit_the_ideal_packet_network() {
    let slots = |exchanges| try_slots("mesh:4", Baseline::Packet, exchanges).unwrap();
    assert_eq!(slots(&[&[(0, 3, 7), (1, 2, 7)]]), 7 + 3);
    assert_eq!(slots(&[&[(0, 3, 7), (1, 3, 5)], &[(3, 0, 1)]]), 15 + 4);
}

/// At 8 Gbps a byte takes 1 ns, and the latency is 192 ns.
fn ocs_nanoseconds(keys: &str, baseline: Baseline, exchanges: &[Exchange]) -> u64 {
    let network = Network::load(&format!("ocs:4,rate=8Gbps,reconfig=1us,{keys}")).unwrap();
    let time = baseline.time(&network, 4, &trace(exchanges, 1), &mut |_| ());
    let Picoseconds(picoseconds) = time.unwrap().time;
    picoseconds / 1000 - 192
}

#[test]
fn a_rotor_sends_while_its_matching_is_up() {
    let time = |keys, message| ocs_nanoseconds(keys, Baseline::Rotor, &[&[message]]);
    assert_eq!(time("", (3, 0, 50_000)), 1000 + 50_000);
    // The third matching, at dwell times of 100 ns and 1000 ns.
    assert_eq!(time("", (1, 0, 100)), 2 * 1100 + 1000 + 100);
    assert_eq!(time("", (1, 0, 1500)), 2 * 2000 + 1000 + 6000 + 500);
    assert_eq!(time("planes=2", (1, 0, 100)), 1100 + 1000 + 100);
    assert_eq!(time("planes=6", (1, 0, 500_000)), 1000 + 250_000);
}

#[test]
fn a_circuit_may_take_one_plane_of_an_ocs_or_all() {
    let exchanges: [Exchange; 1] = [&[(0, 1, 6000)]];
    let time = |baseline| ocs_nanoseconds("planes=2", baseline, &exchanges);
    assert_eq!(time(Baseline::Reservation { degree: 2 }), 128 + 1000 + 3000);
    let both: [Exchange; 1] = [&[(0, 1, 60_000), (0, 2, 60_000)]];
    let apart = ocs_nanoseconds("planes=2", Baseline::Reservation { degree: 2 }, &both);
    assert!((61_128..61_500).contains(&apart), "{apart}");
    assert_eq!(time(Baseline::Packet), 3000);
}

#[test]
fn bad_requests_are_errors() {
    let degree = |degree| Baseline::Reservation { degree };
    let error = |spec, baseline, message| try_slots(spec, baseline, &[&[message]]).unwrap_err();
    use SimError::*;
    assert!(matches!(
        error("mesh:4", degree(0), (0, 1, 1)),
        Degree { .. }
    ));
    assert!(matches!(
        error("mesh:4", degree(129), (0, 1, 1)),
        Degree { .. }
    ));
    assert!(matches!(
        error("mesh:4", degree(1), (0, 4, 1)),
        RankOutside { .. }
    ));
    let cut = error("mesh:4,failed=1-2", degree(1), (0, 3, 1));
    assert!(matches!(cut, Unreachable { .. }));
    assert!(matches!(
        error("mesh:4", Baseline::Rotor, (0, 1, 1)),
        NoRotor(_)
    ));
    assert_eq!(error("mesh:4", degree(9), (0, 1, 1 << 57)), TooLong);
}

#[test]
fn contended_traces_finish_repeatably_and_no_sooner_than_their_ports_allow() {
    let mut rng = fastrand::Rng::with_seed(2);
    for spec in ["torus:4x4", "mesh:4x4,routing=xy", "ocs:16,planes=3"] {
        let network = Network::load(spec).unwrap();
        let (mut trace, mut received) = (Vec::new(), [0; 16]);
        for _ in 0..6 {
            let mut message = |_| {
                let (src, dst) = (rng.u32(..16), rng.u32(..16));
                let packets = rng.choice([1, 9, 3000]).unwrap();
                received[dst as usize] += 2 * packets * u64::from(src != dst);
                Message::new(Rank(src), Rank(dst), 64 * packets)
            };
            let exchange = Step::exchange(0, Vec::from_iter((0..80).map(&mut message)));
            trace.push(Step::Repeat(2, [exchange].into()));
        }
        let planes = network.ocs().map_or(1, |ocs| ocs.planes);
        let least = received.iter().max().unwrap() / u64::from(planes);
        for baseline in Baseline::all(&network, &[1, 5]) {
            let time = || baseline.time(&network, 16, &trace, &mut |_| ()).unwrap();
            assert_eq!(time(), time());
            assert!(time().slots > least, "{spec}, {baseline}");
        }
    }
}

#[test]
fn a_node_reserves_on_all_its_ports_at_once() {
    let star: [Exchange; 1] = [&[(4, 1, 100), (4, 3, 100), (4, 5, 100), (4, 7, 100)]];
    assert_eq!(reserved("mesh:3x3,ports=4", 1, &star), 2 + 100 + 3);
    assert!(reserved("mesh:3x3,ports=2", 1, &star) > 200);
    assert_eq!(
        reserved("crossbar:2,ports=4", 1, &[&[(0, 1, 100)]]),
        2 + 25 + 3
    );
}
