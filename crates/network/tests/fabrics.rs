//! Whole workloads on each fabric, against arithmetic, and against playing every iteration.

use std::fmt::Write;

use ccopt_network::sim::{Detail, Journal, Step, Timer, Timing, break_even};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, PatternFile, Picoseconds, packet};

const SIX: &str = "rate=400Gbps,ports=6";

fn workload(network: &Network, rows: &str) -> Vec<Step> {
    let text = format!("src,dst,bytes,phase,repeat,compute\n{rows}");
    let own = PatternFile::parse("p", text.as_bytes(), network)
        .unwrap()
        .into_workload("p");
    Step::configured(
        &own.steps,
        &own.configure(network, Algorithm::Best, &mut |_, _| ())
            .unwrap(),
    )
}

fn play(network: &Network, steps: &[Step]) -> (Timing, Journal) {
    let mut timer = Timer::new(network, network.hosts(), Detail::Visits);
    timer.play(steps).unwrap();
    timer.finish(64).unwrap()
}

/// The time, which must be no less than its bound, and to which the phases and the sites must add up.
fn timing(spec: &str, rows: &str) -> Timing {
    let network = Network::load(spec).unwrap();
    let steps = workload(&network, rows);
    let (timing, journal) = play(&network, &steps);
    assert!(
        packet::lower_bound(&network, &Step::traffic(&steps)) <= timing.time.total(),
        "{spec}"
    );
    assert_eq!(
        timing
            .phases
            .values()
            .map(|own| own.time.total())
            .sum::<Picoseconds>(),
        timing.time.total()
    );
    assert_eq!(
        journal.sites.into_iter().sum::<Picoseconds>(),
        timing.time.communication()
    );
    timing
}

fn microseconds(spec: &str, rows: &str) -> f64 {
    timing(spec, rows).time.total().0 as f64 / 1e6
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!(
        (found / expected - 1.0).abs() < 0.005,
        "{found} is not {expected}"
    );
}

fn rows(pairs: impl IntoIterator<Item = (u32, u32)>, rest: &str) -> String {
    pairs
        .into_iter()
        .fold(String::new(), |mut all, (src, dst)| {
            writeln!(all, "{src},{dst},{rest}").unwrap();
            all
        })
}

fn all_to_all(ranks: u32, bytes: u64) -> String {
    rows(
        (0..ranks * ranks).map(|pair| (pair / ranks, pair % ranks)),
        &bytes.to_string(),
    )
}

#[test]
fn a_stencil_takes_one_face_a_step_on_any_fabric_of_six_ports() {
    let moved = |rank: u32, stride: u32, by: u32| {
        rank - rank / stride % 4 * stride + (rank / stride + by) % 4 * stride
    };
    let pairs = (0..64).flat_map(|rank| {
        [1, 4, 16]
            .into_iter()
            .flat_map(move |stride| [1, 3].map(|by| (rank, moved(rank, stride, by))))
    });
    let stencil = rows(pairs, "131072,0,100");
    for kind in [
        "torus:4x4x4",
        "torus:4x4x4,switching=packet",
        "crossbar:64",
        "fattree:64",
    ] {
        assert_near(microseconds(&format!("{kind},{SIX}"), &stencil), 262.144);
    }
    assert_near(
        microseconds("ocs:64,rate=400Gbps,planes=6", &stencil),
        10.0 + 262.144,
    );
    assert_near(
        microseconds("torus:4x4x4,rate=400Gbps,ports=2", &stencil),
        3.0 * 262.144,
    );
}

