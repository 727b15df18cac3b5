//! Splits the text after a table's header into rows, which may span lines and chunks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::header::{TableCall, TableHeader, lines};
use super::json_lines;
use super::row_layouts::RowLayouts;
use super::search::first_record;
use crate::gemm::{CallCounts, Source};
use crate::parse::damage::MAX_RECORD_BYTES;
use crate::parse::shortcut::count_line_feeds;
use crate::parse::{
    Damage, InputContext, Notice, NoticeKind, ParseStats, RecordKind, Scanner, Sink,
};
use crate::text::{CsvRow, without_byte_order_mark};

/// All that a table's text so far means for the rest.
#[derive(Clone, PartialEq)]
pub struct TableState {
    pub header: Arc<TableHeader>,
    pub has_reached_log: bool,
    pub unfinished: Unfinished,
}

/// What one chunk leaves for the next to finish. Between two rows there is usually nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Unfinished {
    /// What there is to say of the header, until a row shows that it heads a table.
    pub notice: Option<Notice>,
    /// The bytes before the header in the first chunk.
    pub skipped_bytes: usize,
    /// The header's lines before the one on which it was found, until its row has been read.
    pub header_start: Vec<u8>,
    /// The start of a row whose quote is still open.
    pub open_row: Vec<u8>,
}

pub struct TableParser<'a> {
    input: &'a InputContext,
    pub state: TableState,
    /// If set, parsing stops early once the run has more names than this.
    pub max_names: Option<usize>,
    row: CsvRow,
    layouts: &'a mut RowLayouts,
}

/// An empty row, a header and a row of totals have no call.
type RowOutcome = Result<Option<TableCall>, Damage>;

enum RowEnd {
    After(usize),
    /// A quote is still open at the end of the text.
    NotYet,
    /// A quote on the first line is not properly closed within this many bytes of whole lines.
    StrayQuote(usize),
}

impl<'a> TableParser<'a> {
    pub fn new(input: &'a InputContext, state: TableState, layouts: &'a mut RowLayouts) -> Self {
        layouts.set_header(&state.header);
        Self { input, state, max_names: None, row: CsvRow::default(), layouts }
    }

    pub fn parse_chunk(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) -> ParseStats {
        let mut joined = std::mem::take(&mut self.state.unfinished.open_row);
        if self.state.has_reached_log {
            return self.scan_log(ParseStats::default(), text, range, sink);
        } else if joined.is_empty() {
            return self.parse(text, range, false, sink);
        }
        let len = joined.len() + range.len();
        joined.extend(&text[range.start..]);
        self.parse(&joined, 0..len, false, sink)
    }

    /// Parses the row that is still open at the end of the input.
    pub fn finish(mut self, sink: &mut dyn Sink) -> Option<ParseStats> {
        let text = std::mem::take(&mut self.state.unfinished.open_row);
        (!text.is_empty()).then(|| self.parse(&text, 0..text.len(), true, sink))
    }

    fn parse(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        is_last: bool,
        sink: &mut dyn Sink,
    ) -> ParseStats {
        let mut at = range.start + std::mem::take(&mut self.state.unfinished.skipped_bytes);
        let mut stats = ParseStats::default();
        stats.line_feeds = count_line_feeds(&text[range.start..at]);
        // The lines that a stray quote swallowed are reread as one-line rows, which keeps parsing
        // linear.
        let mut single_lines_end = 0;
        while self.max_names.is_none_or(|max| self.input.symbols.name_count() <= max) {
            if self.state.unfinished.notice.is_none() {
                let rows;
                (at, rows) = self.layouts.read(text, at..range.end, &mut stats, sink);
                self.count_uncounted(rows.into(), &mut stats);
            }
            let Some(line) = lines(&text[at..range.end]).next() else { break };
            let is_single = at < single_lines_end;
            let rest = &text[at + line.len()..if is_single { at + line.len() } else { range.end }];
            let (len, call) = match self.read_row(line, rest) {
                Ok(row) => row,
                Err(RowEnd::NotYet) if !is_last && !is_single => {
                    self.state.unfinished.open_row = text[at..range.end].into();
                    break;
                }
                Err(stray) => {
                    let len = if let RowEnd::StrayQuote(len) = stray {
                        len
                    } else {
                        line.len() + rest.len()
                    };
                    single_lines_end = single_lines_end.max(at + len);
                    (line.len(), Err(Damage::OpenQuote))
                }
            };
            self.state.unfinished.header_start.clear();
            let source = self.state.header.source();
            match call {
                Ok(None) => {}
                // A log follows the table, or a program's own text only looked like a header.
                Err(_) if first_record(text, at..at + len).is_some() => {
                    let stats = stats.relative_to(range.start..at);
                    return self.scan_log(stats, text, at..range.end, sink);
                }
                _ if !self.input.options.sources.has(source) => stats.record(RecordKind::EXCLUDED),
                Ok(Some(call)) => {
                    stats.record(RecordKind::logged(source));
                    self.count_uncounted(1, &mut stats);
                    if len == line.len() && !is_single && call.total_nanoseconds.is_none() {
                        self.layouts.learn(&text[at..], len, call.gemm);
                    }
                    if let Some(Notice { kind, message }) = self.state.unfinished.notice.take() {
                        stats.notice(stats.position(at), kind, || message);
                    }
                    call.gemm.detail.chip().into_iter().for_each(|chip| stats.add_chip(chip));
                    call.device.iter().for_each(|name| stats.traces.devices.add(name));
                    self.pass_on(call, stats.line_feeds, sink);
                }
                Err(damage) => stats.record_damage(at, Some(source), damage),
            }
            stats.line_feeds += count_line_feeds(&text[at..at + len]);
            at += len;
        }
        stats.relative_to(range.start..at)
    }

