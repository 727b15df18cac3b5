//! The outcome of a request: its rows, and the diagnostics that sum up the whole input.

use std::io::{self, Write};

use rayon::ThreadPool;

use super::{Diagnostic, Level};
use crate::gemm::{Column, Source, SourceKind, ValueType};
use crate::output::{Caveat, OutputFormat, Severity};
use crate::parse::{Damage, MAX_DAMAGE_SHOWN, ParseStats, RecordKind};
use crate::part::{PartSummary, write_part};
use crate::pipeline::RunTotals;
use crate::tally::{RowIdentity, Table, TimingMatches};
use crate::text::counted;

/// Each of these is safe for any number of ranks. In a file's name, the library replaces `%i` with the
/// process's id. rocBLAS has no such mark, and truncates its file whenever it opens it again.
pub const HOW_TO_LOG: &str =
    "To record a job: gemmx run -- COMMAND for PyTorch and JAX, or gemmx run --log -- COMMAND.
  Or run it with:
    rocBLAS     ROCBLAS_LAYER=2, and keep each rank's standard error
    hipBLASLt   HIPBLASLT_LOG_MASK=32 HIPBLASLT_LOG_FILE=app.%i.log
    cuBLAS      CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=app.%i.log
    MKL         MKL_VERBOSE=1, and keep each rank's standard output
    oneDNN      ONEDNN_VERBOSE=1, likewise
    aiter       nothing, as its misses go to standard error; AITER_LOG_TUNED_CONFIG=1 adds hits
    PyTorch     torch.profiler.profile(record_shapes=True), and export_chrome_trace
    JAX         jax.profiler.trace(DIR)
  %i gives each process a file of its own. To keep each rank's streams apart, use
  torchrun --log-dir logs --redirects 3, srun -o logs/%t.log, or mpirun --output dir=logs
  (before Open MPI 5: --output-filename logs).
  A replayed CUDA or HIP graph logs nothing, so turn graphs off.
  Newer PyTorch sends most products to hipBLASLt, which can leave a rocBLAS log empty.";

const SHARED_STREAM: &str = "several writers seem to have shared one stream, so some kept rows may be \
    blends of two records; log each rank to a file of its own, with %i in CUBLASLT_LOG_FILE or \
    HIPBLASLT_LOG_FILE, or with torchrun --log-dir logs --redirects 3, srun -o logs/%t.log, or \
    mpirun --output dir=logs (before Open MPI 5: --output-filename logs)";

pub struct Response {
    /// The rows that were held until the end of the input.
    pub table: Table,
    pub totals: RunTotals,
    /// Whether every input could be read.
    pub is_complete: bool,
    /// Whether a trace was among the inputs or the timings.
    pub has_traces: bool,
    pub(super) format: Option<OutputFormat>,
    pub(super) part: Option<PartSummary>,
    /// Whether the caller shows the breakdown, and whether it shows nothing else.
    pub(super) needs_breakdown: bool,
    pub(super) is_for_breakdown: bool,
    /// Whether files were to lend their sizes, and none was a trace.
    pub(super) lacks_lenders: bool,
    /// The run's threads, for any further work on its rows.
    pub pool: ThreadPool,
}

