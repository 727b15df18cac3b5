//! A stream's preamble: a header, a signature record that encodes the layout, and a trailer.

use std::io::Read;

use super::RECORD_BYTES;
use super::fields::FIELDS;
use crate::companions::error::InputError;

pub const HEADER: &[u8] = b"rocBLAS\0";
pub const TRAILER: &[u8] = b"ROCblas\0";
const PREAMBLE_BYTES: usize = HEADER.len() + RECORD_BYTES + TRAILER.len();

/// The bytes that the signature holds in the field with this index.
pub fn pattern(field: usize) -> impl Iterator<Item = u8> {
    (0..=u8::MAX).map(move |index| (field * 89) as u8 ^ index)
}

/// Builds the preamble that [`check`] accepts.
#[cfg(any(test, feature = "internals"))]
pub fn preamble() -> Vec<u8> {
    let mut signature = [0; RECORD_BYTES];
    for (index, field) in FIELDS.iter().enumerate() {
        signature[field.range()].iter_mut().zip(pattern(index)).for_each(|(to, byte)| *to = byte);
    }
    [HEADER, &signature, TRAILER].concat()
}

/// Reads the preamble, and fails unless the layout is 6.4dev. An empty stream passes, because
/// rocBLAS's generator writes one when there are no tests.
pub fn check(source: &mut impl Read) -> Result<(), InputError> {
    let mut preamble = Vec::new();
    source.take(PREAMBLE_BYTES as u64).read_to_end(&mut preamble)?;
    if preamble.is_empty() {
        return Ok(());
    } else if !preamble.starts_with(HEADER) {
        return Err(InputError::new(
            "the header is not \"rocBLAS\": this is no binary Arguments stream, \
             such as rocblas_gentest.py makes from YAML",
        ));
    }
    let problem = match preamble[HEADER.len()..].split_at_checked(RECORD_BYTES) {
        Some((signature, TRAILER)) => match first_mismatch(signature) {
            Some(name) => format!("the signature of field {name} does not match layout 6.4dev"),
            None => return Ok(()),
        },
        _ if preamble.len() < PREAMBLE_BYTES => format!(
            "the stream ends after {} bytes, short of the trailer of layout 6.4dev",
            preamble.len()
        ),
        _ => "the trailer \"ROCblas\" is not where layout 6.4dev has it".into(),
    };
    Err(InputError::new(format!("{problem}; gemmx reads the layout of no other ROCm version")))
}

fn first_mismatch(signature: &[u8]) -> Option<&'static str> {
    FIELDS.iter().enumerate().find_map(|(index, field)| {
        let mut pairs = signature[field.range()].iter().zip(pattern(index));
        pairs.any(|(&byte, wanted)| byte != wanted).then_some(field.name)
    })
}