#[test]
fn all_to_all_fills_the_ports_the_uplinks_or_the_busiest_links() {
    let rows = all_to_all(256, 256 << 10);
    assert_near(microseconds(&format!("fattree:256,{SIX}"), &rows), 222.8);
    assert_near(
        microseconds(&format!("fattree:256,oversubscription=4,{SIX}"), &rows),
        838.9,
    );
    // A message takes 1 us. A link of the plain torus carries 128, and one of the twisted torus 73⅓.
    let rows = all_to_all(128, 50_000);
    for (kind, messages) in [("torus", 128.0), ("twisted", 220.0 / 3.0)] {
        let spec = format!("{kind}:4x4x8,switching=packet,{SIX}");
        assert_near(microseconds(&spec, &rows), messages);
        let network = Network::load(&spec).unwrap();
        let bound = packet::lower_bound(&network, &Step::traffic(&workload(&network, &rows)));
        assert_near(bound.0 as f64 / 1e6, messages);
    }
}

#[test]
fn flows_share_links_fairly_even_across_phases() {
    // At 8 Gb/s, 1000 bytes take 1 us. The link from 1 to 2 is shared until the short flow ends.
    let time = |rows| microseconds("mesh:4,switching=packet,rate=8Gbps", rows);
    assert_near(time("0,3,1000,a\n1,2,3000,a\n3,0,2500,b\n"), 2.0 + 2.5);
    assert_near(time("0,3,1000,a\n1,2,3000,b\n3,0,2500,c\n"), 2.0 + 2.5);
    // Half of the flow goes each way round.
    assert_near(
        microseconds("torus:4,switching=packet,rate=8Gbps,ports=2", "0,2,1000"),
        0.5,
    );
}

#[test]
fn each_hop_takes_the_latency() {
    let added = |spec: &str, row| {
        let [with, without] = ["1us", "0"].map(|latency| {
            timing(&format!("{spec},latency={latency}"), row)
                .time
                .transfer
        });
        (with - without).0 / 1_000_000
    };
    assert_eq!(added("torus:32x32", "0,528,64"), 32);
    assert_eq!(added("torus:32x32,switching=packet", "0,528,64"), 32);
    assert_eq!(
        ["0,1,64", "0,16,64"].map(|row| added("fattree:32", row)),
        [2, 4]
    );
    assert_eq!(added("ocs:4", "0,3,64"), 1);
}

#[test]
fn a_set_up_hides_behind_computing() {
    let rings = |compute: &str| {
        let ring = |phase: u32| {
            rows(
                (0..4).map(|rank| (rank, (rank + 1 + phase % 2) % 4)),
                &format!("1250000,{phase},1,{compute}"),
            )
        };
        (0..20).map(ring).collect::<String>()
    };
    for spec in [
        "ocs:4,reconfig=25ms",
        "ocs:4,reconfig=25ms,stop=all",
        "crossbar:4,reconfig=25ms",
    ] {
        let hidden = timing(spec, &rings("30ms")).time;
        assert_near(hidden.total().0 as f64, 602e9);
        assert_eq!(
            (hidden.computing, hidden.reconfiguration),
            (Picoseconds(600_000_000_000), Picoseconds(0))
        );
        assert_near(microseconds(spec, &rings("10ms")), 502e3);
        let network = Network::load(spec).unwrap();
        let longest = break_even(&network, 4, &workload(&network, &rings("30ms")));
        assert_near(longest.unwrap().unwrap().0 as f64, 30e9);
    }
}

#[test]
fn a_phase_stops_only_the_ranks_that_it_involves() {
    let apart = "0,1,12500000,a\n2,3,12500000,b\n";
    assert_near(microseconds("ocs:4,reconfig=1ms", apart), 2000.0);
    assert_near(microseconds("mesh:4,reconfig=1ms", apart), 2000.0);
    // Ports that are free from the start are connected in the first halt. One that must move needs another.
    assert_near(microseconds("ocs:4,reconfig=1ms,stop=all", apart), 2000.0);
    let moving = "0,1,12500000,a\n2,3,1,a\n2,0,12500000,b\n";
    assert_near(microseconds("ocs:4,reconfig=1ms", moving), 3000.0);
    assert_near(microseconds("ocs:4,reconfig=1ms,stop=all", moving), 4000.0);
    assert_near(
        microseconds("mesh:4,reconfig=1ms", "0,3,12500000,a\n1,2,12500000,b\n"),
        4000.0,
    );
}

