//! How gemmx scales: with cores, with the size of a log, from a disk, and over shards.
//!
//! `cargo bench --features internals --bench scale [-- cores|sizes|disk|shards]`

#[path = "support/in_process.rs"]
mod in_process;
mod support;
#[path = "support/timing.rs"]
mod timing;

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use gemmx::internals::*;
use support::Workload;
use timing::{GEMMX, LOG_BYTES, compare, count_lines, is_chosen, median, shell, store, time};

const MANY_CORES: NonZeroUsize = NonZeroUsize::new(64).unwrap();
const PARTS: usize = 1000;

fn main() -> io::Result<()> {
    for workload in Workload::ALL {
        let is_main = matches!(workload, Workload::Train | Workload::Serve);
        if !is_chosen("cores") && !is_main {
            continue;
        }
        let (log, problems) = store(|out| workload.write(LOG_BYTES, 1, out))?;
        println!("{}", workload.name());
        if is_chosen("cores") {
            cores(log.path())?;
        }
        if is_main && is_chosen("shards") {
            shards(log.path(), problems)?;
        }
        if is_main && is_chosen("sizes") {
            sizes(log.path())?;
        }
        if is_main && is_chosen("disk") {
            disk(log.path())?;
        }
    }
    Ok(())
}

/// Times each stage on one thread, with the partitions of few and of many cores, so none overlap.
fn cores(log: &Path) -> io::Result<()> {
    let one_thread =
        rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(io::Error::other)?;
    for cores in [NonZeroUsize::MIN, MANY_CORES] {
        let mut shares = [(); 3].map(|()| Vec::new());
        for _ in 0..5 {
            let started = Instant::now();
            let stages = &in_process::filter(log, cores, &one_thread)[..];
            let all = started.elapsed();
            let [read, partitions @ .., write] = stages else { continue };
            let longest = [Some(read), partitions.iter().max(), Some(write)].into_iter().flatten();
            shares
                .iter_mut()
                .zip(longest)
                .for_each(|(shares, stage)| shares.push(stage.div_duration_f64(all)));
        }
        let [read, partition, write] = shares.map(|shares| 100.0 * median(shares));
        let bound = 100.0 / read.max(partition).max(write);
        println!(
            "  for {cores:2} cores: read {read:.1}%, longest partition {partition:.1}%, write {write:.1}%; at most {bound:.0}x"
        );
    }
    let (_, mebibytes) = time(&mut shell(&format!("gemmx -q -j {MANY_CORES} \"$LOG\""), log))?;
    println!("  -j {MANY_CORES}: {mebibytes} MiB");
    Ok(())
}

fn shards(log: &Path, problems: usize) -> io::Result<()> {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for index in 0..PARTS {
        let mut shard = Command::new(GEMMX);
        shard.arg(log).args(["--shard", &format!("{index}/{PARTS}")]);
        std::fs::write(directory.path().join(index.to_string()), shard.output()?.stdout)?;
    }
    let merge = "gemmx --count --no-header \"$LOG\"";
    assert_eq!(count_lines(merge, directory.path())?, problems);
    let rows = count_lines("cat \"$LOG\"/* | grep '^row '", directory.path())?;
    let merged = compare(merge, "cat \"$LOG\"/*", directory.path(), 5)?;
    let (seconds, mebibytes) = (merged.seconds, merged.mebibytes);
    println!("  merge of {PARTS} parts with {rows} rows: {seconds:.3} s, {mebibytes} MiB");
    Ok(())
}

fn sizes(log: &Path) -> io::Result<()> {
    let text = std::fs::read(log)?;
    let (large, ()) = store(|out| (0..10).try_for_each(|_| out.write_all(&text)))?;
    let (small, ()) =
        store(|out| out.write_all(&text[..last_cut(&text[..1000], 0, 0).unwrap_or(0)]))?;
    drop(text);
    let once = format!("gemmx '{}'", log.display());
    let (tenfold, (_, mebibytes)) =
        (compare("gemmx \"$LOG\"", &once, large.path(), 5)?, time(&mut shell(&once, log))?);
    println!(
        "  10 GB: {:.1} times 1 GB, in {} MiB against {mebibytes}",
        tenfold.ratio, tenfold.mebibytes
    );
    let times =
        (0..99).map(|_| time(Command::new(GEMMX).arg(small.path())).map(|(seconds, _)| seconds));
    println!("  1 KB: {:.1} ms", 1e3 * median(times.collect::<io::Result<_>>()?));
    Ok(())
}

/// GNU dd drops a file from the page cache.
fn disk(log: &Path) -> io::Result<()> {
    let cold = |command| {
        time(&mut shell("dd if=\"$LOG\" iflag=nocache count=0 status=none", log))?;
        time(&mut shell(command, log)).map(|(seconds, _)| seconds)
    };
    let (mut ratios, mut rates, mut rng) = (Vec::new(), Vec::new(), fastrand::Rng::with_seed(1));
    for _ in 0..9 {
        // The order is random, since a cache below the file system can favour the second run.
        let (mut order, mut seconds) = ([0, 1], [0.0; 2]);
        rng.shuffle(&mut order);
        for which in order {
            seconds[which] = cold(["gemmx \"$LOG\"", "cat \"$LOG\""][which])?;
        }
        ratios.push(seconds[0] / seconds[1]);
        rates.push(LOG_BYTES as f64 / 1e9 / seconds[1]);
    }
    println!(
        "  from the disk: {:.2} times cat, which reads {:.2} GB/s",
        median(ratios),
        median(rates)
    );
    Ok(())
}
