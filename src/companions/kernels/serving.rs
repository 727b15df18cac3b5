//! Which kernel serves each problem of a log.

use ahash::AHashMap;

use super::KernelTable;
use super::gemm::{GemmKernel, Layout};
use crate::companions::error::InputError;
use crate::gemm::{Cell, Column, Symbol, Symbols};
use crate::text::{is_formula, write_csv_row};

/// Assigns problems to the kernels of a GEMM table, and keeps totals.
pub struct Coverage<'a> {
    table: &'a KernelTable,
    gemms: &'a [GemmKernel],
    /// The kernel indices for each data type and layout, in dispatch order.
    candidates: AHashMap<(&'a str, Layout), Vec<usize>>,
    has_served: Vec<bool>,
    pub all: ProblemTotal,
    pub unserved: ProblemTotal,
}

#[derive(Default)]
pub struct ProblemTotal {
    pub problems: u64,
    pub flops: f64,
}

impl<'a> Coverage<'a> {
    pub fn new(table: &'a KernelTable) -> Result<Self, InputError> {
        let (gemms, mut candidates) = (table.gemms()?, AHashMap::<_, Vec<_>>::new());
        for (row, gemm) in gemms.iter().enumerate() {
            candidates.entry((&gemm.data_type[..], gemm.layout)).or_default().push(row);
        }
        let (all, unserved) = (ProblemTotal::default(), ProblemTotal::default());
        Ok(Self { table, gemms, candidates, has_served: vec![false; gemms.len()], all, unserved })
    }

    /// The columns that [`Self::write_problem`] expects.
    pub fn columns() -> Vec<&'static Column> {
        Column::list("shape,count,total_flops")
    }

    pub fn write_header(text: &mut Vec<u8>) {
        let names = Self::columns().into_iter().map(|column| column.name);
        write_csv_row(names.chain(["kernel", "padding_waste"]), text);
    }

    /// Appends the problem's row, with its kernel and the percentage that padding wastes.
    pub fn write_problem(&mut self, problem: &[Cell], symbols: &Symbols, text: &mut Vec<u8>) {
        let flops = if let [.., Cell::Wide(flops)] = problem { flops.get() as f64 } else { 0.0 };
        self.all.add(flops);
        let (mut name, mut waste) = (String::new(), Cell::Empty);
        match self.serve(problem, symbols) {
            Some((row, wasted)) => {
                self.has_served[row] = true;
                (name, waste) = (self.table.kernels[row].label(), Cell::ratio(100.0 * wasted, 1.0));
            }
            None => self.unserved.add(flops),
        }
        if is_formula(&name) {
            name.insert(0, '\'');
        }
        let cells = problem.iter().map(|cell| cell.text(symbols).into_owned());
        write_csv_row(cells.chain([name, waste.text(symbols).into()]), text);
    }

    /// The index of the first kernel that accepts a problem, and the fraction of work wasted.
    fn serve(&self, problem: &[Cell], symbols: &Symbols) -> Option<(usize, f64)> {
        let &[trans_a, trans_b, m, n, _, k, Cell::Symbol(data_type), ..] = problem else {
            return None;
        };
        let order = |transpose| match transpose {
            Cell::Symbol(Symbol::N) => Some(b'r'),
            Cell::Symbol(Symbol::T | Symbol::C) => Some(b'c'),
            _ => None,
        };
        let size = |size| if let Cell::Int(size @ 1..) = size { Some(size as u64) } else { None };
        // A column-major C = A B is the row-major C' = B' A', so the operands swap.
        let layout = [order(trans_b)?, order(trans_a)?, b'r'];
        let sizes = [size(n)?, size(m)?, size(k)?];
        let data_type = symbols.text(data_type);
        let candidates = self.candidates.get(&(&data_type[..], layout))?;
        let &row = candidates.iter().find(|&&row| self.gemms[row].accepts(sizes))?;
        Some((row, self.gemms[row].waste(sizes)))
    }

    /// The kernels that have served no problem.
    pub fn idle_kernels(&self) -> Vec<String> {
        let kernels = self.table.kernels.iter().zip(&self.has_served);
        kernels.filter(|&(_, &has_served)| !has_served).map(|(kernel, _)| kernel.label()).collect()
    }
}

impl ProblemTotal {
    fn add(&mut self, flops: f64) {
        self.problems += 1;
        self.flops += flops;
    }
}
