//! Maps a table's columns to fields, and converts its rows to calls.

use bstr::ByteSlice;

use super::names::{ColumnRole, NamedRole, is_passed_over_safely, roles_of};
use crate::gemm::{
    AiterFamily, Column, Devices, Dim, Gemm, Int, Source, SourceKind, Symbol, Symbols, Transpose,
};
use crate::parse::damage::{CutCause, MAX_RECORD_BYTES};
use crate::parse::formats::aiter::{AiterColumns, assume_linear_layer};
use crate::parse::syntax::{Arguments, Field, value};
use crate::parse::{Damage, Real, Role, Slot};
use crate::text::{CsvRow, excerpt, without_byte_order_mark};

/// A message names at most this many columns, and shows this much of each name.
const MAX_NAMES_SHOWN: usize = 12;
const MAX_NAME_BYTES: usize = 40;

pub struct TableHeader {
    pub separator: u8,
    /// The names of the columns, in lower case and with `_` between their words.
    names: Vec<String>,
    roles: Vec<Option<NamedRole>>,
    /// Set for one of aiter's tables, and then used in place of `roles`.
    aiter: Option<AiterColumns>,
    source: Source,
    is_row_major: bool,
    /// The names of the unknown columns, as a message shows them.
    unknown_names: Vec<String>,
    /// Whether gemmx could have written it, as a table or as an export.
    pub is_own: bool,
}

/// A row's call, and the time of all the calls that it stands for.
pub struct TableCall {
    pub gemm: Gemm,
    pub total_nanoseconds: Option<u64>,
    /// The name of the device that the row was timed on.
    pub device: Option<String>,
}

/// Two headers of one input are equal if their rows are read alike.
impl PartialEq for TableHeader {
    fn eq(&self, other: &Self) -> bool {
        (self.separator, &self.names, self.roles.len())
            == (other.separator, &other.names, other.roles.len())
    }
}

impl TableHeader {
    /// The `separator` of a header that was made from the keys of a line of JSON.
    pub const JSON: u8 = b'{';
    /// The header that starts with `text`, if that names M, N and K. Several lines must be one row.
    pub fn find(text: &[u8]) -> Option<Self> {
        let text = without_byte_order_mark(text);
        // This test is cheap, and rules out nearly every line.
        let has_word = |letter: &[u8]| {
            let mut words = text.split(|byte| b",;\t\"".contains(byte));
            words.any(|word| word.trim_ascii().eq_ignore_ascii_case(letter))
        };
        let has_sizes = text.len() <= MAX_RECORD_BYTES
            && memchr::memchr2(b'K', b'k', text).is_some()
            && [b"K", b"M", b"N"].iter().all(|it| has_word(*it));
        // A benchmark's result is a log record, unless a spreadsheet has changed its header.
        if !has_sizes || (text.contains_str("-Gflops") && text.contains_str("transA,transB,")) {
            return None;
        }
        let mut row = CsvRow::default();
        b",;\t".iter().find_map(|&separator| {
            let mut lines = lines(text);
            let mut is_complete = row.start(lines.next()?, separator);
            for line in lines {
                if is_complete {
                    return None;
                }
                is_complete = row.add_line(line, separator);
                if row.misquoted_column.is_some() {
                    return None;
                }
            }
            let mut header = Self::of(&row, separator)?;
            // A cell whose quote is still open is a column too.
            header.roles.extend((!is_complete).then_some(None));
            Some(header)
        })
    }

    /// The header in `row`, if it names M, N and K.
    pub fn of(row: &CsvRow, separator: u8) -> Option<Self> {
        let names =
            row.values().map(|it| it.to_str_lossy().to_lowercase().replace([' ', '-'], "_"));
        let names: Vec<_> = names.collect();
        let is_own = names.iter().all(|name| name.is_empty() || Column::find(name).is_some());
        let roles = roles_of(&names);
        let unknown =
            (0..names.len()).filter(|&i| roles[i].is_none() && !is_passed_over_safely(&names[i]));
        let unknown_names = unknown.map(|i| excerpt(row.value(i), MAX_NAME_BYTES)).collect();
        let header = Self {
            separator,
            names,
            roles,
            aiter: None,
            source: Source::Csv,
            is_row_major: false,
            unknown_names,
            is_own,
        };
        [Dim::M, Dim::N, Dim::K]
            .into_iter()
            .all(|dim| header.has_field(Field::Dim(dim)))
            .then_some(header)
    }

    /// Decides whether the table is row-major, from its columns, its file's name and the user's word.
    pub fn of_input(mut self, path: &str, is_row_major: bool) -> Self {
        if !self.has_transposes() {
            self.aiter = AiterColumns::of(&self.names, path);
        }
        let is_column_major = self.has(ColumnRole::Api) || self.has(ColumnRole::Label);
        let is_named_so = AiterFamily::of_file(path).is_some() && !self.has_transposes();
        self.is_row_major = (is_row_major || is_named_so) && !is_column_major;
        if let Some(aiter) = &self.aiter {
            self.is_own = aiter.source.kind() == SourceKind::LookUps;
        }
        self.source = match &self.aiter {
            Some(aiter) => aiter.source,
            None if self.has(ColumnRole::Device) && !self.has_count() => Source::TorchBench,
            None => Source::Csv,
        };
        self
    }

