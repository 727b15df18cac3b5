//! Checks that partial results are either rejected, or give rows that any query can use.

use std::num::NonZeroUsize;
use std::sync::Arc;

use bstr::ByteSlice;

use super::chunks::checksum;
use super::writing;
use crate::gemm::{Gemm, Sources, Symbols};
use crate::parse::InputReader;
use crate::part::{Merge, MergeError};

pub fn part(input: &[u8]) {
    let (repaired, symbols) = (with_valid_checksums(input), Arc::default());
    for error in merged_rows(input, &symbols).err().iter().flatten().map(ToString::to_string) {
        assert!(!error.contains(char::is_control), "{error:?}");
    }
    let Ok(calls) = merged_rows(&repaired, &symbols) else { return };
    writing::check_calls(&calls, &symbols);

    let all = "full,flops,bytes,intensity,count,total_flops,share,time_us,gflops,total_us";
    for (names, sort) in [("classic", ""), (all, ""), ("M,count", "total_us")] {
        let mut query =
            crate::Query::new(names).expect("the columns exist").threads(NonZeroUsize::MIN);
        query = query.clone().sort(sort).unwrap_or(query);
        match query.run([crate::Input::reader("parts", &repaired[..])]) {
            Ok(rows) => {
                assert!(format!("{rows:?}").len() > rows.len() && rows.len() <= calls.len())
            }
            Err(error) => assert_eq!(error.kind(), crate::ErrorKind::Overflow, "{error}"),
        }
    }
}

/// Merges a text as parts, whatever it starts with.
pub fn merged_rows(
    text: &[u8],
    symbols: &Arc<Symbols>,
) -> Result<Vec<(Gemm, u64)>, Vec<MergeError>> {
    let (mut merge, mut calls) = (Merge::new(Sources::ALL, symbols.clone()), Vec::new());
    merge.start_input("parts", true, false).map_err(|error| vec![error])?;
    merge.feed(text, 0..text.len(), &mut calls);
    merge.next_batch(true, &mut calls);
    while merge.next_rows(&mut calls)?.is_some() {}
    Ok(calls)
}

/// Repairs each part's checksum, which no fuzzer would guess. Drops leading blank lines.
fn with_valid_checksums(input: &[u8]) -> Vec<u8> {
    let (mut text, mut start) = (Vec::new(), 0);
    for line in input.trim_ascii_start().lines() {
        if line.starts_with(b"end ") {
            text.extend(format!("end {:08x}\n", checksum(&text[start..])).bytes());
            start = text.len();
        } else {
            text.extend(line.trim_ascii_end().iter().chain(b"\n"));
        }
    }
    text
}
