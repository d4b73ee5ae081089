//! Shows how far long work has come, as a bar, if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows nothing.
const SILENCE: Duration = Duration::from_secs(1);
const BETWEEN_BARS: Duration = Duration::from_millis(100);

pub(super) struct Meter {
    bar: ProgressBar,
    due: Instant,
}

impl Meter {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is well formed"))
            .with_finish(ProgressFinish::AndClear);
        let due = Instant::now() + SILENCE;
        Self { bar, due }
    }

    pub(super) fn show(&mut self, label: impl Display, done: u64, total: u64) {
        let now = Instant::now();
        if now >= self.due {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(label.to_string());
            self.due = now + BETWEEN_BARS;
        }
    }
}
