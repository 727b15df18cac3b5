//! Where an input comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::text::{Notation, escaped};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    StandardInput,
    Path(PathBuf),
}

impl Origin {
    pub fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}

/// Takes a name from the command line, where `-` is standard input.
impl From<&Path> for Origin {
    fn from(name: &Path) -> Self {
        if name.as_os_str() == "-" { Self::StandardInput } else { Self::Path(name.into()) }
    }
}

/// Control codes are escaped, so that the name is safe on a terminal.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Path(path) = self else { return f.write_str("<stdin>") };
        f.write_str(&escaped(path.as_os_str().as_encoded_bytes(), Notation::FileName))
    }
}
