//! Compiled control, against times worked by hand.

use std::sync::Arc;

use ccopt_network::sim::{Detail, Message, PhaseId, SimError, Step, Timer};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Configuration, Cost, Network, Picoseconds, Rank, change_time};

fn message(src: u32, dst: u32, bytes: u64) -> Message {
    Message::new(Rank(src), Rank(dst), bytes)
}

fn schedule(network: &Network, messages: &[Message]) -> Arc<Configuration> {
    let pattern = messages.iter().copied().collect();
    Configuration::new(network, &pattern, Algorithm::FirstFit, Default::default())
        .unwrap()
        .into()
}

fn setup(phase: u32, configuration: Arc<Configuration>) -> [Step; 1] {
    [Step::Setup {
        phase: PhaseId(phase),
        configuration,
        is_late: false,
    }]
}

fn send(messages: &[Message]) -> [Step; 1] {
    [Step::exchange(0, messages)]
}

#[test]
fn a_relay_waits_for_its_message_and_reloading_is_free() {
    let network = Network::load("torus:4,reconfig=1us").unwrap();
    let messages = [message(0, 1, 640), message(1, 2, 65), message(1, 0, 1)];
    let mut timer = Timer::new(&network, 4, Detail::Totals);
    timer
        .play(&setup(0, schedule(&network, &messages)))
        .unwrap();
    timer.play(&send(&messages[..1])).unwrap();
    timer.play(&setup(1, schedule(&network, &[]))).unwrap();
    assert!(matches!(
        timer.play(&send(&messages)),
        Err(SimError::NoCircuit { .. })
    ));
    timer
        .play(&setup(2, schedule(&network, &messages)))
        .unwrap();
    timer.play(&send(&messages[1..])).unwrap();
    let timing = timer.finish(1).unwrap().0;
    assert_eq!(timing.reconfigurations, 1);
    assert_eq!(
        timing.time.transfer,
        Picoseconds(5120 * (2 * 10 + 3 + 2 * 2 + 3))
    );
    assert_eq!(timing.time.barrier, Picoseconds(5120 * 4));
    assert_eq!(timing.time.reconfiguration, Picoseconds(1_000_000));
    assert_eq!(timing.phases[&PhaseId(2)].slots, 7);
}

#[test]
fn an_exchange_loads_only_the_rounds_that_it_uses() {
    let network = Network::load("crossbar:8,degree=2").unwrap();
    let messages: Vec<_> = (1..6).map(|dst| message(0, dst, 64)).collect();
    let mut timer = Timer::new(&network, 8, Detail::Totals);
    timer
        .play(&setup(0, schedule(&network, &messages)))
        .unwrap();
    timer.play(&send(&[messages[4]])).unwrap();
    timer.play(&send(&[messages[0], messages[4]])).unwrap();
    let timing = timer.finish(1).unwrap().0;
    assert_eq!(timing.reconfigurations, 2);
    // The second message to rank 5 follows the first by one frame of one slot.
    assert_eq!(timing.slots, 6 + (1 + 1 + 3) + 6 + (2 + 3));
}

/// An OCS of 4 ranks at 8 Gbps: a byte takes 1 ns, the latency 192 ns and a barrier 256 ns.
struct Ocs {
    network: &'static Network,
    timer: Timer<'static>,
}

impl Ocs {
    fn new(keys: &str) -> Self {
        let network = Network::load(&format!("ocs:4,rate=8Gbps,reconfig=1us,{keys}")).unwrap();
        let network = Box::leak(Box::new(network));
        let timer = Timer::new(network, 4, Detail::Totals);
        Self { network, timer }
    }

    fn configuration(&self, messages: &[Message]) -> Arc<Configuration> {
        let pattern = messages.iter().copied().collect();
        Configuration::new(self.network, &pattern, Algorithm::Best, Default::default())
            .unwrap()
            .into()
    }

    fn configure(&mut self, messages: &[Message]) {
        self.timer
            .play(&setup(0, self.configuration(messages)))
            .unwrap();
    }

    fn exchange(&mut self, messages: &[Message]) -> u64 {
        let before = self.timer.elapsed().unwrap();
        self.timer.play(&send(messages)).unwrap();
        (self.timer.elapsed().unwrap() - before).0 / 1000
    }
}

#[test]
fn standing_circuits_are_paid_for_once() {
    let mut ocs = Ocs::new("");
    let relay = [message(0, 1, 500), message(1, 2, 70)];
    ocs.configure(&relay);
    assert_eq!(ocs.exchange(&relay[..1]), 256 + 1000 + 500 + 192);
    ocs.configure(&relay[1..]);
    assert_eq!(ocs.exchange(&relay[1..]), 70 + 192);
    let refused = ocs.timer.play(&send(&relay));
    assert!(matches!(refused, Err(SimError::NoCircuit { .. })));
    assert_eq!(ocs.timer.finish(1).unwrap().0.reconfigurations, 1);
}

#[test]
fn a_repeated_timetable_starts_with_the_circuits_that_stand() {
    for stop in ["stop=ports", "stop=all"] {
        let mut ocs = Ocs::new(stop);
        let scatter = [message(0, 1, 10), message(0, 2, 20), message(0, 3, 30)];
        ocs.configure(&scatter);
        assert_eq!(ocs.exchange(&scatter), 256 + 3000 + 60 + 192);
        assert_eq!(ocs.exchange(&scatter), 256 + 2000 + 60 + 192);
        assert_eq!(ocs.exchange(&scatter[1..2]), 256 + 1000 + 20 + 192);
        // The circuit stands, and its sender has not waited for the last message to arrive.
        assert_eq!(ocs.exchange(&scatter[1..2]), 20);
        let timing = ocs.timer.finish(1).unwrap().0;
        assert_eq!(timing.reconfigurations, 6);
        assert_eq!(timing.time.reconfiguration, Picoseconds(6_000_000));
        assert_eq!(timing.time.barrier, Picoseconds(3 * 256_000));
    }
}

#[test]
fn messages_share_out_over_planes_and_the_packet_network() {
    let mut ocs = Ocs::new("planes=2,packet_rate=800Mbps");
    ocs.configure(&[message(0, 1, 100_000), message(0, 2, 8)]);
    // Only two ranks have circuits, so their barrier takes 128 ns.
    assert_eq!(ocs.exchange(&[message(0, 1, 600)]), 128 + 1000 + 300 + 192);
    // Neither rank 0 nor the packet network has waited for the circuits.
    assert_eq!(
        ocs.exchange(&[message(0, 2, 900)]),
        9000 - (128 + 1000 + 300)
    );
}

#[test]
fn a_cost_is_the_time_of_a_visit() {
    let ocs = Ocs::new("");
    let scatter = [message(0, 1, 10), message(0, 2, 20)];
    let cost = ocs
        .configuration(&scatter)
        .cost(ocs.network, 4, &send(&scatter));
    let (setup, body) = (
        Picoseconds(1_000_000),
        Picoseconds(1000 * (256 + 1030 + 192)),
    );
    assert_eq!(cost, Ok(Cost { setup, body }));

    let network = Network::load("torus:4,reconfig=1us").unwrap();
    let swap = [message(0, 1, 640), message(1, 0, 640)];
    let configuration = schedule(&network, &swap);
    let (setup, body) = (Picoseconds(2 * 5120 + 1_000_000), Picoseconds(13 * 5120));
    assert_eq!(
        configuration.cost(&network, 4, &send(&swap)),
        Ok(Cost { setup, body })
    );
    assert_eq!(change_time(&network, 2), setup);
}
