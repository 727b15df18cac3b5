//! What the companion commands share: opening their one input, and streaming their output.

use std::io::{Read, Write};
use std::path::Path;

use crate::cli::{CommonArgs, Failure, Output, files};
use crate::companions::error::InputError;
use crate::input::{self, Origin};
use crate::text::printable;

pub struct CompanionInput {
    pub origin: Origin,
}

impl CompanionInput {
    /// Fails if the input is a terminal, or if `-o` would overwrite it.
    pub fn new(name: &Path, common: &CommonArgs) -> Result<Self, Failure> {
        let names = [name.into()];
        files::refuse_terminal(&names)?;
        files::refuse_overwriting(&names, common.output(), "-o")?;
        Ok(Self { origin: name.into() })
    }

    pub fn open(&self) -> Result<impl Read + use<>, Failure> {
        self.check(input::open(&self.origin).map_err(InputError::from))
    }

    /// Prefixes any error with the input's name.
    pub fn check<T>(&self, result: Result<T, InputError>) -> Result<T, Failure> {
        result.map_err(|error| Failure::Error(format!("{}: {error}", self.origin)))
    }

    /// Calls `step` until the input ends or fails, and writes the text that it appends. Pending
    /// text is written before any read that may block.
    pub fn write_steps(
        &self,
        mut text: Vec<u8>,
        output: &mut Output,
        mut step: impl FnMut(&mut Vec<u8>) -> Result<Step, InputError>,
    ) -> Result<(), Failure> {
        loop {
            let step = step(&mut text);
            if !matches!(step, Ok(Step::More)) || text.len() >= BLOCK_BYTES {
                write_safely(&text, output)?;
                text.clear();
            }
            if let Step::End = self.check(step)? {
                return Ok(());
            }
        }
    }
}

pub const BLOCK_BYTES: usize = 256 << 10;

/// The state of the input after one step.
pub enum Step {
    More,
    MayWait,
    End,
}

impl Step {
    pub fn next(is_drained: bool) -> Self {
        if is_drained { Self::MayWait } else { Self::More }
    }
}

/// Writes `text` unchanged to a file or pipe. For a terminal, escapes control codes except newline.
fn write_safely(text: &[u8], output: &mut Output) -> Result<(), Failure> {
    if !output.is_terminal() {
        return Ok(output.write_all(text)?);
    }
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').map(printable).collect();
    Ok(output.write_all(lines.join("\n").as_bytes())?)
}
