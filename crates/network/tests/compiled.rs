//! Compiled control on a TDM network, against times worked by hand.

use ccopt_network::sim::{CompiledTdm, Message, PhaseId, SimError};
use ccopt_network::tdm::{self, Algorithm, Schedule};
use ccopt_network::{Network, Picoseconds, Rank};

fn message(src: u32, dst: u32, bytes: u64) -> Message {
    Message::new(Rank(src), Rank(dst), bytes)
}

fn schedule(network: &Network, messages: &[Message]) -> Schedule {
    let pattern = messages.iter().copied().collect();
    let schedule = tdm::schedule(network, &pattern, Algorithm::FirstFit).unwrap();
    tdm::check(network, &pattern, &schedule).unwrap();
    schedule
}

#[test]
fn a_relay_waits_for_its_message_and_reloading_is_free() {
    let network = Network::load("torus:4,reconfig=1us").unwrap();
    let messages = [message(0, 1, 640), message(1, 2, 65), message(1, 0, 1)];
    let mut timer = CompiledTdm::new(&network, 4).unwrap();
    timer.configure(PhaseId(0), &schedule(&network, &messages));
    timer.exchange(&messages[..1]).unwrap();
    timer.configure(PhaseId(1), &schedule(&network, &[]));
    assert!(matches!(
        timer.exchange(&messages),
        Err(SimError::NoCircuit { .. })
    ));
    timer.configure(PhaseId(2), &schedule(&network, &messages));
    timer.exchange(&messages[1..]).unwrap();
    let timing = timer.finish();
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
    let mut timer = CompiledTdm::new(&network, 8).unwrap();
    timer.configure(PhaseId(0), &schedule(&network, &messages));
    timer.exchange(&[messages[4]]).unwrap();
    timer.exchange(&[messages[0], messages[4]]).unwrap();
    let timing = timer.finish();
    assert_eq!(timing.reconfigurations, 2);
    // The second message to rank 5 follows the first by one frame of one slot.
    assert_eq!(timing.slots, 6 + (1 + 1 + 3) + 6 + (2 + 3));
}
