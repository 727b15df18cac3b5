//! Times other ways to a log's distinct GEMM lines, and to a trace's calls, beside gemmx. All must
//! find the same number.
//!
//! `ORIGINAL=path/to/extract.py cargo bench --bench peers [-- LOG...]`

#[path = "support/real_logs.rs"]
mod real_logs;
mod support;
#[path = "support/timing.rs"]
mod timing;

use std::io;

use support::Workload;
use timing::{Comparison, LOG_BYTES, compare, count_lines, is_chosen, shell, store};

const PAIRS: usize = 3;
const GEMMX: &str = "gemmx --no-header \"$LOG\"";

/// The other tools, each with the program that it needs.
const PEERS: [(&str, &str); 4] = [
    ("sort", "grep -F -e '-f gemm' \"$LOG\" | sort -u"),
    ("mawk", "mawk '/-f gemm/ && !seen[$0]++' \"$LOG\""),
    ("huniq", "huniq < \"$LOG\" | grep -F -e '-f gemm'"),
    (
        "duckdb",
        "duckdb -noheader -list -c \"SELECT DISTINCT line FROM read_csv('$LOG', auto_detect = false, \
         delim = '\t', columns = {'line': 'VARCHAR'}) WHERE contains(line, '-f gemm')\"",
    ),
];

/// The pandas script reads and writes fixed names, crashes on a call that is no GEMM, and is slow
/// enough to be given a tenth of the log.
const ORIGINAL: &str = "mkdir \"$LOG.d\" && cd \"$LOG.d\" && ln -s \"$LOG\" rocblas.log && \
    python3 \"$ORIGINAL\" >/dev/null && tail -n +2 rocblas_extract_without_duplicates.csv; rm -r \"$LOG.d\"";

fn main() -> io::Result<()> {
    println!("{:8} {:8} {:>8} {:>8} {:>6}", "log", "peer", "seconds", "x gemmx", "MiB");
    let logs = [Workload::Train, Workload::Serve, Workload::Unique];
    for workload in
        Workload::ALL.into_iter().filter(|log| logs.contains(log) && is_chosen(log.name()))
    {
        let (log, _) = store(|out| workload.write(LOG_BYTES, 1, out))?;
        let measure = |peer: &str, script: &str, log| {
            assert_eq!(
                count_lines(&format!("({script})"), log)?,
                count_lines(GEMMX, log)?,
                "{peer}"
            );
            print_row(workload.name(), peer, compare(script, GEMMX, log, PAIRS)?);
            io::Result::Ok(())
        };
        for (program, script) in PEERS {
            match shell(&format!("command -v {program}"), log.path()).output()?.status.success() {
                true => measure(program, script, log.path())?,
                false => println!("{:8} {program:8} skipped: not installed", workload.name()),
            }
        }
        if std::env::var_os("ORIGINAL").is_some() {
            let script =
                format!("head -c {} \"$LOG\" | sed '$d' | grep -F -e '-f gemm'", LOG_BYTES / 10);
            let (tenth, ()) =
                store(|out| out.write_all(&shell(&script, log.path()).output()?.stdout))?;
            measure("original", ORIGINAL, tenth.path())?;
        }
    }
    if is_chosen("pytorch") { compare_on_trace() } else { Ok(()) }
}

fn compare_on_trace() -> io::Result<()> {
    const OURS: &str = "gemmx --columns count,total_us,shape --no-header -q \"$LOG\"";
    const THEIRS: &str =
        concat!("python3 '", env!("CARGO_MANIFEST_DIR"), "/benches/support/sum_trace.py' \"$LOG\"");
    let Some(path) = real_logs::find(real_logs::TRACE) else { return Ok(()) };
    let (trace, ()) = store(|out| real_logs::repeat(&path, 1, out))?;
    let [ours, theirs] = [OURS, THEIRS].map(|script| {
        let line_for_each_call = "awk -F '[ ,]' '{ for (i = 0; i < $1; i++) print }'";
        count_lines(&format!("{script} | {line_for_each_call}"), trace.path())
    });
    assert_eq!(ours?, theirs?);
    print_row("pytorch", "python", compare(THEIRS, OURS, trace.path(), PAIRS)?);
    Ok(())
}

fn print_row(log: &str, peer: &str, Comparison { seconds, ratio, mebibytes }: Comparison) {
    println!("{log:8} {peer:8} {seconds:8.2} {ratio:8.1} {mebibytes:6}");
}
