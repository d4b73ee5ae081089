//! How near OCS schedules of random dense patterns come to the busiest port's bound.
//!
//! Each pair of ports is connected with the given probability, and sends from 1 to 200,000 bytes.

use ccopt_network::tdm::Algorithm;
use ccopt_network::{Network, Pattern, Rank, ocs};
use cpu_time::ProcessTime;

const SEEDS: u64 = 5;
const MEAN_BYTES: u64 = 100_000;
/// The time of `MEAN_BYTES` at the default rate.
const MEAN_NANOSECONDS: f64 = 8000.0;

fn random_pattern(ports: u32, density: f64, seed: u64) -> Pattern {
    let mut rng = fastrand::Rng::with_seed(seed);
    let pairs = (0..ports).flat_map(|src| (0..ports).map(move |dst| (Rank(src), Rank(dst))));
    let pairs: Vec<_> = pairs.filter(|_| rng.f64() < density).collect();
    let sized = |(src, dst)| (src, dst, rng.u64(1..=2 * MEAN_BYTES));
    pairs.into_iter().map(sized).collect()
}

/// The mean over densities and seeds of a schedule's time, as a multiple of its bound.
fn mean_ratio(network: &Network, algorithm: Algorithm) -> f64 {
    let cases = [0.5, 1.0].map(|density| (0..SEEDS).map(move |seed| (density, seed)));
    let ratios = cases.into_iter().flatten().map(|(density, seed)| {
        let pattern = random_pattern(network.nodes(), density, seed);
        let schedule = ocs::schedule(network, &pattern, algorithm, ocs::Context::default());
        let schedule = schedule.unwrap();
        ocs::check(network, &pattern, &schedule).unwrap();
        schedule.time.0 as f64 / schedule.time_bound.0 as f64
    });
    ratios.sum::<f64>() / (2 * SEEDS) as f64
}

fn main() {
    let start = ProcessTime::now();
    println!("Time over bound: best (first-fit), by the delay over the mean transfer\n");
    println!("| `stop` | Planes | Ports | 0.01 | 1 | 100 |\n|---|---|---|---|---|---|");
    for stop in ["ports", "all"] {
        for planes in [1, 2, 4, 8] {
            for ports in [16, 32, 64] {
                print!("| `{stop}` | {planes} | {ports} |");
                for delay in [0.01, 1.0, 100.0].map(|times| times * MEAN_NANOSECONDS) {
                    let spec =
                        format!("ocs:{ports},planes={planes},stop={stop},reconfig={delay}ns");
                    let network = Network::load(&spec).unwrap();
                    let [best, first_fit] =
                        [Algorithm::Best, Algorithm::FirstFit].map(|a| mean_ratio(&network, a));
                    print!(" {best:.3} ({first_fit:.2}) |");
                }
                println!();
            }
        }
    }
    println!("\n{:.0?} of CPU time in all", start.elapsed());
}
