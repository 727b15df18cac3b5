//! The progress bar of a long run.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::input::BytesRead;

/// A shorter run shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

const WITH_TOTAL: &str = "{wide_bar} {decimal_bytes:>9} of {decimal_total_bytes}  \
                          {decimal_bytes_per_sec:>11}  {eta:>3} left ";
const WITHOUT_TOTAL: &str = "{spinner} {decimal_bytes}  {decimal_bytes_per_sec}  {elapsed} ";

/// Draws the bar until it is dropped, and then clears it.
pub struct Progress {
    bar: ProgressBar,
    painter: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// Returns `None` unless standard error is a terminal. `total` is unknown for a pipe.
    pub fn start(bytes_read: BytesRead, total: Option<u64>) -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
        bar.set_style(ProgressStyle::with_template(template).ok()?);
        let (stop, stopped) = mpsc::channel();
        let painted = bar.clone();
        let paint = move || {
            let keeps_running = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            let mut wait = DELAY;
            while keeps_running(wait) {
                if wait == DELAY {
                    painted.set_draw_target(ProgressDrawTarget::stderr());
                }
                painted.set_position(bytes_read.get());
                wait = REFRESH;
            }
        };
        Some(Self { bar, painter: Some((stop, thread::Builder::new().spawn(paint).ok()?)) })
    }

    /// A handle for suspending the bar during other writes to the terminal.
    pub fn bar(&self) -> ProgressBar {
        self.bar.clone()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            _ = painter.join();
        }
        self.bar.finish_and_clear();
    }
}
