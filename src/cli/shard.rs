//! `--shard`: reads one range of the logs, and writes it as a partial result.

use std::path::PathBuf;

use super::common::CommonArgs;
use super::files::{self, Logs};
use super::output::Output;
use super::reading::ReadArgs;
use super::{Failure, Status};
use crate::input::{Origin, Shard};
use crate::parse::part;
use crate::pipeline::{self, Settings};
use crate::tally::Selection;

pub fn run(
    shard: Shard,
    names: &[PathBuf],
    reading: &ReadArgs,
    common: &CommonArgs,
) -> Result<Status, Failure> {
    let messages = common.messages();
    let listing = files::list(names, common.output(), messages)?;
    let sized = listing.files.into_iter().map(|file| match file {
        (origin @ Origin::Path(_), Some(size)) => Ok((origin, size)),
        (origin, _) => {
            Err(format!("--shard needs files that it can seek in, and {origin} is none"))
        }
    });
    let files = sized.collect::<Result<Vec<_>, _>>()?;
    if listing.is_incomplete {
        return Ok(Status::Trouble);
    }
    let assigned = shard.assigned(&files, &pipeline::SPLIT_RULES)?;
    if let Some(origin) = &assigned.undivided {
        messages.note(format_args!(
            "{origin} is compressed, UTF-16 or a table, and cannot be split: one shard reads it \
             all, which leaves others idle"
        ));
    }
    let output = Output::open(common.output())?;
    let settings = Settings { is_shard: true, ..reading.settings(Selection::records()) };
    let reads_leading_counts = settings.parse_options.reads_leading_counts;
    let logs =
        Logs { inputs: assigned.inputs, total_bytes: Some(assigned.bytes), is_incomplete: false };
    let (read, mut output) = reading.stream(logs, settings, output, messages)?;
    let status = read.conclude();
    if status != Status::Trouble {
        let summary = part::PartSummary {
            shard,
            fingerprint: part::fingerprint(&files),
            reads_leading_counts,
            bytes: read.totals.bytes,
            stats: read.totals.stats,
            warnings: read.totals.saved_warnings,
        };
        crate::output::write_part(&summary, &read.table, &read.pool, &mut output)?;
    }
    output.finish(status)
}
