//! Each rule of the checker, broken in a schedule that was written by hand.

use ccopt_network::tdm::{self, Circuit, Schedule};
use ccopt_network::{Node, Rank, Slot};

use crate::network;
use crate::patterns::pairs;

/// A slot and a path.
type Held = (u32, &'static [u32]);

fn verdict(spec: &str, wanted: &[(u32, u32)], held: &[Held]) -> String {
    let circuit = |&(slot, path): &Held| Circuit {
        src: Rank(path[0]),
        dst: Rank(path[path.len() - 1]),
        slot: Slot(slot),
        path: path.iter().copied().map(Node).collect(),
    };
    let network = network(spec);
    let schedule = Schedule::new(&network, held.iter().map(circuit).collect(), 0);
    match tdm::check(&network, &pairs(wanted.iter().copied()), &schedule) {
        Ok(()) => "valid".into(),
        Err(fault) => fault.to_string(),
    }
}

#[test]
fn circuits_may_share_nothing_in_a_slot() {
    let line = |held: [Held; 2]| {
        let wanted = held.map(|(_, path)| (path[0], path[path.len() - 1]));
        verdict("mesh:4", &wanted, &held)
    };
    assert_eq!(line([(0, &[0, 1, 2]), (0, &[2, 1, 0])]), "valid");
    for (first, second, shared) in [
        (&[0, 1, 2][..], &[1, 2, 3][..], "link"),
        (&[1, 0], &[1, 2], "injection"),
        (&[0, 1], &[2, 1], "ejection"),
    ] {
        assert_eq!(line([(0, first), (1, second)]), "valid");
        let fault = line([(0, first), (0, second)]);
        assert!(fault.contains(shared), "{fault}");
    }
}

#[test]
fn a_path_must_be_one_that_the_routing_allows() {
    let path = |keys: &str, path| verdict(&format!("mesh:3x3,{keys}"), &[(0, 4)], &[(0, path)]);
    assert_eq!(path("", &[0, 3, 4]), "valid");
    assert_eq!(path("routing=xy", &[0, 1, 4]), "valid");
    for (keys, wrong) in [
        ("routing=xy", &[0, 3, 4][..]),
        ("failed=0-3", &[0, 3, 4]),
        ("", &[0, 4]),
        ("", &[0, 2, 4]),
        ("", &[0, 1, 2, 5, 4]),
        ("", &[0, 99, 4]),
    ] {
        assert!(path(keys, wrong).starts_with("circuit 0 -> 4"), "{wrong:?}");
    }
}

#[test]
fn the_circuits_must_be_the_pattern_and_each_keep_to_one_round() {
    let one = |held: &[Held]| verdict("mesh:4,degree=2", &[(0, 1)], held);
    assert_eq!(one(&[(0, &[0, 1]), (1, &[0, 1])]), "valid");
    assert_eq!(one(&[]), "connection 0 -> 1 has no circuit");
    assert!(one(&[(0, &[0, 1]), (0, &[2, 3])]).contains("not in the pattern"));
    assert!(one(&[(1, &[0, 1]), (2, &[0, 1])]).contains("another round"));
}
