//! Turns the names of files and directories into the inputs of a run.

use super::Diagnostic;
use super::probe::{self, FileRole};
use crate::input::{self, FileId, Input, ListedFile, Origin};
use crate::pipeline::Warning;

#[derive(Default)]
pub struct Listing {
    pub inputs: Vec<Input>,
    /// Whether some file could not be listed, which has been reported.
    pub is_incomplete: bool,
}

impl Listing {
    /// `None` if one of the inputs is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.inputs.iter().try_fold(0, |sum: u64, input| Some(sum.saturating_add(input.size?)))
    }

    /// The files that are traces, from the first input that is none on.
    pub fn traces_after_logs(&self) -> Vec<Input> {
        let is_trace =
            |input: &&Input| input.is_file() && probe::role_of(&input.origin) == FileRole::Trace;
        let after_logs = self.inputs.iter().skip_while(is_trace).skip(1);
        after_logs.filter(is_trace).map(|input| input.origin.clone().into()).collect()
    }

    /// Whether the first input that is not empty is a file of partial results.
    pub fn starts_with_part(&self) -> bool {
        let first = self.inputs.iter().find(|input| input.size != Some(0));
        first.is_some_and(|file| file.is_file() && probe::role_of(&file.origin) == FileRole::Part)
    }
}

/// Replaces each directory among `named` with its files, without those that are being `written`.
pub fn list(named: Vec<Input>, written: &[FileId], mut report: impl FnMut(Diagnostic)) -> Listing {
    let mut listing = Listing::default();
    for input in named {
        if input.reader.is_some() {
            listing.inputs.push(input);
            continue;
        }
        let mut found = Vec::new();
        for ListedFile { origin, is_in_directory, metadata } in input::expand(input.origin) {
            match metadata {
                Err(error) => {
                    report(Warning::Unreadable(origin.into(), error).into());
                    listing.is_incomplete = true;
                }
                Ok(file) if is_in_directory && written.contains(&FileId::from(&file)) => {
                    report(Diagnostic::skipped(&origin, 0, "it is the file being written"))
                }
                // A FIFO or a device might never end.
                Ok(file) if is_in_directory && !file.is_file() => {
                    report(Diagnostic::skipped(&origin, 0, "it is not a regular file"))
                }
                Ok(file) => {
                    let role =
                        if is_in_directory { probe::role_of(&origin) } else { FileRole::Data };
                    let size = file.is_file().then_some(file.len());
                    found.push((role, Input { size, ..origin.into() }));
                }
            }
        }
        skip_own_output(&mut found, &mut report);
        // A trace repeats the calls of a log, which has more to say of each and so should own them.
        found.sort_by_key(|&(role, _)| role == FileRole::Trace);
        listing.inputs.extend(found.into_iter().map(|(_, input)| input));
    }
    listing
}

/// Skips gemmx's own tables if a directory holds anything else, and its parts if it holds data.
fn skip_own_output(found: &mut Vec<(FileRole, Input)>, report: &mut impl FnMut(Diagnostic)) {
    if found.iter().any(|(role, _)| *role != FileRole::OwnTable) {
        for (_, table) in found.extract_if(.., |(role, _)| *role == FileRole::OwnTable) {
            let reason = "it is gemmx's own output; name it to add it in";
            report(Diagnostic::skipped(&table.origin, 0, reason));
        }
    }
    let has_data = found.iter().any(|(role, _)| role.is_data());
    let mut parts = found.extract_if(.., |(role, _)| has_data && *role == FileRole::Part);
    if let Some((_, first)) = parts.next() {
        let reason =
            "partial results are merged only if they are named, or alone in their directory";
        report(Diagnostic::skipped(&first.origin, parts.count(), reason));
    }
}

/// The input among `named` that would be lost if `file` were replaced: one that is named itself, or
/// a log in a named directory. If `skips_own_output`, an earlier table or part there may be replaced.
pub fn find_input(
    named: impl Iterator<Item = Origin>,
    file: FileId,
    skips_own_output: bool,
) -> Option<Origin> {
    let is_log = |origin: &Origin| {
        (!skips_own_output || probe::role_of(origin).is_data()) && probe::holds_records(origin)
    };
    let is_lost = |found: &ListedFile| {
        found.metadata.as_ref().is_ok_and(|input| FileId::from(input) == file)
            && (!found.is_in_directory || is_log(&found.origin))
    };
    named.flat_map(input::expand).find(is_lost).map(|found| found.origin)
}