    pub fn source(&self) -> Source {
        self.source
    }

    fn has_transposes(&self) -> bool {
        self.has_field(Field::Transpose(0)) || self.has_field(Field::Transpose(1))
    }

    /// A note that names the unknown columns, if one of them could be something that the table lacks.
    pub fn unread_columns(&self) -> Option<String> {
        let has_type = [Field::Precision, Field::Type(0)].into_iter().any(|it| self.has_field(it));
        let needs = [
            ("TransA", self.has_field(Field::Transpose(0))),
            ("TransB", self.has_field(Field::Transpose(1))),
            ("B", self.has_field(Field::Dim(Dim::Batch))),
            ("a_type", has_type),
            ("count", self.has_count()),
        ];
        let lacking: Vec<_> =
            needs.into_iter().filter(|(_, has)| !has).map(|(name, _)| name).collect();
        let shown = &self.unknown_names[..self.unknown_names.len().min(MAX_NAMES_SHOWN)];
        let more = if shown.len() < self.unknown_names.len() { " and more" } else { "" };
        (!shown.is_empty() && !lacking.is_empty() && self.aiter.is_none()).then(|| {
            format!(
                "passed over the unknown columns {}{more}; rename any that holds what the table lacks: {}",
                shown.join(", "),
                lacking.join(", ")
            )
        })
    }

    fn has_field(&self, field: Field) -> bool {
        self.has(ColumnRole::Field(field))
    }

    pub fn has_count(&self) -> bool {
        self.has_field(Field::Count)
    }

    fn has(&self, role: ColumnRole) -> bool {
        self.roles.iter().flatten().any(|&(known, _)| known == role)
    }

    /// Lists the slots of a row's `cell`, which is at offset `start` in its line.
    pub fn list_slots(&self, column: usize, cell: &[u8], start: usize, slots: &mut Vec<Slot>) {
        let start = start + cell.len() - cell.trim_ascii_start().len();
        let cell = cell.trim_ascii();
        let span = start..start + cell.len();
        let has_role =
            |role| self.roles.iter().flatten().filter(|(it, _)| *it == role).count() == 1;
        match self.roles.get(column) {
            // The sizes of a row-major table go to several dims, and such tables are short.
            _ if self.aiter.is_some() || self.is_row_major => {}
            Some(None) => Slot::list_unused(cell, start, slots),
            // A stride of 1 stands for none, and in JSON a batch count of 1 changes what `null` means.
            Some(Some((ColumnRole::Field(Field::Dim(dim)), _)))
                if cell.len() == 1
                    && (Dim::STRIDES.contains(dim)
                        || (*dim == Dim::Batch && self.separator == Self::JSON)) => {}
            Some(&Some((role @ ColumnRole::Field(field), _))) if has_role(role) => {
                slots.extend(Slot::of(field, span))
            }
            Some(Some((ColumnRole::Time, _))) if has_role(ColumnRole::Time) => {
                slots.push(Slot { span, role: Role::Real(Real::Time(1_000)) })
            }
            _ => {}
        }
    }

    /// The call in a row below this header. An empty row and a row of totals have none.
    pub fn call(&self, cells: &CsvRow, symbols: &Symbols) -> Result<Option<TableCall>, Damage> {
        let (filled, has_decimal_commas) = (cells.filled_width(), b";\t".contains(&self.separator));
        let is_needed =
            |(role, _): &&_| !matches!(role, ColumnRole::Kernel | ColumnRole::TotalTime);
        if filled == 0 || cells.value(0).eq_ignore_ascii_case(b"total") {
            return Ok(None);
        } else if filled > self.roles.len() {
            return Err(Damage::SurplusCells);
        } else if let Some(aiter) = &self.aiter {
            let gemm = aiter.call(cells, has_decimal_commas, symbols)?;
            return TableCall::new(gemm, None, None);
        } else if let Some((_, before)) =
            self.roles.iter().skip(cells.width()).flatten().find(is_needed)
        {
            return Err(Damage::CutShort { by: CutCause::EndOfLine, before });
        }
        let arguments = Arguments::new(symbols);
        let mut row = TableRow {
            arguments,
            api: None,
            label: None,
            kernel: None,
            device: None,
            time: Int::UNKNOWN,
            total_time: Int::UNKNOWN,
        };
        for (role, cell) in self.roles.iter().zip(cells.values()) {
            match *role {
                Some((
                    role @ (ColumnRole::Time
                    | ColumnRole::TotalTime
                    | ColumnRole::Field(Field::Scalar(_))),
                    name,
                )) => row.set(role, name, &value::with_decimal_point(cell, has_decimal_commas))?,
                Some((role, name)) => row.set(role, name, cell)?,
                None => {}
            }
        }
        row.arguments.check_sizes()?;
        let mut gemm = row.arguments.gemm(self.source, Symbol::GEMM);
        (gemm.api, gemm.label, gemm.kernel, gemm.nanoseconds) =
            (row.api, row.label.unwrap_or(gemm.label), row.kernel, row.time);
        if self.is_row_major {
            gemm.swap_inputs();
            if !self.has_transposes() {
                assume_linear_layer(&mut gemm);
            }
        }
        // Beside an empty `time_us`, a total is gemmx's estimate, which another GPU may have to replace.
        let is_estimate = row.time.get().is_none() && self.has(ColumnRole::Time);
        let total_nanoseconds =
            if is_estimate { None } else { row.total_time.get().map(i64::unsigned_abs) };
        TableCall::new(gemm, total_nanoseconds, row.device)
    }
}

