//! One mapped range of a file, which can be read safely even if the file shrinks.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use super::{bus_error, raw};

pub struct Window {
    map: Mmap,
    file: Arc<File>,
    end: u64,
}

impl Window {
    pub fn map(file: &Arc<File>, range: Range<u64>) -> Option<Self> {
        let len =
            usize::try_from(range.end - range.start).ok().filter(|_| bus_error::is_handled())?;
        // SAFETY: sound as long as no other process overwrites the mapped bytes. Appending leaves
        // them alone, and `read`, the only way to them, survives a truncation and drops its result.
        // A write in place would change bytes behind a `&[u8]` undetected: the manual says to use
        // `--no-mmap` for such a file, and the Rust library never maps.
        let map = unsafe { MmapOptions::new().offset(range.start).len(len).map(&**file) }.ok()?;
        Some(Self { map, file: Arc::clone(file), end: range.end })
    }

    /// Calls `read` with the mapped bytes. Fails if the file was truncated or its device failed.
    pub fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let result = bus_error::guarded(&self.map, read);
        // Truncation within the last page zeroes the rest of that page, without a signal.
        if self.file.metadata()?.len() < self.end {
            return Err(raw::truncated());
        }
        result.ok_or_else(|| io::Error::other("the file was truncated, or its device failed"))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn truncating_a_mapped_file_is_an_error() {
        const LEN: u64 = 1 << 20;
        for (cut_to, grows_back) in [(0, false), (LEN - 1, false), (1000, true)] {
            let mut file = Arc::new(tempfile::tempfile().unwrap());
            file.write_all(&[1; LEN as usize]).unwrap();
            let window = Window::map(&file, 7..LEN).unwrap();
            let sum = |text: &[u8]| text.iter().map(|&byte| u64::from(byte)).sum::<u64>();
            assert_eq!(window.read(sum).unwrap(), LEN - 7);

            let error = window.read(|text| {
                file.set_len(cut_to).unwrap();
                assert!(sum(text) < LEN - 7);
                file.set_len(if grows_back { LEN } else { cut_to }).unwrap();
            });
            assert!(error.unwrap_err().to_string().contains("truncated"));
        }
    }
}
