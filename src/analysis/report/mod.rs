//! A job's step, what to change, and its heaviest GEMMs, as text, HTML or JSON. Without a trace it
//! has only the GEMMs, and without a GPU either it goes by FLOPs.

mod charts;
mod grid;
mod json;
mod page;
mod plot;
mod problem;
mod problems;
mod roofline;
mod step;
mod terminal;
mod time;
mod time_analysis;
mod weights;

use std::borrow::Cow;

use self::problem::{Totals, name_or_unknown};
use self::problems::Problems;
use self::time_analysis::TimeAnalysis;
use super::step::{Step, StepOptions};
use crate::gemm::{Column, Overflow, RowValue, Source, Timer};
use crate::query::Response;
use crate::tally::{ByTime, Percentage, Ranking, Selection};
use crate::text::counted;
use crate::text::units::{duration, grouped, percent, scaled};

/// The report says how few problems hold each of these percentages of the work or the time.
const COVERS: [f64; 3] = [50.0, 90.0, 99.0];

pub struct Report<'a> {
    title: String,
    problems: Problems<'a>,
    /// The [weight](Self::weight) and the rank of each problem that has one, heaviest first.
    heaviest: Vec<(u128, usize)>,
    /// The totals of each type, in no order.
    types: Vec<(String, Totals)>,
    /// How many problems `--top` and `--cover` keep, if either was given.
    row_limit: Option<usize>,
    sort: &'static Column,
    total: Totals,
    untimed_calls: u128,
    /// The smallest number of problems that holds each of [`COVERS`].
    covers: Vec<usize>,
    /// The hardware's peak rate in FLOP/s.
    peak: Option<f64>,
    /// Whether all calls were timed on a CPU.
    is_of_cpu: bool,
    pub step: Step,
    /// `None` without a GPU or a trace.
    analysis: Option<TimeAnalysis>,
}

impl<'a> Report<'a> {
    /// The selection that a report is built from. Only the HTML page needs bytes, for intensity.
    pub fn selection(needs_bytes: bool) -> Selection {
        let ranking = Some(Ranking::by_default(ByTime::IfTracedOrEstimated));
        let columns = Column::list("shape,total_flops,total_us");
        Selection { ranking, needs_bytes, lists_calls: true, ..Selection::distinct(columns) }
    }

    /// `input_words` name the run's inputs in the shell commands that findings suggest.
    pub fn new(
        response: &'a Response,
        title: String,
        input_words: &str,
        peak_gflops: Option<f64>,
        step_options: StepOptions,
    ) -> Result<Self, Overflow> {
        let (table, traces) = (&response.table, &response.totals.stats.traces);
        let mut problems = Problems::new(response);
        let step = Step::new(traces, step_options, table.kept_nanoseconds() as f64);
        let analysis = (table.gpu().is_some() || response.has_traces).then(|| {
            response.pool.install(|| TimeAnalysis::new(&mut problems, traces, &step, input_words))
        });
        let types = problems.totals_by_type();
        let named = |(name, work)| (name_or_unknown(name, &table.selection().symbols), work);
        let ranking = table.ranking.expect("`Report::selection` has a ranking");
        let report = Self {
            title,
            total: types.values().copied().sum(),
            types: types.into_iter().map(named).collect(),
            heaviest: Vec::new(),
            untimed_calls: table.stats.untimed_calls,
            problems,
            covers: Vec::new(),
            row_limit: (ranking.top.is_some() || ranking.cover.is_some()).then_some(table.len()),
            sort: ranking.column,
            peak: peak_gflops.map(|gflops| gflops * 1e9),
            is_of_cpu: Source::all().all(|it| {
                response.totals.stats.records_of(it) == 0 || it.spec().timer == Some(Timer::Cpu)
            }),
            step,
            analysis,
        };
        let heaviest = match report.leads_with_time() {
            true => report.problems.heaviest(Totals::nanoseconds),
            false => report.problems.heaviest(|work| Some(work.flops)),
        };
        let portions = COVERS.into_iter().filter_map(Percentage::new);
        let covers = portions.map(|portion| portion.rows_to_cover(heaviest.iter().map(|it| it.0)));
        Ok(Self { covers: covers.collect::<Result<_, _>>()?, heaviest, ..report })
    }

