//! Times the `gemmx` binary beside `wc -l` on logs of 1 GB.
//!
//! `cargo bench --bench versus_wc [-- CASE...]`

#[path = "support/real_logs.rs"]
mod real_logs;
mod support;
#[path = "support/timing.rs"]
mod timing;

use std::io;
use std::path::Path;

use support::Workload;
use tempfile::NamedTempFile;
use timing::{LOG_BYTES, compare, count_lines, is_chosen, shell, store, time};

const PAIRS: usize = 7;

struct Case {
    name: &'static str,
    /// A command that turns `$LOG` into another input, in the empty directory `$LOG.d`.
    setup: Option<&'static str>,
    script: &'static str,
    /// What counts the lines of the same text.
    wc: &'static str,
}

const fn case(name: &'static str, script: &'static str) -> Case {
    Case { name, setup: None, script, wc: "wc -l \"$LOG\"" }
}

/// A case that reads the files which `setup` writes.
const fn derived(name: &'static str, setup: &'static str) -> Case {
    Case { name, setup: Some(setup), script: "gemmx -c -q \"$LOG.d\"/*", wc: "wc -l \"$LOG.d\"/*" }
}

const PLAIN: &str = "gemmx -q \"$LOG\"";
const COUNTED: &str = "gemmx -c -q \"$LOG\"";

fn cases(workload: Workload) -> Vec<Case> {
    match workload {
        Workload::Train => vec![
            case("train", PLAIN),
            Case { wc: "cat \"$LOG\" | wc -l", ..case("pipe", "cat \"$LOG\" | gemmx") },
            case("count", "gemmx -c --columns full \"$LOG\""),
            case("report", "gemmx report --gpu mi300x -q \"$LOG\""),
            case("shard", "gemmx --shard 0/1 \"$LOG\""),
            case("all", "gemmx --all \"$LOG\""),
            Case {
                wc: "wc -l \"$LOG\"",
                ..derived("archives", "split -n l/8 --filter 'zstd -q >$FILE.zst' \"$LOG\"")
            },
            derived("small-files", "split -a 4 -n l/10000 \"$LOG\""),
            derived("one-line", "tr '\\n' ';' <\"$LOG\" >line"),
        ],
        Workload::Serve => vec![
            case("serve", PLAIN),
            case("where", "gemmx --where 'K>=4096' \"$LOG\""),
            case("ranked", "gemmx -c --sort total_flops \"$LOG\""),
            case("export", "gemmx --to hipblaslt-bench -q \"$LOG\""),
            case("serve-bucket", "gemmx -c --bucket N=pow2 -q \"$LOG\""),
            case("serve-gpu", "gemmx -c --gpu mi300x --cover 90 -q \"$LOG\""),
            case("serve-report", "gemmx report -q \"$LOG\""),
            case("serve-advice", "gemmx report --gpu mi300x -q \"$LOG\""),
            case("serve-shard", "gemmx --shard 0/1 \"$LOG\""),
            derived("jsonl", "gemmx --all --to jsonl \"$LOG\" >rows"),
            derived("table-full", "gemmx --all --columns full \"$LOG\" >rows"),
            derived("tunableop", "gemmx --all --to tunableop -q \"$LOG\" >rows"),
        ],
        Workload::Stamped | Workload::Ranks | Workload::Unique | Workload::Table => {
            vec![case(workload.name(), PLAIN)]
        }
        _ => vec![case(workload.name(), COUNTED)],
    }
}

/// Each real log has the name of its case, and the number of ranks that repeat it.
const REAL_LOGS: [(&str, &str, usize); 8] = [
    ("diffusion", "../shared/corpus/field/bench-stable-diffusion.log", 1),
    ("diffusion8", "../shared/corpus/field/bench-stable-diffusion.log", 8),
    ("requests", "../shared/corpus/jobs/many-requests.lt2.log.xz", 1),
    ("cublas", "../shared/corpus/jobs/many-requests.cublas.log.xz", 1),
    ("pytorch", real_logs::TRACE, 1),
    ("onednn", "../shared/corpus/onednn/pytorch-cpu-mlp.log", 1),
    ("profile", "../shared/corpus/hipblaslt/profile-llama31-8b.yaml", 1),
    ("aiter", "testdata/aiter-server.log", 1),
];

/// The report of six ranks, each with a copy of one trace.
const STEP_CASES: [Case; 2] = [
    Case {
        script: "gemmx report -q \"$LOG.d\"",
        ..derived("step", "for rank in 0 1 2 3 4 5; do cp \"$LOG\" $rank; done")
    },
    Case {
        script: "gemmx report -q \"$LOG.d\"/*.gz",
        wc: "wc -l \"$LOG.d\"/?",
        ..derived("step-gzip", "for rank in 0 1 2 3 4 5; do cp \"$LOG\" $rank; gzip -k $rank; done")
    },
];

