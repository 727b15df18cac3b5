//! Times the `gemmx` binary beside `wc -l` on logs of 1 GB.
//!
//! `cargo bench --bench versus_wc [-- CASE...]`

mod support;
#[path = "support/timing.rs"]
mod timing;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use liblzma::read::XzDecoder;
use support::Workload;
use timing::{LOG_BYTES, compare, count_lines, is_chosen, store};

const PAIRS: usize = 9;

/// Published logs, each with the number of ranks that repeat it.
const PUBLISHED: [(&str, &str, usize); 3] = [
    ("diffusion", "field/bench-stable-diffusion.log", 1),
    ("diffusion8", "field/bench-stable-diffusion.log", 8),
    ("gpt2", "nvidia/gpt2.lt5.log", 1),
];

/// A profiler trace of text generation, which is 177 MB once decompressed.
const TRACE: &str = "jobs/llama-serve.json.xz";
const TRACE_COPIES: usize = 6;

fn main() -> io::Result<()> {
    println!("{:12} {:>6} {:>8} {:>6}", "case", "GB/s", "x wc -l", "MiB");
    for workload in Workload::ALL {
        let mut cases = cases(workload);
        cases.retain(|(name, _)| is_chosen(name));
        if !cases.is_empty() {
            let (log, problems) = store(|out| workload.write(LOG_BYTES, 1, out))?;
            assert_eq!(count_lines("gemmx -q --no-header \"$LOG\"", log.path())?, problems);
            cases.into_iter().try_for_each(|(name, script)| measure(name, script, log.path()))?;
        }
    }
    for (name, file, ranks) in PUBLISHED.into_iter().filter(|(name, ..)| is_chosen(name)) {
        let Some(path) = corpus_file(name, file) else { continue };
        let text = std::fs::read_to_string(&path)?;
        let (log, ()) = store(|out| interleave(&text, ranks, out))?;
        let rows = |log| count_lines("gemmx \"$LOG\"", log);
        assert_eq!(rows(log.path())?, rows(&path)?);
        measure(name, "gemmx \"$LOG\"", log.path())?;
    }
    if is_chosen("pytorch")
        && let Some(path) = corpus_file("pytorch", TRACE)
    {
        // The trace is never held in memory, since a child's peak counts what its parent held.
        let copy = |out: &mut dyn io::Write| io::copy(&mut XzDecoder::new(File::open(&path)?), out);
        let (log, ()) = store(|out| (0..TRACE_COPIES).try_for_each(|_| copy(out).map(drop)))?;
        let script = "gemmx --count -q \"$LOG\"";
        assert_eq!(count_lines(script, log.path())?, count_lines(script, &path)?);
        measure("pytorch", script, log.path())?;
    }
    Ok(())
}

/// Says that the case is skipped if the file is missing.
fn corpus_file(case: &str, file: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus").join(file);
    if !path.exists() {
        println!("{case:12} skipped: {} is missing", path.display());
    }
    path.exists().then_some(path)
}

fn cases(workload: Workload) -> Vec<(&'static str, &'static str)> {
    let plain = (workload.name(), "gemmx \"$LOG\"");
    match workload {
        Workload::Train => vec![
            plain,
            ("pipe", "cat \"$LOG\" | gemmx"),
            ("count", "gemmx --count --columns full \"$LOG\""),
            ("report", "gemmx report \"$LOG\""),
            ("shard", "gemmx --shard 0/1 \"$LOG\""),
        ],
        Workload::Serve => vec![
            plain,
            ("serve-count", "gemmx --count --columns full \"$LOG\""),
            ("serve-report", "gemmx report \"$LOG\""),
            ("serve-shard", "gemmx --shard 0/1 \"$LOG\""),
        ],
        Workload::Layer3 | Workload::Hipblaslt | Workload::Cublaslt => {
            vec![(workload.name(), "gemmx --count -q \"$LOG\"")]
        }
        _ => vec![plain],
    }
}

/// Repeats a log. Several ranks each go through it at their own pace, and label their lines.
fn interleave(text: &str, ranks: usize, out: &mut dyn io::Write) -> io::Result<()> {
    let (mut rng, mut written) = (fastrand::Rng::with_seed(1), 0);
    let mut lines = vec![text.lines().cycle(); ranks];
    while written < LOG_BYTES {
        let rank = rng.usize(..ranks);
        let label = if ranks > 1 { format!("[1,{rank}]<stderr>:") } else { String::new() };
        let line = label + lines[rank].next().unwrap_or_default() + "\n";
        out.write_all(line.as_bytes())?;
        written += line.len();
    }
    Ok(())
}

fn measure(name: &str, script: &str, log: &Path) -> io::Result<()> {
    let wc = if script.starts_with("cat") { "cat \"$LOG\" | wc -l" } else { "wc -l \"$LOG\"" };
    let ours = compare(script, wc, log, PAIRS)?;
    let rate = log.metadata()?.len() as f64 / 1e9 / ours.seconds;
    println!("{name:12} {rate:6.2} {:8.2} {:6}", ours.ratio, ours.mebibytes);
    Ok(())
}
