//! Bytes per second of the parser on one thread, and of the whole pipeline.

#[path = "support/in_process.rs"]
mod in_process;
#[path = "support/repeat.rs"]
mod repeat;
mod support;

use std::hint::black_box;
use std::io;

use gemmx::internals::*;
use support::Workload;

const LOG_BYTES: usize = 64 << 20;
const CHUNK_BYTES: usize = 4 << 20;

/// Takes calls, and keeps nothing.
#[derive(Default)]
struct Discard(Option<Gemm>);

impl Sink for Discard {
    fn call(&mut self, gemm: &Gemm, _: u64) -> (u32, &mut Gemm) {
        (0, black_box(&mut self.0).insert(*gemm))
    }

    fn repeat(&mut self, _: u32, _: u64) {}

    fn clear(&mut self) {}
}

fn main() -> io::Result<()> {
    println!("{:10} {:>12} {:>12} {:>12}", "MB/s", "plain parser", "parser", "pipeline");
    // A table has a parser of its own, and no scanner.
    let workloads = Workload::ALL.into_iter().filter(|it| !matches!(it, Workload::Table));
    for workload in workloads.filter(|it| repeat::is_chosen(it.name())) {
        let mut log = Vec::new();
        workload.write(LOG_BYTES, 1, &mut log)?;

        let chunk = 0..last_cut(&log[..CHUNK_BYTES], 0, 0).unwrap_or(0);
        let scanner = || Scanner::new(ParseOptions::default(), Default::default());
        let [plain, parser] = [scanner().without_shortcuts(), scanner()].map(|mut scanner| {
            let scan = || scanner.scan(&log, chunk.clone(), &mut Discard::default());
            chunk.len() as f64 / 1e6 / repeat::median_seconds(scan)
        });

        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &log)?;
        let threads = std::thread::available_parallelism()?;
        let filter = || in_process::filter(file.path(), in_process::options(threads));
        let pipeline = log.len() as f64 / 1e6 / repeat::median_seconds(filter);
        println!("{:10} {plain:12.0} {parser:12.0} {pipeline:12.0}", workload.name());
    }
    Ok(())
}
