//! gemmx's own CSV or TSV, or a table like it, also after a spreadsheet has saved it.
//!
//! Its rows mean nothing without its header, so a table's chunks are read in order.

use std::ops::Range;

use bstr::ByteSlice;

use super::arguments::{Arguments, Field, field_named};
use super::damage::{Cutter, Damage, Excerpt};
use super::openings::Openings;
use super::{Findings, Kind, Outcome, Rules, Sink, value};
use crate::gemm::{Column, Dim, Gemm, Int, Source, Word};

/// A header must start within this much of an input, and before any record of a log.
const SEARCH_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARKS: [&[u8]; 2] = [b"\xef\xbb\xbf", b"\xff"];

/// What the chunks so far have shown one input to be.
pub enum Nature {
    /// Nothing yet, after this many bytes.
    Unknown(usize),
    Log,
    Table(Box<Header>),
}

impl Default for Nature {
    fn default() -> Self {
        Self::Unknown(0)
    }
}

impl Nature {
    /// Takes the input's next chunk, and reads it if it is part of a table.
    pub fn read(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        rules: Rules,
        sink: &mut impl Sink,
    ) -> Option<Findings> {
        let start = match *self {
            Self::Unknown(searched) => self.search(text, range.clone(), searched)?,
            _ => range.start,
        };
        let Self::Table(header) = self else { return None };
        let mut findings = Findings::default();
        findings.line_feeds = text[range.start..start].find_iter("\n").count() as u64;
        for line in lines(&text[start..range.end]) {
            match header.read_row(line) {
                Ok(None) => {}
                _ if !rules.sources.has(Source::Csv) => findings.saw(Kind::EXCLUDED),
                Ok(Some(gemm)) => {
                    findings.saw(Kind::logged(Source::Csv));
                    sink.call(&gemm, findings.line_feeds);
                }
                Err(damage) => findings.saw_damage(damage),
            }
            findings.line_feeds += u64::from(line.ends_with(b"\n"));
        }
        Some(findings)
    }

    /// Whether this is a table with none but gemmx's own columns.
    pub fn is_own_output(&self) -> bool {
        matches!(self, Self::Table(header) if header.is_own)
    }

    /// Where the header starts, if it is in this chunk.
    fn search(&mut self, text: &[u8], range: Range<usize>, searched: usize) -> Option<usize> {
        let end = range.end.min(range.start + SEARCH_BYTES - searched);
        let first_record = first_record(text, range.start..end);
        let mut at = range.start;
        for line in lines(&text[range.clone()]) {
            if at >= end || first_record.is_some_and(|record| record < at + line.len()) {
                break;
            } else if let Some(header) = Header::find(line) {
                *self = Self::Table(Box::new(header));
                return Some(at);
            }
            at += line.len();
        }
        let searched = searched + range.len();
        *self = if first_record.is_none() && searched < SEARCH_BYTES {
            Self::Unknown(searched)
        } else {
            Self::Log
        };
        None
    }
}

