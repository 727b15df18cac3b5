//! The fields of rocBLAS's `Arguments`, layout 6.4dev. Offsets, the signature, defaults and
//! printing all follow from this table.

use std::ops::Range;

use FieldType::*;

/// In the `scan` field, means "no scan". In a size field, means "use the value of `scan`".
pub const SCAN_MARK: i64 = -999;

/// How a field is stored. A `usize` is its size in bytes, and any value after that is its default.
#[derive(Clone, Copy)]
pub enum FieldType {
    /// A string, which is always printed and so needs no default.
    Text(usize),
    Letter(u8),
    Real(f64),
    Signed(usize, i64),
    Unsigned(usize, u64),
    /// A signed 64-bit number that may be [`SCAN_MARK`].
    Size(i64),
    Flag(bool),
    /// An enum that is printed by name.
    Named(fn(u64) -> &'static str, u64),
}

#[derive(Clone, Copy)]
pub struct StructField {
    pub name: &'static str,
    pub kind: FieldType,
    offset: usize,
}

pub const FIELDS: &[StructField] = &with_offsets([
    ("function", Text(64)),
    ("name", Text(64)),
    ("category", Text(64)),
    ("known_bug_platforms", Text(64)),
    ("alpha", Real(1.0)),
    ("alphai", Real(0.0)),
    ("beta", Real(0.0)),
    ("betai", Real(0.0)),
    ("stride_a", Size(0)),
    ("stride_b", Size(0)),
    ("stride_c", Size(0)),
    ("stride_d", Size(0)),
    ("stride_x", Size(0)),
    ("stride_y", Size(0)),
    ("user_allocated_workspace", Unsigned(8, 0)),
    ("M", Size(128)),
    ("N", Size(128)),
    ("K", Size(128)),
    ("KL", Size(128)),
    ("KU", Size(128)),
    ("lda", Size(0)),
    ("ldb", Size(0)),
    ("ldc", Size(0)),
    ("ldd", Size(0)),
    ("incx", Size(0)),
    ("incy", Size(0)),
    ("batch_count", Size(1)),
    ("scan", Signed(8, SCAN_MARK)),
    ("iters", Signed(4, 10)),
    ("cold_iters", Signed(4, 2)),
    ("algo", Unsigned(4, 0)),
    ("solution_index", Signed(4, 0)),
    ("geam_ex_op", Signed(4, 0)),
    ("flags", Named(gemm_flag, 0)),
    ("a_type", Named(data_type, F32_R)),
    ("b_type", Named(data_type, F32_R)),
    ("c_type", Named(data_type, F32_R)),
    ("d_type", Named(data_type, F32_R)),
    ("compute_type", Named(data_type, F32_R)),
    ("composite_compute_type", Named(composite_type, 0)),
    ("initialization", Named(initialization, HPL)),
    ("atomics_mode", Named(atomics_mode, 1)),
    ("os_flags", Signed(4, 3)),
    ("gpu_arch", Text(4)),
    ("api", Signed(4, 0)),
    ("pad", Unsigned(4, 4096)),
    ("math_mode", Unsigned(4, 0)),
    ("flush_batch_count", Unsigned(8, 0)),
    ("flush_memory_size", Unsigned(8, 0)),
    ("threads", Unsigned(2, 0)),
    ("streams", Unsigned(2, 0)),
    ("devices", Unsigned(1, 0)),
    ("norm_check", Signed(1, 0)),
    ("unit_check", Signed(1, 1)),
    ("res_check", Signed(1, 0)),
    ("timing", Signed(1, 0)),
    ("transA", Letter(b'*')),
    ("transB", Letter(b'*')),
    ("side", Letter(b'*')),
    ("uplo", Letter(b'*')),
    ("diag", Letter(b'*')),
    ("pointer_mode_host", Flag(true)),
    ("pointer_mode_device", Flag(true)),
    ("stochastic_rounding", Flag(false)),
    ("c_noalias_d", Flag(false)),
    ("outofplace", Flag(false)),
    ("HMM", Flag(false)),
    ("graph_test", Flag(false)),
    ("repeatability_check", Flag(false)),
    ("use_hipblaslt", Signed(4, -1)),
    ("cleanup", Flag(true)),
]);

/// The alignment of the C struct, which is that of its widest number.
const ALIGNMENT: usize = 8;
pub const RECORD_BYTES: usize = FIELDS[FIELDS.len() - 1].range().end.next_multiple_of(ALIGNMENT);

impl StructField {
    pub fn named(name: &str) -> Option<&'static Self> {
        FIELDS.iter().find(|field| field.name == name)
    }

    pub const fn range(&self) -> Range<usize> {
        let len = match self.kind {
            Text(len) | Signed(len, _) | Unsigned(len, _) => len,
            Letter(_) | Flag(_) => 1,
            Named(..) => 4,
            Real(_) | Size(_) => 8,
        };
        self.offset..self.offset + len
    }
}

/// Computes the offsets as a C compiler does: each number is aligned to its size.
const fn with_offsets<const N: usize>(rows: [(&'static str, FieldType); N]) -> [StructField; N] {
    let mut fields = [StructField { name: "", kind: Text(0), offset: 0 }; N];
    let (mut index, mut end) = (0, 0_usize);
    while index < N {
        let (name, kind) = rows[index];
        let at_zero = StructField { name, kind, offset: 0 };
        let alignment = if matches!(kind, Text(_)) { 1 } else { at_zero.range().end };
        fields[index] = StructField { offset: end.next_multiple_of(alignment), ..at_zero };
        end = fields[index].range().end;
        index += 1;
    }
    fields
}

const F32_R: u64 = 151;
const HPL: u64 = 333;

fn data_type(value: u64) -> &'static str {
    match value {
        150 => "f16_r",
        F32_R => "f32_r",
        152 => "f64_r",
        153 => "f16_c",
        154 => "f32_c",
        155 => "f64_c",
        160 => "i8_r",
        161 => "u8_r",
        // rocBLAS's own misspelling.
        162 => "i_r32",
        163 => "u32_r",
        164 => "i8_c",
        165 => "u8_c",
        166 => "i32_c",
        167 => "u32_c",
        168 => "bf16_r",
        169 => "bf16_c",
        170 => "f8_r",
        171 => "bf8_r",
        _ => "invalid",
    }
}

fn composite_type(value: u64) -> &'static str {
    match value {
        300 => "f32",
        301 => "f8_f8_f32",
        302 => "f8_bf8_f32",
        303 => "bf8_f8_f32",
        304 => "bf8_bf8_f32",
        _ => "invalid",
    }
}

fn gemm_flag(value: u64) -> &'static str {
    match value {
        0 => "none",
        2 => "use_cu_efficiency",
        4 => "fp16_alt_impl",
        8 => "check_solution_index",
        16 => "fp16_alt_impl_round",
        32 => "stochastic_rounding",
        _ => "invalid",
    }
}

fn initialization(value: u64) -> &'static str {
    match value {
        111 => "rand_int",
        222 => "trig_float",
        HPL => "hpl",
        444 => "denorm",
        555 => "denorm2",
        666 => "rand_int_zero_one",
        777 => "zero",
        _ => "invalid",
    }
}

fn atomics_mode(value: u64) -> &'static str {
    if value == 0 { "atomics_not_allowed" } else { "atomics_allowed" }
}
