//! Finds real logs, and repeats them to a benchmark's size.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use liblzma::read::XzDecoder;

/// A profiler trace of text generation, which is 177 MB once decompressed.
pub const TRACE: &str = "../shared/corpus/jobs/llama-serve.json.xz";

/// The path of a file that is named from the project's root. Says so if it is missing.
pub fn find(file: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if !path.exists() {
        println!("skipped: {} is missing", path.display());
    }
    path.exists().then_some(path)
}

/// Writes whole copies of a log, at least `bytes` in all. The log is never held in memory, since a
/// child's peak counts what its parent held.
pub fn repeat(path: &Path, bytes: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut written = 0;
    while written < bytes as u64 {
        let mut file = File::open(path)?;
        written += match path.extension().is_some_and(|it| it == "xz") {
            true => io::copy(&mut XzDecoder::new(file), out)?,
            false => io::copy(&mut file, out)?,
        };
    }
    Ok(())
}
