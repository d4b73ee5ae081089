//! The traffic of an MPI program. Its skeleton gives the order of its calls, but only the analysis has counted them rank by rank.

use super::{Forecast, Guess};
use ccopt_mpi::{Site, UNKNOWN_BYTES, Volume};
use ccopt_network::Rank;
use ccopt_runtime::Traffic;

/// Replaces the traffic of a forecast by what the analysis has counted. `locations` are those of the sites, and the
/// collectives that are `split` have the connections of one run.
pub(crate) fn settle(
    forecast: &mut Forecast,
    sites: &[Site],
    locations: &[String],
    split: impl Fn(usize) -> bool,
) {
    forecast
        .guesses
        .iter_mut()
        .for_each(|own| own.affects_traffic = false);
    let mut sent = Vec::new();
    for (number, site) in sites.iter().enumerate() {
        if split(number) {
            let likely = &forecast.run.sites[number].traffic;
            let each: u64 = site.connections.values().flatten().sum();
            let factor = site.runs * each as f64
                / likely
                    .iter()
                    .map(|own| own.bytes as f64)
                    .sum::<f64>()
                    .max(1.0);
            let scaled = |amount: u64| (amount as f64 * factor).round() as u64;
            sent.extend(likely.iter().map(|&own| {
                (
                    number,
                    Traffic {
                        messages: scaled(own.messages),
                        bytes: scaled(own.bytes),
                        ..own
                    },
                )
            }));
        } else {
            let traffic = |(&(src, dst), volume): (&(u32, u32), &Volume)| Traffic {
                src: Rank(src),
                dst: Rank(dst),
                messages: volume.messages.ceil() as u64,
                bytes: (volume.bytes * (volume.messages.ceil() / volume.messages)).round() as u64,
            };
            sent.extend(
                site.volumes
                    .iter()
                    .map(traffic)
                    .filter(|own| own.messages > 0)
                    .map(|own| (number, own)),
            );
        }
        let doubts = [
            (
                site.guesses_runs,
                format!(
                    "it is not known how often {} runs, so each run that may happen is counted",
                    site.call
                ),
            ),
            (
                site.guesses_size,
                format!(
                    "a message of {} whose size is not known is taken to have {UNKNOWN_BYTES} bytes",
                    site.call
                ),
            ),
            (
                site.guesses_peers,
                format!(
                    "the messages of {} are spread over all peers that it may have",
                    site.call
                ),
            ),
        ];
        let guess = |(_, assumed)| Guess {
            location: locations[number].to_owned(),
            assumed,
            input: None,
            affects_traffic: true,
        };
        forecast.guesses.extend(
            doubts
                .into_iter()
                .filter(|own| own.0 && !site.connections.is_empty())
                .map(guess),
        );
    }
    forecast.run.add_traffic(sites.len(), sent.into_iter());
}
