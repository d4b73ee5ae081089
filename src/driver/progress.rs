//! Shows how far long work has come, as a bar or by the name of its step, if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::{Debug, Display};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tracing::Subscriber;
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};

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

/// The line that names the step of a compilation, with the time at which it may first show.
static STEP: Mutex<Option<(ProgressBar, Instant)>> = Mutex::new(None);

fn step() -> MutexGuard<'static, Option<(ProgressBar, Instant)>> {
    STEP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does some work, during which [`Steps`] names each span that starts.
pub(super) fn by_steps<T>(work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} compiling: {msg}");
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is well formed"));
    static DUE: LazyLock<Instant> = LazyLock::new(|| Instant::now() + SILENCE);
    *step() = Some((bar.with_finish(ProgressFinish::AndClear), *DUE));
    let made = work();
    *step() = None;
    made
}

/// Writes to the terminal with that line out of the way.
pub(super) fn suspended(write: impl FnOnce()) {
    match step().as_ref().filter(|own| !own.0.message().is_empty()) {
        Some((bar, _)) => bar.suspend(write),
        None => write(),
    }
}

pub(super) struct Steps;

impl<S: Subscriber> Layer<S> for Steps {
    fn on_new_span(&self, span: &Attributes, _: &Id, _: Context<S>) {
        if let Some((bar, _)) = step().as_ref().filter(|own| Instant::now() >= own.1) {
            let mut label = span.metadata().name().to_owned();
            span.record(&mut |_: &Field, value: &dyn Debug| label += &format!(" {value:?}"));
            bar.set_message(label);
        }
    }
}
