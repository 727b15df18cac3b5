//! What can only be said once all input has been read.

use std::time::Duration;

use super::messages::{self, Messages};
use crate::gemm::{Column, Source};
use crate::output::{Caveat, Severity};
use crate::parse::{ParseStats, RecordKind};
use crate::pipeline::RunTotals;
use crate::tally::{Selection, Table, TimingMatches};
use crate::text::counted;

const HOW_TO_LOG: &str = "To log each call, run the job with:
    rocBLAS     ROCBLAS_LAYER=2 ROCBLAS_LOG_BENCH_PATH=app.log
    hipBLASLt   HIPBLASLT_LOG_MASK=32 HIPBLASLT_LOG_FILE=app.log
    cuBLAS      CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=app.log
    MKL         MKL_VERBOSE=1 MKL_VERBOSE_OUTPUT_FILE=app.log
  Newer PyTorch sends most products to hipBLASLt, which can leave a rocBLAS log empty.";

const DAMAGED: &str = "damaged record";

pub fn tell_damage(stats: &ParseStats, messages: Messages) {
    if stats.damaged > 0 {
        let shown = match stats.damaged > ParseStats::FIRST_SHOWN + 1 {
            true => format!(" (the first {} and the last are shown)", ParseStats::FIRST_SHOWN),
            false => String::new(),
        };
        messages.warn(format_args!("skipped {}{shown}", counted(stats.damaged, DAMAGED)));
    }
}

/// `is_complete` says that every input could be read.
pub fn tell(totals: &RunTotals, table: &Table, is_complete: bool, messages: Messages) {
    let (stats, query) = (&totals.stats, table.selection());
    if let count @ 1.. = stats.count(RecordKind::SUITE) {
        messages.warn(format_args!(
            "skipped {} of a benchmark suite: YAML with anchors and ranges is not a log; \
             run the suite, and give gemmx its output",
            counted(count, "test")
        ));
    }
    if stats.records() == 0 && is_complete {
        messages.warn(format_args!("no GEMM found: {}\n  {HOW_TO_LOG}", seen_instead(totals)));
    }
    if let Some(ranking) = query.ranking.filter(|_| table.lacks_ranks) {
        messages.warn(format_args!("no row has a {} to rank it by", ranking.column.name));
    }
    for (rows, severity, words) in Caveat::counted(&totals.tally_stats.caveat_rows) {
        let problems = counted(rows, if query.all_records { "record" } else { "problem" });
        match severity {
            Severity::LeftOut => messages.warn(format_args!("left out {problems}: {words}")),
            Severity::Changed => messages.warn(format_args!("wrote {problems} {words}")),
            Severity::Incomplete => messages.note(format_args!("wrote {problems} {words}")),
        }
    }
    notes(totals, query).into_iter().flatten().for_each(|note| messages.note(note));
}

fn notes(totals: &RunTotals, query: &Selection) -> [Option<String>; 5] {
    let stats = &totals.stats;
    let hand_written: u128 =
        Source::all().map(|source| u128::from(stats.count(RecordKind::hand_written(source)))).sum();
    let set_aside = per_source(|source| totals.tally_stats.set_aside[source as usize]);
    let set_aside: Vec<_> =
        set_aside.map(|(name, count)| counted(count, &format!("{name} record"))).collect();
    let shows_classic = Column::classic().iter().all(|column| query.columns.contains(column));
    [
        imperfect_matches(totals.tally_stats.matches),
        (hand_written > 0).then(|| {
            format!(
                "read {}: missing transposes and types are the bench program's defaults, and no \
                 other default was filled in",
                counted(hand_written, "hand-written command")
            )
        }),
        (stats.leading_counts > 0 && query.needs_end_of_input()).then(|| {
            format!(
                "took the number before {} for a count of calls; --no-leading-counts ignores it",
                counted(stats.leading_counts, "command")
            )
        }),
        (!set_aside.is_empty()).then(|| {
            format!(
                "set aside {}: another layer had logged the same shapes first; --from chooses one",
                set_aside.join(" and ")
            )
        }),
        (totals.tally_stats.merged_types && shows_classic).then(|| {
            "some rows merge calls of different types; --columns full tells them apart".into()
        }),
    ]
}

fn imperfect_matches(
    TimingMatches { rows, loose, partial, untimed }: TimingMatches,
) -> Option<String> {
    let kinds = [
        (loose, "matched loosely, by shape"),
        (partial, "timed by only some of their calls"),
        (untimed, "left without a time"),
    ];
    let told: Vec<_> = kinds
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, how)| format!("{count} {how}"))
        .collect();
    (!told.is_empty())
        .then(|| format!("--timings: of {}, {}", counted(rows, "row"), told.join("; ")))
}

fn seen_instead(totals: &RunTotals) -> String {
    let stats = &totals.stats;
    let sightings = [
        (stats.count(RecordKind::OTHER_CALL), "non-GEMM call", ""),
        (stats.count(RecordKind::EXCLUDED), "record", " that --from leaves out"),
        (stats.count(RecordKind::SUITE), "test", " of a suite"),
        (stats.damaged, DAMAGED, ""),
    ];
    let seen: Vec<_> = sightings
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, rest)| counted(count, noun) + rest)
        .collect();
    match totals.bytes {
        _ if !seen.is_empty() => format!("saw {}", seen.join(", ")),
        0 => "the input is empty".into(),
        bytes => format!("saw {} of other text", counted(bytes, "byte")),
    }
}

pub fn print_stats(totals: &RunTotals, elapsed: Duration) {
    let seconds = elapsed.as_secs_f64();
    let sources = per_source(|source| totals.stats.records_of(source));
    messages::print(format_args!(
        "bytes: {}\nrecords: {}\n{}damaged: {}\nset aside: {}\nrows: {}\nseconds: {seconds:.3}\n\
         rate: {:.1} MB/s",
        totals.bytes,
        totals.stats.records(),
        sources.map(|(name, count)| format!("  {name}: {count}\n")).collect::<String>(),
        totals.stats.damaged,
        totals.tally_stats.set_aside.into_iter().fold(0, u64::saturating_add),
        totals.rows,
        totals.bytes as f64 / 1e6 / seconds,
    ));
}

/// The name and count of each source that has any.
fn per_source(count: impl Fn(Source) -> u64) -> impl Iterator<Item = (&'static str, u64)> {
    let total = move |name| {
        Source::all()
            .filter(|source| source.name() == name)
            .map(&count)
            .fold(0, u64::saturating_add)
    };
    Source::names().map(move |name| (name, total(name))).filter(|&(_, count)| count > 0)
}
