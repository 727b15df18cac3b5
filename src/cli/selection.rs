//! The flags that choose columns, rows and their order, and their help.

use crate::gemm::{COLUMNS, Column, RowValue, Source, Symbols};
use crate::query::{QueryError, parse_condition};
use crate::tally::{Condition, Percentage, Ranking, Selection};

/// What a row is, for the commands that print their rows as they are.
#[derive(clap::Args)]
#[command(next_help_heading = "Choosing rows")]
pub struct ColumnArgs {
    /// Show these columns and presets; rows are distinct on them [default: classic]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = columns)]
    pub columns: Vec<Columns>,

    /// Add the count column
    #[arg(short, long)]
    pub count: bool,

    /// Print a row for every record, repeats included
    #[arg(long)]
    pub all: bool,
}

/// Which rows to keep, and their order.
#[derive(clap::Args)]
#[command(next_help_heading = "Choosing rows")]
pub struct SelectionArgs {
    /// Keep what matches, such as 'M>=1024' or 'a_type=f16_r,bf16_r'; repeat to require several
    #[arg(long = "where", value_name = "CONDITION", value_parser = condition)]
    conditions: Vec<String>,

    /// Put the largest first [default with --top and --cover: total_flops]
    #[arg(long, value_name = "COLUMN", value_parser = crate::query::column)]
    sort: Option<&'static Column>,

    /// Keep the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Keep the fewest rows that hold this share of the sort column
    #[arg(long, value_name = "PERCENT", value_parser = portion)]
    cover: Option<Percentage>,
}

/// One column, or a preset's.
#[derive(Clone)]
pub struct Columns(Vec<&'static Column>);

impl Columns {
    /// Each column once, or else the `usual` preset.
    pub fn flatten(lists: &[Self], usual: &str) -> Vec<&'static Column> {
        let mut columns = Vec::new();
        for &column in lists.iter().flat_map(|list| &list.0) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        if columns.is_empty() { Column::list(usual) } else { columns }
    }
}

impl ColumnArgs {
    /// Fails for flags that do not go together.
    pub fn query(&self, selection: &SelectionArgs) -> Result<Selection, String> {
        let mut columns = Columns::flatten(&self.columns, "classic");
        let count = Column::find("count").filter(|count| self.count && !columns.contains(count));
        columns.extend(count);
        selection.narrow(Selection { all_records: self.all, ..Selection::distinct(columns) })
    }
}

impl SelectionArgs {
    /// Adds the conditions and the order. Fails for flags that do not go together.
    pub fn narrow(&self, query: Selection) -> Result<Selection, String> {
        let by_default =
            Column::find("total_flops").filter(|_| self.top.is_some() || self.cover.is_some());
        let ranking = self.sort.or(by_default).map(|column| Ranking {
            column,
            cover: self.cover,
            top: self.top,
        });
        let is_a_sum = |ranking: Ranking| {
            matches!(
                ranking.column.row_value(),
                Some(RowValue::Count | RowValue::TotalFlops | RowValue::TotalTime)
            )
        };
        if self.cover.is_some() && !ranking.is_some_and(is_a_sum) {
            return Err("--cover needs a sum to sort by: count, total_flops or total_us".into());
        }
        let query = Selection {
            conditions: conditions(&self.conditions, &query.symbols)?,
            ranking: ranking.or(query.ranking),
            ..query
        };
        check(&query).map(|()| query)
    }
}

pub fn check(query: &Selection) -> Result<(), String> {
    if query.uses(&[RowValue::Line]) && !query.all_records {
        return Err("the line column needs --all, since a distinct row has many lines".into());
    }
    Ok(())
}

/// The part of `--help` that lists the columns and the sources.
pub fn help() -> String {
    let columns: String =
        COLUMNS.iter().map(|column| format!("  {:13} {}\n", column.name, column.about)).collect();
    let preset = |name: &str| {
        let columns = Column::preset(name).unwrap_or_default();
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        format!("  {name:13} {}\n", names.join(", "))
    };
    let sources: Vec<_> = Source::names().collect();
    format!(
        "Columns:\n{columns}\nPresets:\n{}\nSources:\n  {}",
        Column::PRESETS.map(preset).concat(),
        sources.join(", ")
    )
}

pub fn columns(name: &str) -> Result<Columns, QueryError> {
    crate::query::columns(name).map(Columns)
}

fn portion(text: &str) -> Result<Percentage, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.and_then(Percentage::new).ok_or("expected a percentage above 0 and at most 100")
}

/// Checks a condition early, so that clap reports a bad one with its flag.
pub fn condition(text: &str) -> Result<String, QueryError> {
    parse_condition(text, &Symbols::default()).map(|_| text.into())
}

pub fn conditions(texts: &[String], symbols: &Symbols) -> Result<Vec<Condition>, String> {
    texts.iter().map(|text| parse_condition(text, symbols).map_err(|it| it.to_string())).collect()
}
