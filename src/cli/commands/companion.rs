//! What the companion commands share: one input, read whole, and text that is made from it.

use std::io::{Read, Write};
use std::path::Path;

use crate::cli::common::CommonArgs;
use crate::cli::files;
use crate::cli::output::Output;
use crate::cli::status::Failure;
use crate::companions::error::InputError;
use crate::input::{self, Origin};
use crate::text::printable;

pub struct CompanionInput {
    pub origin: Origin,
}

impl CompanionInput {
    /// Fails if the input is the keyboard, or if `-o` would overwrite it.
    pub fn new(name: &Path, common: &CommonArgs) -> Result<Self, Failure> {
        let names = [name.into()];
        files::refuse_terminal(&names)?;
        files::refuse_overwriting(&names, common.output(), "-o")?;
        Ok(Self { origin: name.into() })
    }

    pub fn open(&self) -> Result<impl Read + use<>, Failure> {
        self.check(input::open(&self.origin).map_err(InputError::from))
    }

    /// Puts the input's name to a flaw in it.
    pub fn check<T>(&self, result: Result<T, InputError>) -> Result<T, Failure> {
        result.map_err(|error| Failure::Error(format!("{}: {error}", self.origin)))
    }

    /// Writes all the text that `step` appends, up to its end or a flaw, and none late: whatever has
    /// been made leaves before more input is waited for.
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

/// What follows a piece of input.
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

/// A file or a pipe gets the text as it is, and a terminal no control code but the newline.
fn write_safely(text: &[u8], output: &mut Output) -> Result<(), Failure> {
    if !output.is_terminal() {
        return Ok(output.write_all(text)?);
    }
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').map(printable).collect();
    Ok(output.write_all(lines.join("\n").as_bytes())?)
}
