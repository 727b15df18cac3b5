//! Replays the saved fuzz inputs, and writes the seeds that the fuzzers start from.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::testing::{LOGGED, PREFIXES, RECORDS, SUFFIXES, fill};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn replay(target: &str, check: fn(&[u8])) {
    let inputs = fs::read_dir(in_project("testdata/fuzz").join(target)).unwrap();
    let paths: Vec<_> = inputs.map(|input| input.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        check(&fs::read(path).unwrap());
    }
}

#[test]
fn kept_logs_pass() {
    replay("logs", logs);
}

#[test]
fn kept_csv_files_pass() {
    replay("csv", csv);
}

#[test]
fn kept_parts_pass() {
    replay("part", part);
}

#[test]
fn kept_argument_streams_pass() {
    replay("arguments", arguments);
}

#[test]
fn kept_tables_pass() {
    replay("tables", tables);
}

/// With `GEMMX_SEEDS` set, this test also writes the records to that directory.
#[test]
fn a_record_of_each_template_passes() {
    let surroundings = PREFIXES.iter().cycle().zip(SUFFIXES.iter().cycle());
    let templates = LOGGED.iter().chain(RECORDS).zip(surroundings);
    for (number, (record, (prefix, suffix))) in (0..).zip(templates) {
        let log = fill(&format!("{prefix}{record}{suffix}"), number, number);
        if let Some(directory) = std::env::var_os("GEMMX_SEEDS") {
            fs::write(Path::new(&directory).join(format!("template-{number}")), &log).unwrap();
        }
        logs(log.as_bytes());
    }
}
