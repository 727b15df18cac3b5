//! A stream's preamble: a header, a signature record that encodes the layout, and a trailer.

use std::io::Read;

use super::RECORD_BYTES;
use super::fields::{ALIGNMENT, FIELDS};
use crate::companions::error::InputError;

pub const HEADER: &[u8] = b"rocBLAS\0";
pub const TRAILER: &[u8] = b"ROCblas\0";
const PREAMBLE_BYTES: usize = HEADER.len() + RECORD_BYTES + TRAILER.len();
/// How far to look for the trailer of an unknown layout.
const SEARCHED_BYTES: u64 = 4096;

/// Unsupported layouts: the record size, the field count, and the first ROCm version to use them.
const LAYOUTS: &[(usize, usize, &str)] = &[
    (312, 40, "2.1"),
    (304, 39, "2.7"),
    (320, 41, "2.8"),
    (328, 43, "2.10"),
    (432, 46, "3.1"),
    (440, 48, "3.3"),
    (440, 49, "3.7"),
    (448, 50, "3.8 to 4.0"),
    (480, 55, "4.1"),
    (472, 56, "4.5"),
    (472, 57, "5.4"),
    (480, 59, "5.5"),
    (552, 66, "5.7"),
    (552, 67, "6.0"),
    (560, 68, "6.1"),
    (568, 69, "6.2"),
    (576, 70, "6.3"),
    (568, 70, "7.x"),
];

/// The index of `scan_2`, which tells the later 7.x layout from 6.4dev: size and field count match.
const SCAN_2: usize = 28;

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
        _ => {
            // A read error here only costs the guess at the version.
            _ = source.take(SEARCHED_BYTES).read_to_end(&mut preamble);
            "the trailer \"ROCblas\" is not where layout 6.4dev has it".into()
        }
    };
    Err(InputError::new(match other_layout(&preamble[HEADER.len()..]) {
        Some(layout) => format!("{problem}; the stream seems to come from {layout}"),
        None => problem,
    }))
}

fn first_mismatch(signature: &[u8]) -> Option<&'static str> {
    FIELDS.iter().enumerate().find_map(|(index, field)| {
        let bytes = &signature[field.range()];
        (matching_len(bytes, index) < bytes.len()).then_some(field.name)
    })
}

fn matching_len(bytes: &[u8], field: usize) -> usize {
    bytes.iter().zip(pattern(field)).take_while(|&(&byte, wanted)| byte == wanted).count()
}

/// Names the ROCm version of a well-formed signature of another layout.
fn other_layout(after_header: &[u8]) -> Option<String> {
    let bytes = ALIGNMENT * after_header.chunks(ALIGNMENT).position(|word| word == TRAILER)?;
    let sizes = field_sizes(&after_header[..bytes])?;
    let shape = (bytes, sizes.len());
    let version = match LAYOUTS.iter().find(|&&(bytes, fields, _)| (bytes, fields) == shape) {
        Some((.., version)) => format!("ROCm {version}"),
        None if shape == (RECORD_BYTES, FIELDS.len()) && sizes[SCAN_2] == 8 => "ROCm 7.x".into(),
        None if shape == (RECORD_BYTES, FIELDS.len()) => return None,
        None => "a version that gemmx does not know".into(),
    };
    Some(format!("{version} ({} fields in {bytes} bytes)", sizes.len()))
}

fn field_sizes(mut signature: &[u8]) -> Option<Vec<usize>> {
    let mut sizes = Vec::new();
    while !signature.is_empty() {
        let len @ 1.. = matching_len(signature, sizes.len()) else { return None };
        sizes.push(len);
        let padding = signature[len..].iter().take_while(|&&byte| byte == 0).count();
        signature = &signature[len + padding..];
    }
    Some(sizes)
}
