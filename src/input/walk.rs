//! Turns the names on a command line into the inputs to read.

use std::cmp::Ordering;
use std::fs::{self, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ahash::AHashSet;

use super::Origin;

/// A file that was named on the command line, or found below a named directory.
pub struct ListedFile {
    pub origin: Origin,
    pub is_in_directory: bool,
    pub metadata: io::Result<Metadata>,
}

/// The device and inode numbers, which identify a file under any name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl From<&Metadata> for FileId {
    fn from(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

pub fn stream_metadata(stream: impl AsFd) -> io::Result<Metadata> {
    fs::File::from(stream.as_fd().try_clone_to_owned()?).metadata()
}

/// Expands a name to its inputs: standard input, one file, or every file below a directory.
pub fn expand(origin: Origin) -> Vec<ListedFile> {
    let metadata = match &origin {
        Origin::StandardInput => stream_metadata(io::stdin()),
        Origin::Path(path) => fs::metadata(path),
    };
    match origin {
        Origin::Path(path) if metadata.as_ref().is_ok_and(Metadata::is_dir) => walk(path),
        _ => vec![ListedFile { origin, is_in_directory: false, metadata }],
    }
}

/// Follows symlinks but visits each target once, so `latest.log` is not counted twice and loops
/// end. Hard links count as separate files, since tools hard-link the equal logs of two ranks.
fn walk(root: PathBuf) -> Vec<ListedFile> {
    let (mut found, mut visited) = (Vec::new(), AHashSet::new());
    let mut pending = vec![(root, None)];
    while let Some((path, real_path)) = pending.pop() {
        let visit = || {
            let real_path = real_path.map_or_else(|| fs::canonicalize(&path), Ok)?;
            if !visited.insert(real_path.clone()) {
                return Ok(None);
            }
            let metadata = fs::metadata(&path)?;
            if !metadata.is_dir() {
                return Ok(Some(metadata));
            }
            pending.extend(entries(&path, &real_path)?.into_iter().rev());
            Ok(None)
        };
        if let Some(metadata) = { visit }().transpose() {
            found.push(ListedFile { origin: Origin::Path(path), is_in_directory: true, metadata });
        }
    }
    found
}

/// A directory's entries in natural order, each with its canonical path unless it is a symlink.
fn entries(path: &Path, real_path: &Path) -> io::Result<Vec<(PathBuf, Option<PathBuf>)>> {
    let mut names = fs::read_dir(path)?
        .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort_by(|(a, _), (b, _)| natural_order(a.as_encoded_bytes(), b.as_encoded_bytes()));
    let paths = |(name, kind): (_, fs::FileType)| {
        (path.join(&name), (!kind.is_symlink()).then(|| real_path.join(&name)))
    };
    Ok(names.into_iter().map(paths).collect())
}

/// Byte order, but with runs of digits compared as numbers.
fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
    fn parts(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|part| {
            let digits = &part[part.iter().take_while(|&&byte| byte == b'0').count()..];
            (if part[0].is_ascii_digit() { b'0' } else { part[0] }, digits.len(), digits)
        })
    }
    parts(a).cmp(parts(b)).then_with(|| a.cmp(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let sorted =
            ["r", "r.log", "r0", "r02", "r2", "r2a", "r10", "r99999999999999999999999", "ra"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()));
        assert_eq!(names, sorted);
    }
}
