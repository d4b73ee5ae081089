//! Network names and files.

use ccopt_network::{Network, Node, Picoseconds, Routing};

use crate::patterns::pairs;
use crate::{best, network};

fn from_file(text: impl AsRef<[u8]>) -> Result<Network, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("net.toml");
    std::fs::write(&path, text).unwrap();
    Network::load(path.to_str().unwrap()).map_err(|error| error.to_string())
}

#[test]
fn every_kind_has_its_nodes_and_its_name() {
    for (spec, nodes) in [
        ("torus:8x8", 64),
        ("mesh:4x3x2", 24),
        ("hypercube:6", 64),
        ("crossbar:5", 5),
        ("ocs:7", 7),
        ("torus:256x256", 65_536),
    ] {
        let network = network(spec);
        assert_eq!((network.name(), network.nodes()), (spec.into(), nodes));
    }
}

#[test]
fn keys_set_the_slot() {
    let network = network("Torus:4X4, packet=1KiB, rate=8Gbps, guard=6ns, routing=XY, degree=3");
    let tdm = network.tdm().unwrap();
    assert_eq!((tdm.degree, tdm.routing), (3, Routing::Xy));
    assert_eq!(tdm.slot_time(), Picoseconds(1_030_000));
}

#[test]
fn a_bad_name_gives_its_cause() {
    for (spec, cause) in [
        ("torus", "expected KIND:SHAPE"),
        ("ring:8", "unknown kind `ring`"),
        ("torus:8x0", "a dimension is zero"),
        ("mesh:8x-1", "found `-1`"),
        ("torus:65536x65536", "at most 1048576 nodes"),
        ("hypercube:21", "at most 1048576 nodes"),
        ("torus:4,degree=0", "`degree=0`"),
        ("torus:4,degree=2,degree=3", "given twice"),
        ("torus:4,planes=2", "unknown key"),
        ("torus:4,failed=0-2", "no link from node 0 to node 2"),
        ("crossbar:4,failed=0-1", "no links to fail"),
    ] {
        let error = Network::load(spec).unwrap_err().to_string();
        assert!(error.contains(spec) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_says_what_a_name_does_however_it_is_saved() {
    let expected = network("mesh:4x2,degree=3,reconfig=2us,failed=0-1+2>3");
    let text = "kind = \"mesh\"\nshape = [4, 2]\ndegree = 3\nreconfig = \"2us\"\n\
                failed = [[0, 1]]\nfailed_one_way = [[2, 3]]\n";
    let utf16 = format!("\u{feff}{text}");
    for saved in [
        text.into(),
        text.replace("[4, 2]", "\"4x2\"").into_bytes(),
        format!("\u{feff}[network]\r\n{}", text.replace('\n', "\r\n")).into_bytes(),
        text.to_uppercase().replace("2US", "2us").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(from_file(saved), Ok(expected.clone()));
    }
}

#[test]
fn a_bad_file_names_its_line() {
    for (text, fault) in [
        (
            "kind = 'torus'\n\nshape = [8, 0]",
            ":3: a dimension is zero",
        ),
        ("kind = 'torus'\nshape = 8x8", ":2: "),
        ("shape = 4\nkind = 'ring'", ":2: unknown kind"),
        (
            "nodes = 2\nlinks = [\n[0, 1],\n[1, 2]]",
            ":4: node 2 is outside",
        ),
        ("links = [[0, 1],\n[1, -2]]", ":2: expected a list of pairs"),
        (
            "links = [[0, 1]]\nfailed = [[0, 2]]",
            ":2: graph:2 has no link",
        ),
        ("links = [[0, 1]]\nrouting = 'xy'", ":2: routing=xy needs"),
    ] {
        let error = from_file(text).unwrap_err();
        assert!(error.contains(&format!("net.toml{fault}")), "{error}");
    }
}

#[test]
fn a_route_goes_round_a_failed_link() {
    let path = |spec, src, dst| -> Vec<u32> {
        let schedule = best(spec, &pairs([(src, dst)]));
        schedule.circuits[0].path.iter().map(|Node(n)| n).collect()
    };
    assert_eq!(path("torus:5,failed=0>1", 0, 1), [0, 4, 3, 2, 1]);
    assert_eq!(path("torus:5,failed=0>1", 1, 0), [1, 0]);
}

#[test]
fn a_bridge_sets_the_degree_of_a_graph() {
    let links = "links = [[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [4, 5], [3, 5]]";
    let (network, pattern) = (from_file(links).unwrap(), crate::patterns::all_to_all(6));
    let schedule = crate::checked(&network, &pattern, Default::default());
    assert_eq!((schedule.degree, schedule.optimal), (9, true));
}
