//! The report's tables, as cells that the terminal and the page each lay out in their own way.

use super::Report;
use super::problem::{Totals, or_unknown};
use super::weights::WeightMatrix;
use crate::text::units::{duration, grouped, percent, scaled};

#[derive(Default)]
pub struct Grid {
    pub headings: Vec<&'static str>,
    /// Each row's cells, and the share that its bar shows.
    pub rows: Vec<(Vec<GridCell>, f64)>,
}

pub struct GridCell {
    pub text: String,
    pub kind: GridValue,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GridValue {
    /// A word, such as a type.
    Name,
    /// A name that may be long, such as an operator's.
    Text,
    /// A number that the text gives in full.
    Exact(f64),
    Rounded(f64),
    Unknown,
}

/// The groups of columns that a list of problems has after their shapes and calls.
#[derive(Clone, Copy)]
pub struct ColumnGroups {
    pub work: bool,
    pub times: bool,
}

type Cells = Vec<(&'static str, GridCell)>;

impl Grid {
    pub fn largest_share(&self) -> f64 {
        self.rows.iter().map(|&(_, share)| share).fold(f64::MIN_POSITIVE, f64::max)
    }

    pub(super) fn push(&mut self, cells: Cells, share: f64) {
        let row;
        (self.headings, row) = cells.into_iter().unzip();
        self.rows.push((row, if share.is_finite() { share } else { 0.0 }));
    }
}

impl GridCell {
    pub(super) fn text(text: &str) -> Self {
        Self { text: text.into(), kind: GridValue::Text }
    }

    pub(super) fn duration(nanoseconds: f64) -> Self {
        rounded(Some(nanoseconds), duration)
    }

    pub(super) fn share(part: f64, whole: f64) -> Self {
        rounded(Some(part), |part| percent(part, whole))
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self.kind, GridValue::Name | GridValue::Text)
    }
}

impl Report<'_> {
    /// A table of the problems that have these `ranks`, with each one's share of the total by `measure`.
    pub(super) fn list(
        &self,
        ranks: impl Iterator<Item = usize>,
        columns: ColumnGroups,
        measure: impl Fn(Totals) -> f64,
    ) -> Grid {
        let (mut grid, mut running, whole) =
            (Grid::default(), Totals::default(), measure(self.total));
        for problem in ranks.map(|rank| self.problems.get(rank)) {
            let work = problem.work;
            running.add(work);
            let mut cells = vec![("Op", name(problem.transpose_letters()))];
            cells.extend(["M", "N", "B", "K"].into_iter().zip(problem.sizes.map(size)));
            cells.extend([("Type", name(problem.type_name())), ("Calls", count(work.calls))]);
            if columns.work {
                cells.push(("Work", flops(work)));
            }
            if columns.times && self.leads_with_time() {
                if columns.work {
                    cells.push((
                        "Each",
                        marked(
                            work,
                            Some(work.time() / work.time_sums.calls as f64)
                                .filter(|it| it.is_finite()),
                            duration,
                        ),
                    ));
                }
                self.push_times(work, work.rate(), &mut cells);
                self.push_bound(work, false, &mut cells);
            } else if columns.times {
                let best = problem.best.map(|best| best.nanoseconds as f64);
                cells.push(("Best", rounded(best, duration)));
                self.push_times(work, problem.best_rate(), &mut cells);
            }
            cells.push(("Share", GridCell::share(measure(work), whole)));
            cells.push(("Running", GridCell::share(measure(running), whole)));
            grid.push(cells, measure(work) / whole);
        }
        grid
    }

    /// The heading and the table of the split by type. `None` if there is only one type.
    pub(super) fn type_grid(&self) -> Option<(&'static str, Grid)> {
        let (mut grid, whole) = (Grid::default(), self.weight(&self.total) as f64);
        for (group, work) in self.types() {
            let mut cells = vec![("Type", name(group)), ("Problems", count(work.problems.into()))];
            cells.extend([("Calls", count(work.calls)), ("Work", flops(work))]);
            if self.has_times() {
                self.push_times(work, work.rate(), &mut cells);
            }
            let part = self.weight(&work) as f64;
            cells.push(("Share", GridCell::share(part, whole)));
            grid.push(cells, part / whole);
        }
        let heading = if self.leads_with_time() { "Time by type" } else { "Work by type" };
        (grid.rows.len() > 1).then_some((heading, grid))
    }

    pub(super) fn weight_grid(&self, matrices: &[WeightMatrix<'_>]) -> Grid {
        let (mut grid, whole) = (Grid::default(), self.total.time());
        for &WeightMatrix { first, n_range: [least, most], work } in matrices {
            let [m, _, _, k] = first.sizes.map(size);
            let range = GridCell {
                text: format!("{least} to {most}"),
                kind: GridValue::Rounded(most as f64),
            };
            let mut cells = vec![
                ("Op", name(first.transpose_letters())),
                ("M", m),
                ("K", k),
                ("Type", name(first.type_name())),
            ];
            cells.extend([
                ("N", range),
                ("Problems", count(work.problems.into())),
                ("Calls", count(work.calls)),
            ]);
            cells.push(("Time", time(work)));
            self.push_bound(work, true, &mut cells);
            cells.push(("Share", GridCell::share(work.time(), whole)));
            grid.push(cells, work.time() / whole);
        }
        grid
    }

    fn push_times(&self, work: Totals, rate: Option<f64>, cells: &mut Cells) {
        cells.push(("Time", time(work)));
        cells.push(("FLOP/s", marked(work, rate, |rate| scaled(rate, ""))));
        cells
            .extend(self.peak.map(|peak| ("Peak", marked(work, rate, |rate| percent(rate, peak)))));
    }

    /// Adds the main limit, if there is a GPU, and perhaps the share of the time that it holds for.
    fn push_bound(&self, work: Totals, with_share: bool, cells: &mut Cells) {
        let text = work.main_bound().map_or("-".into(), |bound| {
            let share = 100.0 * work.nanoseconds_by_bound[bound as usize] / work.time();
            let name = bound.symbol().built_in_text();
            if with_share { format!("{name} {share:.0}%") } else { name.into() }
        });
        cells.extend(self.gpu().map(|_| ("Bound", name(text))));
    }
}

fn name(text: String) -> GridCell {
    GridCell { text, kind: GridValue::Name }
}

fn size(size: Option<i64>) -> GridCell {
    let kind = size.map_or(GridValue::Unknown, |size| GridValue::Exact(size as f64));
    GridCell { text: or_unknown(size), kind }
}

fn count(number: u128) -> GridCell {
    GridCell { text: grouped(number), kind: GridValue::Exact(number as f64) }
}

fn flops(work: Totals) -> GridCell {
    rounded(Some(work.flops as f64), |flops| scaled(flops, "FLOP"))
}

fn time(work: Totals) -> GridCell {
    marked(work, work.nanoseconds().map(|time| time as f64), duration)
}

/// A figure that follows from the time of `work`, and so may be an estimate.
fn marked(work: Totals, value: Option<f64>, to_text: impl Fn(f64) -> String) -> GridCell {
    rounded(value, |value| work.marked(to_text(value)))
}

fn rounded(value: Option<f64>, to_text: impl Fn(f64) -> String) -> GridCell {
    GridCell {
        text: value.map_or("-".into(), to_text),
        kind: value.map_or(GridValue::Unknown, GridValue::Rounded),
    }
}
