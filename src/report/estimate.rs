//! The report of a likely run, and what of it rests on guesses.

use super::{Report, Split, totals};
use crate::forecast::{Forecast, Guess};
use ccopt_network::Picoseconds;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub(super) struct Estimate {
    messages: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ps: Option<Split>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lower_bound_ps: Option<Picoseconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    break_even_reconfig_ps: Option<Picoseconds>,
    pub guesses: Vec<Guess>,
    /// The traffic and the times, for the summary.
    #[serde(skip)]
    pub lines: String,
}

impl Report {
    /// Notes the totals of a forecast, and gives the report that its run would have.
    pub(crate) fn estimate(
        &mut self,
        Forecast {
            run,
            guesses,
            steps,
            ..
        }: Forecast,
    ) -> Self {
        let mut likely = self.clone();
        (likely.is_estimate, likely.steps) = (true, steps.into());
        likely.add_run(run);
        let ([messages, bytes], simulated) = (totals(likely.traffic()), likely.simulated());
        let mark = |is_guessed: bool| if is_guessed { "~" } else { "" };
        let marks = [
            guesses.iter().any(|own| own.affects_traffic),
            !guesses.is_empty(),
        ]
        .map(mark);
        self.estimate = Some(Estimate {
            messages,
            bytes,
            time_ps: simulated.map(|own| own.time_ps.clone()),
            lower_bound_ps: simulated.map(|own| own.lower_bound_ps),
            break_even_reconfig_ps: simulated.and_then(|own| own.break_even_reconfig_ps),
            lines: likely
                .run
                .as_ref()
                .map(|run| run.lines("estimated ", marks))
                .unwrap_or_default(),
            guesses,
        });
        likely.estimate.clone_from(&self.estimate);
        likely
    }

    /// A line for each guess of its estimate.
    pub(crate) fn guesses(&self) -> impl Iterator<Item = String> {
        let all = self.estimate.iter().flat_map(|own| &own.guesses);
        all.map(|own| format!("{}: {}; {}", own.location, own.assumed, own.cure()))
    }
}

impl Guess {
    /// What would settle it.
    pub(super) fn cure(&self) -> String {
        self.input
            .map_or("`ccopt run` would settle it".to_owned(), |name| {
                format!("--value {name}=N would settle it")
            })
    }
}
