//! Settles what a command reads and where it writes, so that it never reads its own output nor
//! overwrites a log.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::messages::{self, Messages};
use crate::input::{self, FileId, Origin};
use crate::output::OutputFile;
use crate::pipeline;

pub enum Output {
    Standard,
    File(OutputFile),
}

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        match path {
            // Such as /dev/stdout, which the shell may have opened for appending.
            Some(path)
                if id_of(fs::metadata(path)).is_none_or(|id| Some(id) != standard_output()) =>
            {
                OutputFile::create(path).map(Self::File)
            }
            _ => Ok(Self::Standard),
        }
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Standard => io::stdout().is_terminal(),
            Self::File(file) => file.is_terminal(),
        }
    }

    pub fn write_now(&mut self, text: &[u8]) -> io::Result<()> {
        match self {
            Self::Standard => io::stdout().write_all(text).and_then(|()| io::stdout().flush()),
            Self::File(file) => file.write_all(text),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Standard => Ok(()),
            Self::File(file) => file.finish(),
        }
    }
}

pub struct Logs {
    pub origins: Vec<Origin>,
    /// Unknown if one of them is a pipe.
    pub total_bytes: Option<u64>,
    /// Whether some could not be listed, which has been reported.
    pub is_incomplete: bool,
}

/// Lists the logs that `names` stand for, or gives the one that `output` would overwrite.
pub fn list_logs(
    names: &[PathBuf],
    output: Option<&Path>,
    messages: Messages,
) -> Result<Logs, Origin> {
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
                return Err(origin);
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
