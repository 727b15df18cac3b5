//! The names of columns, policies and workloads in the results of the FGD scheduling simulator.

use std::borrow::Cow;

use bstr::ByteSlice;

const ABBREVIATIONS: &[(&str, &str)] = &[
    ("01-Random", "Random"),
    ("02-DotProd", "DotProd"),
    ("03-GpuClustering", "Clustering"),
    ("04-GpuPacking", "Packing"),
    ("05-BestFit", "BestFit"),
    ("06-FGD", "FGD"),
];

/// Each cluster's GPU count. A workload starts with its cluster's name: `openb_pod_list_default`.
const CLUSTERS: &[(&str, &str)] = &[("openb", "6212")];

/// A capital starts a word if it follows a lower-case letter or digit, or precedes lower case.
pub fn snake_case(name: &[u8]) -> Vec<u8> {
    let mut separated = Vec::new();
    for (at, &letter) in name.iter().enumerate() {
        let starts_word = || {
            matches!(name[at - 1], b'a'..=b'z' | b'0'..=b'9')
                || name.get(at + 1).is_some_and(u8::is_ascii_lowercase)
        };
        if at > 0 && letter.is_ascii_uppercase() && starts_word() {
            separated.push(b'_');
        }
        separated.push(letter);
    }
    let lower = |chunk: std::str::Utf8Chunk| {
        [chunk.valid().to_lowercase().as_bytes(), chunk.invalid()].concat()
    };
    separated.utf8_chunks().flat_map(lower).collect()
}

/// Abbreviates a known policy, or replaces a repeated name with `self`: `06-FGD_FGD_share` becomes
/// `06-FGD_self_share`.
pub fn short_policy(policy: &[u8]) -> Option<Cow<'static, [u8]>> {
    if let Some((_, short)) = ABBREVIATIONS.iter().find(|(long, _)| long.as_bytes() == policy) {
        return Some(short.as_bytes().into());
    }
    let mut parts = policy.split_str("_");
    let (first, second) = (parts.next()?, parts.next()?);
    let rest = &policy[first.len() + 1 + second.len()..];
    (first.split_str("-").nth(1)? == second).then(|| [first, b"_self", rest].concat().into())
}

pub fn total_gpus(workload: &[u8]) -> Option<&'static str> {
    let cluster = workload.split_str("_").next()?;
    CLUSTERS.iter().find(|(name, _)| name.as_bytes() == cluster).map(|&(_, gpus)| gpus)
}
