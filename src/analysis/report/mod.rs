//! A log's totals, heaviest problems and splits by type and transposes, as text or HTML.

mod charts;
mod grid;
mod page;
mod plot;
mod terminal;

use std::borrow::Cow;
use std::cmp::Reverse;

use ahash::AHashMap;

use crate::gemm::{Cell, Column, Overflow, RowValue};
use crate::tally::{Percentage, Ranking, Selection, Table, TallyRow, TimedCall};
use crate::text::counted;
use crate::text::units::{duration, grouped, percent, scaled};

/// The report says how few problems hold each of these percentages of the work.
const COVERS: [f64; 3] = [50.0, 90.0, 99.0];

pub struct Report {
    inputs: Vec<String>,
    /// All problems, in `--sort` order.
    problems: Vec<Problem>,
    /// How many problems `--top` and `--cover` keep, if either was given.
    row_limit: Option<usize>,
    sort: &'static Column,
    total: Work,
    /// The smallest number of problems that holds each of [`COVERS`].
    covers: Vec<usize>,
    /// The hardware's peak rate in FLOP/s.
    peak: Option<f64>,
}

/// A distinct `shape`.
struct Problem {
    /// `?` stands for a transpose or a type that the log does not give.
    transposes: [char; 2],
    a_type: Cow<'static, str>,
    /// M, N, B and K.
    sizes: [Option<i64>; 4],
    work: Work,
    best: Option<TimedCall>,
    bytes: f32,
}

/// Totals over a set of problems.
#[derive(Clone, Copy, Default)]
struct Work {
    problems: u64,
    calls: u128,
    flops: u128,
    /// The calls and operations of the problems that have a time, and that time.
    timed_calls: u128,
    timed_flops: u128,
    nanoseconds: Option<u128>,
}

impl Report {
    /// The selection that a report is built from. Only the HTML page needs bytes, for intensity.
    pub fn selection(needs_bytes: bool) -> Selection {
        let ranking = Some(Ranking::by_default(false, None, None));
        let columns = Column::list("shape,total_flops,total_us");
        Selection { ranking, needs_bytes, lists_members: true, ..Selection::distinct(columns) }
    }

    pub fn new(
        table: &Table,
        inputs: Vec<String>,
        peak_gflops: Option<f64>,
    ) -> Result<Self, Overflow> {
        let problems: Vec<_> = table.rows_before_cut().filter_map(Problem::of).collect();
        let total = Work::of(&problems);
        let mut flops: Vec<_> = problems.iter().map(|problem| problem.work.flops).collect();
        flops.sort_unstable_by_key(|&flops| Reverse(flops));
        let portions = COVERS.into_iter().filter_map(Percentage::new);
        let covers = portions.map(|portion| portion.rows_to_cover(flops.iter().copied()));
        let ranking = table.ranking.expect("`Report::selection` has a ranking");
        Ok(Self {
            inputs,
            covers: covers.collect::<Result<_, _>>()?,
            problems,
            row_limit: (ranking.top.is_some() || ranking.cover.is_some()).then_some(table.len()),
            sort: ranking.column,
            total,
            peak: peak_gflops.map(|gflops| gflops * 1e9),
        })
    }

    pub fn has_times(&self) -> bool {
        self.total.nanoseconds.is_some()
    }

    fn title(&self) -> String {
        match &self.inputs[..] {
            [first, more @ ..] if more.len() > 1 => format!("{first} and {} more", more.len()),
            inputs => inputs.join(" and "),
        }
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
        if let Some(time) = total.nanoseconds {
            let calls = counted(grouped(total.timed_calls), "call");
            let timed = match total.timed_calls == total.calls {
                true => "of all calls".into(),
                false => format!("of the {calls} with a time"),
            };
            totals.push(("Time", duration(time as f64), timed));
        }
        if let Some(rate) = total.rate() {
            let of_peak =
                |peak| format!("{} of the peak, {}", percent(rate, peak), scaled(peak, "FLOP/s"));
            let remark = self.peak.map(of_peak).unwrap_or_default();
            totals.push(("Rate", scaled(rate, "FLOP/s"), remark));
        }
        totals
    }

    fn concentration(&self) -> Option<String> {
        let ([a, b, c], &[few, more, most]) = (COVERS, &self.covers[..]) else { return None };
        let few = counted(grouped(few as u64), "problem");
        let [more, most] = [more as u64, most as u64].map(grouped);
        (self.total.flops > 0)
            .then(|| format!("{a}% of the work is in {few}, {b}% in {more} and {c}% in {most}."))
    }

    /// The quantity behind the Share column: calls or time if sorted by those, otherwise FLOPs.
    fn measure(&self, work: Work) -> f64 {
        (match self.sort.row_value() {
            Some(RowValue::Count) => work.calls,
            Some(RowValue::TotalTime) if self.has_times() => work.nanoseconds.unwrap_or(0),
            _ => work.flops,
        }) as f64
    }

