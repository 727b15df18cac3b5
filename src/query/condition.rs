//! Conditions as users write them, such as `M>=1024` or `a_type=f16_r,bf16_r`.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::{QueryError, names};
use crate::gemm::{Bound, Cell, Column, OptionKey, Options, Symbols, ValueType};
use crate::parse;
use crate::tally::Condition;
use crate::text::excerpt;

/// How much of a condition a message shows.
const MAX_SHOWN_BYTES: usize = 100;

const OPERATOR_LETTERS: [char; 4] = ['=', '!', '<', '>'];

/// Parses a condition. Any text in it is entered in `symbols`, which the run must share.
pub fn parse_condition(text: &str, symbols: &Symbols) -> Result<Condition, QueryError> {
    let invalid = |reason: &str| Err(QueryError::Invalid(reason.into()));
    let (name, rest) = text.split_at(text.find(OPERATOR_LETTERS).unwrap_or(text.len()));
    let operator = &rest[..rest.len() - rest.trim_start_matches(OPERATOR_LETTERS).len()];
    // In `file=<stdin>`, the `<` belongs to the value.
    let operator = operator.strip_suffix('<').filter(|it| it.ends_with('=')).unwrap_or(operator);
    let orders: &[_] = match operator {
        "=" | "==" | "!=" => &[Equal],
        "<" => &[Less],
        "<=" => &[Less, Equal],
        ">" => &[Greater],
        ">=" => &[Greater, Equal],
        _ => return invalid("expected COLUMN OP VALUE, where OP is one of = != < <= > >="),
    };
    let column = names::column(name)?;
    let (mut values, mut option_keys) = (Vec::new(), Vec::new());
    for text in rest[operator.len()..].split(',').map(str::trim) {
        match column.values {
            ValueType::Sources if !text.is_empty() => values.extend(
                names::sources(text)?.into_iter().map(|it| Cell::Symbol(symbols.intern(it))),
            ),
            ValueType::Options if let Some(key) = OptionKey::find(&text.to_lowercase()) => {
                option_keys.push(key)
            }
            // A log may also have a type of the very name that people use for another.
            ValueType::Types if let Some(usual) = parse::usual_type(text.as_bytes()) => {
                values.extend(cell(column, text, symbols).into_iter().chain([Cell::Symbol(usual)]))
            }
            _ => values.push(cell(column, text, symbols)?),
        }
    }
    if orders != [Equal] && column.values != ValueType::Numbers {
        return invalid(&format!("{} holds text, which takes only = and !=", column.name));
    } else if orders != [Equal] && values.len() > 1 {
        return invalid("only = and != take a list of values");
    }
    let text = excerpt(text.as_bytes(), MAX_SHOWN_BYTES);
    Ok(Condition { text, column, orders, values, option_keys, is_negated: operator == "!=" })
}

/// The cell of `column` that `text` stands for.
fn cell(column: &Column, text: &str, symbols: &Symbols) -> Result<Cell, QueryError> {
    let (bytes, lower_case) = (text.as_bytes(), text.to_lowercase());
    let cell = match column.values {
        ValueType::Numbers => (text.parse().ok().map(Cell::Int))
            .or_else(|| text.parse().ok().map(Cell::wide))
            .or_else(|| parse::scalar(bytes).map(Cell::from)),
        ValueType::Transposes => {
            parse::transpose(bytes).map(|letter| Cell::Symbol(letter.symbol()))
        }
        ValueType::Types => {
            let known =
                parse::data_type(lower_case.as_bytes(), symbols).filter(|it| it.is_built_in());
            known.or_else(|| parse::data_type(bytes, symbols)).map(Cell::Symbol)
        }
        ValueType::Sources | ValueType::Functions => {
            Some(Cell::Symbol(symbols.intern(&lower_case)))
        }
        ValueType::Bounds => {
            let mut bounds = Bound::ALL.map(Bound::symbol).into_iter();
            bounds.find(|bound| bound.built_in_text() == lower_case).map(Cell::Symbol)
        }
        ValueType::Kernels => symbols.intern_kernel(bytes).map(Cell::Symbol),
        ValueType::Files => Some(Cell::File(symbols.intern_file(text.into()))),
        // Text that is no list of options is allowed, and matches no cell.
        ValueType::Options => {
            Some(Cell::Options(Options::from_text(text, symbols).unwrap_or_default()))
        }
    };
    let error = || QueryError::Invalid(format!("'{text}' is no value of {}", column.name));
    cell.filter(|_| !text.is_empty()).ok_or_else(error)
}
