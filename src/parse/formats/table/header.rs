//! A table's header, and the rows that it gives meaning to.

use bstr::ByteSlice;

use crate::gemm::{Column, Dim, Gemm, Int, Source, Symbol, Symbols};
use crate::parse::damage::{CutCause, Damage, MAX_RECORD_BYTES};
use crate::parse::syntax::arguments::Arguments;
use crate::parse::syntax::fields::{Field, field_named};
use crate::parse::syntax::value;
use crate::text::without_byte_order_mark;

pub struct TableHeader {
    splitter: Splitter,
    roles: Vec<Option<(ColumnRole, &'static str)>>,
    /// Whether it names none but gemmx's own columns.
    pub is_own: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ColumnRole {
    Field(Field),
    Api,
    Options,
    Label,
    Time,
}

impl TableHeader {
    pub fn find(line: &[u8]) -> Option<Self> {
        let line = without_byte_order_mark(line);
        // Most lines are ruled out here, before a reader is built for them.
        let has_word = |letter: &[u8]| {
            line.split(|byte| b",;\t\"".contains(byte))
                .any(|word| word.trim_ascii().eq_ignore_ascii_case(letter))
        };
        if line.len() > MAX_RECORD_BYTES
            || ![b"K", b"M", b"N"].into_iter().all(|letter| has_word(letter))
            || line.contains_str("-Gflops")
        {
            return None;
        }
        b",;\t".iter().find_map(|&delimiter| {
            let mut splitter = Splitter::new(delimiter);
            let names: Vec<_> = splitter
                .split(line)
                .map(|name| name.to_str_lossy().to_lowercase().replace([' ', '-'], "_"))
                .collect();
            let roles: Vec<_> = names.iter().map(|name| role_of(name)).collect();
            let has = |dim| {
                roles.iter().flatten().any(|&(role, _)| role == ColumnRole::Field(Field::Dim(dim)))
            };
            let is_own = names.iter().all(|name| name.is_empty() || Column::find(name).is_some());
            [Dim::M, Dim::N, Dim::K].into_iter().all(has).then_some(Self {
                splitter,
                roles,
                is_own,
            })
        })
    }

    /// Gives no call for an empty row or a total, nor for another header, which takes this one's place.
    pub fn read_row(&mut self, line: &[u8], symbols: &Symbols) -> Result<Option<Gemm>, Damage> {
        if let Some(header) = Self::find(line) {
            *self = header;
            return Ok(None);
        } else if line.len() > MAX_RECORD_BYTES {
            return Err(Damage::TooLong);
        }
        let has_decimal_commas = self.splitter.delimiter != b',';
        let cells: Vec<_> = self.splitter.split(line).collect();
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let is_total = cells.first().is_some_and(|first| first.eq_ignore_ascii_case(b"total"));
        if filled == 0 || is_total {
            return Ok(None);
        } else if filled > self.roles.len() {
            return Err(Damage::SurplusCells);
        } else if let Some((_, before)) = self.roles.iter().skip(cells.len()).flatten().next() {
            return Err(Damage::CutShort { by: CutCause::EndOfLine, before });
        }
        let mut row = TableRow {
            arguments: Arguments::new(symbols),
            api: None,
            label: None,
            time: Int::UNKNOWN,
        };
        for (&(role, name), cell) in
            self.roles.iter().zip(cells).filter_map(|(a, b)| Some((a.as_ref()?, b)))
        {
            let is_real = matches!(role, ColumnRole::Time | ColumnRole::Field(Field::Scalar(_)));
            row.set(
                role,
                name,
                &if is_real && has_decimal_commas { cell.replace(",", ".") } else { cell.into() },
            )?;
        }
        row.arguments.check_sizes()?;
        let gemm = row.arguments.gemm(Source::Csv, Symbol::GEMM);
        let gemm = Gemm {
            api: row.api,
            label: row.label.unwrap_or(gemm.label),
            nanoseconds: row.time,
            ..gemm
        };
        if gemm.has_lost_name() { Err(Damage::TooManyNames) } else { Ok(Some(gemm)) }
    }
}

/// Takes a name in lower case, with `_` between its words.
fn role_of(name: &str) -> Option<(ColumnRole, &'static str)> {
    let field = |name: &str| {
        field_named(name.as_bytes()).map(|(field, name)| (ColumnRole::Field(field), name))
    };
    match name {
        "api_type" => Some((ColumnRole::Api, "api_type")),
        "options" => Some((ColumnRole::Options, "options")),
        "source" => Some((ColumnRole::Label, "source")),
        "time_us" => Some((ColumnRole::Time, "time_us")),
        "count" | "counts" => Some((ColumnRole::Field(Field::Count), "count")),
        "b" => field("batch_count"),
        "input_type" => field("precision"),
        "output_type" => field("c_type"),
        "r" | "solution_index" => None,
        _ => {
            let joined = name.replace('_', "");
            field(name).or_else(|| field(&joined)).or_else(|| field(Column::find(&joined)?.name))
        }
    }
}

struct TableRow<'a> {
    arguments: Arguments<'a>,
    api: Option<Symbol>,
    label: Option<Symbol>,
    time: Int,
}

impl TableRow<'_> {
    fn set(&mut self, role: ColumnRole, name: &'static str, cell: &[u8]) -> Result<(), Damage> {
        let bad = |wanted| Damage::bad_value(name, cell, wanted);
        let symbols = self.arguments.symbols;
        match (role, cell) {
            (ColumnRole::Field(Field::Dim(dim)), b"") => self.arguments.dims[dim] = Int::UNKNOWN,
            (ColumnRole::Field(Field::ComputeType), b"") => {
                self.arguments.compute_type = Some(Symbol::UNKNOWN)
            }
            (ColumnRole::Field(Field::Count), b"") => return Err(Damage::NoValue(name)),
            // Stand-ins read back as absent.
            (_, b"") | (ColumnRole::Field(Field::ComputeType), b"none") => {}
            (ColumnRole::Field(Field::Dim(dim)), b"1") if Dim::STRIDES.contains(&dim) => {}
            // pandas writes whole numbers so in a column that has a gap.
            (
                ColumnRole::Field(field @ (Field::Dim(_) | Field::Count)),
                [whole @ .., b'.', b'0'],
            ) => {
                self.arguments.set(field, name, whole)?;
            }
            (ColumnRole::Field(Field::Transpose(_)), [_, _, ..]) => return Err(bad("N, T or C")),
            (ColumnRole::Field(field), _) => self.arguments.set(field, name, cell)?,
            (ColumnRole::Api, _) => {
                self.api = Some(
                    symbols.intern_name(&cell.to_ascii_lowercase()).ok_or_else(|| bad("a name"))?,
                )
            }
            (ColumnRole::Options, _) => self
                .arguments
                .options
                .set_words(cell, symbols)
                .ok_or_else(|| bad("name=value words"))?,
            (ColumnRole::Time, _) => self.time = value::nanoseconds(cell, 1e3, name)?,
            (ColumnRole::Label, _) => {
                self.label = Some(value::label(cell, symbols).ok_or_else(|| bad("a name"))?)
            }
        }
        Ok(())
    }
}

/// Splits one line into its cells, without their quotes and the blanks around them.
struct Splitter {
    delimiter: u8,
    reader: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self { delimiter, reader, bytes: Vec::new(), ends: Vec::new() }
    }

    fn split(&mut self, line: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.bytes.resize(line.len() + 1, 0);
        self.ends.resize(line.len() + 2, 0);
        self.reader.reset();
        let line = line.trim_end_with(|end| matches!(end, '\r' | '\n'));
        let (_, _, _, mut cells) = self.reader.read_record(line, &mut self.bytes, &mut self.ends);
        // Empty input ends the last cell.
        cells += self.reader.read_record(b"", &mut [], &mut self.ends[cells..]).3;
        let (bytes, ends) = (&self.bytes, &self.ends[..cells]);
        std::iter::once(&0)
            .chain(ends)
            .zip(ends)
            .map(|(&start, &end)| bytes[start..end].trim_ascii())
    }
}
