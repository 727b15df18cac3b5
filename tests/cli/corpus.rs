//! Logs that people have published. They may not be copied into the project, so these tests are
//! skipped where the corpus is missing, unless `GEMMX_REQUIRE_CORPUS` is set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::*;

pub fn corpus(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let path = folder.join(name);
    is_available("GEMMX_REQUIRE_CORPUS", path.display(), folder.is_dir()).then_some(path)
}

/// A CSV's number of rows, and its 64-bit FNV-1a hash.
type Digest = (usize, u64);

fn digest(csv: &str) -> Digest {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    (csv.lines().count() - 1, csv.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// What the pandas script wrote, without and with duplicates, once `--batch` had been respelt
/// `--batch_count` for it.
const ORIGINAL: &[(&str, Digest, Digest)] = &[
    ("bench-2018-conv-fp32.log", (634, 0xd9ab_b232_b758_df2e), (634, 0xd9ab_b232_b758_df2e)),
    ("bench-2018-resnet50-fp16.log", (24, 0xe141_a54d_7ec1_9c75), (24, 0xe141_a54d_7ec1_9c75)),
    ("bench-stable-diffusion.log", (81, 0xbeae_96b5_21be_36c7), (751, 0xcf80_9443_c932_7846)),
    ("counted-comma-roberta.log", (1254, 0x089d_08d9_a3de_0181), (1254, 0x089d_08d9_a3de_0181)),
    ("counted-space-crlf-bert.log", (88, 0x329c_2d22_7e74_d80e), (91, 0x4303_5bc1_5dbd_2f81)),
];

#[test]
fn bench_logs_give_what_the_original_wrote() {
    for &(name, distinct, all) in ORIGINAL {
        let Some(log) = corpus(&format!("field/{name}")) else { return };
        for (flags, expected) in [(&[][..], distinct), (&["--all"][..], all)] {
            let got = run(gemmx(flags).arg(&log));
            assert_eq!((got.status, digest(&got.out)), (Some(0), expected), "{name}");
            assert!(!got.err.contains("warning"), "{name}: {}", got.err);
        }
    }
}

/// The rows of a log in these columns, each with its count.
pub fn counts(log: &Path, columns: &str) -> Counts {
    let got = run(gemmx(["-q", "-c", "--no-header", "--columns", columns]).arg(log));
    assert_eq!(got.status, Some(0), "{}", got.err);
    let split =
        |row: &str| row.rsplit_once(',').map(|(key, count)| (key.into(), count.parse().unwrap()));
    got.out.lines().filter_map(split).collect()
}

pub type Counts = BTreeMap<String, u64>;

pub fn table(path: &Path) -> Vec<Row> {
    rows_of(&std::fs::read_to_string(path).unwrap())
}

/// Each file's distinct problems, calls and damaged records, as the corpus's own notes give them.
/// In a file that has only benchmark results, each result counts as one call.
#[rustfmt::skip]
const STATED: &[(&str, usize, u64, u64)] = &[
    ("field/bench-stable-diffusion.log", 85, 751, 0),
    ("field/bench-2018-resnet50-fp16.log", 24, 24, 0),
    ("field/bench-2018-conv-fp32.log", 634, 634, 0),
    ("field/counted-space-crlf-bert.log", 91, 2_714_100, 0),
    ("field/counted-comma-roberta.log", 1254, 25_738, 0),
    ("field/mixed-glued-llamacpp-f16.log", 1, 288, 0),
    ("field/profile-2-ranks-vllm.log", 22, 1_843_994, 0),
    ("field/profile-torn-vllm.log", 500, 21_000, 2),
    ("field/profile-many-ranks-llama2.log", 132, 91_520, 0),
    ("field/trace-internal-ollama.log", 8, 13, 0),
    ("hipblaslt/bench-qwen3-32b.log", 13, 65, 0),
    ("hipblaslt/trace-and-bench-qwen3.log", 1, 1, 0),
    ("hipblaslt/profile-mask64-2026.yaml", 1, 1, 0),
    ("hipblaslt/profile-mask128-2026.yaml", 1, 1, 0),
    ("hipblaslt/profile-rewritten.yaml", 2, 2, 0),
    ("hipblaslt/profile-llama31-8b.yaml", 15, 15_480, 0),
    ("hipblaslt/profile-llama2-70b.yaml", 15, 2893, 0),
    ("hipblaslt/profile-deepseek-v2-lite.yaml", 36, 14_520, 0),
    // Twelve runs. Each has a command, which counts as a call, and a result with a row of its own.
    ("hipblaslt/stdout-deepseek-v2-lite.txt", 24, 12, 0),
    // Three runs of two problems. One command names no size, and the other two are equal.
    ("hipblaslt/stdout-readme-2024.txt", 3, 2, 0),
    ("nvidia/calls.cublas.log", 12, 24, 0),
    // cuBLASLt also runs the program's three gemv calls.
    ("nvidia/calls.lt2.log", 15, 27, 0),
    ("nvidia/calls.lt5.log", 15, 27, 0),
    ("nvidia/layouts.both.log", 3, 3, 1),
    ("nvidia/gpt2.results0.csv", 19, 19, 0),
    ("nvidia/gpt2.untuned0.csv", 19, 19, 0),
    ("rocblas/bench-stdout-gemm-gfx90a.csv", 64, 64, 0),
    ("rocblas/bench-stdout-gemv-gfx90a.csv", 0, 0, 0),
    ("rocblas/bench-stdout-trsm-gfx90a.csv", 0, 0, 0),
    ("rocblas/suite-gemm-problems.yaml", 0, 0, 0),
    ("rocblas/yaml-input-examples.yaml", 32, 33, 0),
    ("tunableop/results-pt2.3-gfx942.csv", 452, 452, 0),
    ("tunableop/results-pt2.4-gfx942.csv", 347, 347, 0),
    ("tunableop/results-pt2.9-batched-excerpt.csv", 389, 389, 0),
    ("tunableop/results-pt2.11-gfx1100.csv", 265, 265, 0),
    ("tunableop/results-bias-gfx1151.csv", 1220, 1220, 0),
    ("tunableop/untuned-one-line.csv", 1, 1, 0),
    ("tunableop/lookalike-not-pytorch.csv", 0, 0, 0),
];

#[test]
fn each_file_has_its_stated_problems_and_calls() {
    for &(name, problems, calls, damaged) in STATED {
        let Some(log) = corpus(name) else { return };
        let got = counts(&log, "full");
        assert_eq!((got.len(), got.values().sum()), (problems, calls), "{name}");
        let stats = run(gemmx(["-q", "--stats"]).arg(&log)).err;
        assert!(stats.contains(&format!("damaged: {damaged}\n")), "{name}: {stats}");
    }
}

#[test]
fn a_table_of_counts_is_read_as_it_stands() {
    let Some(path) = corpus("rocblas/dgemm-hpl-counts.csv") else { return };
    let row = |row: Row| {
        (
            ["transA", "transB", "M", "N", "K", "lda", "ldb", "ldc"]
                .map(|name| &row[name][..])
                .join(","),
            row["counts"].parse().unwrap(),
        )
    };
    let expected: Counts = table(&path).into_iter().map(row).collect();
    assert_eq!((counts(&path, "transa,transb,m,n,k,lda,ldb,ldc"), expected.len()), (expected, 315));
}

#[test]
fn cublas_logs_hold_what_the_program_passed() {
    let Some(truth) = corpus("nvidia/calls.truth.csv") else { return };
    let names = [
        "TransA", "TransB", "M", "N", "K", "B", "lda", "ldb", "ldc", "a_type", "c_type", "strideA",
        "strideB", "strideC",
    ];
    let row = |row: Row| {
        // The table has 0 where gemmx has its stand-in for no stride.
        let cell = |name: &str| if row[name] == "0" { "1" } else { &row[name] };
        (names.map(cell).join(","), row["count"].parse().unwrap())
    };
    let expected: Counts = table(&truth).into_iter().map(row).collect();
    for name in ["calls.cublas.log", "calls.lt2.log", "calls.lt5.log"] {
        let mut got = counts(&truth.with_file_name(name), &names.join(","));
        got.retain(|key, _| name.contains("cublas") || !key.starts_with("N,T,1,"));
        assert_eq!(got, expected, "{name}");
    }
}

#[test]
fn gpt2_logs_hold_what_pytorch_dispatched() {
    let Some(truth) = corpus("nvidia/gpt2.truth.csv") else { return };
    for name in ["gpt2.lt2.log", "gpt2.lt5.log", "gpt2.both.log", "gpt2.cublas.log"] {
        let mut expected = Counts::new();
        // Biased and FP8 products go straight to cuBLASLt.
        for row in table(&truth)
            .iter()
            .filter(|row| !name.contains("cublas") || ["mm", "bmm"].contains(&&row["op"][..]))
        {
            let key = ["cols", "rows", "inner", "batch"].map(|name| &row[name][..]).join(",");
            *expected.entry(key).or_default() += row["count"].parse::<u64>().unwrap();
        }
        assert_eq!(counts(&truth.with_file_name(name), "m,n,k,b"), expected, "{name}");
    }
}

#[test]
fn mkl_logs_hold_what_the_program_called() {
    let Some(folder) = corpus("mkl") else { return };
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end == "log")).collect();
    assert_eq!(logs.len(), 10);
    for log in logs {
        let mut expected = Counts::new();
        for row in table(&log.with_extension("truth.csv")) {
            // gemmt is no GEMM, and X no transpose.
            if row["in_log"] != "full" || row["kind"] == "gemmt" || row["transa"] == "X" {
                continue;
            }
            let names = match &row["layout"][..] {
                "row" => ["transb", "transa", "n", "m", "k", "batch", "ldb", "lda", "ldc"],
                _ => ["transa", "transb", "m", "n", "k", "batch", "lda", "ldb", "ldc"],
            };
            let mut cells = names.map(|name| row[name].to_uppercase());
            for (letter, ld) in [(0, 6), (1, 7)] {
                if cells[letter] == "P" {
                    (cells[letter], cells[ld]) = Default::default();
                }
            }
            *expected.entry(cells.join(",")).or_default() += 1;
        }
        assert_eq!(
            counts(&log, "transa,transb,m,n,k,b,lda,ldb,ldc"),
            expected,
            "{}",
            log.display()
        );
    }
}