    fn count_uncounted(&self, rows: u64, stats: &mut ParseStats) {
        if !self.state.header.has_count() && self.state.header.source() == Source::Csv {
            stats.record_many(RecordKind::UNCOUNTED_ROW, rows);
        }
    }

    /// Reads the row that starts with `line` and may go on into `rest`. Returns its length and its
    /// call, or else why it has no end.
    fn read_row(&mut self, line: &[u8], rest: &[u8]) -> Result<(usize, RowOutcome), RowEnd> {
        if let Some((header, cells)) =
            json_lines::row(line, self.state.header.separator == TableHeader::JSON)
        {
            self.set_header(header);
            return Ok((line.len(), self.state.header.call(&cells, &self.input.symbols)));
        }
        let first = match self.state.unfinished.header_start.is_empty() {
            true => Cow::Borrowed(line),
            false => [&self.state.unfinished.header_start, line].concat().into(),
        };
        let new_header = TableHeader::find(&first);
        let is_header = new_header.is_some();
        if let Some(header) = new_header {
            self.set_header(header);
        } else if self.state.header.separator == TableHeader::JSON {
            let is_empty = line.trim_ascii().is_empty();
            return Ok((line.len(), if is_empty { Ok(None) } else { Err(Damage::NoJsonRow) }));
        }
        match self.split_row(&first, line.len(), rest) {
            // A repeated header that spans lines may name the sizes on any of them.
            RowEnd::After(len)
                if (is_header || len > line.len())
                    && let Some(header) =
                        TableHeader::of(&self.row, self.state.header.separator) =>
            {
                self.set_header(header);
                Ok((len, Ok(None)))
            }
            RowEnd::After(len) if len > MAX_RECORD_BYTES => Ok((len, Err(Damage::TooLong))),
            RowEnd::After(len) => Ok((len, self.state.header.call(&self.row, &self.input.symbols))),
            unfinished => Err(unfinished),
        }
    }

    fn set_header(&mut self, header: TableHeader) {
        let header = Arc::new(header.of_input(&self.input.name, self.input.options.is_row_major));
        self.state.unfinished.notice =
            header.unread_columns().map(|note| NoticeKind::UnreadColumns.saying(note));
        self.layouts.set_header(&header);
        self.state.header = header;
    }

    fn pass_on(
        &self,
        TableCall { gemm, total_nanoseconds, .. }: TableCall,
        line: u64,
        sink: &mut dyn Sink,
    ) {
        let is_usable =
            gemm.count > 0 && (!self.input.options.is_for_timings || self.state.header.has_count());
        match total_nanoseconds {
            Some(total) if is_usable => {
                let (calls, own_nanoseconds) = (gemm.count.into(), total.into());
                sink.summed_call(
                    &gemm,
                    CallCounts { records: 1, calls, timed_calls: calls, own_nanoseconds },
                    line,
                )
            }
            _ => _ = sink.call(&gemm, line),
        }
    }

    /// Scans the rest of a chunk as a log, and adds it to the `stats` of the table before it.
    fn scan_log(
        &mut self,
        mut stats: ParseStats,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) -> ParseStats {
        self.state.has_reached_log = true;
        Scanner::new(self.input.options, self.input.symbols.clone())
            .scan_after(&mut stats, text, range, sink);
        stats
    }

    /// Splits a row into `self.row`. It starts with `first`, whose last `len` bytes are in the
    /// current chunk, and may go on into `rest`.
    fn split_row(&mut self, first: &[u8], mut len: usize, rest: &[u8]) -> RowEnd {
        let (mut lines, separator) = (lines(rest), self.state.header.separator);
        let mut is_complete = self.row.start(without_byte_order_mark(first), separator);
        while !is_complete && len <= MAX_RECORD_BYTES {
            let Some(line) = lines.next() else { return RowEnd::NotYet };
            let open_column = Some(self.row.width());
            self.row.misquoted_column = None;
            is_complete = self.row.add_line(line, separator);
            if self.row.misquoted_column == open_column || len + line.len() > MAX_RECORD_BYTES {
                return RowEnd::StrayQuote(len);
            }
            len += line.len();
        }
        RowEnd::After(len)
    }
}
