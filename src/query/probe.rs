//! Reads the start of a file before a run: to distinguish a log from an earlier run's output, and
//! to see whether shards may divide it.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use super::RecordReader;
use super::reader::read_stage;
use crate::gemm::Source;
use crate::input::{self, Buffer, Origin};
use crate::output::is_export;
use crate::parse::{InputKind, NoticeKind, ParseOptions, ParseStats, Router, Scanner};

const PROBE_READ_BYTES: usize = 16 << 10;
/// More than the longest header or command that gemmx writes. This much tells most files' roles.
const SHORT_HEAD_BYTES: usize = 1024;

/// What a file in a directory seems to hold. Data is read in preference to parts, parts in
/// preference to gemmx's own tables, and those in preference to its exports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// Data that has a record in its first few kilobytes.
    Log,
    /// Text that may have records further on, or none at all.
    Unknown,
    /// Data that is read after the rest.
    Trace,
    Part,
    /// An empty file, or one too short to tell from a part. It is never skipped.
    Stub,
    OwnTable,
    OwnExport,
    /// One of aiter's tuned tables.
    Tuned,
    /// One of aiter's untuned tables, which only a log beside it shows to be an export.
    Untuned,
}

impl FileRole {
    pub fn is_data(self) -> bool {
        matches!(self, Self::Log | Self::Unknown | Self::Trace | Self::Tuned)
    }

    /// Whether a file of this role is skipped if one of the `other` role is beside it.
    pub fn yields_to(self, other: Self) -> bool {
        match self {
            Self::Part => matches!(other, Self::Log | Self::Trace | Self::Tuned),
            Self::Untuned => matches!(other, Self::Log | Self::Trace | Self::Part),
            Self::OwnTable => !matches!(other, Self::OwnTable | Self::OwnExport),
            Self::OwnExport => other != Self::OwnExport,
            _ => false,
        }
    }

    pub fn reason_to_skip(self) -> &'static str {
        match self {
            Self::Part => {
                "partial results are merged only if they are named, or alone in their directory"
            }
            Self::Unknown => "it stands among partial results, and holds no GEMM",
            Self::Untuned => {
                "it is a tuner's input, and may repeat the logs beside it; name it to add it in"
            }
            _ => "it is gemmx's own output; name it to add it in",
        }
    }
}

pub fn role_of(origin: &Origin) -> FileRole {
    let head = input::open(origin).and_then(|mut text| input::head_of(&mut text));
    head.map_or(FileRole::Unknown, |head| role_by_head(origin, &head))
}

pub fn role_by_head(origin: &Origin, head: &[u8]) -> FileRole {
    match role_by_text(origin, &head[..head.len().min(SHORT_HEAD_BYTES)]) {
        _ if input::is_tar(head) => FileRole::Unknown,
        FileRole::Unknown if head.len() > SHORT_HEAD_BYTES => role_by_text(origin, head),
        role => role,
    }
}

fn role_by_text(origin: &Origin, head: &[u8]) -> FileRole {
    let (options, symbols, mut calls) = (ParseOptions::default(), Arc::default(), Vec::new());
    let mut router = Router::new(options, Arc::clone(&symbols));
    router.start_input(origin.to_string(), 0);
    let lines = head.rfind_byte(b'\n').map_or(head, |end| &head[..=end]);
    let stats = router.feed(lines, 0..lines.len(), &mut calls).map_or_else(
        |_| ParseStats::default(),
        |routed| {
            routed.scan(lines, 0..lines.len(), &mut Scanner::new(options, symbols), &mut calls)
        },
    );
    let first_call = calls.first().filter(|&&(_, line)| line == 0).map(|(call, _)| call);
    let is_pytorchs =
        first_call.is_some_and(|call| call.source == Source::Tunableop) && has_gpu_number(origin);
    match router.kind() {
        Some(InputKind::Part) => FileRole::Part,
        Some(InputKind::Trace) => FileRole::Trace,
        Some(InputKind::Stub) => FileRole::Stub,
        _ if router.is_own_output() => FileRole::OwnTable,
        _ if stats.records_of(Source::AiterUntuned) > 0 => FileRole::Untuned,
        _ if stats.records_of(Source::AiterResult) > 0 => FileRole::Tuned,
        _ if !is_pytorchs && is_export(head, first_call) => FileRole::OwnExport,
        _ if !calls.is_empty() => FileRole::Log,
        _ if stats.notices.iter().any(|(_, it)| it.kind == NoticeKind::MisplacedPart) => {
            FileRole::Part
        }
        _ => FileRole::Unknown,
    }
}

/// PyTorch's own untuned file has the same lines as the export, but always this in its name.
fn has_gpu_number(origin: &Origin) -> bool {
    let name = origin.path().and_then(Path::file_name).unwrap_or_default().as_encoded_bytes();
    name.split_str(".").any(|part| part.last().is_some_and(u8::is_ascii_digit))
}

pub fn can_be_split(origin: &Origin) -> bool {
    let mut stage = read_stage(vec![origin.clone().into()], PROBE_READ_BYTES, Arc::default());
    let mut buffer = Buffer::default();
    while matches!(stage.read(&mut buffer, &mut Vec::new()), Ok(Some(_)))
        && stage.router.kind().is_none()
    {}
    stage.router.kind().is_none_or(InputKind::can_be_split)
}

/// Whether a file holds any record, even a damaged one. An unreadable file is assumed to.
pub fn holds_records(origin: &Origin) -> bool {
    has_chunk(origin, |stats| !stats.is_only_text())
}

/// Whether a file holds a sound GEMM record or a trace. An unreadable file is assumed to.
pub fn holds_gemms(origin: &Origin) -> bool {
    has_chunk(origin, |stats| stats.records() > 0 || stats.traces.count > 0)
}

fn has_chunk(origin: &Origin, is_wanted: impl Fn(&ParseStats) -> bool) -> bool {
    let mut reader = RecordReader::new(vec![origin.clone().into()], Arc::default());
    let mut chunks = std::iter::from_fn(|| reader.next_chunk().transpose());
    chunks.any(|chunk| chunk.map_or(true, |chunk| is_wanted(&chunk.stats)))
}