    /// The quantity that the report leads with: time, or else FLOPs.
    fn weight(&self, work: &Totals) -> u128 {
        if self.leads_with_time() { work.nanoseconds().unwrap_or(0) } else { work.flops }
    }

    fn weight_name(&self) -> &'static str {
        if self.leads_with_time() { "GEMM time" } else { "work" }
    }

    /// Words such as `12.0% of the GEMM time`.
    fn weight_share(&self, weight: u128) -> String {
        format!(
            "{} of the {}",
            percent(weight as f64, self.weight(&self.total) as f64),
            self.weight_name()
        )
    }

    pub fn has_times(&self) -> bool {
        self.total.nanoseconds().is_some()
    }

    /// Each total as its name, its value and a remark.
    fn totals(&self) -> Vec<(&'static str, String, String)> {
        let total = self.total;
        let operations = counted(grouped(total.flops), "operation");
        let mut totals = vec![
            ("Calls", grouped(total.calls), String::new()),
            ("Problems", grouped(total.problems), "distinct in transposes, sizes and type".into()),
            ("Work", scaled(total.flops as f64, "FLOP"), operations),
        ];
        if let Some(time) = total.nanoseconds() {
            let place = if self.leads_with_time() { 0 } else { totals.len() };
            totals.insert(place, ("Time", total.marked(duration(time as f64)), self.time_origin()));
        }
        if let (Some(step), None) = (self.step.nanoseconds, &self.step.traced) {
            let steps = counted(scaled(self.step.steps, ""), "step");
            totals.insert(
                0,
                ("Step", duration(step), format!("without the profiler; the rest is of {steps}")),
            );
        }
        if let Some(rate) = total.rate() {
            let of_peak =
                |peak| format!("{} of the peak, {}", percent(rate, peak), scaled(peak, "FLOP/s"));
            let remark = self.peak.map(of_peak).unwrap_or_default();
            totals.push(("Rate", total.marked(scaled(rate, "FLOP/s")), remark));
        }
        totals
    }

    fn concentration(&self) -> Option<String> {
        let ([a, b, c], &[few, more, most]) = (COVERS, &self.covers[..]) else { return None };
        let few = counted(grouped(few as u64), "problem");
        let [more, most] = [more as u64, most as u64].map(grouped);
        let weight = self.weight_name();
        (self.weight(&self.total) > 0).then(|| {
            format!("{a}% of the {weight} is in {few}, {b}% in {more} and {c}% in {most}.")
        })
    }

    /// The quantity behind the Share column: calls or time if sorted by those, otherwise FLOPs.
    fn measure(&self, work: Totals) -> f64 {
        (match self.sort.row_value() {
            Some(RowValue::Count) => work.calls,
            _ if self.is_sorted_by_time() => work.nanoseconds().unwrap_or(0),
            _ => work.flops,
        }) as f64
    }

    fn is_sorted_by_time(&self) -> bool {
        matches!(self.sort.row_value(), Some(RowValue::TotalTime | RowValue::TimeShare))
            && self.has_times()
    }

    fn order_label(&self) -> String {
        match self.sort.row_value() {
            Some(RowValue::TotalFlops | RowValue::Share) => "by work".into(),
            Some(RowValue::Count) => "by calls".into(),
            _ if self.is_sorted_by_time() => "by time".into(),
            _ => format!("by {}, with shares of the work", self.sort.name),
        }
    }

    /// The time and the rank of each problem that has a time, the longest first.
    fn longest(&self) -> Cow<'_, [(u128, usize)]> {
        match self.leads_with_time() {
            true => Cow::Borrowed(&self.heaviest),
            false if self.has_times() => self.problems.heaviest(Totals::nanoseconds).into(),
            false => Cow::Borrowed(&[]),
        }
    }

    /// Totals by type, heaviest first. Types that exceed a screenful are merged into one.
    fn types(&self) -> Vec<(String, Totals)> {
        const MAX_GROUPS: usize = 12;
        let mut groups = self.types.clone();
        groups.sort_by(|(a, a_work), (b, b_work)| {
            self.weight(b_work).cmp(&self.weight(a_work)).then(a.cmp(b))
        });
        if groups.len() > MAX_GROUPS {
            let others = groups.drain(MAX_GROUPS - 1..).map(|(_, work)| work).sum();
            groups.push(("all others".into(), others));
        }
        groups
    }
}
