//! What can only be said once all input has been read.

use std::time::Duration;

use super::messages::{self, Messages};
use crate::parse::{Findings, Kind};
use crate::pipeline::Totals;

const HOW_TO_LOG: &str = "\
To log each rocBLAS call, run the job with ROCBLAS_LAYER=2 ROCBLAS_LOG_BENCH_PATH=app.log
  Newer PyTorch sends most products to hipBLASLt, which can leave the rocBLAS log empty;
  TORCH_BLAS_PREFER_HIPBLASLT=0 sends them to rocBLAS, and HIPBLASLT_LOG_MASK=32 logs the others.";

const OTHER_LIBRARIES: [(Kind, &str); 3] = [
    (Kind::Hipblaslt, "hipBLASLt record"),
    (Kind::Cublas, "cuBLAS record"),
    (Kind::Mkl, "MKL record"),
];

const OTHER_ROCBLAS: [(Kind, &str); 3] = [
    (Kind::OtherRocblasCall, "non-GEMM rocBLAS call"),
    (Kind::RocblasTrace, "rocBLAS trace record"),
    (Kind::RocblasProfile, "rocBLAS profile record"),
];

/// `is_complete` says that every input could be read.
pub fn tell(totals: &Totals, is_complete: bool, messages: Messages) {
    let findings = &totals.findings;
    if findings.damaged > 0 {
        let shown = match findings.damaged > Findings::FIRST_SHOWN + 1 {
            true => format!(" (the first {} and the last are shown)", Findings::FIRST_SHOWN),
            false => String::new(),
        };
        messages.warn(format_args!("skipped {}{shown}", counted(findings.damaged, DAMAGED)));
    }
    if let count @ 1.. = findings.count(Kind::HandWritten) {
        messages.note(format_args!(
            "read {}: a missing transpose is N and a missing type f32_r, as in rocblas-bench; \
             no other default was filled in",
            counted(count, "hand-written command")
        ));
    }
    let unread: Vec<_> = sightings(findings, &OTHER_LIBRARIES).collect();
    if findings.records() == 0 && is_complete {
        messages.warn(format_args!("no GEMM found: {}\n  {HOW_TO_LOG}", seen_instead(totals)));
    } else if !unread.is_empty() {
        messages.note(format_args!("left out {}: {ONLY_BENCH}", unread.join(", ")));
    }
}

const DAMAGED: &str = "damaged record";
const ONLY_BENCH: &str = "gemmx reads only the rocBLAS bench log";

fn seen_instead(totals: &Totals) -> String {
    let findings = &totals.findings;
    let mut seen: Vec<_> =
        sightings(findings, &OTHER_ROCBLAS).chain(sightings(findings, &OTHER_LIBRARIES)).collect();
    seen.extend((findings.damaged > 0).then(|| counted(findings.damaged, DAMAGED)));
    match totals.bytes {
        _ if !seen.is_empty() => format!("saw {}; {ONLY_BENCH}", seen.join(", ")),
        0 => "the input is empty".into(),
        bytes => format!("saw {} of other text", counted(bytes, "byte")),
    }
}

fn sightings(findings: &Findings, kinds: &[(Kind, &str)]) -> impl Iterator<Item = String> {
    let counts = kinds.iter().map(|&(kind, noun)| (findings.count(kind), noun));
    counts.filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun))
}

pub fn print_stats(totals: &Totals, elapsed: Duration) {
    let seconds = elapsed.as_secs_f64();
    messages::print(format_args!(
        "bytes: {}\nrecords: {records}\n  rocblas-bench: {records}\ndamaged: {}\nrows: {}\n\
         seconds: {seconds:.3}\nrate: {:.1} MB/s",
        totals.bytes,
        totals.findings.damaged,
        totals.rows,
        totals.bytes as f64 / 1e6 / seconds,
        records = totals.findings.records(),
    ));
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
