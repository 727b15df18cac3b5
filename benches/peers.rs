//! Times other ways to a log's distinct GEMM lines, and to the GPU time of six traces, beside gemmx.
//! All must find the same number.
//!
//! `ORIGINAL=path/to/extract.py cargo bench --bench peers [-- train|serve|unique|hta|duckdb-json|duckdb-lines...]`

#[path = "support/real_logs.rs"]
mod real_logs;
mod support;
#[path = "support/timing.rs"]
mod timing;

use std::io;
use std::path::Path;

use support::Workload;
use timing::{Comparison, LOG_BYTES, compare, count_lines, is_chosen, shell, store, time};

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

/// Another tool's way to a table about the traces in the directory `$LOG`.
struct TracePeer {
    name: &'static str,
    /// A command that fails unless the tool is installed.
    probe: &'static str,
    script: &'static str,
    /// What asks gemmx the same.
    ours: &'static str,
    /// The columns of its CSV and of gemmx's, counted from 1, whose sums are the same time.
    columns: [usize; 2],
}

const DUCKDB_JSON: TracePeer = TracePeer {
    name: "duckdb-json",
    probe: "command -v duckdb",
    script: "duckdb -csv -c \"SELECT sum(event.dur), count(*), event.name FROM (SELECT unnest(traceEvents) AS event \
        FROM read_json('$LOG/*', maximum_object_size = 200000000, \
        columns = {traceEvents: 'STRUCT(cat VARCHAR, name VARCHAR, dur DOUBLE)[]'})) \
        WHERE event.cat IN ('kernel', 'gpu_memcpy', 'gpu_memset') GROUP BY ALL\"",
    ours: "gemmx breakdown --by kernel --to tsv -q \"$LOG\"",
    columns: [1, 3],
};

const TRACE_PEERS: [TracePeer; 3] = [
    TracePeer {
        name: "hta",
        probe: "python3 -c 'import hta'",
        script: "python3 -c 'import sys; from hta.trace_analysis import TraceAnalysis; \
            print(TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False).to_csv())' \"$LOG\" 2>/dev/null",
        ours: "gemmx breakdown --by rank,class --to tsv -q \"$LOG\"",
        columns: [6, 5],
    },
    DUCKDB_JSON,
    // This parses no JSON, and holds only while a kernel's duration is on the line after its name.
    TracePeer {
        name: "duckdb-lines",
        script: r#"duckdb -csv -c "SELECT sum(split_part(split_part(next, '\"dur\": ', 2), ',', 1)::DOUBLE), count(*),
            split_part(line, '\"', 12) FROM (SELECT line, lead(line) OVER () AS next
            FROM read_csv('$LOG/*', auto_detect = false, delim = chr(1), quote = '', escape = '', columns = {line: 'VARCHAR'})
            WHERE contains(line, '\"dur\": ') OR contains(line, '\"cat\": \"kernel\"') OR contains(line, '\"cat\": \"gpu_mem'))
            WHERE NOT contains(line, '\"dur\": ') GROUP BY ALL""#,
        ..DUCKDB_JSON
    },
];

fn main() -> io::Result<()> {
    println!("{:8} {:12} {:>8} {:>8} {:>6}", "log", "peer", "seconds", "x gemmx", "MiB");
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
                false => println!("{:8} {program:12} skipped: not installed", workload.name()),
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
    let peers: Vec<_> = TRACE_PEERS.into_iter().filter(|peer| is_chosen(peer.name)).collect();
    if peers.is_empty() { Ok(()) } else { compare_on_traces(peers) }
}

fn compare_on_traces(peers: Vec<TracePeer>) -> io::Result<()> {
    let Some(path) = real_logs::find(real_logs::TRACE) else { return Ok(()) };
    let (trace, ()) = store(|out| real_logs::repeat(&path, 1, out))?;
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let ranks = r#"for rank in 0 1 2 3 4 5; do
        sed "1,/{/ s/{/{\"distributedInfo\": {\"rank\": $rank},/" "$LOG" >$rank.json; done; sync"#;
    time(shell(ranks, trace.path()).current_dir(&directory))?;
    let traces = directory.path();
    for TracePeer { name, probe, script, ours, columns } in peers {
        if !shell(probe, traces).output()?.status.success() {
            println!("{:8} {name:12} skipped: not installed", "traces");
            continue;
        }
        let sums = [sum(script, ",", columns[0], traces)?, sum(ours, "\t", columns[1], traces)?];
        assert!((sums[0] / sums[1] - 1.0).abs() < 1e-5, "{name}: {sums:?}");
        print_row("traces", name, compare(script, ours, traces, PAIRS)?);
    }
    let (_, mebibytes) = time(&mut shell(DUCKDB_JSON.ours, traces))?;
    println!("{:8} {:12} {mebibytes:24}", "traces", "gemmx");
    Ok(())
}

fn sum(script: &str, separator: &str, column: usize, traces: &Path) -> io::Result<f64> {
    let table = String::from_utf8_lossy(&shell(script, traces).output()?.stdout).into_owned();
    Ok(table
        .lines()
        .filter_map(|row| row.split(separator).nth(column - 1)?.parse::<f64>().ok())
        .sum())
}

fn print_row(log: &str, peer: &str, Comparison { seconds, ratio, mebibytes }: Comparison) {
    println!("{log:8} {peer:12} {seconds:8.2} {ratio:8.1} {mebibytes:6}");
}
