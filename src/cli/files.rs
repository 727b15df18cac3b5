//! Settles what a command reads and where it writes, so that it never reads its own output nor
//! overwrites a log.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::messages::{self, Messages};
use crate::input::{self, FileId, Origin};
use crate::output::OutputFile;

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
/// `is_log` tells a log in a directory from an earlier run's output.
pub fn list_logs(
    names: &[PathBuf],
    output: Option<&Path>,
    is_log: impl Fn(&Origin) -> bool,
    messages: Messages,
) -> Result<Logs, Origin> {
    let mut found = Vec::new();
    names.iter().for_each(|name| input::expand(name, &mut found));
    let replaced = output.and_then(|path| id_of(fs::metadata(path)));
    let written = [replaced, standard_output()];

    let mut logs = Logs { origins: Vec::new(), total_bytes: Some(0), is_incomplete: false };
    for input::Found { origin, is_in_directory, metadata } in found {
        let name = || messages::name(&origin);
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => {
                messages::error(format_args!("{}: {error}", name()));
                logs.is_incomplete = true;
                continue;
            }
        };
        let id = Some(FileId::from(&metadata));
        if metadata.is_file() && id == replaced && (!is_in_directory || is_log(&origin)) {
            return Err(origin);
        } else if is_in_directory && written.contains(&id) {
            messages.note(format_args!("skipped {}: it is the file being written", name()));
        } else if is_in_directory && !metadata.is_file() {
            // A FIFO or a device might never end.
            messages.note(format_args!("skipped {}: it is not a regular file", name()));
        } else {
            let size = metadata.is_file().then_some(metadata.len());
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
