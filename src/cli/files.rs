//! Settles what a command reads and where it writes, so that it never reads its own output nor
//! overwrites a log.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::messages::{self, Messages};
use super::{Cli, Failure};
use crate::input::{self, FileId, FoundFile, Input, Origin};
use crate::pipeline::{self, Guise};

pub fn is_standard(name: &Path) -> bool {
    Origin::from(name) == Origin::StandardInput
}

pub fn has_standard_input(names: &[PathBuf]) -> bool {
    names.iter().any(|name| is_standard(name))
}

/// Whether two names lead to one file, which need not exist yet.
pub fn are_one(a: &Path, b: &Path) -> bool {
    let resolved = |name: &Path| {
        let in_real_directory = || {
            let name = std::path::absolute(name).ok()?;
            Some(fs::canonicalize(name.parent()?).ok()?.join(name.file_name()?))
        };
        fs::canonicalize(name).ok().or_else(in_real_directory).unwrap_or_else(|| name.into())
    };
    resolved(a) == resolved(b)
}

/// Fails if `path` is one of the inputs, or a log in a directory that is one.
pub fn refuse_overwriting(inputs: &[PathBuf], path: &Path, flag: &str) -> Result<(), Failure> {
    let Some(replaced) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return Ok(());
    };
    let is_replaced = |found: &FoundFile| {
        found.metadata.as_ref().is_ok_and(|input| FileId::from(input) == FileId::from(&replaced))
            && (!found.is_in_directory || pipeline::holds_records(&found.origin))
    };
    match inputs.iter().flat_map(|name| input::expand(name)).find(is_replaced) {
        Some(FoundFile { origin, .. }) => {
            Err(format!("{origin} is an input, and {flag} would overwrite it").into())
        }
        None => Ok(()),
    }
}

/// Fails with the help of the filter or of a subcommand, if its only input is the keyboard.
pub fn refuse_terminal(names: &[PathBuf], subcommand: Option<&str>) -> Result<(), Failure> {
    if !names.iter().all(|name| is_standard(name)) || !io::stdin().is_terminal() {
        return Ok(());
    }
    let mut cli = Cli::command();
    cli.build();
    let mut command = subcommand.and_then(|name| cli.find_subcommand(name)).unwrap_or(&cli).clone();
    Err(Failure::Help(command.render_help().to_string()))
}

pub struct Logs {
    pub inputs: Vec<Input>,
    /// Unknown if one of them is a pipe.
    pub total_bytes: Option<u64>,
    /// Whether some could not be listed, which has been reported.
    pub is_incomplete: bool,
}

pub struct Listing {
    /// Each with its size, if it is a regular file.
    pub files: Vec<(Origin, Option<u64>)>,
    pub is_incomplete: bool,
}

impl From<Listing> for Logs {
    fn from(Listing { files, is_incomplete }: Listing) -> Self {
        let add = |sum: u64, &(_, size): &(_, Option<u64>)| Some(sum.saturating_add(size?));
        let total_bytes = files.iter().try_fold(0, add);
        let inputs = files.into_iter().map(|(origin, _)| origin.into()).collect();
        Self { inputs, total_bytes, is_incomplete }
    }
}

/// Lists the logs that `names` stand for. Fails if `output` would overwrite one.
pub fn list(
    names: &[PathBuf],
    output: Option<&Path>,
    messages: Messages,
) -> Result<Listing, Failure> {
    let replaced = output.and_then(|path| id_of(fs::metadata(path)));
    let written = [replaced, standard_output()];
    let skip = |origin: &Origin, reason| messages.note(format_args!("skipped {origin}: {reason}"));
    let mut listing = Listing { files: Vec::new(), is_incomplete: false };
    for name in names {
        let mut found = Vec::new();
        for FoundFile { origin, is_in_directory, metadata } in input::expand(name) {
            let metadata = match metadata {
                Ok(metadata) => metadata,
                Err(error) => {
                    messages::error(format_args!("{origin}: {error}"));
                    listing.is_incomplete = true;
                    continue;
                }
            };
            let (id, size) =
                (Some(FileId::from(&metadata)), metadata.is_file().then_some(metadata.len()));
            let guise = if is_in_directory && size.is_some() {
                pipeline::guise(&origin)
            } else {
                Guise::Other
            };
            let is_input =
                || !is_in_directory || (guise == Guise::Other && pipeline::holds_records(&origin));
            if size.is_some() && id == replaced && is_input() {
                return Err(format!("{origin} is an input, and -o would overwrite it").into());
            } else if is_in_directory && written.contains(&id) {
                skip(&origin, "it is the file being written");
            } else if is_in_directory && size.is_none() {
                // A FIFO or a device might never end.
                skip(&origin, "it is not a regular file");
            } else {
                found.push((guise, origin, size));
            }
        }
        skip_own_output(&mut found, messages);
        listing.files.extend(found.into_iter().map(|(_, origin, size)| (origin, size)));
    }
    Ok(listing)
}

/// Of a directory's files, logs go before partial results, and those before gemmx's own tables.
fn skip_own_output(found: &mut Vec<(Guise, Origin, Option<u64>)>, messages: Messages) {
    let mut skip = |skipped: Guise, beside: &[Guise]| match found
        .iter()
        .any(|file| beside.contains(&file.0))
    {
        true => found.extract_if(.., |file| file.0 == skipped).map(|file| file.1).collect(),
        false => Vec::new(),
    };
    for table in skip(Guise::OwnTable, &[Guise::Other, Guise::Part, Guise::Stub]) {
        messages
            .note(format_args!("skipped {table}: it is gemmx's own output; name it to add it in"));
    }
    if let [first, more @ ..] = &skip(Guise::Part, &[Guise::Other])[..] {
        let more =
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        messages.note(format_args!(
            "skipped {first}{more}: partial results are merged only if they are named, or alone in \
             their directory"
        ));
    }
}

pub fn standard_output() -> Option<FileId> {
    id_of(input::stream_metadata(io::stdout()))
}

pub fn id_of(metadata: io::Result<Metadata>) -> Option<FileId> {
    metadata.ok().as_ref().map(FileId::from)
}
