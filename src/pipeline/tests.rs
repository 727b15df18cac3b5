//! A log gives the same rows and notices however it arrives and however the work is shared.

use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::gemm::Column;
use crate::input::Origin;
use crate::output::OutputFormat;
use crate::tally::{Selection, TallyError};
use crate::testing::{
    Captured, fill, run_on, run_on_file, seeded, settings, settings_as, settings_for, unruly_log,
};

fn in_chunks(bytes: usize, mapped: bool, mut settings: Settings) -> Settings {
    settings.chunking.window_bytes = mapped.then_some(bytes);
    settings.chunking.read_bytes = bytes;
    settings
}

fn run_on_pipe(log: &[u8], settings: Settings) -> (Captured, RunTotals) {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (reader, mut writer) = io::pipe().unwrap();
    let origin = Origin::Path(format!("/dev/fd/{}", reader.as_raw_fd()).into());
    std::thread::scope(|scope| {
        scope.spawn(move || log.chunks(777).for_each(|part| writer.write_all(part).unwrap()));
        run_on(vec![origin.into()], settings)
    })
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn chunks_threads_and_mapping_change_nothing(
        log in unruly_log(),
        bytes in prop_oneof![1..9_usize, 9..3000_usize],
        threads in prop::sample::select(&[1, 2, 3, 8, 13][..]),
        all in any::<bool>(),
    ) {
        let whole = run_on_file(&log, settings(1, all));
        for mapped in [false, true] {
            let chunked = in_chunks(bytes, mapped, settings(threads, all));
            prop_assert_eq!(&run_on_file(&log, chunked), &whole);
        }
        prop_assert_eq!(&run_on_pipe(&log, in_chunks(bytes, true, settings(threads, all))), &whole);
    }

    #[test]
    fn tallies_are_the_same_for_any_chunks_and_threads(
        log in unruly_log(),
        bytes in 1..3000_usize,
        threads in prop::sample::select(&[1, 2, 3, 8, 13][..]),
        names in prop::sample::select(&["full,count,time_us,total_us", "shape,count", "M,source,count"][..]),
    ) {
        let settings = |threads| settings_for(threads, Selection::distinct(Column::list(names)));
        prop_assert_eq!(run_on_file(&log, in_chunks(bytes, true, settings(threads))), run_on_file(&log, settings(1)));
    }

    /// The first columns tell the shapes, and so put off the table of owners. The others cannot.
    #[test]
    fn ownership_does_not_depend_on_the_columns(log in unruly_log()) {
        let [lazy, eager] = ["classic", "M"].map(|names| {
            run_on_file(&log, settings_for(1, Selection::distinct(Column::list(names)))).1.tally_stats.set_aside
        });
        prop_assert_eq!(lazy, eager);
    }

    #[test]
    fn a_csv_read_back_gives_the_same_csv(
        log in unruly_log(),
        names in prop::sample::select(&["classic", "full,count,time_us", "shape,count"][..]),
        format in prop::sample::select(&[TableFormat::Csv, TableFormat::Tsv][..]),
        bytes in 1..3000_usize,
    ) {
        let selection = Selection::distinct(Column::list(names));
        let settings = || settings_as(2, OutputFormat::Table(format), selection.clone());
        let rows = run_on_file(&log, settings()).0.rows;
        let table = format.header(&selection.column_names()) + &rows;
        let again = run_on_file(table.as_bytes(), in_chunks(bytes, true, settings())).0;
        prop_assert_eq!(again, Captured { rows, warnings: Vec::new() });
    }

    #[test]
    fn distinct_rows_are_the_first_of_each_in_all_rows(log in unruly_log()) {
        let all = run_on_file(&log, settings(1, true)).0.rows;
        let distinct = run_on_file(&log, in_chunks(900, true, settings(3, false))).0.rows;
        let mut seen = HashSet::new();
        let firsts: Vec<_> = all.lines().filter(|row| seen.insert(*row)).collect();
        prop_assert_eq!(distinct.lines().collect::<Vec<_>>(), firsts);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_log_on_one_line_can_be_cut_anywhere(log in unruly_log(), bytes in 1000..99_000_usize) {
        let line: Vec<_> = log.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect();
        let log = line.repeat(900_000 / line.len().max(1));
        let mut whole = settings(1, true);
        whole.chunking.find_cut = |_, _, _| None;
        let whole = run_on_file(&log, whole);
        for mapped in [false, true] {
            prop_assert_eq!(&run_on_file(&log, in_chunks(bytes, mapped, settings(2, true))), &whole);
        }
    }
}

#[test]
fn many_distinct_rows_keep_their_order() {
    let line = "./rocblas-bench -f gemm -r s --transposeA N --transposeB N -m # -n 2 -k 3 \
                --alpha 1 --lda 4 --ldb 5 --beta 0 --ldc 6\n";
    // Every third size needs more than 32 bits.
    let sizes = (0..30_000_u64).map(|i| i << (i % 3 * 16));
    let log: String = sizes.clone().map(|m| line.replace('#', &m.to_string())).collect();
    let rows: String =
        sizes.map(|m| format!("N,N,gemm,{m},2,1,3,6,6,4,5,none,1,1,1,1\n")).collect();
    let got =
        run_on_file(log.repeat(2).as_bytes(), in_chunks(1 << 16, true, settings(12, false))).0;
    assert!(got.rows == rows);
}

#[test]
fn a_limit_ends_the_rows_at_the_same_place_with_any_number_of_bins() {
    struct Shared(mpsc::Sender<Vec<u8>>);
    impl Destination for Shared {
        fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
            self.0.send(text.into()).map_err(io::Error::other)
        }
        fn warning(&mut self, _: Warning) {}
    }
    let line = |m: u64| format!("-f gemm_batched -m {m} -n {m} -k {m}\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (1..=90).chain([1 << 62]).chain(91..200).map(line).collect::<String>())
        .unwrap();
    for (threads, (max_rows, printed)) in
        [1, 32].into_iter().flat_map(|threads| [(threads, (70, 70)), (threads, (500, 90))])
    {
        let settings = settings_for(threads, Selection::distinct(Column::list("M,N,K,flops")));
        let (send, texts) = mpsc::channel();
        let inputs = vec![Origin::Path(file.path().into()).into()];
        let run_error = run(
            inputs,
            in_chunks(2000, true, Settings { max_rows, ..settings.clone() }),
            &settings.pool().unwrap(),
            Shared(send),
        )
        .err();
        assert_eq!(
            matches!(run_error, Some(RunError::TallyError(TallyError::Overflow))),
            printed == 90
        );
        let rows: String =
            (1..=printed).map(|m| format!("{m},{m},{m},{}\n", 2 * m * m * m)).collect();
        assert_eq!(texts.try_iter().flatten().collect::<Vec<_>>(), rows.as_bytes());
    }
}

#[test]
fn a_failed_write_halts_the_run() {
    struct TallyError;
    impl Destination for TallyError {
        fn write_rows(&mut self, _: &[u8]) -> io::Result<()> {
            Err(io::ErrorKind::StorageFull.into())
        }
        fn warning(&mut self, _: Warning) {}
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, fill("-f gemm -m # -n # -k #\n", 1, 1).repeat(1000)).unwrap();
    let origins = vec![Origin::Path(file.path().into()).into()];
    let run_error = run(
        origins,
        in_chunks(64, true, settings(4, true)),
        &settings(4, true).pool().unwrap(),
        TallyError,
    )
    .err()
    .unwrap();
    assert!(
        matches!(run_error, RunError::Write(error) if error.kind() == io::ErrorKind::StorageFull)
    );
}
