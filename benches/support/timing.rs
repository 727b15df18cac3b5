//! Times shell commands, in which `gemmx` is this build and `$LOG` a file.

#[path = "cases.rs"]
mod cases;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub use cases::{is_chosen, median};
use tempfile::NamedTempFile;
use wait4::Wait4;

pub const GEMMX: &str = env!("CARGO_BIN_EXE_gemmx");
pub const LOG_BYTES: usize = 1_000_000_000;

/// Fills a file with `write`, and returns its path and the result of `write`.
pub fn store<T>(
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<(NamedTempFile, T)> {
    let log = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut out = BufWriter::with_capacity(256 << 10, log.as_file());
    let result = write(&mut out)?;
    // Writing back in the background would disturb the timings.
    out.into_inner()?.sync_all()?;
    Ok((log, result))
}

pub fn shell(script: &str, log: &Path) -> Command {
    let programs = Path::new(GEMMX).with_file_name("");
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap_or_default());
    let mut command = Command::new("sh");
    command.args(["-c", script]).env("PATH", path).env("LOG", log).env("LC_ALL", "C");
    command
}

pub fn count_lines(script: &str, log: &Path) -> io::Result<usize> {
    let output = shell(&format!("{script} | wc -l"), log).output()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().map_err(io::Error::other)
}

/// Wall seconds, and the peak resident MiB of the largest process.
pub fn time(command: &mut Command) -> io::Result<(f64, u64)> {
    let started = Instant::now();
    let end = command.stdout(Stdio::null()).spawn()?.wait4()?;
    assert!(end.status.success(), "{command:?}: {}", end.status);
    Ok((started.elapsed().as_secs_f64(), end.rusage.maxrss >> 20))
}

pub struct Comparison {
    pub seconds: f64,
    pub ratio: f64,
    pub mebibytes: u64,
}

/// The medians for `script`. Its runs alternate with those of `other`, so drift affects both alike.
pub fn compare(script: &str, other: &str, log: &Path, pairs: usize) -> io::Result<Comparison> {
    let (mut times, mut ratios, mut mebibytes) = (Vec::new(), Vec::new(), 0);
    for _ in 0..pairs {
        let (seconds, peak) = time(&mut shell(script, log))?;
        times.push(seconds);
        ratios.push(seconds / time(&mut shell(other, log))?.0);
        mebibytes = mebibytes.max(peak);
    }
    Ok(Comparison { seconds: median(times), ratio: median(ratios), mebibytes })
}
