//! Logs that people have published. They may not be copied into the project, so these tests are
//! skipped where the corpus is missing, unless `GEMMX_REQUIRE_CORPUS` is set.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::support::*;

fn corpus(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    if !folder.is_dir() {
        let message = format!("skipped: {} is missing", folder.join(name).display());
        assert!(std::env::var_os("GEMMX_REQUIRE_CORPUS").is_none(), "{message}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        _ = writeln!(std::io::stderr(), "{message}");
        return None;
    }
    Some(folder.join(name))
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
            assert_eq!(
                (got.status, got.err.as_str(), digest(&got.out)),
                (Some(0), "", expected),
                "{name}"
            );
        }
    }
}

#[test]
fn a_command_glued_to_other_output_is_read() {
    let Some(log) = corpus("field/mixed-glued-llamacpp-f16.log") else { return };
    let row = "T,N,gemm_ex,1024,512,1,4096,1024,1024,4096,4096,f16_r,1,1,1,1\n";
    assert_eq!(run(gemmx(["--all", "-q"]).arg(log)), Run::clean([HEADER, row, row].concat()));
}
