//! Plans for whole workloads on an OCS, against arithmetic, their lower bounds, and the retiming checker.

use std::fmt::Write;

use ccopt_network::ocs::program::{Action, Program, ProgramError, retime};
use ccopt_network::ocs::{self, CheckError, Schedule};
use ccopt_network::sim::Step;
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, PatternFile, Picoseconds};

const SIX: &str = "planes=6,rate=400Gbps";

struct Planned {
    network: Network,
    schedules: Vec<Schedule>,
    program: Program,
}

impl Planned {
    /// Its retimed time must lie between the lower bound and the timer's.
    fn new(spec: &str, rows: &str) -> Self {
        let (network, text) = (
            Network::load(spec).unwrap(),
            format!("src,dst,bytes,phase,repeat,compute\n{rows}"),
        );
        let workload = PatternFile::parse("p", text.as_bytes(), &network)
            .unwrap()
            .into_workload("p");
        let all = workload
            .configure(&network, Algorithm::Best, &mut |_, _| ())
            .unwrap_or_else(|cause| panic!("{spec}: {cause}\n{rows}"));
        let steps = Step::configured(&workload.steps, &all);
        let schedules = all.iter().map(|own| own.on_switch().unwrap().clone());
        let planned = Self {
            program: Program::new(&network, &steps).unwrap(),
            schedules: schedules.collect(),
            network,
        };
        let retimed = planned
            .retime()
            .unwrap_or_else(|cause| panic!("{spec}: {cause}\n{rows}"));
        assert!(
            ocs::lower_bound(&planned.network, &Step::traffic(&steps)) <= retimed,
            "{spec}\n{rows}"
        );
        assert_eq!(planned.program.traffic(), Step::traffic(&steps));
        planned
    }

    fn retime(&self) -> Result<Picoseconds, ProgramError> {
        retime(
            &self.network,
            self.network.ocs().unwrap(),
            &Vec::from_iter(&self.schedules),
            &self.program,
        )
    }
}

fn microseconds(spec: &str, rows: &str) -> f64 {
    Planned::new(spec, rows).program.time.0 as f64 / 1e6
}

/// An exchange among `ranks`, in which `peers` gives each one's destinations.
fn phase(
    rows: &mut String,
    ranks: u32,
    (name, bytes, repeat): (usize, u64, u64),
    peers: impl Fn(u32) -> Vec<u32>,
) {
    for (src, dst) in (0..ranks).flat_map(|src| peers(src).into_iter().map(move |dst| (src, dst))) {
        writeln!(rows, "{src},{dst},{bytes},{name},{repeat},0").unwrap();
    }
}

fn all_to_all(ranks: u32, bytes: u64) -> String {
    let mut rows = String::new();
    phase(&mut rows, ranks, (0, bytes, 1), |_| (0..ranks).collect());
    rows
}

/// Direct circuits, two stages of 16, and a generalised Kautz graph are known to reach these.
#[test]
fn an_all_to_all_suits_its_circuits_to_the_delay() {
    let rows = all_to_all(256, 256 << 10);
    for (reconfig, most, stages) in [
        ("1us", 266.0, 1),
        ("10us", 500.0, 2),
        ("100us", 800.0, 1),
        ("25ms", 25_700.0, 1),
    ] {
        let planned = Planned::new(
            &format!("ocs:256,{SIX},forward=true,reconfig={reconfig}"),
            &rows,
        );
        assert!(
            planned.program.time.0 as f64 / 1e6 <= most,
            "{reconfig}: {}",
            planned.program.time
        );
        assert_eq!(planned.schedules[0].stages(), stages, "{reconfig}");
    }
}

#[test]
fn the_bound_counts_hops() {
    // With 2 planes, a node has 2 peers at one hop, 4 at two and 1 at three: 13 hops of 1 us, on 2 ports.
    let network = Network::load("ocs:8,planes=2,rate=8Gbps,reconfig=1ms,forward=true").unwrap();
    let planned = Planned::new(
        "ocs:8,planes=2,rate=8Gbps,reconfig=1ms,forward=true",
        &all_to_all(8, 1000),
    );
    let bound = ocs::lower_bound(&network, &planned.program.traffic());
    assert!(bound.0.abs_diff(1_006_500_000) <= 1, "{bound}");
}

