//! The columns of aiter's untuned and tuned tables.

use super::problem::{AiterField, AiterProblem};
use crate::gemm::{AiterFamily, AmdChip, Gemm, Int, Source, SourceDetail, Symbol, Symbols};
use crate::parse::Damage;
use crate::parse::damage::CutCause;
use crate::parse::syntax::value;
use crate::text::CsvRow;

/// Each of these sets of columns is found only in aiter's tables.
const OWN_COLUMNS: [&[&str]; 7] = [
    &["q_dtype_w"],
    &["scaleab"],
    &["bpreshuffle"],
    &["cu_num"],
    &["solidx"],
    &["kernelid", "splitk"],
    &["bias", "dtype", "outdtype"],
];
const TUNED_COLUMNS: [&str; 4] = ["us", "kernelid", "solidx", "kernelname"];

#[derive(Clone, Copy)]
enum AiterColumn {
    Field(AiterField),
    Gfx,
    ComputeUnits,
    Time,
    Kernel,
}

pub struct AiterColumns {
    /// What each column holds, with its name in a message.
    columns: Vec<Option<(AiterColumn, &'static str)>>,
    family_of_file: Option<AiterFamily>,
    pub source: Source,
}

impl AiterColumns {
    /// `None` unless the names, which are in lower case, or the file's name show that it is aiter's.
    pub fn of(names: &[String], path: &str) -> Option<Self> {
        let has = |name: &&str| names.iter().any(|known| known == name);
        let has_only_sizes =
            names.iter().all(|name| matches!(&name[..], "b" | "m" | "n" | "k" | ""));
        let family_of_file = AiterFamily::of_file(path);
        let is_named_so = family_of_file.is_some() || AiterFamily::is_untuned_file(path);
        let is_aiters =
            OWN_COLUMNS.iter().any(|own| own.iter().all(has)) || (has_only_sizes && is_named_so);
        let column = |name: &String| match &name[..] {
            "gfx" => Some((AiterColumn::Gfx, "gfx")),
            "cu_num" => Some((AiterColumn::ComputeUnits, "cu_num")),
            "us" => Some((AiterColumn::Time, "us")),
            "kernelname" => Some((AiterColumn::Kernel, "kernelName")),
            _ => {
                AiterField::named(name.as_bytes()).map(|(it, name)| (AiterColumn::Field(it), name))
            }
        };
        let is_tuned = TUNED_COLUMNS.iter().any(has);
        let source = if is_tuned { Source::AiterResult } else { Source::AiterUntuned };
        is_aiters.then(|| Self {
            columns: names.iter().map(column).collect(),
            family_of_file,
            source,
        })
    }

    /// `has_decimal_commas` says that a comma in a time stands for its point.
    pub fn call(
        &self,
        cells: &CsvRow,
        has_decimal_commas: bool,
        symbols: &Symbols,
    ) -> Result<Gemm, Damage> {
        let mut lacking = self.columns.iter().skip(cells.width()).flatten();
        if let Some((_, before)) = lacking.find(|(it, _)| !matches!(it, AiterColumn::Kernel)) {
            return Err(Damage::CutShort { by: CutCause::EndOfLine, before });
        }
        let mut problem = AiterProblem::new(symbols);
        let mut chip = AmdChip { gfx: 0, compute_units: 0 };
        let (mut nanoseconds, mut kernel) = (Int::UNKNOWN, None);
        for (column, cell) in self.columns.iter().zip(cells.values()) {
            let Some((column, name)) = *column else { continue };
            let bad = |wanted| Damage::bad_value(name, cell, wanted);
            match column {
                AiterColumn::Field(field) => problem.set(field, name, cell)?,
                _ if cell.is_empty() => {}
                AiterColumn::Gfx => {
                    chip.gfx = gfx(cell).ok_or_else(|| bad("a name such as gfx942"))?
                }
                AiterColumn::ComputeUnits => {
                    let units = value::parsed(cell.strip_suffix(b".0").unwrap_or(cell));
                    chip.compute_units = units.ok_or_else(|| bad("a number of compute units"))?;
                }
                AiterColumn::Time => {
                    let cell = value::with_decimal_point(cell, has_decimal_commas);
                    // A row that was written by hand has 0, and one that failed has -1 or `inf`.
                    let time: f64 = value::parsed(&cell).ok_or_else(|| bad("a number"))?;
                    if time > 0.0 && time.is_finite() {
                        nanoseconds = value::nanoseconds(&cell, 1e3, name)?;
                    }
                }
                AiterColumn::Kernel => kernel = kernel_named(cell, symbols),
            }
        }
        let family = problem.family(self.family_of_file);
        // The tuners ran only int8 until their tables had a column for the type.
        if family.is_some_and(|it| it.input_type().is_none()) && !problem.has(AiterField::QDtypeW) {
            problem.set(AiterField::QDtypeW, "q_dtype_w", b"int8")?;
        }
        let names_chip = chip.gfx != 0 || chip.compute_units != 0;
        let is_measured = names_chip && self.source == Source::AiterResult;
        let detail = if is_measured { SourceDetail::TunedOn(chip) } else { SourceDetail::None };
        Ok(Gemm { nanoseconds, kernel, detail, ..problem.gemm(self.source, family)? })
    }
}

/// The number in a name such as `gfx90a:sramecc+`.
fn gfx(name: &[u8]) -> Option<u16> {
    let digits = str::from_utf8(name).ok()?.strip_prefix("gfx")?.split(':').next()?;
    u16::from_str_radix(digits, 16).ok()
}

/// A row that leaves the product to PyTorch has no kernel, which pandas spells in several ways.
pub(super) fn kernel_named(name: &[u8], symbols: &Symbols) -> Option<Symbol> {
    if matches!(name, b"nan" | b"None") { None } else { symbols.intern_kernel(name) }
}
