//! Generates the C++ function that chooses a kernel: by type, then layout, then sizes.

use std::fmt;
use std::hash::Hash;

use indexmap::IndexMap;

use super::KernelTable;
use super::gemm::GemmKernel;
use crate::companions::error::InputError;

const PROLOGUE: &str = "\
// Written by `gemmx kernels --dispatch`. Edit the table of kernels, not this file.
#include <stdint.h>
#include <string_view>

// The first row of the table, from 0, whose kernel takes this row-major problem, or -1.
int gemm_dispatch(std::string_view dtype, std::string_view layout, int64_t m, int64_t n, int64_t k)
{
    if (dtype.empty() || layout.empty() || m <= 0 || n <= 0 || k <= 0) {
        return -1;
    }
";
const INDENT: &str = "    ";

/// Displays as the whole C++ source file.
pub struct DispatchSource<'a> {
    table: &'a KernelTable,
    gemms: &'a [GemmKernel],
}

impl<'a> DispatchSource<'a> {
    pub fn new(table: &'a KernelTable) -> Result<Self, InputError> {
        Ok(Self { table, gemms: table.gemms()? })
    }

    fn write_layouts(&self, f: &mut fmt::Formatter<'_>, rows: &[usize]) -> fmt::Result {
        let layouts = grouped(rows, |row| self.gemms[row].layout);
        let test = |rows: &Vec<usize>| {
            format!("layout == \"{}\"", self.gemms[rows[0]].layout.escape_ascii())
        };
        write_arms(f, 2, &layouts, test, |f, rows| self.write_kernels(f, rows))
    }

    fn write_kernels(&self, f: &mut fmt::Formatter<'_>, rows: &[usize]) -> fmt::Result {
        let test = |&row: &usize| {
            let sizes = ["m", "n", "k"].into_iter().zip(self.gemms[row].multiples);
            let tested = sizes.filter(|&(_, multiple)| multiple > 1);
            let tests: Vec<_> = tested.map(|(size, of)| format!("{size} % {of} == 0")).collect();
            if tests.is_empty() { "true".into() } else { tests.join(" && ") }
        };
        write_arms(f, 3, rows, test, |f, &row| {
            // A backslash or a trigraph could join the next line to the comment.
            let is_unsafe =
                |letter: char| !letter.is_ascii_alphanumeric() && !" .-".contains(letter);
            let label = self.table.kernels[row].label().replace(is_unsafe, "_");
            writeln!(f, "{}return {row}; // {label}", INDENT.repeat(4))
        })
    }
}

impl fmt::Display for DispatchSource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(PROLOGUE)?;
        let rows: Vec<_> = (0..self.gemms.len()).collect();
        let types = grouped(&rows, |row| &self.gemms[row].data_type);
        let test = |rows: &Vec<usize>| {
            let spelling = |row: usize| self.gemms[row].spelling.as_str();
            let test = |rows: &Vec<usize>| format!("dtype == \"{}\"", spelling(rows[0]));
            grouped(rows, spelling).iter().map(test).collect::<Vec<_>>().join(" || ")
        };
        write_arms(f, 1, &types, test, |f, rows| self.write_layouts(f, rows))?;
        writeln!(f, "{INDENT}return -1;\n}}")
    }
}

/// Writes one `if` / `else if` chain, with no final `else`.
fn write_arms<T>(
    f: &mut fmt::Formatter<'_>,
    depth: usize,
    arms: &[T],
    test: impl Fn(&T) -> String,
    write_body: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    let indent = INDENT.repeat(depth);
    for (index, arm) in arms.iter().enumerate() {
        let keyword = if index == 0 { "if" } else { "else if" };
        writeln!(f, "{indent}{keyword} ({}) {{", test(arm))?;
        write_body(f, arm)?;
        writeln!(f, "{indent}}}")?;
    }
    Ok(())
}

/// Groups `rows` by key, in order of first appearance.
fn grouped<K: Eq + Hash>(rows: &[usize], key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    rows.iter().for_each(|&row| groups.entry(key(row)).or_default().push(row));
    groups.into_values().collect()
}
