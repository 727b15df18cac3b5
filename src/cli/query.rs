//! The flags that choose columns, rows and their order, and their help.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::gemm::{COLUMNS, Cell, Column, RowValue, Scalar, Source, Symbol, ValueType};
use crate::parse;
use crate::tally::{Condition, Percentage, Query, Ranking};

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
    conditions: Vec<Condition>,

    /// Put the largest first [default with --top and --cover: total_flops]
    #[arg(long, value_name = "COLUMN", value_parser = column)]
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
    pub fn query(&self, selection: &SelectionArgs) -> Result<Query, String> {
        let mut columns = Columns::flatten(&self.columns, "classic");
        let count = Column::find("count").filter(|count| self.count && !columns.contains(count));
        columns.extend(count);
        selection.narrow(Query { all_records: self.all, ..Query::distinct(columns) })
    }
}

impl SelectionArgs {
    /// Adds the conditions and the order. Fails for flags that do not go together.
    pub fn narrow(&self, query: Query) -> Result<Query, String> {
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
        let query = Query {
            conditions: self.conditions.clone(),
            ranking: ranking.or(query.ranking),
            ..query
        };
        check(&query).map(|()| query)
    }
}

pub fn check(query: &Query) -> Result<(), String> {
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

pub fn columns(name: &str) -> Result<Columns, String> {
    let name = name.trim();
    let found = Column::named(name);
    let names = COLUMNS.iter().map(|column| column.name).chain(Column::PRESETS);
    found.map(Columns).ok_or_else(|| unknown("column or preset", name, names))
}

fn column(name: &str) -> Result<&'static Column, String> {
    Column::find(name.trim())
        .ok_or_else(|| unknown("column", name.trim(), COLUMNS.iter().map(|column| column.name)))
}

pub fn source(name: &str) -> Result<&'static str, String> {
    let found = Source::names().find(|known| known.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| unknown("source", name, Source::names()))
}

fn unknown(what: &str, name: &str, known: impl Iterator<Item = &'static str>) -> String {
    let likeness = |known: &str| {
        strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase())
    };
    let nearest = known.min_by(|a, b| likeness(b).total_cmp(&likeness(a))).unwrap_or_default();
    format!("no {what} is named '{name}'; did you mean '{nearest}'? --help lists them all")
}

fn portion(text: &str) -> Result<Percentage, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent
        .and_then(Percentage::from_percent)
        .ok_or("expected a percentage above 0 and at most 100")
}

pub fn condition(text: &str) -> Result<Condition, String> {
    let (name, rest) = text.split_at(text.find(['=', '!', '<', '>']).unwrap_or(text.len()));
    let (operator, values) =
        rest.split_at(rest.len() - rest.trim_start_matches(['=', '!', '<', '>']).len());
    // `<stdin>` is a file's name.
    let (operator, values) =
        match operator.strip_suffix('<').filter(|operator| operator.ends_with('=')) {
            Some(operator) => (operator, &rest[operator.len()..]),
            None => (operator, values),
        };
    let orders: &[_] = match operator {
        "=" | "==" | "!=" => &[Equal],
        "<" => &[Less],
        "<=" => &[Less, Equal],
        ">" => &[Greater],
        ">=" => &[Greater, Equal],
        _ => return Err("expected COLUMN OP VALUE, where OP is one of = != < <= > >=".into()),
    };
    let column = column(name)?;
    let values: Vec<_> =
        values.split(',').map(|text| value(column, text.trim())).collect::<Result<_, _>>()?;
    if orders != [Equal] && column.values != ValueType::Numbers {
        return Err(format!("{} holds text, which takes only = and !=", column.name));
    } else if orders != [Equal] && values.len() > 1 {
        return Err("only = and != take a list of values".into());
    }
    Ok(Condition { column, orders, values, is_negated: operator == "!=" })
}

/// A value as the column's cells would hold it.
fn value(column: &Column, text: &str) -> Result<Cell, String> {
    let word = |word: Option<Symbol>| word.filter(|_| !text.is_empty()).map(Cell::Symbol);
    let cell = match column.values {
        ValueType::Numbers => (text.parse().ok().map(Cell::Int))
            .or_else(|| text.parse().ok().map(Cell::wide))
            .or_else(|| {
                parse::complex(text.as_bytes())
                    .map(|(real, imaginary)| Scalar::new(real, imaginary.unwrap_or(0.0)).into())
            }),
        ValueType::Transposes => word(parse::transpose(text.as_bytes())),
        ValueType::Types => {
            let lower_case =
                parse::data_type(text.to_lowercase().as_bytes()).filter(|name| name.is_known());
            word(lower_case.or_else(|| parse::data_type(text.as_bytes())))
        }
        ValueType::Sources => word(Symbol::of_text(source(text)?)),
        ValueType::Text => word(
            Symbol::of_text(&text.to_lowercase())
                .filter(|name| name.is_known())
                .or_else(|| Symbol::of_text(text)),
        ),
    };
    cell.ok_or_else(|| format!("'{text}' is no value of {}", column.name))
}