fn alternating(shifts: &[u32], ranks: u32, visits: usize) -> String {
    let mut rows = String::new();
    (0..visits).for_each(|at| {
        phase(&mut rows, ranks, (at, 1_250_000, 1), |src| {
            vec![(src + shifts[at % shifts.len()]) % ranks]
        })
    });
    rows
}

#[test]
fn alternating_rings_share_the_planes() {
    // One set-up of 100 us, and 20 phases of 100 us on 4 planes each.
    let time = microseconds(
        "ocs:4,planes=8,reconfig=100us",
        &alternating(&[1, 2], 4, 20),
    );
    assert!((600.0..601.0).contains(&time), "{time}");
}

#[test]
fn a_switch_that_halts_makes_all_standing_circuits_at_once() {
    let time = microseconds(
        "ocs:4,planes=8,reconfig=1ms,stop=all",
        &alternating(&[1, 2], 4, 20),
    );
    assert!((1500.0..1501.0).contains(&time), "{time}");
}

#[test]
fn an_incast_uses_every_port_of_its_receiver() {
    // Eight messages of 80 us, over four ports.
    let rows = String::from_iter((1..=8).map(|src| format!("{src},0,1000000,0,1,0\n")));
    let time = microseconds("ocs:9,planes=4,reconfig=1ms,forward=true", &rows);
    assert!((1160.0..1161.0).contains(&time), "{time}");
}

#[test]
fn idle_planes_move_while_others_send() {
    // Twelve different shifts of 100 us: each plane moves while the other sends, so only one set-up shows.
    let time = microseconds(
        "ocs:16,planes=2,reconfig=99us",
        &alternating(&Vec::from_iter(1..=12), 16, 12),
    );
    assert!((1299.0..1302.0).contains(&time), "{time}");
}

#[test]
fn the_two_transposes_of_a_pencil_stand_together() {
    let mut rows = String::new();
    phase(&mut rows, 256, (0, 65536, 1), |src| {
        (0..16).map(|at| src / 16 * 16 + at).collect()
    });
    phase(&mut rows, 256, (1, 65536, 1), |src| {
        (0..16).map(|at| at * 16 + src % 16).collect()
    });
    assert!(microseconds(&format!("ocs:256,{SIX},forward=true,reconfig=25ms"), &rows) < 25_050.0);
}

/// Tensor, expert, pipeline and data parallelism on 8 x 8 x 4 ranks.
#[test]
fn a_training_step_moves_its_circuits_at_most_twice() {
    let (mut rows, mut names) = (String::new(), 0..);
    let mut add = |bytes: u64, repeat, peers: &dyn Fn(u32) -> Vec<u32>| {
        phase(
            &mut rows,
            256,
            (names.next().unwrap(), bytes << 20, repeat),
            peers,
        )
    };
    let across = |src: u32, data: u32| src / 64 * 64 + data % 8 * 8 + src % 8;
    for step in [64, -64] {
        for _ in 0..8 {
            add(8, 14, &|src| vec![src / 8 * 8 + (src + 1) % 8]);
            add(2, 2, &|src| (0..8).map(|data| across(src, data)).collect());
        }
        add(8, 1, &|src| {
            Vec::from_iter(src.checked_add_signed(step).filter(|&own| own < 256))
        });
    }
    add(256, 14, &|src| vec![across(src, src / 8 + 1)]);
    let spec = "ocs:256,planes=12,rate=400Gbps,reconfig=25ms";
    // 3, 7 and 2 planes take 14.2 ms; the gradients then take 6.3 ms on all 12.
    assert!(microseconds(spec, &rows) <= 70_500.0);
    assert!(microseconds(&format!("{spec},forward=true"), &rows) <= 60_000.0);
}

#[test]
fn a_domain_carries_what_its_rails_cannot() {
    // 0 to 3 crosses the domain to rank 1 in 100 us, while the circuit is made. It then takes 1 ms.
    let spec = "ocs:4,rails=2,domain=2,domain_rate=80Gbps,rate=8Gbps,reconfig=10us";
    assert!((1100.0..1100.3).contains(&microseconds(spec, "0,3,1000000,0,1,0\n")));
    assert_eq!(microseconds(spec, "0,1,1000000,0,1,0\n"), 100.0);
    assert!((500.0..500.3).contains(&microseconds(
        "ocs:4,pods=2,packet_rate=16Gbps",
        "0,3,1000000,0,1,0\n"
    )));
    let (network, pattern) = (
        Network::load("ocs:4,pods=2").unwrap(),
        Planned::new(spec, "0,3,8,0,1,0\n").program.traffic(),
    );
    assert!(
        ocs::schedule(&network, &pattern, Algorithm::Best, Default::default())
            .unwrap_err()
            .to_string()
            .contains("different switches")
    );
}

