//! `--generate`: shell completions and the man page, made from the flags' definitions.

use std::io::Write;
use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use super::{Outcome, Output, Status, completions, man_page};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    Man,
}

impl Generated {
    /// `cli` is the whole command, and `filter` is the main command without the subcommands.
    pub fn write(self, cli: Command, filter: Command, path: Option<&Path>) -> Outcome {
        let text = match self {
            Self::Bash => completions::script(Shell::Bash, cli, "gemmx"),
            Self::Zsh => completions::zsh(&cli, filter),
            Self::Fish => completions::fish(&cli),
            Self::Man => man_page::render(cli)?,
        };
        let mut output = Output::open(path)?;
        output.write_all(text.as_bytes())?;
        output.finish(Status::Success)
    }
}
