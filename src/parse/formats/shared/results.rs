//! What rocblas-bench and hipblaslt-bench print: a header line, then a line of values.

use std::iter;

use bstr::ByteSlice;

use crate::gemm::{Dim, Gemm, Int, Source, Symbol};
use crate::parse::cursor::{is_blank, is_in_line, is_value_byte};
use crate::parse::format::MAX_EMPTY_LINES;
use crate::parse::formats::rocblas::trace;
use crate::parse::syntax::{Arguments, Field, field_named, is_ex, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Slot};

pub const FORMAT: LogFormat = LogFormat {
    continues_on_next_line: |line| {
        line.array_windows::<7>().any(|word| word.eq_ignore_ascii_case(b"-Gflops"))
    },
    ..LogFormat::new(&[b"function,", b"a_type,b_type,", b"transA,transB,"], parse)
};

/// Longer than any real header. The limit keeps parsing linear on a line full of openings.
const MAX_HEADER_BYTES: usize = 4096;
const MAX_LINE_BYTES: usize = 16 << 10;

fn parse(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    let text = cursor.text;
    cursor.at = cursor.run_len(0, MAX_HEADER_BYTES, is_in_header);
    let names = names_of(&text[..cursor.at]);
    let has = |name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name.as_bytes()));
    let source = match (has("rocblas-Gflops"), has("hipblaslt-Gflops")) {
        (true, _) => Source::RocblasResult,
        (_, true) => Source::HipblasltResult,
        _ => return cursor.finish(Outcome::TEXT),
    };
    if !["transA", "transB", "M", "N", "K"].into_iter().all(has) {
        return cursor.finish(Outcome::OTHER_CALL);
    }
    let header_end = cursor.at;
    let mut starts = text[..header_end].find_iter("transA,transB,");
    if let (Some(first), Some(last)) = (starts.next(), starts.last()) {
        // Two headers are interleaved, so resume at the later one.
        cursor.at = text[first..last].rfind("function,").map_or(last, |at| first + at);
        return cursor.finish(Outcome::Damaged(source, Damage::Repeated("transA")));
    }
    let outcome = read_values(&mut cursor, &names, source).inspect_err(|_| cursor.at = header_end);
    cursor.finish_record(source, outcome)
}

/// A header may stand in a JSON string, or before a colour code.
fn is_in_header(byte: u8) -> bool {
    !byte.is_ascii_control() && !matches!(byte, b'\\' | b'"')
}

fn names_of(header: &[u8]) -> Vec<&[u8]> {
    let mut names: Vec<_> = header.split_str(",").map(<[u8]>::trim_ascii).collect();
    if let Some(last) = names.last_mut() {
        *last = last.split(|&byte| !is_value_byte(byte)).next().unwrap_or(last);
    }
    names
}

/// The header in a line, if it has one in the case in which the bench programs print it.
pub fn header_in(line: &[u8]) -> Option<&[u8]> {
    line.find("flops")?;
    let start = FORMAT.openings.iter().filter_map(|opening| line.find(opening)).min()?;
    let header = line[start..].split(|&byte| !is_in_header(byte)).next()?;
    Some(header).filter(|header| (FORMAT.continues_on_next_line)(header))
}

/// Whether a line is, or starts as, a line of values for `header`, and is no record of a log.
pub fn is_values(line: &[u8], header: &[u8]) -> bool {
    let (trans_a, cells) = (trans_a_column(&names_of(header)), split_cells(line));
    let starts_values = cells.windows(trans_a + 3).any(|cells| has_transposes(cells, trans_a));
    starts_values && !["0x", "MKL_VERBOSE", "rocblas_"].iter().any(|mark| line.contains_str(mark))
}

fn trans_a_column(names: &[&[u8]]) -> usize {
    names.iter().position(|name| name.eq_ignore_ascii_case(b"transA")).unwrap_or(0)
}

fn has_transposes(cells: &[&[u8]], trans_a: usize) -> bool {
    let letters = [last_word(cells[trans_a]), cells.get(trans_a + 1).copied().unwrap_or_default()];
    letters.iter().all(|letter| letter.len() == 1 && value::transpose(letter).is_some())
}

/// Moves past the end of the line and a few empty lines, and then past the next line, which it returns.
fn next_line<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    let mut line = &b""[..];
    for _ in 0..=MAX_EMPTY_LINES {
        if line.iter().copied().all(is_blank) && cursor.eat_line_end() {
            line = cursor.peek_line(0, MAX_LINE_BYTES);
            cursor.at += line.len();
        }
    }
    line
}