fn first_record(text: &[u8], mut range: Range<usize>) -> Option<usize> {
    loop {
        let (start, format) = Openings::shared().find(text, range.clone())?;
        let parsed = format.read(&text[start..], &mut Vec::new());
        if !matches!(parsed.outcome, Outcome::Other(Kind::TEXT)) {
            return Some(start);
        }
        range.start = start + parsed.len.get();
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n' || byte == b'\r')
}

pub struct Header {
    splitter: Splitter,
    meanings: Vec<Option<(Meaning, &'static str)>>,
    is_own: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Field(Field),
    Api,
    Options,
    Label,
    Time,
}

impl Header {
    fn find(line: &[u8]) -> Option<Self> {
        let line =
            BYTE_ORDER_MARKS.iter().find_map(|&mark| line.strip_prefix(mark)).unwrap_or(line);
        // Most lines are ruled out here, before a reader is built for them.
        let has_word = |letter: &[u8]| {
            line.split(|byte| b",;\t\"".contains(byte))
                .any(|word| word.trim_ascii().eq_ignore_ascii_case(letter))
        };
        if line.len() > SEARCH_BYTES
            || ![b"K", b"M", b"N"].into_iter().all(|letter| has_word(letter))
            || line.contains_str("-Gflops")
        {
            return None;
        }
        b",;\t".iter().find_map(|&delimiter| {
            let mut splitter = Splitter::new(delimiter);
            let names: Vec<_> =
                splitter.split(line).map(|name| name.to_str_lossy().to_lowercase()).collect();
            let meanings: Vec<_> = names.iter().map(|name| meaning_of(name)).collect();
            let has = |dim| {
                meanings
                    .iter()
                    .flatten()
                    .any(|&(meaning, _)| meaning == Meaning::Field(Field::Dim(dim)))
            };
            let is_own = names.iter().all(|name| name.is_empty() || Column::find(name).is_some());
            [Dim::M, Dim::N, Dim::K].into_iter().all(has).then_some(Self {
                splitter,
                meanings,
                is_own,
            })
        })
    }

    /// Gives no call for an empty row, nor for another header, which takes this one's place.
    fn read_row(&mut self, line: &[u8]) -> Result<Option<Gemm>, Damage> {
        if let Some(header) = Self::find(line) {
            *self = header;
            return Ok(None);
        } else if line.len() > super::MAX_RECORD_BYTES {
            return Err(Damage::TooLong);
        }
        let has_decimal_commas = self.splitter.delimiter != b',';
        let cells: Vec<_> = self.splitter.split(line).collect();
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        if filled == 0 || line.starts_with(b"#") || line == b"\x1a" {
            return Ok(None);
        } else if filled > self.meanings.len() {
            return Err(Damage::SurplusCells);
        } else if let Some((_, before)) = self.meanings.iter().skip(cells.len()).flatten().next() {
            return Err(Damage::CutShort { by: Cutter::EndOfLine, before });
        }
        let mut row =
            Row { arguments: Arguments::default(), api: None, label: None, time: Int::UNKNOWN };
        for (&(meaning, name), cell) in
            self.meanings.iter().zip(cells).filter_map(|(a, b)| Some((a.as_ref()?, b)))
        {
            let is_real = matches!(meaning, Meaning::Time | Meaning::Field(Field::Scalar(_)));
            row.set(
                meaning,
                name,
                &if is_real && has_decimal_commas { cell.replace(",", ".") } else { cell.into() },
            )?;
        }
        row.arguments.check_sizes()?;
        let gemm = row.arguments.gemm(Source::Csv, Word::GEMM);
        Ok(Some(Gemm {
            api: row.api,
            label: row.label.unwrap_or(gemm.label),
            nanoseconds: row.time,
            ..gemm
        }))
    }
}

/// Takes a name in lower case.
fn meaning_of(name: &str) -> Option<(Meaning, &'static str)> {
    let field = |name: &str| {
        field_named(name.as_bytes()).map(|(field, name)| (Meaning::Field(field), name))
    };
    match name {
        "api_type" => Some((Meaning::Api, "api_type")),
        "options" => Some((Meaning::Options, "options")),
        "source" => Some((Meaning::Label, "source")),
        "time_us" => Some((Meaning::Time, "time_us")),
        "count" | "counts" => Some((Meaning::Field(Field::Count), "count")),
        "b" => field("batch_count"),
        "input_type" => field("precision"),
        "output_type" => field("c_type"),
        "r" | "solution_index" => None,
        _ => field(name).or_else(|| field(Column::find(name)?.name)),
    }
}

struct Row {
    arguments: Arguments,
    api: Option<Word>,
    label: Option<Word>,
    time: Int,
}

impl Row {
    fn set(&mut self, meaning: Meaning, name: &'static str, cell: &[u8]) -> Result<(), Damage> {
        let bad = |wanted| Damage::BadValue { field: name, value: Excerpt::new(cell), wanted };
        match (meaning, cell) {
            (Meaning::Field(Field::Dim(dim)), b"") => self.arguments.dims[dim] = Int::UNKNOWN,
            (Meaning::Field(Field::ComputeType), b"") => {
                self.arguments.compute_type = Some(Word::UNKNOWN)
            }
            (Meaning::Field(Field::Count), b"") => return Err(Damage::NoValue(name)),
            // Stand-ins read back as absent.
            (_, b"") | (Meaning::Field(Field::ComputeType), b"none") => {}
            (Meaning::Field(Field::Dim(dim)), b"1") if Dim::STRIDES.contains(&dim) => {}
            // pandas writes whole numbers so in a column that has a gap.
            (Meaning::Field(field @ (Field::Dim(_) | Field::Count)), [whole @ .., b'.', b'0']) => {
                self.arguments.set(field, name, whole)?;
            }
            (Meaning::Field(field), _) => self.arguments.set(field, name, cell)?,
            (Meaning::Api, _) => {
                self.api = Some(Word::new(&cell.to_ascii_lowercase()).ok_or_else(|| bad("a name"))?)
            }
            (Meaning::Options, _) => {
                self.arguments.options.set_words(cell).ok_or_else(|| bad("name=value words"))?
            }
            (Meaning::Time, _) => self.time = value::nanoseconds(cell, 1e3, name)?,
            (Meaning::Label, _) => {
                let is_name = cell[0] != b'-' && Word::is_name(&cell.replace("-", "_"));
                self.label = Some(
                    Word::of_text(&cell.to_str_lossy())
                        .filter(|_| is_name)
                        .ok_or_else(|| bad("a name"))?,
                );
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
