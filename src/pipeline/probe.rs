//! Looks into one file before a run: to tell a log from an earlier run's output, and to find where
//! shards may divide it.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Destination, Settings, Warning, run};
use crate::gemm::Column;
use crate::input::{Buffer, BytesRead, Chunking, Inputs, Origin, SplitRules};
use crate::parse::part;
use crate::parse::{self, Nature, ParseOptions};
use crate::tally::Selection;

/// More than the longest header.
const HEAD_BYTES: usize = 1024;

pub const SPLIT_RULES: SplitRules =
    SplitRules { is_log, first_cut: parse::first_cut, lookbehind: parse::LOOKBEHIND_BYTES as u64 };

/// What a file seems to be, by its first lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guise {
    /// The CSV or TSV that gemmx writes.
    OwnTable,
    Part,
    /// Nothing, or too little to tell from a part.
    Stub,
    Other,
}

pub fn guise(origin: &Origin) -> Guise {
    let mut guise = Guise::Other;
    look(origin, |text, nature| {
        guise = match () {
            () if part::starts_part(text) => Guise::Part,
            () if part::is_stub(text) => Guise::Stub,
            () if nature.is_own_output() => Guise::OwnTable,
            () => Guise::Other,
        };
        false
    });
    guise
}

fn is_log(origin: &Origin) -> bool {
    let (mut is_log, mut is_first) = (false, true);
    look(origin, |text, nature| {
        let is_part = std::mem::take(&mut is_first) && part::starts_part(text);
        is_log = !is_part && nature.has_had_no_table();
        is_log && matches!(nature, Nature::Unknown(_))
    });
    is_log
}

/// Shows `wants_more` each chunk, with what the file has turned out to be by its end.
fn look(origin: &Origin, mut wants_more: impl FnMut(&[u8], &Nature) -> bool) {
    let chunking =
        Chunking { window_bytes: None, read_bytes: HEAD_BYTES, find_cut: parse::last_cut };
    let mut inputs = Inputs::new(vec![origin.clone().into()], chunking, BytesRead::default());
    let (mut buffer, mut nature) = (Buffer::default(), Nature::default());
    while let Some(Ok(chunk)) = inputs.next_chunk(&mut buffer).map(|piece| piece.content) {
        let goes_on = chunk.read(|text, range| {
            nature.read(
                text,
                range.clone(),
                ParseOptions::default(),
                &Arc::default(),
                &mut Vec::new(),
            );
            wants_more(&text[range], &nature)
        });
        if !goes_on.unwrap_or(false) {
            break;
        }
    }
}

/// Whether a file holds any record of a library, whole or not, or cannot be read to tell.
pub fn holds_records(origin: &Origin) -> bool {
    struct Nowhere;
    impl Destination for Nowhere {
        fn warning(&mut self, _: Warning) {}
    }
    let settings = Settings::new(
        NonZeroUsize::MIN,
        true,
        Selection::distinct(Column::classic()),
        ParseOptions::default(),
    );
    let run =
        settings.pool().and_then(|pool| run(vec![origin.clone().into()], settings, &pool, Nowhere));
    !run.is_ok_and(|(.., totals)| totals.unreadable == 0 && totals.stats.is_only_text())
}
