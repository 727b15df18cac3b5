//! For any log, an export parses back to the same problems and has no shell metacharacters.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::Target;
use crate::gemm::{AiterFamily, Fp8};
use crate::output::{Caveat, Export, ExportOptions, OutputFormat, Severity, TARGETS};
use crate::parse::RecordKind;
use crate::testing::*;

fn export(log: &[u8], target: &'static Target) -> Captured {
    let options = ExportOptions {
        fp8: Some(Fp8::Fnuz),
        aiter_family: Some(AiterFamily::Bf16),
        ..ExportOptions::default()
    };
    let export = Export { target, options };
    request("M").with_format(OutputFormat::Export(export)).on_log(log)
}

fn sizes(log: &[u8]) -> BTreeSet<String> {
    request("M,N,B,K").on_log(log).text().lines().map(String::from).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_row_is_written_or_counted_and_reads_back(log in noisy_log()) {
        for target in TARGETS {
            let got = export(&log, target);
            let left_out: u64 = Caveat::counted(&got.tally.caveat_rows.0)
                .filter_map(|(rows, severity, _)| (severity == Severity::LeftOut).then_some(rows))
                .sum();
            let is_row = |line: &&str| match target.name {
                "tensile" => line.contains("- Exact: ["),
                "aiter" => line.contains(",torch."),
                "torch-bench" => matches!(line.as_bytes(), [b'N' | b'T' | b'C', b',', ..]),
                _ => true,
            };
            prop_assert_eq!(got.text().lines().filter(is_row).count() as u64 + left_out, got.row_count);
            if target.reads_back_as.is_some() {
                // A hand-written leading dimension that is too small may read back as a logged one.
                let again = export(&got.rows, target);
                let lines = again.text().lines().count() + again.stats.count_all(RecordKind::doubtful) as usize;
                prop_assert_eq!((again.stats.damaged(), lines), (0, got.text().lines().count()));
                prop_assert!(sizes(&got.rows).is_subset(&sizes(&log)));
            }
        }
    }

    #[test]
    fn commands_hold_nothing_that_a_shell_would_act_on(log in noisy_log()) {
        for target in TARGETS.iter().filter(|target| target.name.ends_with("-bench") && target.reads_back_as.is_some()) {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " \n_.+-".contains(letter);
            prop_assert!(export(&log, target).text().chars().all(is_plain));
        }
    }
}