#[test]
fn skipping_iterations_gives_the_time_of_playing_them() {
    let mut rng = fastrand::Rng::with_seed(5);
    for spec in [
        "torus:3x3,degree=2,reconfig=50ns",
        "mesh:9,latency=9ns",
        "ocs:9,planes=2,reconfig=1us",
        "ocs:9,stop=all",
        "torus:3x3,switching=packet",
    ] {
        let network = Network::load(spec).unwrap();
        for _ in 0..if network.is_packet_switched() { 1 } else { 25 } {
            let mut row = |phase| {
                format!(
                    "{},{},{},{phase},1,{}ns\n",
                    rng.u32(..9),
                    rng.u32(..9),
                    rng.u32(..9000),
                    rng.u32(..900)
                )
            };
            let rows: String = (0..12).map(|at| row(at / 6)).collect();
            let body = workload(&network, &rows);
            let start = Step::Compute(
                [(
                    ccopt_network::Rank(rng.u32(..9)),
                    Picoseconds(rng.u64(..200_000_000)),
                )]
                .into(),
            );
            let times = if network.is_packet_switched() {
                20_000
            } else {
                500
            };
            let rolled = play(
                &network,
                &[
                    start.clone(),
                    Step::Repeat(times as u64, body.clone().into()),
                ],
            );
            let flat = play(
                &network,
                &[vec![start], vec![body; times].concat()].concat(),
            );
            match network.is_packet_switched() {
                // Under contention a skip is an estimate.
                true => assert!(
                    rolled.0.time.total().0.abs_diff(flat.0.time.total().0)
                        < flat.0.time.total().0 / 50
                ),
                false => assert_eq!(
                    (rolled.0.time, rolled.1.visits.last().map(|own| own.end)),
                    (flat.0.time, flat.1.visits.last().map(|own| own.end)),
                    "{spec}\n{rows}"
                ),
            }
        }
    }
}

#[test]
fn a_billion_repeats_take_a_billion_times_as_long() {
    for spec in ["mesh:4", "ocs:4", "fattree:4"] {
        assert_near(
            microseconds(spec, "0,1,1250000,a,1000000000\n"),
            100.0 * 1e9,
        );
    }
}

#[test]
fn a_kind_without_a_shape_fits_the_ranks_and_the_ports() {
    let fitted = |spec, ranks| Network::fitted(spec, ranks).unwrap();
    assert_eq!(fitted("torus", 12), "torus:4x3");
    assert_eq!(fitted("Torus,ports=6", 128), "torus:8x4x4,ports=6");
    assert_eq!(fitted("twisted", 128), "twisted:4x4x8");
    assert_eq!(fitted("fattree,leaf=4", 7), "fattree:7,leaf=4");
    assert!(Network::fitted("twisted", 7).is_err());
}

#[test]
fn every_key_survives_a_report() {
    for spec in [
        "fattree:32,leaf=8,oversubscription=3:2,ports=2",
        "twisted:2x4,ports=4,latency=1us,flops=50G,memory=20GB/s",
        "mesh:4,routing=xy,switching=packet",
    ] {
        let network = Network::load(spec).unwrap();
        let saved = serde_json::from_str(&serde_json::to_string(&network.parameters()).unwrap());
        assert_eq!(
            Network::restore(&network.name(), &saved.unwrap()).unwrap(),
            network
        );
    }
    for spec in [
        "mesh:4,memory=100Gbps",
        "ocs:4,ports=2",
        "fattree:8,reconfig=1us",
        "twisted:4x4",
        "fattree:8,oversubscription=0.5",
    ] {
        assert!(Network::load(spec).is_err(), "{spec}");
    }
}
