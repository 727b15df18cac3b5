//! Finds columns, presets and sources by the names that users give, in any letter case.

use ahash::AHashSet;

use super::QueryError;
use crate::gemm::{COLUMNS, Column, Source};

pub fn column(name: &str) -> Result<&'static Column, QueryError> {
    let names = COLUMNS.iter().map(|column| column.name);
    Column::find(name.trim()).ok_or_else(|| unknown("column", name.trim(), names))
}

/// A preset's columns, or the one column of this name.
pub fn columns(name: &str) -> Result<Vec<&'static Column>, QueryError> {
    let names = COLUMNS.iter().map(|column| column.name).chain(Column::PRESETS);
    Column::named(name.trim()).ok_or_else(|| unknown("column or preset", name.trim(), names))
}

/// Each column of the lists once, in order.
pub fn distinct_columns(lists: &[Vec<&'static Column>]) -> Vec<&'static Column> {
    let mut seen = AHashSet::new();
    lists.concat().into_iter().filter(|column| seen.insert(column.name)).collect()
}

/// The source of this name or, for a name such as `rocblas`, all the sources of that library.
pub fn sources(name: &str) -> Result<Vec<&'static str>, QueryError> {
    let named = |part: fn(&'static str) -> &'static str| {
        let found = Source::names().filter(|&known| part(known).eq_ignore_ascii_case(name.trim()));
        Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let library = |source: &'static str| source.split('-').next().unwrap_or(source);
    let all_names = || Source::names().chain(Source::names().map(library));
    named(|source| source)
        .or_else(|| named(library))
        .ok_or_else(|| unknown("source", name, all_names()))
}

fn unknown(
    what: &'static str,
    name: &str,
    known: impl Iterator<Item = &'static str>,
) -> QueryError {
    let likeness = |known: &str| {
        strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase())
    };
    let nearest = known.min_by(|a, b| likeness(b).total_cmp(&likeness(a))).unwrap_or_default();
    QueryError::UnknownName { what, name: name.into(), nearest }
}
