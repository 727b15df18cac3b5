//! The flags that every command takes.

use std::path::{Path, PathBuf};

use super::Messages;

#[derive(clap::Args)]
pub struct CommonArgs {
    /// Replace FILE atomically, and only if its content changes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print no notes, warnings or progress bar; errors and the exit status stay
    #[arg(short, long)]
    quiet: bool,
}

impl CommonArgs {
    /// The file to write, unless it is standard output.
    pub fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    pub fn messages(&self) -> Messages {
        Messages { quiet: self.quiet }
    }
}
