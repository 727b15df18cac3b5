//! Serves the rows of a table from [`Layouts`], as the scanner serves the records of a log.

use std::ops::Range;
use std::sync::Arc;

use super::header::TableHeader;
use super::json_lines;
use crate::gemm::Gemm;
use crate::parse::shortcut::{CachedParse, Layouts, MAX_CACHED_BYTES, Repeats, read_streak};
use crate::parse::{ParseStats, RecordKind, Role, Sink, Slot};
use crate::vector::Simd;

/// The layouts of the rows below one header.
#[derive(Default)]
pub struct RowLayouts {
    header: Option<Arc<TableHeader>>,
    layouts: Layouts,
    slots: Vec<Slot>,
}

impl RowLayouts {
    /// Forgets the layouts of any other header.
    pub fn set_header(&mut self, header: &Arc<TableHeader>) {
        if self.header.as_ref() != Some(header) {
            *self = Self { header: Some(Arc::clone(header)), ..Self::default() };
        }
    }

    /// Passes on the known rows from the start of `range`. Returns where they end, and their number.
    pub fn read(
        &self,
        text: &[u8],
        range: Range<usize>,
        stats: &mut ParseStats,
        sink: &mut dyn Sink,
    ) -> (usize, u32) {
        let next_row = |_, at| (at < range.end).then_some((at, 0));
        let (end, rows) = read_streak::<false>(
            &self.layouts,
            &mut Repeats::default(),
            text,
            range.start,
            next_row,
            stats,
            sink,
        );
        // A row runs past the cut only if a mapped file has changed since the cut was found.
        (end.min(range.end), rows)
    }

    /// Learns the row that gave `gemm`, which is the first `len` bytes of `text` and a whole line.
    pub fn learn(&mut self, text: &[u8], len: usize, gemm: Gemm) {
        let Some(header) = &self.header else { return };
        // The line feed of a CRLF would otherwise be read as an empty row of its own.
        let len = len + usize::from(text[len - 1..].starts_with(b"\r\n"));
        let (line, Err(hash)) = (&text[..len], self.layouts.find(Simd::widest(), text)) else {
            return;
        };
        if len > MAX_CACHED_BYTES || !line.ends_with(b"\n") {
            return;
        }
        self.slots.clear();
        if header.separator == TableHeader::JSON {
            let values = json_lines::value_spans(line).into_iter().enumerate();
            for (column, span) in values.filter(|(_, span)| line[span.start].is_ascii_digit()) {
                header.list_slots(column, &line[span.clone()], span.start, &mut self.slots);
                // JSON allows no number such as `08`, though it would fit the layout of `18`.
                if line[span.start + 1].is_ascii_digit() {
                    self.slots.push(Slot { span: span.start..span.start + 1, role: Role::NotZero });
                }
            }
        } else {
            let cells = line.split(|&byte| byte == header.separator);
            let mut start = 0;
            // After a quote, a separator may be part of a cell.
            for (column, cell) in cells.take_while(|cell| !cell.contains(&b'"')).enumerate() {
                header.list_slots(column, cell, start, &mut self.slots);
                start += cell.len() + 1;
            }
        }
        let (kind, len) = (RecordKind::logged(gemm.source), len as u32);
        let cached = CachedParse {
            gemm: Some(gemm),
            row_dims: None,
            kind,
            len,
            decided_by: len,
            line_feeds: 1,
        };
        self.layouts.learn(hash, text, &self.slots, cached);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::testing::*;

    const TABLES: &[(&str, &str)] = &[
        ("M,N,K\n", "#, #,#\n"),
        (
            "B,M,N,K,strideA,strideB,count,alpha,share,note\r\n",
            "#,#,#.0,#,#,-#,#,0.#,#.#,\"a,#\"\r\n",
        ),
        ("m;n;k;time_us;M;kernel\n", "#;#;#;#.#;#;gemm_#\n"),
        ("K\tM\tN\ttime_us\ttotal_us\n", "#\t#\t#\t#,#\t\n"),
        (
            "",
            "{\"api_type\":\"matmul\",\"M\":#,\"N\": #,\"B\":#,\"K\":#,\"strideA\":null,\"strideB\":#,\"time_us\":#.#}\n",
        ),
    ];

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn a_row_reads_as_it_does_alone((header, row) in select(TABLES), lengths: u64, digits: [u64; 24]) {
            let read = |rows: &str| {
                let got = request("full,kernel,count,time_us").with_all_records(true).on_log([header, rows].concat());
                got.text().to_owned()
            };
            let rows = digits.map(|digits| fill(row, lengths ^ (digits & 1), digits));
            prop_assert_eq!(read(&rows.concat()), rows.map(|row| read(&row)).concat());
        }
    }
}

#[test]
fn a_json_number_with_a_leading_zero_fits_no_layout() {
    let rows = ["18", "18", "28", "08", "38"].map(|m| format!("{{\"M\":{m},\"N\":2,\"K\":3}}\n"));
    let got = crate::testing::request("M").on_log(rows.concat() + &"\n".repeat(200));
    assert_eq!((got.text(), got.warnings.len()), ("18\n28\n38\n", 1));
}
