//! However a file is damaged, its reader gives an error or something that can be scheduled.

use ccopt_network::sim::Step;
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, Pattern, PatternFile, Rank, read_switch_table};
use fastrand::Rng;

/// Parted by `~`.
const PIECES: &str = "~\n~\r~ ~\t~,~;~\"~=~:~x~+~-~>~.~#~%~[~]~0~1~7~é~\0~\u{feff}~1e400~nan~-1~1e-9\
                      ~4294967295~4294967296~18446744073709551615~99999999999999999999999~local";

/// Calls `read` on damaged copies of each sample. `CCOPT_CASES` sets their number.
fn damage(samples: &[&str], read: impl Fn(&[u8]) -> Result<(), String>) {
    let cases = std::env::var("CCOPT_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let (mut rng, pieces) = (Rng::with_seed(1), Vec::from_iter(PIECES.split('~')));
    for sample in samples {
        read(sample.as_bytes()).unwrap();
        for _ in 0..cases {
            let mut text = sample.as_bytes().to_vec();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..=text.len());
                let end = text.len().min(at + rng.usize(..4));
                text.splice(at..end, rng.choice(&pieces).unwrap().bytes());
            }
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&text)));
            let is_clear = outcome.is_ok_and(|read| read.err().is_none_or(|e| !e.is_empty()));
            assert!(is_clear, "{:?}", String::from_utf8_lossy(&text));
        }
    }
}

/// A schedule, if there is one, must pass the checker.
fn schedule(file: &PatternFile, network: &Network) {
    let workload = file.clone().into_workload("p");
    if let Ok(all) = workload.configure(network, Algorithm::FirstFit, &mut |_, _| {}) {
        for (phase, configuration) in workload.phases.iter().zip(all) {
            configuration.check(network, &phase.pattern).unwrap();
            _ = configuration.cost(
                network,
                network.nodes(),
                &[Step::exchange(0, phase.pattern.connections())],
            );
        }
    }
}

fn try_network(spec: &str) -> Result<(), String> {
    let network = Network::load(spec).map_err(|error| error.to_string())?;
    let saved = (network.parameters().into_iter()).map(|(key, value)| (key.into(), value));
    let restored = Network::restore(&network.name(), &saved.collect()).unwrap();
    assert_eq!(restored.parameters(), network.parameters());
    if let Ok(workload) = PatternFile::parse("p.csv", b"0,1,100\n1,0\n0,2,9", &network) {
        schedule(&workload, &network);
    }
    Ok(())
}

#[test]
fn network_names() {
    let samples = [
        "torus:3x2,degree=2,packet=4KiB,rate=1.5Gbps,guard=2ns,reconfig=1us,failed=0-1+2>5",
        "hypercube:2,routing=xy,placement=2+0+1",
        "ocs:4,planes=2,stop=all,reconfig=10us,rate=40Gbps",
    ];
    damage(&samples, |text| try_network(&String::from_utf8_lossy(text)));
}

#[test]
fn network_files() {
    let samples = [
        "kind = \"mesh\"\nshape = [3, 2]\nreconfig = \"2us\"\nfailed = [[0, 1]]\npacket = 32\n",
        "nodes = 4\nlinks = [[0, 1], [1, 2]]\nlinks_one_way = [[2, 3], [3, 0]]\ndegree = 16\n",
    ];
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("net.toml");
    damage(&samples, |text| {
        std::fs::write(&file, text).unwrap();
        try_network(file.to_str().unwrap())
    });
}

#[test]
fn pattern_files() {
    let samples = [
        "Title\nsrc,dst,bytes,phase,repeat\n0,1,\"1,024\",a,2\n1,0,4.0,,\n2,3,1E+03,b,1\n",
        "0;1;64\n0;1;64\n3;2;0\n",
        "%%MatrixMarket matrix coordinate integer symmetric\n% note\n4 4 2\n2 1 64\n4 3 8\n",
        "%%MatrixMarket matrix array real general\n2 2\n0\n1.0\n2e1\n0\n",
        "# POINT TO POINT\nE\t0\t1\t300 bytes\t3 msgs sent\t0,3\nI\t0\t2\t4 bytes\t1 msgs sent\n",
    ];
    for network in ["torus:2x2", "ocs:4"].map(|spec| Network::load(spec).unwrap()) {
        damage(&samples, |text| {
            let workload = PatternFile::parse("p", text, &network).map_err(|e| e.to_string())?;
            schedule(&workload, &network);
            Ok(())
        });
    }
}

#[test]
fn switch_tables() {
    let sample =
        "phase,node,slot,in,out,src,dst\n0,0,0,local,1,0,2\n0,1,0,0,2,0,2\n0,2,0,1,local,0,2\n";
    let network = Network::load("mesh:3").unwrap();
    let pattern: Pattern = [(Rank(0), Rank(2), 0)].into_iter().collect();
    damage(&[sample], |text| {
        let phases = read_switch_table("t", text, &network).map_err(|e| e.to_string())?;
        phases.into_iter().try_for_each(|(_, schedule)| {
            let schedule = ccopt_network::Configuration::Tdm(schedule);
            schedule
                .check(&network, &pattern)
                .map_err(|e| e.to_string())
        })
    });
}
