//! The breakdown as a table: its rows by the keys that the user chose, alone or beside another's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ahash::RandomState;
use indexmap::IndexSet;

use super::diff::Change;
use super::step::TracedStep;
use crate::gemm::Cell;
use crate::output::{TableFormat, TextOrCell};
use crate::timeline::{Breakdown, Class, Rank, WorkTime};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BreakdownKey {
    Class,
    Operator,
    Kernel,
    Rank,
}

impl BreakdownKey {
    /// Each with its name and its help.
    pub const ALL: [(Self, &str, &str); 4] = [
        (
            Self::Class,
            "class",
            "gemm, attention, convolution, optimizer, communication, copy, other or idle",
        ),
        (Self::Operator, "operator", "The innermost operator that launched the kernel"),
        (Self::Kernel, "kernel", "The name of the kernel or copy"),
        (Self::Rank, "rank", "The trace's own number, or else its file"),
    ];
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum KeyValue<'a> {
    Name(&'a str),
    Rank(&'a Rank),
}

/// Idle time has no operator or kernel, but stays apart from the kernels that have no operator.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct RowKey<'a> {
    values: Vec<KeyValue<'a>>,
    is_idle: bool,
}

/// A table of some keys, and then of figures.
pub struct BreakdownTable<'a> {
    names: Vec<&'static str>,
    rows: Vec<(RowKey<'a>, Vec<Cell>)>,
    /// Whether it compares two breakdowns, and some row's count differs between them.
    pub has_changed: bool,
}

impl<'a> BreakdownTable<'a> {
    /// The largest wall time comes first.
    pub fn new(breakdown: &'a Breakdown, keys: &[BreakdownKey]) -> Self {
        let keys = &distinct(keys);
        let mut rows = Vec::from_iter(sums(breakdown, keys));
        rows.sort_by_key(|(_, time)| Reverse(time.wall));
        let span: f64 = rows.iter().map(|(_, time)| time.wall as f64).sum();
        let row = |(key, time): (RowKey<'a>, WorkTime)| {
            let [count, total, wall] = key.figures(time);
            (key, vec![count, total, wall, Cell::ratio(100.0 * time.wall as f64, span)])
        };
        let names = names(keys, &["count", "total_us", "wall_us", "wall_share"]);
        Self { names, rows: rows.into_iter().map(row).collect(), has_changed: false }
    }

    /// The largest change of wall time comes first. The change and the speed-up are those of one step on one GPU.
    pub fn diff(sides: [&'a Breakdown; 2], keys: &[BreakdownKey]) -> Self {
        let keys = &distinct(keys);
        let mut rows = BTreeMap::<_, [WorkTime; 2]>::new();
        for (index, side) in sides.into_iter().enumerate() {
            sums(side, keys)
                .into_iter()
                .for_each(|(key, time)| rows.entry(key).or_default()[index] = time);
        }
        let steps = TracedStep::comparable(sides).map(|step| step.gpu_steps);
        let walls =
            |times: &[WorkTime; 2]| [0, 1].map(|index| times[index].wall as f64 / steps[index]);
        let change = |times: &[WorkTime; 2]| (walls(times)[0] - walls(times)[1]).abs();
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|(_, a), (_, b)| change(b).total_cmp(&change(a)));
        let has_changed = rows.iter().any(|(_, [before, after])| before.count != after.count);
        let row = |(key, times): (RowKey<'a>, [WorkTime; 2])| {
            let status = Cell::Symbol(Change::of(times.map(|time| time.count)).name());
            let [before, after] = times.map(|time| key.figures(time));
            let pairs = before.into_iter().zip(after).flat_map(<[Cell; 2]>::from);
            let speedup = match walls(&times) {
                [0.0, _] => Cell::Empty,
                [before, after] => Cell::ratio(before, after),
            };
            (key, [status].into_iter().chain(pairs).chain([speedup]).collect())
        };
        let figures = [
            "status",
            "count_before",
            "count_after",
            "total_us_before",
            "total_us_after",
            "wall_us_before",
            "wall_us_after",
            "speedup",
        ];
        Self {
            names: names(keys, &figures),
            rows: rows.into_iter().map(row).collect(),
            has_changed,
        }
    }

    /// The text of the first `top` rows.
    pub fn text(&self, format: TableFormat, has_header: bool, top: Option<usize>) -> Vec<u8> {
        let mut text =
            if has_header { format.header(&self.names).into_bytes() } else { Vec::new() };
        for (key, cells) in self.rows.iter().take(top.unwrap_or(usize::MAX)) {
            let keys = key.values.iter().map(|value| match value {
                KeyValue::Name(name) => TextOrCell::Text(name),
                KeyValue::Rank(Rank::File(name)) => TextOrCell::Text(name),
                KeyValue::Rank(Rank::Number(number)) => {
                    TextOrCell::Cell(Cell::wide((*number).into()))
                }
            });
            format.write_row(
                &self.names,
                keys.chain(cells.iter().copied().map(TextOrCell::Cell)),
                &mut text,
            );
        }
        text
    }
}

impl RowKey<'_> {
    /// The count, the total time and the wall time.
    fn figures(&self, WorkTime { count, total, wall }: WorkTime) -> [Cell; 3] {
        match self.is_idle {
            true => [Cell::Empty, Cell::Empty, Cell::micros(wall)],
            false => [Cell::wide(count), Cell::micros(total), Cell::micros(wall)],
        }
    }
}

fn distinct(keys: &[BreakdownKey]) -> Vec<BreakdownKey> {
    IndexSet::<_, RandomState>::from_iter(keys.iter().copied()).into_iter().collect()
}

fn names(keys: &[BreakdownKey], figures: &[&'static str]) -> Vec<&'static str> {
    keys.iter()
        .map(|&key| BreakdownKey::ALL[key as usize].1)
        .chain(figures.iter().copied())
        .collect()
}

fn sums<'a>(breakdown: &'a Breakdown, keys: &[BreakdownKey]) -> BTreeMap<RowKey<'a>, WorkTime> {
    let mut sums = BTreeMap::<_, WorkTime>::new();
    for (rank, time) in breakdown.ranks() {
        let work = time.work.iter().map(|(it, &time)| (it.class, &*it.operator, &*it.kernel, time));
        let idle = (Class::Idle, "", "", WorkTime { wall: time.idle, ..WorkTime::default() });
        for (class, operator, kernel, time) in work.chain((time.idle > 0).then_some(idle)) {
            let value = |key: &BreakdownKey| match key {
                BreakdownKey::Class => KeyValue::Name(class.name()),
                BreakdownKey::Operator => KeyValue::Name(operator),
                BreakdownKey::Kernel => KeyValue::Name(kernel),
                BreakdownKey::Rank => KeyValue::Rank(rank),
            };
            // By rank alone, a row is a whole span.
            let is_idle = class == Class::Idle && keys != [BreakdownKey::Rank];
            sums.entry(RowKey { values: keys.iter().map(value).collect(), is_idle })
                .or_default()
                .add(time);
        }
    }
    sums
}
