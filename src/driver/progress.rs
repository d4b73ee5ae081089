//! Shows how far long work has come: as a bar on a terminal, and as a line now and then in a log.

use super::error::tell;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows nothing.
const SILENCE: Duration = Duration::from_secs(1);
const BETWEEN_BARS: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(5);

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
        if now < self.due {
            return;
        }
        if self.bar.is_hidden() {
            tell(&format!("{label} ({}%)\n", 100 * done / total.max(1)));
            self.due = now + BETWEEN_LINES;
        } else {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(label.to_string());
            self.due = now + BETWEEN_BARS;
        }
    }
}
