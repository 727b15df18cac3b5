//! Reads rocBLAS's binary stream of `Arguments`, the input of its tests and of rocblas-bench.

mod fields;
mod record;
mod signature;
#[cfg(test)]
mod tests;

use std::io::{BufReader, Read};

use fields::RECORD_BYTES;
pub use record::ArgumentsRecord;
#[cfg(any(test, feature = "internals"))]
pub use signature::preamble;

use super::error::InputError;

pub struct ArgumentsReader<R> {
    source: BufReader<R>,
    /// The number of records read so far.
    pub count: u64,
}

impl<R: Read> ArgumentsReader<R> {
    /// Fails unless the stream has layout 6.4dev.
    pub fn open(source: R) -> Result<Self, InputError> {
        let mut source = BufReader::with_capacity(128 * RECORD_BYTES, source);
        signature::check(&mut source)?;
        Ok(Self { source, count: 0 })
    }

    pub fn next_record(&mut self) -> Result<Option<ArgumentsRecord>, InputError> {
        let mut bytes = Vec::with_capacity(RECORD_BYTES);
        let len = (&mut self.source).take(RECORD_BYTES as u64).read_to_end(&mut bytes)?;
        if len == 0 {
            return Ok(None);
        }
        self.count += 1;
        let (number, expected) = (self.count, RECORD_BYTES);
        let reason = || format!("record {number} is cut short: {len} of its {expected} bytes");
        let bytes = bytes.try_into().map_err(|_| InputError::new(reason()))?;
        Ok(Some(ArgumentsRecord::new(bytes)))
    }

    /// Whether reading the next record may block.
    pub fn is_drained(&self) -> bool {
        self.source.buffer().len() < RECORD_BYTES
    }
}
