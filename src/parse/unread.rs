//! The logs of other layers and libraries. They are only recognised, so that a run can say what it
//! saw instead of rocBLAS bench lines.

use std::num::NonZeroUsize;

use super::{Format, Kind, Outcome, Parsed, Slot};

const MARKS: [(&str, Kind); 6] = [
    ("hipblaslt-bench -", Kind::Hipblaslt),
    ("function: matmul", Kind::Hipblaslt),
    ("[rocblaslt_matmul]", Kind::Hipblaslt),
    ("[cublasLt]", Kind::Cublas),
    ("I! cuBLAS", Kind::Cublas),
    ("MKL_VERBOSE ", Kind::Mkl),
];

const ROCBLAS: &str = "rocblas_";
/// Longer than the name of any function.
const MAX_NAME_BYTES: usize = 64;

pub const FORMAT: Format = Format {
    openings: &[ROCBLAS, MARKS[0].0, MARKS[1].0, MARKS[2].0, MARKS[3].0, MARKS[4].0, MARKS[5].0],
    opens_inside_words: true,
    parse,
};

fn parse(text: &[u8], _: &mut Vec<Slot>) -> Parsed {
    let marked = MARKS.iter().find(|(mark, _)| text.starts_with(mark.as_bytes()));
    let (kind, len, decided_by) = match marked {
        Some(&(mark, kind)) => (kind, mark.len() - 1, mark.len()),
        None => {
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            let len = text.iter().take(MAX_NAME_BYTES).take_while(is_in_name).count();
            (rocblas_kind(&text[..len], text.get(len)), ROCBLAS.len(), len + 1)
        }
    };
    Parsed {
        outcome: Outcome::Other(kind),
        len: NonZeroUsize::new(len).unwrap_or(NonZeroUsize::MIN),
        decided_by: (decided_by <= text.len()).then_some(decided_by),
    }
}

fn rocblas_kind(name: &[u8], after: Option<&u8>) -> Kind {
    match (name, after) {
        (b"rocblas_function", Some(b':')) => Kind::RocblasProfile,
        (_, Some(b',')) => Kind::RocblasTrace,
        _ => Kind::Text,
    }
}
