//! Times the `gemmx` binary beside `wc -l` on generated logs of 1 GB.
//!
//! `cargo bench --bench versus_wc [-- CASE...]`

mod support;

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use support::Workload;
use wait4::Wait4;

const LOG_BYTES: usize = 1_000_000_000;
const PAIRS: usize = 9;
const GEMMX: &str = env!("CARGO_BIN_EXE_gemmx");

fn main() -> io::Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("{:10} {:>6} {:>8} {:>6}", "case", "GB/s", "x wc -l", "MiB");
    for workload in Workload::ALL {
        let mut cases = cases(workload);
        cases.retain(|(name, ..)| chosen.is_empty() || chosen.iter().any(|arg| arg == name));
        if cases.is_empty() {
            continue;
        }
        let log = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut out = BufWriter::with_capacity(256 << 10, log.as_file());
        let problems = workload.write(LOG_BYTES, 1, &mut out)?;
        // Writing back in the background would disturb the timings.
        out.flush().and_then(|()| log.as_file().sync_all())?;
        for (name, flags, is_piped) in cases {
            let input = Input { log: log.path(), gemmx: [&[GEMMX], flags].concat(), is_piped };
            assert_eq!(input.count_rows()?, problems, "gemmx is wrong on {name}");
            input.compare(name)?;
        }
    }
    Ok(())
}

/// The name and flags of each way to read a workload, and whether it goes through a pipe.
fn cases(workload: Workload) -> Vec<(&'static str, &'static [&'static str], bool)> {
    match workload {
        Workload::Train => vec![
            ("train", &[], false),
            ("pipe", &[], true),
            ("count", &["--count", "--columns", "full"], false),
        ],
        Workload::Layer3 | Workload::Hipblaslt | Workload::Cublaslt => {
            vec![(workload.name(), &["--count", "-q"], false)]
        }
        _ => vec![(workload.name(), &[], false)],
    }
}

struct Input<'a> {
    log: &'a Path,
    gemmx: Vec<&'a str>,
    is_piped: bool,
}

impl Input<'_> {
    fn count_rows(&self) -> io::Result<usize> {
        let (mut gemmx, cat) = self.start(&self.gemmx, Stdio::piped())?;
        let lines = gemmx.stdout.take().map_or(0, |out| BufReader::new(out).lines().count());
        finish(gemmx, cat)?;
        Ok(lines - 1)
    }

    /// The two programs take turns, so that a machine's drift touches both alike.
    fn compare(&self, name: &str) -> io::Result<()> {
        let (mut times, mut ratios, mut peak_bytes) = (Vec::new(), Vec::new(), 0);
        for _ in 0..PAIRS {
            let ((seconds, bytes), (wc_seconds, _)) =
                (self.time(&self.gemmx)?, self.time(&["wc", "-l"])?);
            times.push(seconds);
            ratios.push(seconds / wc_seconds);
            peak_bytes = peak_bytes.max(bytes);
        }
        let rate = LOG_BYTES as f64 / 1e9 / median(times);
        println!("{name:10} {rate:6.2} {:8.2} {:6}", median(ratios), peak_bytes >> 20);
        Ok(())
    }

    /// Wall seconds and peak resident bytes.
    fn time(&self, program: &[&str]) -> io::Result<(f64, u64)> {
        let started = Instant::now();
        let (child, cat) = self.start(program, Stdio::null())?;
        let peak_bytes = finish(child, cat)?;
        Ok((started.elapsed().as_secs_f64(), peak_bytes))
    }

    fn start(&self, program: &[&str], out: Stdio) -> io::Result<(Child, Option<Child>)> {
        let mut command = Command::new(program[0]);
        command.args(&program[1..]).stdout(out);
        if !self.is_piped {
            return Ok((command.arg(self.log).spawn()?, None));
        }
        let (reader, writer) = io::pipe()?;
        let cat = Command::new("cat").arg(self.log).stdout(writer).spawn()?;
        Ok((command.stdin(reader).spawn()?, Some(cat)))
    }
}

fn finish(child: Child, cat: Option<Child>) -> io::Result<u64> {
    let end = child.wait4()?;
    cat.map(|mut cat| cat.wait()).transpose()?;
    assert!(end.status.success(), "{}", end.status);
    Ok(end.rusage.maxrss)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
