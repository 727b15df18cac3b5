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
                        if is_in_directory { probe::role_of(&origin) } else { FileRole::Unknown };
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

/// Skips gemmx's own output if a directory holds something better, and stray files among parts.
fn skip_own_output(found: &mut Vec<(FileRole, Input)>, report: &mut impl FnMut(Diagnostic)) {
    let has = |found: &[(FileRole, Input)], wanted| found.iter().any(|&(role, _)| role == wanted);
    let mut skipped = Vec::new();
    for role in [FileRole::OwnTable, FileRole::OwnExport, FileRole::Untuned, FileRole::Part] {
        if found.iter().any(|&(other, _)| role.yields_to(other)) {
            skipped.push(role);
        }
    }
    // A server's first record may come after much other text.
    let is_log = |(role, input): &(_, Input)| {
        *role == FileRole::Unknown && probe::holds_gemms(&input.origin)
    };
    if has(found, FileRole::Untuned)
        && !skipped.contains(&FileRole::Untuned)
        && found.iter().any(is_log)
    {
        skipped.push(FileRole::Untuned);
    }
    if has(found, FileRole::Part) && !skipped.contains(&FileRole::Part) {
        skipped.push(if found.iter().any(is_log) { FileRole::Part } else { FileRole::Unknown });
    }
    for role in skipped {
        let mut files = found.extract_if(.., |&mut (other, _)| other == role);
        // A run leaves many parts and many files of its scheduler, so one note stands for them all.
        let are_many = matches!(role, FileRole::Part | FileRole::Unknown);
        while let Some((_, file)) = files.next() {
            let more = if are_many { files.by_ref().count() } else { 0 };
            report(Diagnostic::skipped(&file.origin, more, role.reason_to_skip()));
        }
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
