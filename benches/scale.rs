//! How gemmx scales: with cores, ranks and problems, with the size of a log, from a disk, and over shards.
//!
//! `cargo bench --features internals --bench scale [-- cores|ranks|problems|sizes|disk|shards]`

#[path = "support/in_process.rs"]
mod in_process;
#[path = "support/real_logs.rs"]
mod real_logs;
mod support;
#[path = "support/timing.rs"]
mod timing;

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gemmx::internals::*;
use rustix::time::{ClockId, clock_gettime};
use support::Workload;
use timing::{GEMMX, LOG_BYTES, compare, count_lines, is_chosen, median, shell, store, time};

const MANY_CORES: NonZeroUsize = NonZeroUsize::new(64).unwrap();
const PARTS: usize = 1000;

fn main() -> io::Result<()> {
    for workload in Workload::ALL {
        let is_main = matches!(workload, Workload::Train | Workload::Serve);
        if !(is_chosen("cores")
            || is_main && ["shards", "sizes", "disk"].into_iter().any(is_chosen))
        {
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
    if is_chosen("problems") {
        problems()?;
    }
    if is_chosen("ranks") { [16, 64].into_iter().try_for_each(ranks) } else { Ok(()) }
}

fn cores(log: &Path) -> io::Result<()> {
    print_bound(|options| in_process::filter(log, options));
    let (_, mebibytes) = time(&mut shell(&format!("gemmx -q -j {MANY_CORES} \"$LOG\""), log))?;
    println!("  -j {MANY_CORES}: {mebibytes} MiB");
    Ok(())
}

/// The time and the memory of each command on a million distinct problems, which all have `--timings`.
fn problems() -> io::Result<()> {
    let (unique, _) = store(|out| Workload::Unique.write(LOG_BYTES / 3, 1, out))?;
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let run = |script: &str| time(shell(script, unique.path()).current_dir(&directory));
    run(
        "head -n 1000000 \"$LOG\" >log && gemmx -q log --gpu h100 --columns full,count,total_us >times && sync",
    )?;
    assert_eq!(count_lines("cat \"$LOG\"/times", directory.path())?, 1_000_001);
    println!("a million problems");
    for flags in [
        "log",
        "log --count",
        "log --to hipblaslt-bench",
        "log --columns shape,total_us --timings times",
        "report log",
        "report log --gpu h100",
        "report log --gpu h100 --timings times",
        "diff log log",
    ] {
        let runs = [(); 3].map(|()| run(&format!("gemmx {flags} -q")));
        let (seconds, mebibytes): (Vec<_>, Vec<_>) = runs.into_iter().collect::<io::Result<_>>()?;
        println!(
            "  {flags}: {:.2} s, {} MiB",
            median(seconds),
            mebibytes.into_iter().max().unwrap_or(0)
        );
    }
    Ok(())
}

/// The report of a directory in which each rank has a compressed trace.
fn ranks(count: usize) -> io::Result<()> {
    let Some(path) = real_logs::find(real_logs::TRACE) else { return Ok(()) };
    let (trace, ()) = store(|out| real_logs::repeat(&path, 1, out))?;
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let copy = format!(
        "gzip <\"$LOG\" >0.gz && for rank in $(seq {}); do cp 0.gz $rank.gz; done",
        count - 1
    );
    time(shell(&copy, trace.path()).current_dir(&directory))?;
    println!("{count} compressed ranks");
    print_bound(|mut options| {
        options.parse.needs_breakdown = true;
        let response =
            in_process::respond(Request::new(Report::selection(false), options), directory.path());
        let report = Report::new(&response, String::new(), "", None, StepOptions::default());
        assert!(report.is_ok_and(|it| it.json().contains(&format!("\"gpus\": {count},"))));
    });
    let (_, mebibytes) =
        time(&mut shell(&format!("gemmx report -q -j {MANY_CORES} \"$LOG\""), directory.path()))?;
    println!("  -j {MANY_CORES}: {mebibytes} MiB");
    Ok(())
}

/// Runs `work` on many threads, and prints the share of its processor time that each ordered stage
/// takes. The calling thread works only before and after them, so its share adds to the longest.
fn print_bound(work: impl Fn(RunOptions)) {
    let times = || {
        let process = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).ok();
        [process, thread_time()].map(|time| time.expect("the clocks start at 0"))
    };
    let runs = [(); 5].map(|()| {
        let (options, before) = (in_process::options(MANY_CORES), times());
        work(options.clone());
        let (stages, after) = (options.stage_times.take(), times());
        let longest = |is_wanted: fn(SerialWork) -> bool| {
            stages.iter().filter(|it| is_wanted(it.0)).map(|it| it.1).max().unwrap_or_default()
        };
        [
            longest(|it| it == SerialWork::Read),
            longest(|it| matches!(it, SerialWork::ReadAhead(_))),
            longest(|it| matches!(it, SerialWork::Partition(_))),
            longest(|it| it == SerialWork::Write),
            after[1] - before[1],
        ]
        .map(|time| 100.0 * time.div_duration_f64(after[0] - before[0]))
    });
    let [read, ahead, partition, write, caller] =
        std::array::from_fn(|stage| median(runs.iter().map(|run| run[stage]).collect()));
    let bound = 100.0 / (read.max(ahead).max(partition).max(write) + caller);
    println!(
        "  read {read:.1}%, longest input read ahead {ahead:.1}%, longest partition {partition:.1}%, \
         write {write:.1}%, before and after {caller:.1}%; at most {bound:.0}x"
    );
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