/// The report of six copies of a trace that PyTorch 2.16 has written, with each member of an event on
/// a line of its own; and of the same with those lines joined, as in earlier versions.
const SPELLING_CASES: [Case; 2] = [
    Case { name: "step-2.16", ..STEP_CASES[0] },
    Case {
        name: "step-joined",
        setup: Some(
            r#"perl -0pe 's/,\n    ("(cat|name|pid|tid|dur)":)/, $1/g; s/\n    ,/,/g' "$LOG" >0 && \
            for rank in 1 2 3 4 5; do cp 0 $rank; done"#,
        ),
        ..STEP_CASES[0]
    },
];

fn main() -> io::Result<()> {
    println!("{:12} {:>6} {:>8} {:>6}", "case", "GB/s", "x wc -l", "MiB");
    let rows = |log: &Path| count_lines("gemmx -q --no-header \"$LOG\"", log);
    for workload in Workload::ALL {
        let mut cases = cases(workload);
        cases.retain(|case| is_chosen(case.name));
        if !cases.is_empty() {
            let (log, problems) = store(|out| workload.write(LOG_BYTES, 1, out))?;
            assert_eq!(rows(log.path())?, problems);
            cases.iter().try_for_each(|case| measure(case, log.path()))?;
        }
    }
    for (name, file, ranks) in REAL_LOGS.into_iter().filter(|(name, ..)| is_chosen(name)) {
        let Some(path) = real_logs::find(file) else { continue };
        let (log, ()) = store(|out| match ranks {
            1 => real_logs::repeat(&path, LOG_BYTES, out),
            _ => interleave(&std::fs::read_to_string(&path)?, ranks, out),
        })?;
        assert_eq!(rows(log.path())?, rows(&path)?);
        measure(&case(name, COUNTED), log.path())?;
    }
    let mut steps = STEP_CASES.iter().filter(|case| is_chosen(case.name)).peekable();
    if let Some(path) = steps.peek().and_then(|_| real_logs::find(real_logs::TRACE)) {
        let (trace, ()) = store(|out| real_logs::repeat(&path, 1, out))?;
        steps.try_for_each(|case| measure(case, trace.path()))?;
    }
    let mut spellings = SPELLING_CASES.iter().filter(|case| is_chosen(case.name)).peekable();
    if let Some(trace) = spellings.peek().map(|_| record_trace()).transpose()?.flatten() {
        spellings.try_for_each(|case| measure(case, trace.path()))?;
    }
    Ok(())
}

/// `None` without PyTorch 2.16.
fn record_trace() -> io::Result<Option<NamedTempFile>> {
    const RECORD: &str = concat!(
        "python3 -c 'import torch; assert torch.__version__ >= (2, 16)' && python3 '",
        env!("CARGO_MANIFEST_DIR"),
        "/benches/support/record_trace.py' \"$LOG\""
    );
    let (trace, ()) = store(|_| Ok(()))?;
    let is_recorded = shell(RECORD, trace.path()).output()?.status.success();
    if !is_recorded {
        println!("skipped: python3 lacks PyTorch 2.16");
    }
    Ok(is_recorded.then_some(trace))
}

/// Several ranks each go through a log at their own pace, and label their lines.
fn interleave(text: &str, ranks: usize, out: &mut dyn io::Write) -> io::Result<()> {
    let (mut rng, mut written) = (fastrand::Rng::with_seed(1), 0);
    let mut lines = vec![text.lines().cycle(); ranks];
    while written < LOG_BYTES {
        let rank = rng.usize(..ranks);
        let line = format!("[1,{rank}]<stderr>:{}\n", lines[rank].next().unwrap_or_default());
        out.write_all(line.as_bytes())?;
        written += line.len();
    }
    Ok(())
}

fn measure(case: &Case, log: &Path) -> io::Result<()> {
    let directory = log.with_added_extension("d");
    std::fs::create_dir(&directory)?;
    if let Some(setup) = case.setup {
        time(shell(&format!("{setup} && sync"), log).current_dir(&directory))?;
    }
    let counted = shell(&format!("{} -c | tail -n 1", case.wc), log).output()?.stdout;
    let counted = String::from_utf8_lossy(&counted);
    let bytes = counted.split_whitespace().nth(1).and_then(|bytes| bytes.parse().ok());
    let ours = compare(case.script, case.wc, log, PAIRS)?;
    let rate = bytes.unwrap_or(f64::NAN) / 1e9 / ours.seconds;
    println!("{:12} {rate:6.2} {:8.2} {:6}", case.name, ours.ratio, ours.mebibytes);
    std::fs::remove_dir_all(directory)
}
