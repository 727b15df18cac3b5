//! The merge of any shards of any logs is the single run.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;

use crate::gemm::{Column, Fp8, Source, Sources};
use crate::input::{Input, Origin, Shard};
use crate::output::{Export, OutputFormat, TARGETS, write_part};
use crate::parse::ParseOptions;
use crate::parse::part::*;
use crate::pipeline::{self, SPLIT_RULES, Settings};
use crate::tally::{Ranking, Selection};
use crate::testing::{Captured, run_on, seeded, settings_as, settings_for, unruly_log};

/// A log as it may be stored: plain, with other line ends, compressed, or after a table.
fn stored_log() -> impl Strategy<Value = Vec<u8>> {
    (unruly_log(), 0..10).prop_map(|(log, form)| match form {
        0 => log.into_iter().map(|byte| if byte == b'\n' { b'\r' } else { byte }).collect(),
        1 => {
            let mut archive = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            archive.write_all(&log).unwrap();
            archive.finish().unwrap()
        }
        2 => [b"a title\nM,N,K,count,time_us\n1,2,3,4,5\n1,2,3,0,\n2,1,3,9,5\n", &log[..]].concat(),
        _ => log,
    })
}

fn store(directory: &Path, name: usize, text: &[u8]) -> (Origin, u64) {
    let path = directory.join(name.to_string());
    std::fs::write(&path, text).unwrap();
    (Origin::Path(path), text.len() as u64)
}

fn part_of(shard: Shard, files: &[(Origin, u64)]) -> Vec<u8> {
    let mut settings = Settings {
        is_shard: true,
        ..settings_for(1 + 7 * usize::from(shard.index == 1), Selection::records())
    };
    settings.chunking.window_bytes = Some(4096);
    let inputs = shard.assigned(files, &SPLIT_RULES).unwrap().inputs;
    let pool = settings.pool().unwrap();
    let (_, table, totals) = pipeline::run(inputs, settings, &pool, Captured::default()).unwrap();
    let summary = PartSummary {
        shard,
        fingerprint: fingerprint(files),
        reads_leading_counts: true,
        bytes: totals.bytes,
        stats: totals.stats,
        warnings: totals.saved_warnings,
    };
    let mut part = Vec::new();
    write_part(&summary, &table, &pool, &mut part).unwrap();
    part
}

fn requests() -> Vec<Settings> {
    let plain = |names| Selection::distinct(Column::list(names));
    let ranking = Some(Ranking { column: Column::list("lda")[0], cover: None, top: Some(9) });
    let export = Export { target: &TARGETS[1], fp8: Some(Fp8::Fnuz), asks_for_counts: true };
    let sources: Sources = Source::all().skip(1).step_by(2).collect();
    vec![
        settings_for(2, plain("classic")),
        settings_for(8, plain("full,count,time_us,total_us")),
        settings_for(1, Selection { ranking, ..plain("TransA,count,time_us") }),
        Settings::new(
            NonZeroUsize::MIN,
            true,
            plain("shape,count"),
            ParseOptions { sources, ..ParseOptions::default() },
        ),
        settings_as(8, OutputFormat::Export(export), plain("count")),
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_merge_of_any_shards_is_the_single_run(
        logs in prop::collection::vec(stored_log(), 1..4),
        count in select(&[1_u64, 2, 3, 7, 20, 20, 200][..]),
        seed in any::<u64>(),
    ) {
        let directory = tempfile::tempdir().unwrap();
        let files: Vec<_> =
            logs.iter().enumerate().map(|(name, log)| store(directory.path(), name, log)).collect();
        let mut parts: Vec<_> = (0..count).map(|index| part_of(Shard { index, count }, &files)).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut parts);
        let parts = Input::from(store(directory.path(), logs.len(), &parts.concat()).0);
        let whole: Vec<Input> = files.into_iter().map(|(origin, _)| origin.into()).collect();
        for settings in requests() {
            let outcome = |inputs| {
                let (captured, totals) = run_on(inputs, settings.clone());
                let stats = totals.stats;
                (captured.rows, totals.bytes, totals.tally_stats, stats.records(), stats.damaged)
            };
            prop_assert_eq!(outcome(vec![parts.clone()]), outcome(whole.clone()));
        }
    }
}

#[test]
fn a_part_that_is_cut_or_changed_anywhere_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let log = b"-f gemm -m 1 -n 2 -k 3\n-f gemm -m x -n 2 -k 3\n";
    let part = part_of(Shard { index: 0, count: 1 }, &[store(directory.path(), 0, log)]);
    let merge = |text: &[u8]| {
        let mut merge = Merge::new(ParseOptions::default(), Arc::default());
        merge.read(text);
        merge.finish(None).map(|merged| merged.rows.len()).ok()
    };
    assert_eq!(merge(&part), Some(1));
    for at in 1..part.len() {
        assert_eq!(merge(&part[..at]), None);
        assert_eq!(merge(&[&part[..at], &[part[at] ^ 1], &part[at + 1..]].concat()), None);
    }
}
