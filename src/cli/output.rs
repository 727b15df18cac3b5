//! Where a command writes.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::files::{is_dash, is_standard_output};
use super::{Outcome, Status, signals};
use crate::blocking;
use crate::input::Origin;
use crate::output::OutputFile;

/// Standard output, or the file to replace. Rows are not buffered, and errors name the destination.
#[derive(Default)]
pub struct Output {
    file: Option<(OutputFile, Origin)>,
    /// A header that has yet to be written.
    header: String,
}

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        // Never replace the file behind standard output: the shell may have opened it to append.
        let Some(path) = path.filter(|path| !is_dash(path) && !is_standard_output(path)) else {
            return Ok(Self::default());
        };
        let name = Origin::Path(path.into());
        let file = OutputFile::create(path).map_err(|cause| unwritable(&name, cause))?;
        Ok(Self { file: Some((file, name)), header: String::new() })
    }

    pub fn is_terminal(&self) -> bool {
        let file = self.file.as_ref();
        file.map_or_else(|| io::stdout().is_terminal(), |(file, _)| file.is_terminal())
    }

    /// Writes the header at once or, if `is_deferred`, with the first rows or on `finish`.
    pub fn set_header(&mut self, header: String, is_deferred: bool) -> io::Result<()> {
        self.header = header;
        if is_deferred { Ok(()) } else { self.flush() }
    }

    /// Replaces the output file, unless `status` is an error.
    pub fn finish(mut self, status: Status) -> Outcome {
        status.keep_if_pipe_closes(self.flush())?;
        if status != Status::Error
            && let Some((file, name)) = self.file
        {
            signals::deferred(|| file.finish()).map_err(|cause| unwritable(&name, cause))?;
        }
        Ok(status)
    }

    fn write_now(&mut self, text: &[u8]) -> io::Result<()> {
        match &mut self.file {
            Some((file, name)) => file.write_all(text).map_err(|cause| unwritable(name, cause)),
            None => blocking::write_all(io::stdout(), text)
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
