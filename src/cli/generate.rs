//! `--generate`: what an installation needs besides the binary, made from the flags' definitions.

use std::io::Write;

use super::common::CommonArgs;
use super::output::Output;
use super::{Failure, Status, completions, man_page};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    Man,
}

impl Generated {
    pub fn write(self, common: &CommonArgs) -> Result<Status, Failure> {
        let text = match self {
            Self::Bash => completions::bash(),
            Self::Zsh => completions::zsh(),
            Self::Fish => completions::fish(),
            Self::Man => man_page::render()?,
        };
        let mut output = Output::open(common.output())?;
        output.write_all(text.as_bytes())?;
        output.finish(Status::Done)
    }
}
