//! Settles what a command reads and where it writes, so that it never reads its own output nor
//! overwrites a log.

use std::fmt::Display;
use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::messages::{self, Messages};
use super::{Cli, Failure, Status};
use crate::input::{self, FileId, Input, Origin};
use crate::output::OutputFile;
use crate::pipeline::{self, Guise};

/// Standard output, or the file to replace. It holds no rows back, and its errors name it.
pub struct Output {
    file: Option<(OutputFile, Origin)>,
    /// What the first write is to start with.
    header: String,
}

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        // Such as /dev/stdout, which the shell may have opened for appending.
        let is_standard =
            |path: &Path| id_of(fs::metadata(path)).is_some_and(|id| Some(id) == standard_output());
        let file = path.filter(|path| !is_standard(path)).map(|path| {
            let name = Origin::Path(path.into());
            let file = OutputFile::create(path).map_err(|cause| unwritable(&name, cause))?;
            io::Result::Ok((file, name))
        });
        Ok(Self { file: file.transpose()?, header: String::new() })
    }

    pub fn is_terminal(&self) -> bool {
        self.file
            .as_ref()
            .map_or_else(|| io::stdout().is_terminal(), |(file, _)| file.is_terminal())
    }

    /// Writes the header now, or if it `waits` with the first rows, or at the end.
    pub fn start_with(&mut self, header: String, waits: bool) -> io::Result<()> {
        self.header = header;
        if waits { Ok(()) } else { self.flush() }
    }

    /// Puts the file in its place, unless the command ends in trouble.
    pub fn finish(mut self, status: Status) -> Result<Status, Failure> {
        self.flush()?;
        if let Some((file, name)) = self.file.filter(|_| status != Status::Trouble) {
            file.finish().map_err(|cause| unwritable(&name, cause))?;
        }
        Ok(status)
    }

    fn write_now(&mut self, text: &[u8]) -> io::Result<()> {
        match &mut self.file {
            Some((file, name)) => file.write_all(text).map_err(|cause| unwritable(name, cause)),
            None => (io::stdout().write_all(text).and_then(|()| io::stdout().flush()))
                .map_err(|cause| unwritable("standard output", cause)),
        }
    }
}

impl Write for Output {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.flush()?;
        self.write_now(text).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let header = std::mem::take(&mut self.header);
        if header.is_empty() { Ok(()) } else { self.write_now(header.as_bytes()) }
    }
}

fn unwritable(name: impl Display, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {name}: {cause}"))
}

/// Fails with the help of the filter or of a subcommand, if its only input is the keyboard.
pub fn refuse_terminal(names: &[PathBuf], subcommand: Option<&str>) -> Result<(), Failure> {
    if !names.iter().all(|name| name.as_os_str() == "-") || !io::stdin().is_terminal() {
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
        for input::Found { origin, is_in_directory, metadata } in input::expand(name) {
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

fn standard_output() -> Option<FileId> {
    id_of(input::stream_metadata(io::stdout()))
}

fn id_of(metadata: io::Result<Metadata>) -> Option<FileId> {
    metadata.ok().as_ref().map(FileId::from)
}