fn random_rows(random: &mut fastrand::Rng, ranks: u32) -> String {
    let kinds = Vec::from_iter((0..random.usize(1..4)).map(|_| {
        let (density, most) = (random.f64(), 10u64.pow(random.u32(0..7)));
        let mut pairs = Vec::new();
        for at in 0..ranks * ranks {
            if at == 1 || random.f64() < density * density {
                pairs.push((at / ranks, at % ranks, random.u64(..=most)));
            }
        }
        pairs
    }));
    let mut rows = String::new();
    for name in 0..random.u32(1..6) {
        let (repeat, computes) = (random.u32(1..12), random.u32(0..2));
        for (src, dst, bytes) in &kinds[random.usize(..kinds.len())] {
            writeln!(
                rows,
                "{src},{dst},{bytes},{name},{repeat},{}us",
                computes * random.u32(0..50)
            )
            .unwrap();
        }
    }
    rows
}

#[test]
fn random_plans_pass_the_checker_on_every_kind_of_switch() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let ranks = 2 * random.u32(1..8);
        let mut spec = format!(
            "ocs:{ranks},planes={},reconfig={}",
            random.u32(1..5),
            ["0", "50ns", "5us", "1ms"][random.usize(..4)]
        );
        for key in [
            "forward=true",
            "duplex=true",
            "stop=all",
            "parallel=1",
            "latency=1us",
            "domain=2,rails=2",
            "packet_rate=10Gbps",
        ] {
            if random.u32(..if key == "forward=true" { 2 } else { 4 }) == 0 {
                write!(spec, ",{key}").unwrap();
            }
        }
        Planned::new(&spec, &random_rows(&mut random, ranks));
    }
}

#[test]
fn more_planes_are_never_slower() {
    let mut random = fastrand::Rng::with_seed(3);
    for keys in [
        "reconfig=5us",
        "reconfig=1ms",
        "reconfig=5us,forward=true",
        "reconfig=1ms,forward=true",
    ]
    .repeat(2)
    {
        let rows = random_rows(&mut random, 6);
        let times = Vec::from_iter(
            (1..=6).map(|planes| microseconds(&format!("ocs:6,planes={planes},{keys}"), &rows)),
        );
        assert!(times.is_sorted_by(|a, b| a >= b), "{keys}: {times:?}");
    }
}

#[test]
fn the_checkers_refuse_what_was_tampered_with() {
    let new = || {
        Planned::new(
            "ocs:8,planes=2,reconfig=1ms,forward=true",
            &all_to_all(8, 100_000),
        )
    };
    let refusal = |change: fn(&mut Program)| {
        let mut planned = new();
        change(&mut planned.program);
        planned.retime().unwrap_err()
    };
    assert!(matches!(
        refusal(|own| _ = own.events.pop()),
        ProgramError::Starved { .. }
    ));
    assert!(matches!(
        refusal(|own| own.events.push(own.events[0])),
        ProgramError::Event { .. }
    ));
    assert!(matches!(
        refusal(|own| own.events[0].action = Action::Disconnect),
        ProgramError::Event { .. }
    ));
    assert!(matches!(
        refusal(|own| own.events.last_mut().unwrap().time += Picoseconds(1)),
        ProgramError::Late { .. }
    ));

    let Planned {
        network,
        schedules,
        program,
    } = new();
    let refusal = |network: &Network, change: fn(&mut Schedule)| {
        let mut schedule = schedules[0].clone();
        change(&mut schedule);
        ocs::check(network, &program.traffic(), &schedule).unwrap_err()
    };
    assert!(matches!(
        refusal(&network, |own| own.forwarding[0].bytes -= 1),
        CheckError::Forwarding { .. }
    ));
    assert!(matches!(
        refusal(&network, |own| own.circuits[0].bytes -= 1),
        CheckError::Unfit { .. }
    ));
    assert!(matches!(
        refusal(&network, |own| own.circuits[0].end += Picoseconds(1)),
        CheckError::Forwarding { .. }
    ));
    let direct = Network::load("ocs:8,planes=2,reconfig=1ms").unwrap();
    assert!(
        refusal(&direct, |_| ())
            .to_string()
            .contains("forward=true")
    );
}