impl TableCall {
    fn new(
        gemm: Gemm,
        total_nanoseconds: Option<u64>,
        device: Option<String>,
    ) -> Result<Option<Self>, Damage> {
        if gemm.has_lost_name() {
            Err(Damage::TooManyNames)
        } else {
            Ok(Some(Self { gemm, total_nanoseconds, device }))
        }
    }
}

/// Splits after each CR and each LF.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let len = memchr::memchr2(b'\n', b'\r', rest).map_or(rest.len(), |end| end + 1);
        rest.split_off(..len).filter(|line| !line.is_empty())
    })
}

fn truth_value(cell: &[u8]) -> Option<bool> {
    value::parsed(&cell.to_ascii_lowercase())
}

struct TableRow<'a> {
    arguments: Arguments<'a>,
    api: Option<Symbol>,
    label: Option<Symbol>,
    kernel: Option<Symbol>,
    device: Option<String>,
    time: Int,
    total_time: Int,
}

impl TableRow<'_> {
    fn set(&mut self, role: ColumnRole, name: &'static str, cell: &[u8]) -> Result<(), Damage> {
        let bad = |wanted| Damage::bad_value(name, cell, wanted);
        let symbols = self.arguments.symbols;
        match (role, cell) {
            (ColumnRole::Field(field), _) => self.set_field(field, name, cell)?,
            (_, b"") => {}
            (ColumnRole::OutputType, _) => [2, 3]
                .into_iter()
                .try_for_each(|matrix| self.set_field(Field::Type(matrix), name, cell))?,
            (ColumnRole::Api, _) => {
                let api = symbols.intern_name(&cell.to_ascii_lowercase());
                self.api = Some(api.ok_or_else(|| bad("a name"))?);
            }
            (ColumnRole::Options, _) => {
                let options = &mut self.arguments.options;
                options.set_from_cell(cell, symbols).ok_or_else(|| bad("name=value words"))?;
            }
            (ColumnRole::Time, _) => self.time = value::nanoseconds(cell, 1e3, name)?,
            // Other tools have a column of this name, so a cell that is no time is not damage.
            (ColumnRole::TotalTime, _) => {
                self.total_time = value::nanoseconds(cell, 1e3, name).unwrap_or(Int::UNKNOWN)
            }
            (ColumnRole::Kernel, _) => self.kernel = symbols.intern_kernel(cell),
            (ColumnRole::Device, _) => self.device = Some(Devices::printable_name(cell)),
            (ColumnRole::Label, _) => {
                self.label = Some(value::label(cell, symbols).ok_or_else(|| bad("a name"))?)
            }
        }
        Ok(())
    }

    fn set_field(&mut self, field: Field, name: &'static str, cell: &[u8]) -> Result<(), Damage> {
        match (field, cell) {
            (Field::Dim(dim), b"") => self.arguments.dims[dim] = Int::UNKNOWN,
            (Field::ComputeType, b"") => self.arguments.compute_type = Some(Symbol::UNKNOWN),
            (Field::Count, b"") => return Err(Damage::NoValue(name)),
            // gemmx writes `none` and a stride of 1 for absent values, so they read back as absent.
            (_, b"") | (Field::ComputeType, b"none") => {}
            (Field::Dim(dim), b"1") if Dim::STRIDES.contains(&dim) => {}
            // pandas writes integers as `8.0` in a column that has a missing value.
            (Field::Dim(_) | Field::Count, [int @ .., b'.', b'0']) => {
                self.arguments.set(field, name, int)?
            }
            (Field::Precision | Field::Type(_), _) if let Some(usual) = value::usual_type(cell) => {
                self.arguments.set(field, name, usual.built_in_text().as_bytes())?
            }
            (Field::Transpose(matrix), _) if let Some(is_transposed) = truth_value(cell) => {
                self.arguments.transposes[matrix] =
                    Some(if is_transposed { Transpose::T } else { Transpose::N })
            }
            (Field::Transpose(_), [_, _, ..]) => {
                return Err(Damage::bad_value(name, cell, "N, T or C"));
            }
            _ => self.arguments.set(field, name, cell)?,
        }
        Ok(())
    }
}
