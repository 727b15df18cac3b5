//! Looks into one file before a run, to tell a log from an earlier run's output.

use std::io;
use std::num::NonZeroUsize;

use super::{Destination, Notice, Settings, run};
use crate::gemm::Column;
use crate::input::{Buffer, BytesRead, Chunking, Inputs, Origin};
use crate::parse::{self, Nature, Rules};
use crate::tally::Query;

/// Whether a file starts as the CSV or TSV that gemmx writes.
pub fn is_own_table(origin: &Origin) -> bool {
    /// More than the longest header.
    const HEAD_BYTES: usize = 1024;
    let chunking =
        Chunking { window_bytes: None, read_bytes: HEAD_BYTES, find_cut: parse::last_cut };
    let mut inputs = Inputs::new(vec![origin.clone()], chunking, BytesRead::default());
    let (mut buffer, mut nature) = (Buffer::default(), Nature::default());
    if let Some(Ok(chunk)) = inputs.next_piece(&mut buffer).map(|piece| piece.content) {
        _ = chunk.read(|text, range| nature.read(text, range, Rules::default(), &mut Vec::new()));
    }
    nature.is_own_output()
}

/// Whether a file holds any record of a library, whole or not, or cannot be read to tell.
pub fn holds_records(origin: &Origin) -> bool {
    struct Nowhere;
    impl Destination for Nowhere {
        fn write_rows(&mut self, _: &[u8]) -> io::Result<()> {
            Ok(())
        }
        fn notice(&mut self, _: Notice) {}
    }
    let settings = Settings::new(
        NonZeroUsize::MIN,
        true,
        Query::distinct(Column::classic()),
        Rules::default(),
    );
    let run = run(vec![origin.clone()], settings, Nowhere);
    !run.is_ok_and(|(.., totals)| totals.unreadable == 0 && totals.findings.is_only_text())
}
