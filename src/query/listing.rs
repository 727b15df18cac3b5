//! Turns the names of files and directories into the inputs of a run.

use indexmap::IndexMap;

use super::Diagnostic;
use super::probe::holds_records;
use super::role::{FileRole, is_in_capture_folder};
use crate::input::{self, FileId, Input, ListedFile, Origin};
use crate::pipeline::Warning;

#[derive(Default)]
pub struct Listing {
    pub inputs: Vec<Input>,
    /// The traces that only lend their sizes to the graphs that the inputs replay.
    pub lenders: Vec<Input>,
    /// Whether some file could not be listed, which has been reported.
    pub is_incomplete: bool,
}

impl Listing {
    /// `None` if one of the inputs is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.inputs
            .iter()
            .chain(&self.lenders)
            .try_fold(0, |sum: u64, input| Some(sum.saturating_add(input.size?)))
    }

    /// Whether the first input that is not empty is a file of partial results.
    pub fn starts_with_part(&self) -> bool {
        let first = self.inputs.iter().find(|input| input.size != Some(0));
        first
            .is_some_and(|file| file.is_file() && FileRole::of_file(&file.origin) == FileRole::Part)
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
        let (mut found, root) = (Vec::new(), input.origin.clone());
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
                    let size = file.is_file().then_some(file.len());
                    let list = match is_in_directory {
                        true if is_in_capture_folder(&origin, &root) => &mut listing.lenders,
                        true => &mut found,
                        false => &mut listing.inputs,
                    };
                    list.push(Input { size, ..origin.into() });
                }
            }
        }
        listing.inputs.extend(chosen(found, &mut report));
    }
    listing
}

/// Like [`list`], with `lenders` that are to lend their sizes. One that lies in a named directory is no
/// input, unless they all do.
pub fn list_with_lenders(
    named: Vec<Input>,
    lenders: Vec<Input>,
    written: &[FileId],
    mut report: impl FnMut(Diagnostic),
) -> Listing {
    let names: Vec<_> = named.iter().map(|input| input.origin.clone()).collect();
    let (mut listing, lent) = (list(named, written, &mut report), list(lenders, written, report));
    let id = |input: &Input| Some(FileId::from(&input.origin.path()?.metadata().ok()?));
    let ids: Vec<_> = lent.inputs.iter().filter_map(id).collect();
    let lends = |input: &Input| !ids.is_empty() && id(input).is_some_and(|it| ids.contains(&it));
    let is_input = |input: &Input| !lends(input) || names.contains(&input.origin);
    if listing.inputs.iter().any(is_input) {
        listing.inputs.retain(is_input);
    }
    listing.lenders.extend(lent.inputs.into_iter().chain(lent.lenders));
    listing.is_incomplete |= lent.is_incomplete;
    listing
}

/// The files of one directory that are to be read, in their order.
fn chosen(files: Vec<Input>, report: &mut impl FnMut(Diagnostic)) -> Vec<Input> {
    let mut files: Vec<_> =
        files.into_iter().map(|it| (FileRole::of_file(&it.origin), it)).collect();
    let first_role = |files: &[(FileRole, Input)]| files.iter().map(|&(role, _)| role).min();
    // A server's first record may come after much other text.
    if first_role(&files).is_some_and(|first| (FileRole::Part..FileRole::Unknown).contains(&first))
    {
        for (role, file) in files.iter_mut().filter(|(role, _)| *role == FileRole::Unknown) {
            *role = FileRole::of_whole_file(&file.origin);
        }
    }
    let Some(first) = first_role(&files) else { return Vec::new() };
    let roles = files.iter().map(|&(role, _)| role).collect();
    // A run leaves many parts and many files of its scheduler, so one note stands for each reason.
    let mut skipped = IndexMap::<_, (_, usize)>::new();
    files.retain(|(role, file)| {
        // An empty file stays, so that a merge can name it as the part that is missing.
        let reason = if file.size == Some(0) { None } else { role.reason_to_skip(&roles) };
        if let Some(reason) = reason {
            skipped.entry(reason).or_insert((file.origin.clone(), 0)).1 += 1;
        }
        reason.is_none()
    });
    for (reason, (origin, count)) in skipped {
        report(Diagnostic::skipped(&origin, count - 1, reason));
    }
    // Rows that are streamed show the first source of a shape, and a log says most of each call.
    if first < FileRole::LookUps {
        files.sort_by_key(|&(role, _)| {
            (role == FileRole::LookUps, matches!(role, FileRole::Trace | FileRole::MergedTrace))
        });
    }
    files.into_iter().map(|(_, file)| file).collect()
}

/// The input among `named` that would be lost if `file` were replaced: one that is named itself, or
/// a log in a named directory. If `skips_own_output`, an earlier table or part there may be replaced.
pub fn find_input(
    named: impl Iterator<Item = Origin>,
    file: FileId,
    skips_own_output: bool,
) -> Option<Origin> {
    let is_own_output = |origin: &Origin| {
        matches!(
            FileRole::of_file(origin),
            FileRole::Part | FileRole::Export | FileRole::Table { is_own_output: true }
        )
    };
    let is_log =
        |origin: &Origin| !(skips_own_output && is_own_output(origin)) && holds_records(origin);
    let is_lost = |found: &ListedFile| {
        found.metadata.as_ref().is_ok_and(|input| FileId::from(input) == file)
            && (!found.is_in_directory || is_log(&found.origin))
    };
    named.flat_map(input::expand).find(is_lost).map(|found| found.origin)
}
