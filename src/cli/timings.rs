//! `--timings`: reads benchmark results, for a query to take its times from.

use std::path::PathBuf;
use std::sync::Arc;

use super::common::CommonArgs;
use super::output::Output;
use super::reading::ReadArgs;
use super::{Failure, Status, files, stats};
use crate::input::Origin;
use crate::parse::ParseOptions;
use crate::pipeline::Settings;
use crate::tally::{Selection, TallyRow, Timings};

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing rows")]
pub struct TimingsArgs {
    /// Fill time_us, gflops and total_us from benchmark results, or a CSV with time_us; may be repeated
    #[arg(long, value_name = "FILE")]
    pub timings: Vec<PathBuf>,
}

impl TimingsArgs {
    /// Gives the status that the results call for. `logs` are the names that are read next.
    pub fn join_to(
        &self,
        query: &mut Selection,
        logs: &[PathBuf],
        reading: &ReadArgs,
        common: &CommonArgs,
    ) -> Result<Status, Failure> {
        let Some(first) = self.timings.first() else { return Ok(Status::Done) };
        if [logs, &self.timings].into_iter().all(files::has_standard_input) {
            return Err("standard input cannot be both the log and its --timings".into());
        }
        let messages = common.messages();
        let listing = files::list(&self.timings, common.output(), messages)?;
        // `--from` and `--max-rows` are about the logs.
        let settings = Settings {
            parse_options: ParseOptions::default(),
            max_rows: u64::MAX,
            ..reading
                .settings(Selection { symbols: Arc::clone(&query.symbols), ..Selection::records() })
        };
        let (read, _) = reading.stream(listing.into(), settings, Output::open(None)?, messages)?;
        stats::tell_damage(&read.totals.stats, messages);
        let timings = Timings::new(read.table.rows().filter_map(TallyRow::call));
        if read.status() == Status::Trouble {
            return Err(Failure::Reported);
        } else if timings.is_empty() {
            messages.warn(format_args!(
                "no times found in {}: --timings takes what rocblas-bench or hipblaslt-bench prints, \
                 TunableOp results, or a CSV with time_us",
                Origin::from(first.as_path())
            ));
        }
        query.timings = Some(Arc::new(timings));
        Ok(read.status())
    }
}