impl Response {
    /// Writes the held rows in the request's format, or as its part. An incomplete part is not written.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        if self.is_complete
            && let Some(part) = self.part.clone()
        {
            let summary = PartSummary { stats: self.totals.stats.clone(), ..part };
            let symbols = &self.table.selection().symbols;
            write_part(&summary, &self.table.ledger, symbols, &self.pool, output)?;
        }
        self.format.map_or(Ok(()), |format| format.write_table(&self.table, &self.pool, output))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        // The file of another profiler has had the one warning that it needs.
        let (damaged, stats) = (self.totals.stats.damaged(), &self.totals.stats);
        if damaged > stats.count(RecordKind::OTHER_PROFILER).min(MAX_DAMAGE_SHOWN as u64 + 1) {
            let mut reason = format!("skipped {}", counted(damaged, "damaged record"));
            if damaged > MAX_DAMAGE_SHOWN as u64 + 1 {
                reason += &format!(" (the first {MAX_DAMAGE_SHOWN} and the last are shown)");
            }
            all.push(Diagnostic::new(Level::Warning, reason));
        }
        if self.lacks_lenders {
            let reason =
                "no trace found to lend its sizes: --sizes-from takes traces of PyTorch's profiler";
            all.push(Diagnostic::new(Level::Warning, reason));
        }
        if self.is_for_breakdown {
            all.extend(self.trace_warnings().chain(self.no_gpu_time()));
            return all;
        }
        if let count @ 1.. = stats.count_all(RecordKind::doubtful) {
            let reason = "a library refuses a leading dimension that is too small, so such a call has \
                          a row and a count, but no work or time";
            all.push(Diagnostic::new(
                Level::Warning,
                format!("kept {}: {reason}", counted(count, "doubtful call")),
            ));
        }
        // `--from` may have left out all of the damage that a part has counted.
        if stats.count(RecordKind::SHARED_STREAM) > 0 && stats.damaged() > 0 {
            all.push(Diagnostic::new(Level::Warning, SHARED_STREAM));
        }
        let selection = self.table.selection();
        if selection.symbols.has_lost_kernel() && (self.part.is_some() || selection.uses_kernel()) {
            let reason = "so the later kernels have no name, and their rows may be merged";
            all.push(Diagnostic::new(
                Level::Warning,
                format!("{}, {reason}", Damage::TooManyNames),
            ));
        }
        // The other diagnostics describe a whole log, so they do not apply to a shard or timings.
        if !matches!(selection.identity, RowIdentity::Ledger) {
            self.warnings(|level, reason| all.push(Diagnostic::new(level, reason)));
            self.notes(|reason| all.push(Diagnostic::new(Level::Note, reason)));
            all.extend(self.unmatched_conditions());
            all.extend(self.unsized_warnings().chain(self.trace_warnings()));
            all.extend(self.time_notes());
        }
        all
    }

    /// A note on the rows of tables that do not say how often their problems ran.
    pub fn uncounted_rows(&self) -> Option<Diagnostic> {
        let rows = self.totals.stats.count(RecordKind::UNCOUNTED_ROW);
        let reason = format!(
            "a table has no count column, so each of its {} counts as one call; --count keeps the \
             counts in gemmx's own table",
            counted(rows, "row")
        );
        (rows > 0).then(|| Diagnostic::new(Level::Note, reason))
    }

    /// A note if a condition on text may be why there is no row, since the text may be misspelt.
    fn unmatched_conditions(&self) -> Option<Diagnostic> {
        let conditions = &self.table.selection().conditions;
        let on_text = conditions.iter().find(|it| it.column.values != ValueType::Numbers)?;
        let has_no_row = self.totals.rows == 0 && self.table.len_before_cut() == 0;
        let all: Vec<_> = conditions.iter().map(|condition| &condition.text[..]).collect();
        let reason = format!(
            "no row matches {}; without --where, --columns {} lists the values that there are",
            all.join(" and "),
            on_text.column.name
        );
        (has_no_row && self.totals.stats.records() > 0)
            .then(|| Diagnostic::new(Level::Note, reason))
    }

    fn warnings(&self, mut say: impl FnMut(Level, String)) {
        let (stats, selection) = (&self.totals.stats, self.table.selection());
        if let count @ 1.. = stats.count(RecordKind::SUITE) {
            let tests = counted(count, "test");
            let reason = "YAML with anchors and ranges is not a log; run the suite, and give gemmx its output. \
                          A profile that was saved with a key on each line must be saved in flow style";
            say(Level::Warning, format!("skipped {tests} of a benchmark suite: {reason}"));
        }
        // A trace whose GEMMs have no size gets a warning that says how to record them.
        let is_explained = stats.traces.unsized_kernels().count() > 0
            || stats.count(RecordKind::OTHER_PROFILER) > 0;
        // A report on a trace has much to say even if no GEMM ran.
        let has_step = selection.lists_calls && stats.traces.whole_breakdown().is_some();
        if stats.records() == 0 && self.is_complete && !is_explained && !has_step {
            say(Level::Warning, format!("no GEMM found: {}\n  {HOW_TO_LOG}", seen_instead(stats)));
        }
        if self.table.sort_column_is_empty
            && let Some(ranking) = self.table.ranking
        {
            say(Level::Warning, format!("no row has a {} to rank it by", ranking.column.name));
        }
        for (rows, severity, reason) in Caveat::counted(&self.table.stats.caveat_rows.0) {
            let rows = counted(rows, if selection.all_records { "record" } else { "problem" });
            match severity {
                Severity::LeftOut => say(Level::Warning, format!("left out {rows}: {reason}")),
                Severity::Changed => say(Level::Warning, format!("wrote {rows} {reason}")),
                Severity::Incomplete => say(Level::Note, format!("wrote {rows} {reason}")),
            }
        }
    }

    fn notes(&self, mut note: impl FnMut(String)) {
        let (stats, tally) = (&self.totals.stats, &self.table.stats);
        let selection = self.table.selection();
        let TimingMatches { rows, loose, partial, untimed } = tally.matches;
        let imperfect = [
            (loose, "matched loosely, by shape"),
            (partial, "timed by only some of their calls"),
            (untimed, "left without a time"),
        ];
        let imperfect = imperfect.into_iter().filter(|&(count, _)| count > 0);
        let imperfect: Vec<_> = imperfect.map(|(count, how)| format!("{count} {how}")).collect();
        if !imperfect.is_empty() {
            note(format!("--timings: of {}, {}", counted(rows, "row"), imperfect.join("; ")));
        }
        if let count @ 1.. = stats.count_all(RecordKind::hand_written) {
            let filled = "missing transposes and types are the bench program's defaults, and no other \
                          default was filled in";
            note(format!("read {}: {filled}", counted(count, "hand-written command")));
        }
        let leading_counts = stats.count(RecordKind::LEADING_COUNT);
        if leading_counts > 0 && selection.makes_totals() {
            let is_all_commands =
                Source::all().all(|it| it.spec().is_command || stats.records_of(it) == 0);
            let records =
                counted(leading_counts, if is_all_commands { "command" } else { "record" });
            note(format!(
                "took the number before {records} for a count of calls; --no-leading-counts ignores it"
            ));
        }
        let repeats = match selection.makes_totals() {
            true => {
                "another source has at least as many calls of the same shapes; --from chooses one"
            }
            false => "another source had the same shapes first; --from chooses one",
        };
        let look_ups =
            "they name problems that other records already count; --from chooses a source";
        for (are_look_ups, reason) in [(false, repeats), (true, look_ups)] {
            let set_aside = Source::totals(|source| {
                match (source.kind() == SourceKind::LookUps) == are_look_ups {
                    true => tally.set_aside[source as usize],
                    false => 0,
                }
            });
            let set_aside: Vec<_> =
                set_aside.map(|(name, it)| counted(it, &format!("{name} record"))).collect();
            if !set_aside.is_empty() {
                note(format!("set aside {}: {reason}", set_aside.join(" and ")));
            }
        }
        let is_classic = Column::list("classic").iter().all(|it| selection.columns.contains(it));
        if tally.has_mixed_types && is_classic {
            let remedy = "--columns full tells them apart";
            note(format!("some rows merge calls of different types; {remedy}"));
        }
    }
}

fn seen_instead(stats: &ParseStats) -> String {
    let sightings = [
        (stats.traces.count, "trace", " with no sized GEMM operator"),
        (stats.count(RecordKind::OTHER_CALL), "non-GEMM call", ""),
        (stats.count(RecordKind::EXCLUDED), "record", " that --from leaves out"),
        (stats.count(RecordKind::SUITE), "test", " of a suite"),
        (stats.damaged(), "damaged record", ""),
    ];
    let seen = sightings.into_iter().filter(|&(count, ..)| count > 0);
    let seen: Vec<_> = seen.map(|(count, noun, rest)| counted(count, noun) + rest).collect();
    match stats.bytes {
        _ if !seen.is_empty() => format!("saw {}", seen.join(", ")),
        0 => "the input is empty".into(),
        bytes => format!("saw {} of other text", counted(bytes, "byte")),
    }
}
