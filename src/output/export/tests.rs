//! Whatever a log holds, an export reads back as its problems, and holds only plain words.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::target::Target;
use super::*;
use crate::gemm::{Column, Fp8};
use crate::output::format::OutputFormat;
use crate::pipeline::RunTotals;
use crate::tally::Selection;
use crate::testing::{run_on_file, seeded, settings_as, settings_for, unruly_log};

fn export(log: &[u8], target: &'static Target) -> (String, RunTotals) {
    let format =
        OutputFormat::Export(Export { target, fp8: Some(Fp8::Fnuz), asks_for_counts: false });
    let (got, totals) = run_on_file(log, settings_as(2, format, Selection::distinct(Vec::new())));
    (got.rows, totals)
}

fn sizes(log: &[u8]) -> BTreeSet<String> {
    let (got, _) = run_on_file(log, settings_for(1, Selection::distinct(Column::list("M,N,B,K"))));
    got.rows.lines().map(String::from).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_row_is_written_or_counted_and_reads_back(log in unruly_log()) {
        for target in &TARGETS {
            let (text, totals) = export(&log, target);
            let left_out: u64 = Caveat::counted(&totals.tally_stats.caveat_rows)
                .filter_map(|(rows, severity, _)| (severity == Severity::LeftOut).then_some(rows))
                .sum();
            let is_row = |line: &&str| target.has_independent_rows || line.contains("- Exact: [");
            prop_assert_eq!(text.lines().filter(is_row).count() as u64 + left_out, totals.rows);
            if target.has_independent_rows {
                let (again, totals) = export(text.as_bytes(), target);
                prop_assert_eq!(totals.stats.damaged, 0);
                prop_assert_eq!(again.lines().count(), text.lines().count());
                prop_assert!(sizes(text.as_bytes()).is_subset(&sizes(&log)));
            }
        }
    }

    #[test]
    fn commands_hold_nothing_that_a_shell_would_act_on(log in unruly_log()) {
        for target in TARGETS.iter().filter(|target| target.name.ends_with("-bench")) {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " \n_.+-".contains(letter);
            prop_assert!(export(&log, target).0.chars().all(is_plain));
        }
    }
}
