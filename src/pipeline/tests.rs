//! A log gives the same rows and warnings however it arrives and however the work is shared.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::mpsc;

use proptest::prelude::*;
use proptest::sample::select;

use super::{Destination, Warning};
use crate::gemm::Dim;
use crate::output::{OutputFormat, TableFormat};
use crate::query::Request;
use crate::testing::*;

const THREADS: &[usize] = &[1, 2, 3, 8, 13];

fn unmapped(mut request: Request) -> Request {
    request.options.maps_files = false;
    request
}

fn on_pipe(request: &Request, log: &[u8]) -> Captured {
    let (reader, mut writer) = io::pipe().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || log.chunks(777).for_each(|part| writer.write_all(part).unwrap()));
        request.on_listing(listing([format!("/dev/fd/{}", reader.as_raw_fd())]))
    })
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn chunks_threads_and_mapping_change_nothing(
        log in noisy_log(),
        bytes in prop_oneof![1..9_usize, 9..3000_usize],
        threads in select(THREADS),
        all in any::<bool>(),
    ) {
        let whole = request("classic").with_all_records(all).on_log(&log);
        let chunked = request("classic").with_all_records(all).in_chunks(bytes, threads);
        prop_assert_eq!(&chunked.on_log(&log), &whole);
        prop_assert_eq!(&on_pipe(&chunked, &log), &whole);
        prop_assert_eq!(&unmapped(chunked).on_log(&log), &whole);
    }

    #[test]
    fn totals_are_the_same_for_any_chunks_and_threads(
        log in noisy_log(),
        bytes in 1..3000_usize,
        threads in select(THREADS),
        names in select(&["full,count,time_us,total_us", "shape,count", "M,source,count"][..]),
    ) {
        prop_assert_eq!(request(names).in_chunks(bytes, threads).on_log(&log), request(names).on_log(&log));
    }

    /// The smallest chunks hold too few records for a loop to be found in them.
    #[test]
    fn a_loop_gives_the_counts_and_lines_of_its_records(log in looping_log(), all in any::<bool>()) {
        let rows = || request(if all { "full,line" } else { "full,count,total_us" }).with_all_records(all);
        prop_assert_eq!(rows().on_log(&log), rows().in_chunks(64, 1).on_log(&log));
    }

    /// Of these columns, only `classic` shows whole shapes, which defers ownership.
    #[test]
    fn each_call_counts_once_whatever_the_columns(
        (log, calls, set_aside) in log_of_two_layers(),
        bytes in 1..3000_usize,
        threads in select(THREADS),
        names in select(&["classic,count", "M,count", "M,N,K,count"][..]),
    ) {
        let got = request(names).in_chunks(bytes, threads).on_log(&log);
        let counts = got.text().lines().map(|row| row.rsplit(',').next().unwrap().parse::<u64>().unwrap());
        prop_assert_eq!((counts.sum::<u64>(), got.tally.set_aside.iter().sum::<u64>()), (calls, set_aside));
    }

    #[test]
    fn a_csv_read_back_gives_the_same_csv(
        log in noisy_log(),
        names in select(&["classic", "full,count,time_us", "shape,count"][..]),
        format in select(&[TableFormat::Csv, TableFormat::Tsv][..]),
        bytes in 1..3000_usize,
    ) {
        let request = request(names).with_format(OutputFormat::Table(format));
        let first = request.on_log(&log);
        let table = format.header(&request.selection.column_names()) + first.text();
        let again = request.in_chunks(bytes, 2).on_log(table);
        prop_assert_eq!((again.text(), again.warnings.len()), (first.text(), 0));
    }

    #[test]
    fn distinct_rows_are_the_first_of_each_in_all_rows(log in noisy_log()) {
        let (all, mut seen) = (request("classic").with_all_records(true).on_log(&log), HashSet::new());
        let distinct = request("classic").in_chunks(900, 3).on_log(&log);
        prop_assert!(distinct.text().lines().eq(all.text().lines().filter(|row| seen.insert(*row))));
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_log_on_one_line_can_be_cut_anywhere(log in noisy_log(), bytes in 1000..99_000_usize) {
        let line: Vec<_> = log.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect();
        let log = line.repeat(900_000 / line.len().max(1));
        let (calls, whole) = scan(&mut scanner(), &log);
        let chunked = request("classic").with_all_records(true).in_chunks(bytes, 2);
        let (mapped, read) = (chunked.on_log(&log), unmapped(chunked).on_log(&log));
        let sizes = mapped.text().lines().map(|row| row.split(',').nth(3)?.parse().ok());
        prop_assert!(sizes.eq(calls.iter().map(|call| call.dims[Dim::M].get())));
        prop_assert!(mapped.stats.named_counts().eq(whole.named_counts()) && mapped == read);
    }
}

#[test]
fn many_distinct_rows_keep_their_order() {
    // Every third size needs more than 32 bits.
    let sizes = (0..30_000_u64).map(|i| i << (i % 3 * 16));
    let log: String = sizes.clone().map(|m| format!("-f gemm -m {m} -n 2 -k 3\n")).collect();
    let rows: String = sizes.map(|m| format!("{m},2,3\n")).collect();
    assert!(request("M,N,K").in_chunks(1 << 16, 12).on_log(log.repeat(2)).text() == rows);
}

/// Forwards the rows, and fails once the receiver is dropped.
impl Destination for mpsc::Sender<Vec<u8>> {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        self.send(text.into()).map_err(io::Error::other)
    }

    fn warn(&mut self, _: Warning) {}
}

#[test]
fn a_limit_or_a_failed_write_stops_at_the_same_row_with_any_number_of_partitions() {
    let line = |m: u64| format!("-f gemm_batched -m {m} -n {m} -k {m}\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, String::from_iter((1..=90).chain([1 << 62]).chain(91..200).map(line)))
        .unwrap();
    for (threads, max_rows, message) in
        [(1, 70, "70 rows"), (32, 70, "70 rows"), (1, 500, "128 bits"), (32, 500, "128 bits")]
    {
        let mut request = request("M,N,K,flops").in_chunks(2000, threads);
        request.options.max_rows = Some(max_rows);
        let error =
            |send| request.clone().run(listing([file.path()]), send).err().unwrap().to_string();
        let (send, texts) = mpsc::channel();
        assert!(error(send.clone()).ends_with(message));
        let rows = (1..=max_rows.min(90)).map(|m| format!("{m},{m},{m},{}\n", 2 * m * m * m));
        assert_eq!(Vec::from_iter(texts.try_iter().flatten()), String::from_iter(rows).as_bytes());
        drop(texts);
        assert_eq!(error(send), "sending on a closed channel");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn scalars_and_times_that_no_row_needs_change_no_count(log in noisy_log()) {
        // These conditions drop no call, but make the tally keep every scalar and time.
        let mut with_reals = request("classic,count");
        for condition in ["alpha!=12345.678", "time_us!=12345.678"] {
            with_reals.filter(condition).unwrap();
        }
        let mut with_reals = with_reals.on_log(&log);
        // Only a query that uses times counts the calls that have none.
        with_reals.tally.untimed_calls = 0;
        prop_assert_eq!(request("classic,count").on_log(&log), with_reals);
    }
}
