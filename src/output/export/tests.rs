//! Whatever a log holds, an export reads back as its problems, and holds only plain words.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::gemm::{Column, Fp8};
use crate::output::Printer;
use crate::pipeline::{RunTotals, Settings};
use crate::tally::Selection;
use crate::testing::{run_on_file, seeded, settings_for, unruly_log};

fn export(log: &[u8], target: Target) -> (String, RunTotals) {
    let export = Export { target, fp8: Some(Fp8::Fnuz), shows_counts: false };
    let columns = if export.needs_end_of_input() { Column::list("count") } else { Vec::new() };
    let selection = Selection { identity: export.identity(), ..Selection::distinct(columns) };
    let (got, totals) = run_on_file(
        log,
        Settings { printer: Printer::Export(export), ..settings_for(2, selection) },
    );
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
        for target in Target::ALL {
            let (text, totals) = export(&log, target);
            let left_out: u64 = Caveat::counted(&totals.tally_stats.caveat_rows)
                .filter_map(|(rows, severity, _)| (severity == Severity::LeftOut).then_some(rows))
                .sum();
            let is_row = |line: &&str| target != Target::Tensile || line.contains("- Exact: [");
            prop_assert_eq!(text.lines().filter(is_row).count() as u64 + left_out, totals.rows);
            if target != Target::Tensile {
                let (again, totals) = export(text.as_bytes(), target);
                prop_assert_eq!(totals.stats.damaged, 0);
                prop_assert_eq!(again.lines().count(), text.lines().count());
                prop_assert!(sizes(text.as_bytes()).is_subset(&sizes(&log)));
            }
        }
    }

    #[test]
    fn commands_hold_nothing_that_a_shell_would_act_on(log in unruly_log()) {
        for target in [Target::RocblasBench, Target::HipblasltBench] {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " \n_.+-".contains(letter);
            prop_assert!(export(&log, target).0.chars().all(is_plain));
        }
    }
}
