//! Settles what a command reads and where it writes, so that it never reads its own output nor
//! overwrites a log.

use std::fmt::Display;
use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::messages::{self, Messages};
use super::{Cli, Failure, Status};
use crate::input::{self, FileId, Origin};
use crate::output::OutputFile;
use crate::pipeline;

/// Standard output, or the file to replace. It holds nothing back, and its errors name it.
pub struct Output(Option<(OutputFile, Origin)>);

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        // Such as /dev/stdout, which the shell may have opened for appending.
        let is_standard =
            |path: &Path| id_of(fs::metadata(path)).is_some_and(|id| Some(id) == standard_output());
        let Some(path) = path.filter(|path| !is_standard(path)) else { return Ok(Self(None)) };
        let name = Origin::Path(path.into());
        let file = OutputFile::create(path).map_err(|cause| unwritable(&name, cause))?;
        Ok(Self(Some((file, name))))
    }

    pub fn is_terminal(&self) -> bool {
        self.0.as_ref().map_or_else(|| io::stdout().is_terminal(), |(file, _)| file.is_terminal())
    }

    /// Puts the file in its place, unless the command ends in trouble.
    pub fn finish(self, status: Status) -> Result<Status, Failure> {
        if let Some((file, name)) = self.0.filter(|_| status != Status::Trouble) {
            file.finish().map_err(|cause| unwritable(&name, cause))?;
        }
        Ok(status)
    }
}

impl Write for Output {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Some((file, name)) => file.write_all(text).map_err(|cause| unwritable(name, cause)),
            None => (io::stdout().write_all(text).and_then(|()| io::stdout().flush()))
                .map_err(|cause| unwritable("standard output", cause)),
        }
        .map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
    pub origins: Vec<Origin>,
    /// Unknown if one of them is a pipe.
    pub total_bytes: Option<u64>,
    /// Whether some could not be listed, which has been reported.
    pub is_incomplete: bool,
}

/// Lists the logs that `names` stand for. Fails if `output` would overwrite one.
pub fn list_logs(
    names: &[PathBuf],
    output: Option<&Path>,
    messages: Messages,
) -> Result<Logs, Failure> {
    let replaced = output.and_then(|path| id_of(fs::metadata(path)));
    let written = [replaced, standard_output()];
    let skip = |origin: &Origin, reason| messages.note(format_args!("skipped {origin}: {reason}"));
    let mut logs = Logs { origins: Vec::new(), total_bytes: Some(0), is_incomplete: false };
    for name in names {
        let (mut kept, mut tables) = (Vec::new(), Vec::new());
        for input::Found { origin, is_in_directory, metadata } in input::expand(name) {
            let metadata = match metadata {
                Ok(metadata) => metadata,
                Err(error) => {
                    messages::error(format_args!("{origin}: {error}"));
                    logs.is_incomplete = true;
                    continue;
                }
            };
            let (id, size) =
                (Some(FileId::from(&metadata)), metadata.is_file().then_some(metadata.len()));
            let is_own = is_in_directory && size.is_some() && pipeline::is_own_table(&origin);
            let is_input = || !is_in_directory || (!is_own && pipeline::holds_records(&origin));
            if size.is_some() && id == replaced && is_input() {
                return Err(format!("{origin} is an input, and -o would overwrite it").into());
            } else if is_in_directory && written.contains(&id) {
                skip(&origin, "it is the file being written");
            } else if is_in_directory && size.is_none() {
                // A FIFO or a device might never end.
                skip(&origin, "it is not a regular file");
            } else {
                if is_own { &mut tables } else { &mut kept }.push((origin, size));
            }
        }
        if kept.is_empty() {
            kept = tables;
        } else {
            tables.iter().for_each(|(origin, _)| {
                skip(origin, "it is gemmx's own output; name it to add it in")
            });
        }
        for (origin, size) in kept {
            logs.total_bytes =
                logs.total_bytes.zip(size).map(|(sum, size)| sum.saturating_add(size));
            logs.origins.push(origin);
        }
    }
    Ok(logs)
}

fn standard_output() -> Option<FileId> {
    id_of(input::stream_metadata(io::stdout()))
}

fn id_of(metadata: io::Result<Metadata>) -> Option<FileId> {
    metadata.ok().as_ref().map(FileId::from)
}
