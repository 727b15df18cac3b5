//! What the unit tests share: ways to run a log, and generated logs.

use std::io;
use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::gemm::{Column, Gemm};
use crate::input::Origin;
use crate::parse::{Findings, Scanner};
use crate::pipeline::{self, Destination, Notice, Settings, Totals};
use crate::tally::Grouping;

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_time: 5000,
        ..ProptestConfig::default()
    }
}

pub fn scan(scanner: &mut Scanner, log: &[u8]) -> (Vec<Gemm>, Findings) {
    let mut calls = Vec::new();
    let findings = scanner.scan(log, 0..log.len(), &mut calls);
    (calls, findings)
}

/// All that a run gave.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Captured {
    pub rows: String,
    pub notices: Vec<String>,
}

impl Destination for Captured {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        self.rows.push_str(str::from_utf8(text).unwrap());
        Ok(())
    }

    fn notice(&mut self, notice: Notice) {
        self.notices.push(match notice {
            Notice::Damaged(place, damage) => format!("{}: {damage}", place.line),
            Notice::Doubtful(place, field) => format!("{}: {field} may be cut", place.line),
            Notice::Unreadable(_, error) => error.to_string(),
        });
    }
}

pub fn settings(threads: usize, keeps_repeats: bool) -> Settings {
    let grouping = Grouping::new(Column::CLASSIC, keeps_repeats);
    Settings::new(NonZeroUsize::new(threads).unwrap(), true, grouping)
}

pub fn run_on_file(log: &[u8], settings: Settings) -> (Captured, Totals) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    pipeline::run(vec![Origin::Path(file.path().into())], settings, Captured::default()).unwrap()
}

/// Commands as rocBLAS logs them, with `#` for each number.
pub const LOGGED: &[&str] = &[
    "-f gemm -r f32_r --transposeA N --transposeB T -m # -n # -k # --alpha 1 --lda # --ldb # \
     --beta 0 --ldc #",
    "--api 1 -f gemm_batched -r f64_c --transposeA C --transposeB N -m # -n # -k # --alpha 1 \
     --alphai -# --lda # --ldb # --beta # --ldc # --batch_count # --atomics_allowed",
    "-f gemm_strided_batched -r h --transposeA N --transposeB N -m # -n # -k # --alpha 15360 \
     --lda # --bsa # --ldb # --bsb # --beta 0 --ldc # --bsc # --batch #",
    "-f gemm_batched_ex --transposeA T --transposeB N -m # -n # -k # --alpha 1 --a_type i8_r \
     --lda # --b_type i8_r --ldb # --beta 0 --c_type i_r32 --ldc --d_type i_r32 --ldd # \
     --batch_count # --compute_type i_r32 --algo 1 --solution_index # --flags 0 ",
    "-f gemm_strided_batched_ex --transposeA T --transposeB N -m # -n # -k # --alpha 0.125 \
     --a_type bf16_r --lda # --stride_a # --b_type bf16_r --ldb # --stride_b # --beta 1 \
     --c_type bf16_r --ldc # --stride_c # --d_type bf16_r --ldd # --stride_d # --batch_count # \
     --compute_type f32_r --algo 0 --solution_index -# --flags 4",
    "-f gemm_ext2 -m # -n # -k # --alpha 1 --a_type f16_r --row_stride_a # --col_stride_a # \
     --b_type f16_r --row_stride_b # --col_stride_b # --beta 0 --c_type f16_r --row_stride_c 1 \
     --col_stride_c # --d_type f16_r --row_stride_d # --col_stride_d # --compute_type f32_r \
     --algo 0 --solution_index 0 --flags 0",
    "-f gemv -r f32_r --transposeA N -m # -n # --alpha 1 --lda # --incx 1 --beta 0 --incy 1",
];

const HAND_WRITTEN: &[&str] = &[
    "-m # -k# --sizen=# --function gemm_ex -r 'h' -i # --lda # --lda #",
    "-f gemm \\\n  -m # -n # \\\r\n  -k # --ldc #",
];

/// What launchers, shells and programs put before a record.
pub const PREFIXES: &[&str] = &[
    "./rocblas-bench ",
    "${bench} ",
    "[1,#]<stderr>:./rocblas-bench ",
    "2026-03-14T09:26:#Z [rank#]: /opt/rocm/bin/rocblas-bench\t",
    "loss # - step #\n\x1b[32m./rocblas-bench ",
    " #%|\u{2588}\u{2588}  | -----\r./rocblas-bench ",
    "mpirun -n # --bind-to core rocblas-bench.exe ",
    "{\"log\":\"./rocblas-bench ",
    "\0\0\0./rocblas-bench ",
    "\x1b[1;33m[#]\x1b[0m ./rocblas-bench ",
    "<stderr>: ./rocblas-bench ",
    "rocblas_sgemm,N,N,#,#\nhipblaslt-bench -m #\n./rocblas-bench ",
];

/// What ends a record on purpose.
pub const SUFFIXES: &[&str] = &[
    "\n",
    "\r\n",
    " >> gemm.txt\n",
    " 2>&1 | tee -a out\n",
    "\\n\",\"time\":#}\n",
    "\x1b[0m\n",
    ";",
];

const SPLINTERS: &[&str] = &[
    " ", "\n", "\r", "\\", "\\\n", "-", "--", " -f ", " -m 7 ", "0", "1", "2>", "\"", "x", "./",
    "/", ":", "=", "bench", "\u{e9}", "\0",
];

/// Replaces each `#` with a number. Texts filled from one `lengths` share a layout.
pub fn fill(template: &str, lengths: u64, digits: u64) -> String {
    let [mut lengths, mut digits] = [lengths, digits].map(fastrand::Rng::with_seed);
    let mut parts = template.split('#');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let len = lengths.choice([1, 1, 1, 2, 3, 4, 4, 5, 7, 8, 9, 12, 16, 17]).unwrap();
        text.extend((0..len).map(|_| digits.digit(if len == 1 { 3 } else { 10 })));
        text.push_str(part);
    }
    text
}

/// A log that repeats a few lines as a job does, with other numbers and with slips of every kind.
pub fn unruly_log() -> impl Strategy<Value = Vec<u8>> {
    let suffix = prop_oneof![4 => select(SUFFIXES), 1 => select(&["", " ", "\r", ">x\n"][..])];
    let command = prop_oneof![4 => select(LOGGED), 1 => select(HAND_WRITTEN)];
    let template = (select(PREFIXES), command, suffix).prop_map(|(a, b, c)| format!("{a}{b}{c}"));
    let slip = prop::option::weighted(0.15, (any::<Index>(), 0..3_usize, select(SPLINTERS)));
    let digits = prop_oneof![3 => Just(0), 1 => any::<u64>()];
    let lines = prop::collection::vec((any::<Index>(), 0..2_u64, digits, slip), 0..150);
    (prop::collection::vec(template, 1..5), any::<u64>(), any::<bool>(), lines).prop_map(
        |(templates, seed, in_order, lines)| {
            let mut log = Vec::new();
            for (number, (choice, lengths, digits, slip)) in lines.into_iter().enumerate() {
                let (template, lengths) = match in_order {
                    true => (&templates[number % templates.len()], seed),
                    false => (choice.get(&templates), seed ^ lengths),
                };
                let mut line = fill(template, lengths, digits).into_bytes();
                if let Some((place, lost, splinter)) = slip {
                    let start = place.index(line.len());
                    let end = [start, start + 1, line.len()][lost];
                    line.splice(start..end, splinter.bytes());
                }
                log.append(&mut line);
            }
            log
        },
    )
}
