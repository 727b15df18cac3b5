//! Reads a table of kernels.

use std::io::Read;

use ahash::AHashMap;
use bstr::ByteSlice;

use super::gemm::{GemmColumns, GemmKernel};
use super::row::KernelRow;
use crate::companions::csv_reader::CsvReader;
use crate::companions::error::{InputError, quoted};
use crate::text::{CsvRow, printable};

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
                family: *families.entry((kind, fields.key(&exact)?)).or_insert(count),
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