fn read_values(
    cursor: &mut Cursor<'_>,
    names: &[&[u8]],
    source: Source,
) -> Result<Outcome, Damage> {
    let header = &cursor.text[..cursor.at];
    cursor.at += cursor.run_len(0, MAX_HEADER_BYTES, is_in_line);
    let line = next_line(cursor);
    // A JSON string or a colour may end before the line does.
    let cells =
        split_cells(line.split_str("\\n").next().unwrap_or(line).trim_end_with(|end| end == ' '));

    // A launcher's prefix may contain commas, so the values are aligned by their transposes.
    let trans_a = trans_a_column(names);
    let Some(cells) = cells.windows(names.len()).find(|cells| has_transposes(cells, trans_a))
    else {
        return Err(cursor.cut_short("its line of values"));
    };
    let row = ResultRow { names, cells, source };
    let Some(api) = row.api() else { return Ok(Outcome::OTHER_CALL) };
    let mut groups = row.groups(api, Arguments::new(cursor.symbols))?;
    // A grouped run has one time for all its groups, so no group is given a time.
    let [gemm] = &mut groups[..] else { return Ok(Outcome::Calls(groups, None)) };
    if let Some(time) = row.cell("us") {
        gemm.nanoseconds = value::nanoseconds(value::before_colour(time), 1e3, "us")?;
    }
    let suspect = cursor.peek(0).is_none().then_some("its last column");
    let (end, gemm) = (cursor.at, *gemm);
    let has_more_values = is_values(next_line(cursor), header);
    cursor.at = end;
    match has_more_values {
        true => Ok(Outcome::Calls(groups, Some(Damage::SharedHeader))),
        false => cursor.call_unless_cut(gemm, suspect),
    }
}

struct ResultRow<'a> {
    names: &'a [&'a [u8]],
    cells: &'a [&'a [u8]],
    source: Source,
}

impl ResultRow<'_> {
    fn pairs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let cells = iter::once(last_word(self.cells[0])).chain(self.cells[1..].iter().copied());
        self.names.iter().copied().zip(cells)
    }

    fn cell(&self, name: &str) -> Option<&[u8]> {
        Some(self.pairs().find(|(known, _)| known.eq_ignore_ascii_case(name.as_bytes()))?.1)
    }

    /// rocblas-bench prints the function only on request; otherwise the columns imply it.
    fn api(&self) -> Option<Symbol> {
        if self.source == Source::HipblasltResult {
            return Some(Symbol::MATMUL);
        } else if let Some(name) = self.cell("function") {
            return trace::function_named(name).map(|(api, _)| api);
        }
        let batch = self.cell("batch_count");
        Some(match (self.cell("ldd").is_some(), self.cell("stride_a").is_some()) {
            (true, true) => Symbol::GEMM_STRIDED_BATCHED_EX,
            (true, false) if batch.is_some_and(|count| count != b"1") => Symbol::GEMM_BATCHED_EX,
            (true, false) => Symbol::GEMM_EX,
            (false, true) => Symbol::GEMM_STRIDED_BATCHED,
            (false, false) if batch.is_some() => Symbol::GEMM_BATCHED,
            (false, false) => Symbol::GEMM,
        })
    }

    /// One call per group. A size list shorter than the number of groups repeats its last value.
    fn groups(&self, api: Symbol, mut arguments: Arguments<'_>) -> Result<Vec<Gemm>, Damage> {
        let mut lists = Vec::new();
        // The columns from the rate on are the timer's, and one of those is also named `batch`.
        for (name, cell) in self.pairs().take_while(|(name, _)| !name.ends_with(b"flops")) {
            let Some((field @ Field::Dim(_), canonical_name)) = field_named(name) else {
                arguments.set_named(name, cell)?;
                continue;
            };
            let mut sizes = cell.trim_with(|end| "()".contains(end)).split_str(",");
            arguments.set_named(name, sizes.next().unwrap_or(cell))?;
            lists.push((field, canonical_name, sizes));
        }
        let mut groups = Vec::new();
        loop {
            groups.push(self.gemm(api, &mut arguments)?);
            let mut has_more = false;
            for (field, name, sizes) in &mut lists {
                if let Some(size) = sizes.next() {
                    arguments.set(*field, name, size)?;
                    has_more = true;
                }
            }
            if !has_more {
                return Ok(groups);
            }
        }
    }

    fn gemm(&self, api: Symbol, arguments: &mut Arguments<'_>) -> Result<Gemm, Damage> {
        arguments.check_sizes()?;
        if api == Symbol::MATMUL {
            arguments.compute_type.get_or_insert(Symbol::UNKNOWN);
            return Ok(arguments.gemm(self.source, api));
        }
        if !is_ex(api) {
            arguments.compute_type = None;
        }
        let mut gemm = arguments.rocblas_gemm(self.source, api);
        if matches!(api, Symbol::GEMM_EX | Symbol::GEMM_EX3) {
            gemm.dims[Dim::Batch] = Int::ABSENT;
        }
        Ok(gemm)
    }
}

/// Splits at the commas outside parentheses.
fn split_cells(line: &[u8]) -> Vec<&[u8]> {
    let mut is_inside = false;
    let cells = line.split(|&byte| {
        is_inside = (is_inside || byte == b'(') && byte != b')';
        byte == b',' && !is_inside
    });
    cells.map(<[u8]>::trim_ascii).collect()
}

fn last_word(cell: &[u8]) -> &[u8] {
    // The `m` that ends a colour code would pass for part of the word.
    let colour = cell.rfind_byte(0x1b).and_then(|code| cell[code..].split_once_str("m"));
    let cell = colour.map_or(cell, |(_, rest)| rest);
    cell.rsplit(|&byte| !is_value_byte(byte)).next().unwrap_or(cell)
}