    fn order_label(&self) -> String {
        match self.sort.row_value() {
            Some(RowValue::TotalFlops | RowValue::Share) => "by work".into(),
            Some(RowValue::Count) => "by calls".into(),
            Some(RowValue::TotalTime) if self.has_times() => "by time".into(),
            _ => format!("by {}, with shares of the work", self.sort.name),
        }
    }

    /// The problems that have a `weight`, heaviest first.
    fn heaviest(&self, weight: impl Fn(&Work) -> Option<u128>) -> Vec<&Problem> {
        let mut problems: Vec<_> =
            self.problems.iter().filter(|problem| weight(&problem.work).is_some()).collect();
        problems.sort_by_key(|problem| Reverse(weight(&problem.work)));
        problems
    }

    /// Totals by `group`, heaviest first. Groups that exceed a screenful are merged into one.
    fn split(&self, group: impl Fn(&Problem) -> String) -> Vec<(String, Work)> {
        const MAX_GROUPS: usize = 12;
        let mut groups: AHashMap<_, Work> = AHashMap::new();
        for problem in &self.problems {
            groups.entry(group(problem)).or_default().add(problem.work);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|(a, a_work), (b, b_work)| b_work.flops.cmp(&a_work.flops).then(a.cmp(b)));
        if groups.len() > MAX_GROUPS {
            let mut others = Work::default();
            groups.drain(MAX_GROUPS - 1..).for_each(|(_, work)| others.add(work));
            groups.push(("all others".into(), others));
        }
        groups
    }

    fn splits(&self) -> [(&'static str, Vec<(String, Work)>); 2] {
        [
            ("Type", self.split(Problem::type_name)),
            ("Transposes", self.split(Problem::transpose_letters)),
        ]
    }
}

impl Problem {
    fn of(row: TallyRow<'_>) -> Option<Self> {
        let sums = row.sums()?;
        let &[trans_a, trans_b, m, n, batch, k, a_type, ..] = &row.cells()[..] else { return None };
        let (calls, flops) = (sums.counts.calls, sums.flops);
        let text =
            |cell: Cell| if cell == Cell::Empty { "?".into() } else { cell.text(row.symbols()) };
        let size = |cell| if let Cell::Int(size) = cell { Some(size) } else { None };
        let nanoseconds = sums.total_time();
        let (timed_calls, timed_flops) = nanoseconds.map_or((0, 0), |_| (calls, flops));
        Some(Self {
            transposes: [trans_a, trans_b].map(|cell| text(cell).chars().next().unwrap_or('?')),
            sizes: [m, n, batch, k].map(size),
            a_type: text(a_type),
            work: Work { problems: 1, calls, flops, timed_calls, timed_flops, nanoseconds },
            best: sums.best,
            bytes: sums.bytes,
        })
    }

    fn transpose_letters(&self) -> String {
        String::from_iter(self.transposes)
    }

    fn type_name(&self) -> String {
        self.a_type.to_string()
    }

    fn name(&self) -> String {
        let [m, n, batch, k] = self.sizes.map(or_unknown);
        format!("{} M={m} N={n} B={batch} K={k} {}", self.transpose_letters(), self.type_name())
    }

    /// The rate of the best call, in FLOP/s.
    fn rate(&self) -> Option<f64> {
        self.best.and_then(|best| rate(best.flops, best.nanoseconds.into()))
    }

    fn intensity(&self) -> Option<f64> {
        self.best.filter(|_| self.bytes > 0.0).map(|best| best.flops as f64 / f64::from(self.bytes))
    }
}

impl Work {
    fn of(problems: &[Problem]) -> Self {
        let mut total = Self::default();
        problems.iter().for_each(|problem| total.add(problem.work));
        total
    }

    fn add(&mut self, other: Self) {
        let sum = u128::saturating_add;
        *self = Self {
            problems: self.problems + other.problems,
            calls: sum(self.calls, other.calls),
            flops: sum(self.flops, other.flops),
            timed_calls: sum(self.timed_calls, other.timed_calls),
            timed_flops: sum(self.timed_flops, other.timed_flops),
            nanoseconds: self.nanoseconds.into_iter().chain(other.nanoseconds).reduce(sum),
        };
    }

    fn rate(&self) -> Option<f64> {
        rate(self.timed_flops, self.nanoseconds?)
    }
}

fn rate(flops: u128, nanoseconds: u128) -> Option<f64> {
    (nanoseconds > 0).then(|| flops as f64 * 1e9 / nanoseconds as f64)
}

fn or_unknown(size: Option<i64>) -> String {
    size.map_or("?".into(), |size| size.to_string())
}
