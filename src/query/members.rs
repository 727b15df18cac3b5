//! Skips gemmx's own output among the members of a tar archive, as a listing does in a directory.

use super::probe::{FileRole, role_by_head};
use crate::input::{self, Input, Origin};

/// Gives an input the filter that it needs if it turns out to be a tar archive.
pub fn filtered(input: Input) -> Input {
    let file = input.is_file().then(|| input.origin.clone());
    // The roles of the members so far, and for each role whether it yields to a member still to come.
    let (mut seen, mut verdicts) = (Vec::new(), Vec::<(FileRole, bool)>::new());
    let filter = move |name: &Origin, head: &[u8]| {
        let role = role_by_head(name, head);
        if !seen.contains(&role) {
            seen.push(role);
            verdicts.push((role, yields_to_any(role, &seen, file.as_ref())));
        }
        let is_skipped =
            seen.iter().any(|&other| role.yields_to(other)) || verdicts.contains(&(role, true));
        is_skipped.then(|| role.reason_to_skip())
    };
    Input { member_filter: Some(Box::new(filter)), ..input }
}

/// A file is read ahead, as far as the first member that settles the question. A pipe cannot be, so
/// it is taken to hold logs. Parts are then still read: beside a log they fail, and are not lost.
fn yields_to_any(role: FileRole, seen: &[FileRole], file: Option<&Origin>) -> bool {
    let is_ahead = |file| {
        input::member_heads(file).any(|(name, head)| role.yields_to(role_by_head(&name, &head)))
    };
    role.yields_to(FileRole::Log)
        && (seen.iter().any(|&other| role.yields_to(other))
            || file.map_or(role != FileRole::Part, is_ahead))
}
