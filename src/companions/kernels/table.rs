//! Reads a table of kernels.

use std::io::Read;

use ahash::AHashMap;
use bstr::ByteSlice;

use super::gemm::{GemmColumns, GemmKernel};
use crate::companions::csv_reader::{CsvHeader, CsvReader};
use crate::companions::error::{InputError, quoted};
use crate::text::{CsvRow, printable};

/// The limit on tiles, widths and pads, far above real ones. It bounds the search for divisors.
pub const MAX_MULTIPLE: u32 = 1 << 24;
/// The pad of a kernel that accepts only whole tiles. Every number divides 0, so this is the
/// strictest pad when the tile size is unknown.
pub const UNPADDED: u32 = 0;

pub struct KernelTable {
    pub(super) kernels: Vec<Kernel>,
    /// The GEMM parameters of each kernel, or the reason why this is not a GEMM table.
    gemms: Result<Vec<GemmKernel>, String>,
    header_line: u64,
    /// The columns in which a GEMM table's kernels differ, but which dispatch cannot test.
    pub unused_columns: Vec<String>,
}

pub(super) struct Kernel {
    pub line: u64,
    /// Escaped for a terminal. May be empty.
    pub name: String,
    /// Kernels share a family if they agree in every field that a call must match exactly.
    pub family: usize,
    /// What each of a call's sizes must be a multiple of.
    pub multiples: Vec<u32>,
    /// The tiles, widths and pads behind `multiples`. They tell a duplicate from a hidden kernel.
    pub sources: Vec<u32>,
}

impl KernelTable {
    pub fn read(source: impl Read) -> Result<Self, InputError> {
        let mut reader = CsvReader::open(source)?;
        let header = reader
            .header
            .renamed(|name| name.to_ascii_lowercase().replace(" ", "_").replace("-", "_"))?;
        let (name, gemm_columns) = (header.find(b"name"), GemmColumns::find(&header));
        let is_gemm_column = |column| gemm_columns.as_ref().is_ok_and(|gemm| gemm.has(column));
        let others: Vec<_> =
            (0..header.names.len()).filter(|&at| Some(at) != name && !is_gemm_column(at)).collect();
        let (pads, exact): (Vec<usize>, Vec<usize>) =
            others.iter().partition(|&&column| header.names[column].contains_str("pad"));

        let (mut kernels, mut gemms, mut families) = (Vec::new(), Vec::new(), AHashMap::new());
        let (mut first_row, mut varies) = (None, vec![false; header.names.len()]);
        while let Some((row, line)) = reader.next_row()? {
            let fields = KernelRow { header: &header, row, line };
            let mut multiples: Vec<_> =
                pads.iter().map(|&column| fields.pad(column)).collect::<Result<_, _>>()?;
            let (mut kind, mut sources) = (None, Vec::new());
            if let Ok(columns) = &gemm_columns {
                let gemm = columns.read(&fields)?;
                multiples.extend(gemm.multiples);
                sources.extend(gemm.tiles.iter().chain(&gemm.widths).chain(&gemm.pads));
                kind = Some((gemm.data_type.clone(), gemm.layout));
                gemms.push(gemm);
                let first: &CsvRow = first_row.get_or_insert_with(|| row.clone());
                others.iter().for_each(|&at| varies[at] |= row.value(at) != first.value(at));
            }
            let count = families.len();
            kernels.push(Kernel {
                line,
                name: name.map(|column| printable(row.value(column))).unwrap_or_default(),
                family: *families.entry((kind, fields.joined(&exact)?)).or_insert(count),
                multiples,
                sources,
            });
        }
        let unused = header.names.iter().zip(varies).filter(|&(_, varies)| varies);
        Ok(Self {
            kernels,
            gemms: gemm_columns.map(|_| gemms),
            header_line: header.line,
            unused_columns: unused.map(|(name, _)| quoted(name)).collect(),
        })
    }

    pub fn kernel_count(&self) -> usize {
        self.kernels.len()
    }

    pub(super) fn gemms(&self) -> Result<&[GemmKernel], InputError> {
        self.gemms.as_deref().map_err(|reason| InputError::on_line(self.header_line, reason))
    }
}

impl Kernel {
    pub fn label(&self) -> String {
        if self.name.is_empty() { format!("line {}", self.line) } else { self.name.clone() }
    }
}

/// One row of the table, with parsers for its cells.
pub(super) struct KernelRow<'a> {
    header: &'a CsvHeader,
    pub row: &'a CsvRow,
    pub line: u64,
}

impl KernelRow<'_> {
    /// What a size must be a multiple of, or [`UNPADDED`].
    pub fn pad(&self, column: usize) -> Result<u32, InputError> {
        let text = self.row.value(column);
        let is_any = |words: [&[u8]; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match text {
            _ if is_any([b"f", b"false"]) => Ok(UNPADDED),
            _ if is_any([b"t", b"true"]) => Ok(1),
            _ => number(text).ok_or_else(|| {
                self.bad(column, &format!("t, f, true, false or a number up to {MAX_MULTIPLE}"))
            }),
        }
    }

    pub fn size(&self, column: usize) -> Result<u32, InputError> {
        let size = number(self.row.value(column)).filter(|&size| size > 0);
        size.ok_or_else(|| self.bad(column, &format!("a whole number from 1 to {MAX_MULTIPLE}")))
    }

    /// A key that is equal for rows that agree in these columns.
    fn joined(&self, columns: &[usize]) -> Result<Vec<u8>, InputError> {
        let mut key = Vec::new();
        for &column in columns {
            let value = self.row.value(column);
            // An unnamed index column would put every kernel in a family of its own.
            if self.header.names[column].is_empty() && !value.is_empty() {
                let reason = format!("column {} has values but no name", column + 1);
                return Err(self.header.error(reason + "; name it or remove it"));
            }
            key.extend((value.len() as u32).to_le_bytes());
            key.extend(value);
        }
        Ok(key)
    }

    pub fn bad(&self, column: usize, wanted: &str) -> InputError {
        let (name, value) = (quoted(&self.header.names[column]), quoted(self.row.value(column)));
        InputError::on_line(self.line, format!("column {name} takes {wanted}, not {value}"))
    }
}

fn number(text: &[u8]) -> Option<u32> {
    // pandas writes 64 as `64.0` in a column that has a missing value.
    let digits = text.strip_suffix(b".0").unwrap_or(text);
    str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number <= MAX_MULTIPLE)
}
