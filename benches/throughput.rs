//! Bytes per second of the parser on one thread, and of the whole pipeline.

#[path = "support/in_process.rs"]
mod in_process;
mod support;

use std::hint::black_box;
use std::io;
use std::time::Duration;

use criterion::{Criterion, Throughput};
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
}

fn main() -> io::Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    // A table has a parser of its own, and no scanner.
    for workload in Workload::ALL.into_iter().filter(|it| !matches!(it, Workload::Table)) {
        let mut log = Vec::new();
        workload.write(LOG_BYTES, 1, &mut log)?;
        let mut group = criterion.benchmark_group(workload.name());

        let chunk = 0..last_cut(&log[..CHUNK_BYTES], 0, 0).unwrap_or(0);
        group.throughput(Throughput::BytesDecimal(chunk.len() as u64));
        let scanner = || Scanner::new(ParseOptions::default(), Default::default());
        for (name, mut scanner) in
            [("plain-parser", scanner().without_shortcuts()), ("parser", scanner())]
        {
            group.bench_function(name, |bencher| {
                bencher.iter(|| scanner.scan(&log, chunk.clone(), &mut Discard::default()));
            });
        }

        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &log)?;
        let threads = std::thread::available_parallelism()?;
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(io::Error::other)?;
        group.throughput(Throughput::BytesDecimal(log.len() as u64));
        group.bench_function("pipeline", |bencher| {
            bencher.iter(|| in_process::filter(file.path(), threads, &pool));
        });
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
