//! The merge of any shards of any logs gives what a single run gives.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;

use super::Request;
use crate::fuzzing::merged_rows;
use crate::gemm::{Column, Fp8, Source};
use crate::input::Shard;
use crate::output::{Export, ExportOptions, OutputFormat, TARGETS};
use crate::testing::*;

/// A log as it may be stored: plain, with other line ends, compressed, or after a table.
fn stored_log() -> impl Strategy<Value = Vec<u8>> {
    let log = prop_oneof![3 => noisy_log(), 1 => log_of_two_layers().prop_map(|(log, ..)| log)];
    (log, 0..10).prop_map(|(log, form)| match form {
        0 => log.into_iter().map(|byte| if byte == b'\n' { b'\r' } else { byte }).collect(),
        1 => {
            let mut archive = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            archive.write_all(&log).and_then(|()| archive.finish()).unwrap()
        }
        2 => [b"a title\nM,N,K,count,time_us\n1,2,3,4,5\n1,2,3,0,\n2,1,3,9,5\n", &log[..]].concat(),
        3 => [b"gfx,cu_num,M,N,K,q_dtype_w,us\ngfx942,304,1,2,3,torch.int8,5\ngfx950,256,1,2,3,torch.int8,4\n", &log[..]].concat(),
_ => log, })
}

fn part_of(shard: Shard, directory: &Path) -> Vec<u8> {
    let options = request("M").in_chunks(4096, if shard.index == 1 { 8 } else { 1 }).options;
    let mut listing = listing([directory]);
    Request::for_shard(shard, options, &mut listing, drop).unwrap().on_listing(listing).rows
}

fn requests() -> [Request; 6] {
    let (mut ranked, mut narrowed) = (request("TransA,count,time_us"), request("shape,count"));
    ranked.rank(Column::find("lda"), None, Some(9)).unwrap();
    narrowed.options.parse.sources = Source::all().skip(1).step_by(2).collect();
    let options =
        ExportOptions { fp8: Some(Fp8::Fnuz), asks_for_counts: true, ..Default::default() };
    let export = Export { target: &TARGETS[1], options };
    let mut rounded = request("classic,count,total_us").in_chunks(1 << 20, 8);
    ["N=pow2", "K=aiter", "B=3"]
        .iter()
        .for_each(|it| rounded.selection.buckets.add(it.parse().unwrap()));
    let counted = request("full,count,time_us,total_us").in_chunks(1 << 20, 8);
    let exported = counted.clone().with_format(OutputFormat::Export(export));
    [request("classic"), ranked, narrowed, counted, exported, rounded]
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
        (0..).zip(logs).for_each(|(name, log)| fs::write(directory.path().join(format!("{name}")), log).unwrap());
        let mut parts: Vec<_> = (0..count).map(|index| part_of(Shard { index, count }, directory.path())).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut parts);
        for request in requests() {
            let outcome = |it: Captured| (it.rows, it.tally, it.stats.bytes, it.stats.records(), it.stats.damaged());
            prop_assert_eq!(outcome(request.on_log(parts.concat())), outcome(request.on_listing(listing([directory.path()]))));
        }
    }
}

#[test]
fn a_part_that_is_cut_or_changed_anywhere_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("log"), "-f gemm -m 1 -n 2 -k 3\n-f gemm -m x -n 2 -k 3\n")
        .unwrap();
    let part = part_of(Shard { index: 0, count: 1 }, directory.path());
    let merge = |text: &[u8]| merged_rows(text, &Arc::default()).ok().map(|rows| rows.len());
    assert_eq!(merge(&part), Some(1));
    for at in 1..part.len() {
        assert_eq!(merge(&part[..at]), None);
        assert_eq!(merge(&[&part[..at], &[part[at] ^ 1], &part[at + 1..]].concat()), None);
    }
}
