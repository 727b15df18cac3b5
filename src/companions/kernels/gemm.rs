//! The kernels of a GEMM table, which are row-major, and the sizes that each accepts.

use super::row::{KernelRow, MAX_MULTIPLE, UNPADDED};
use crate::companions::csv_reader::CsvHeader;
use crate::companions::error::InputError;
use crate::gemm::{Symbol, is_name};
use crate::parse;

const COLUMNS: [&str; 11] = [
    "dtype", "layout", "tile_m", "tile_n", "tile_k", "vec_a", "vec_b", "vec_c", "pad_m", "pad_n",
    "pad_k",
];

/// Indices into any `[M, N, K]` array.
const M: usize = 0;
const N: usize = 1;
const K: usize = 2;
/// The rows and the columns of A, B and C.
const MATRICES: [(usize, usize); 3] = [(M, K), (K, N), (M, N)];

/// For each of A, B and C, `r` if it is row-major and `c` if it is column-major.
pub type Layout = [u8; 3];

pub struct GemmKernel {
    /// The type's canonical name, as gemmx prints it for a log.
    pub data_type: String,
    /// The type as written in the table: letters, digits and `_`.
    pub spelling: String,
    pub layout: Layout,
    pub tiles: [u32; 3],
    /// The vector widths of A, B and C.
    pub widths: [u32; 3],
    pub pads: [u32; 3],
    /// What M, N and K must be multiples of, given the tiles, pads and vector widths.
    pub multiples: [u32; 3],
}

/// The index in the header of each of [`COLUMNS`].
pub struct GemmColumns([usize; COLUMNS.len()]);

impl GemmColumns {
    pub fn find(header: &CsvHeader) -> Result<Self, String> {
        let indices = COLUMNS.map(|name| header.find(name.as_bytes()));
        let missing = COLUMNS.iter().zip(indices).filter(|(_, index)| index.is_none());
        match &missing.map(|(name, _)| *name).collect::<Vec<_>>()[..] {
            [] => Ok(Self(indices.map(Option::unwrap_or_default))),
            missing => Err(format!("this is no GEMM table: it lacks {}", missing.join(", "))),
        }
    }

    pub fn has(&self, column: usize) -> bool {
        self.0.contains(&column)
    }

    pub fn read(&self, fields: &KernelRow) -> Result<GemmKernel, InputError> {
        let [dtype, layout, tile_m, tile_n, tile_k, vec_a, vec_b, vec_c, pad_m, pad_n, pad_k] =
            self.0;
        let spelling = str::from_utf8(fields.row.value(dtype))
            .ok()
            .filter(|name| is_name(name.as_bytes()))
            .ok_or_else(|| fields.bad(dtype, "the name of a type, such as fp16 or bf16_r"))?;
        let (data_type, spelling) = (data_type(spelling).into(), spelling.into());
        let layout = Layout::try_from(fields.row.value(layout).to_ascii_lowercase())
            .ok()
            .filter(|letters| letters.iter().all(|letter| b"rc".contains(letter)))
            .ok_or_else(|| fields.bad(layout, "r or c for each of A, B and C, such as rcr"))?;
        let tiles = [fields.size(tile_m)?, fields.size(tile_n)?, fields.size(tile_k)?];
        let widths = [fields.size(vec_a)?, fields.size(vec_b)?, fields.size(vec_c)?];
        let pads = [fields.pad(pad_m)?, fields.pad(pad_n)?, fields.pad(pad_k)?];

        let mut multiples =
            [M, N, K].map(|size| if pads[size] == UNPADDED { tiles[size] } else { pads[size] });
        for (((rows, columns), order), width) in MATRICES.into_iter().zip(layout).zip(widths) {
            let contiguous = if order == b'r' { columns } else { rows };
            multiples[contiguous] = lcm(multiples[contiguous], width).ok_or_else(|| {
                let size = ["M", "N", "K"][contiguous];
                let reason = format!("the kernel takes no {size} up to {MAX_MULTIPLE}");
                InputError::on_line(fields.line, reason + "; check its tile and vector widths")
            })?;
        }
        Ok(GemmKernel { data_type, spelling, layout, tiles, widths, pads, multiples })
    }
}

impl GemmKernel {
    pub fn accepts(&self, sizes: [u64; 3]) -> bool {
        sizes
            .into_iter()
            .zip(self.multiples)
            .all(|(size, multiple)| size.is_multiple_of(multiple.into()))
    }

    /// The fraction of the tiles' work that lies outside the problem.
    pub fn waste(&self, sizes: [u64; 3]) -> f64 {
        // Summing each size's loss avoids the cancellation in 1 - useful / padded.
        sizes.into_iter().zip(self.tiles).fold(0.0, |waste, (size, tile)| {
            let padded = size.next_multiple_of(tile.into());
            waste + (1.0 - waste) * (padded - size) as f64 / padded as f64
        })
    }
}

/// The canonical name of a type, given Composable Kernel's name or a log's.
fn data_type(name: &str) -> &str {
    let known = match &name.to_ascii_lowercase()[..] {
        "fp64" | "f64" => Some(Symbol::F64_R),
        "fp32" | "f32" => Some(Symbol::F32_R),
        "fp16" | "f16" => Some(Symbol::F16_R),
        "bf16" => Some(Symbol::BF16_R),
        "fp8" | "f8" => Some(Symbol::F8_R),
        "bf8" => Some(Symbol::BF8_R),
        "int8" => Some(Symbol::I8_R),
        lower_case => {
            Symbol::built_in(lower_case.as_bytes()).or_else(|| parse::type_alias(name.as_bytes()))
        }
    };
    known.map_or(name, |known| known.built_in_text())
}

/// Gives `None` above [`MAX_MULTIPLE`]. Neither argument may be 0.
fn lcm(a: u32, b: u32) -> Option<u32> {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).checked_mul(b).filter(|&multiple| multiple <= MAX_MULTIPLE)
}
