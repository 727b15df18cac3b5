//! Runs the filter inside a benchmark's own process.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use gemmx::internals::*;

struct Discard;

impl Destination for Discard {
    fn warn(&mut self, warning: Warning) {
        panic!("a generated log is clean: {warning:?}");
    }
}

/// Runs the pipeline as it is laid out for `threads`, on those of `pool`. Returns the time spent in
/// each ordered stage.
pub fn filter(log: &Path, threads: NonZeroUsize, pool: &rayon::ThreadPool) -> Vec<Duration> {
    let options = RunOptions { threads: Some(threads), maps_files: true, ..Default::default() };
    let selection = Selection::distinct(Column::list("classic"));
    let (inputs, format) = (vec![Origin::from(log).into()], OutputFormat::Table(TableFormat::Csv));
    run(inputs, selection, Some(format), options, pool, Discard)
        .expect("the log is sound")
        .2
        .stage_times
}
