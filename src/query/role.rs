//! What a file holds, which decides whether a directory or a tar archive has it read, and when.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::gemm::SourceKind;
use crate::input::{self, ArchiveDamage, Origin};
use crate::output::is_export;
use crate::parse::{InputKind, NoticeKind, ParseOptions, ParseStats, Scanner};
use crate::pipeline::Router;

/// More than the longest header or command that gemmx writes. This much tells most files' roles.
const SHORT_HEAD_BYTES: u64 = 1024;
/// How much of a file in a directory is read at first. The rest is read only if its role matters.
const LISTED_HEAD_BYTES: u64 = 64 << 10;

/// Logs, traces and look-ups come from a job. The next three are made from those, and each may repeat
/// any before it, so a directory has only the first kind read that it holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRole {
    Log,
    Trace,
    /// A trace that SGLang has merged from those of its ranks, which it leaves beside it.
    MergedTrace,
    LookUps,
    Part,
    Table {
        is_own_output: bool,
    },
    Export,
    /// The start of the file holds no record, but the rest may.
    Unknown,
    NoRecords,
    /// The JSON that JAX leaves beside its profile. It has no sizes, and so no records.
    RepeatedProfile,
}

impl FileRole {
    pub fn is_from_job(self) -> bool {
        self <= Self::LookUps
    }

    /// Why a file of this role is skipped in a directory that has these `roles`.
    pub fn reason_to_skip(self, roles: &BTreeSet<Self>) -> Option<&'static str> {
        match (self, *roles.first()?) {
            (Self::MergedTrace, _) if roles.contains(&Self::Trace) => {
                Some("it merges the traces of the ranks beside it; name it alone to read it")
            }
            (Self::RepeatedProfile, _) if roles.contains(&Self::Trace) => {
                Some("it is the JSON of JAX's profiler, which has no sizes")
            }
            (Self::Part, Self::Part) | (Self::Table { .. }, Self::Table { .. }) => None,
            (Self::Export, Self::Export) => None,
            (Self::Part, _) => Some(
                "partial results are merged only if they are named, or alone in their directory",
            ),
            (Self::Table { is_own_output: false }, _) => {
                Some("it is a table, which may repeat the files beside it; name it to add it in")
            }
            (Self::Table { .. } | Self::Export, _) => {
                Some("it is gemmx's own output; name it to add it in")
            }
            (Self::NoRecords | Self::RepeatedProfile, Self::Part) => {
                Some("it stands among partial results, and holds no GEMM")
            }
            _ => None,
        }
    }

    /// The role by the start of a file. An unreadable one is left to the run, which reports it.
    pub fn of_file(origin: &Origin) -> Self {
        let role = input::open(origin)
            .and_then(|mut text| Self::read(origin, &mut text, LISTED_HEAD_BYTES));
        role.map_or(Self::Unknown, |(role, _)| role)
    }

    /// Reads `text` until it shows its role, up to `max_bytes`. Returns what it has read too.
    pub fn read(
        origin: &Origin,
        text: &mut impl Read,
        max_bytes: u64,
    ) -> io::Result<(Self, Vec<u8>)> {
        let (mut head, mut wanted) = (Vec::new(), SHORT_HEAD_BYTES);
        loop {
            let has_ended = match text.take(wanted - head.len() as u64).read_to_end(&mut head) {
                Ok(_) => (head.len() as u64) < wanted,
                // The text so far is valid, and an archive repeats its damage to the next read.
                Err(error) if ArchiveDamage::is_cause_of(&error) => true,
                Err(error) => return Err(error),
            };
            match Self::of_head(origin, &head, has_ended) {
                Self::Unknown if has_ended && !input::is_tar(&head) => {
                    return Ok((Self::NoRecords, head));
                }
                Self::Unknown if !has_ended && wanted < max_bytes => {
                    wanted = max_bytes.min(8 * wanted)
                }
                role => return Ok((role, head)),
            }
        }
    }

    fn of_head(origin: &Origin, head: &[u8], is_whole: bool) -> Self {
        if input::is_tar(head) {
            return Self::Unknown;
        }
        let (options, symbols, mut calls) = (ParseOptions::default(), Arc::default(), Vec::new());
        let mut router = Router::new(options, Arc::clone(&symbols), None);
        router.start_input(origin.to_string(), 0);
        let last_line_end = if is_whole { None } else { head.rfind_byteset(b"\r\n") };
        let lines = last_line_end.map_or(head, |end| &head[..=end]);
        let stats = router.feed(lines, 0..lines.len(), &mut calls).map_or_else(
            |_| ParseStats::default(),
            |routed| {
                routed.scan(lines, 0..lines.len(), &mut Scanner::new(options, symbols), &mut calls)
            },
        );
        let first_call = calls.first().filter(|&&(_, line)| line == 0).map(|(call, _)| call);
        let has_misplaced_part =
            stats.notices.iter().any(|(_, it)| it.kind == NoticeKind::MisplacedPart);
        match router.kind() {
            Some(InputKind::Part) => Self::Part,
            Some(InputKind::Trace) if is_named_merged(origin) => Self::MergedTrace,
            Some(InputKind::Trace) => Self::Trace,
            Some(InputKind::OtherProfiler { repeats_profile: true }) => Self::RepeatedProfile,
            Some(InputKind::Table { is_own_output }) if !calls.is_empty() => {
                Self::Table { is_own_output }
            }
            // PyTorch's own file has the same lines as the export for TunableOp.
            _ if calls.first().is_some_and(|(it, _)| it.source.kind() == SourceKind::LookUps) => {
                Self::LookUps
            }
            _ if is_export(head, first_call) => Self::Export,
            _ if !calls.is_empty() => Self::Log,
            _ if has_misplaced_part => Self::Part,
            _ => Self::Unknown,
        }
    }
}

fn is_named_merged(origin: &Origin) -> bool {
    let name = origin.path().and_then(|path| path.file_name());
    name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"merged-"))
}

/// Whether a file lies in one of the folders below `root` in which vLLM and SGLang put the traces of
/// their captures.
pub fn is_in_capture_folder(file: &Origin, root: &Origin) -> bool {
    let root = root.path().map_or_else(|| root.to_string().into(), PathBuf::from);
    let folders = file.path().and_then(|path| path.strip_prefix(root).ok()?.parent());
    folders.into_iter().flatten().any(|it| it == "capture_traces" || it == "graph_capture_profile")
}
