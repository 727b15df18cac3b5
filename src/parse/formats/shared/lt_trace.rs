//! The trace lines of cuBLASLt (`CUBLASLT_LOG_LEVEL=2`) and hipBLASLt (`HIPBLASLT_LOG_MASK=2`),
//! which describe each matrix as it is stored.

use std::ops::Range;

use crate::gemm::{Dim, Fp8, Int, OptionKey, Scalar, Source, Symbol, Transpose};
use crate::parse::cursor::{is_blank, is_name_byte, is_value_byte};
use crate::parse::syntax::{Arguments, Field, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Role, Slot};

const HIPBLASLT: &str = "[Trace][rocblaslt_matmul]";
const CUBLASLT: &str = "[Trace][cublasLt";

pub const FORMAT: LogFormat = LogFormat::new(&[HIPBLASLT.as_bytes(), CUBLASLT.as_bytes()], parse);

const DESCRIPTORS: [&str; 4] = ["Adesc", "Bdesc", "Cdesc", "Ddesc"];
const NUMBERS: [&str; 5] = ["rows", "cols", "ld", "a batch count", "a batch stride"];
const ROWS: usize = 0;
const COLUMNS: usize = 1;
const LD: usize = 2;
const BATCH: usize = 3;
const STRIDE: usize = 4;

#[derive(Clone, Default)]
struct Matrix {
    data_type: Option<Symbol>,
    /// The value of each of [`NUMBERS`], with the index of its slot.
    numbers: [Option<(Int, usize)>; NUMBERS.len()],
    is_row_major: bool,
    is_pointer_array: bool,
}

struct LtTraceParser<'a> {
    cursor: Cursor<'a>,
    slots: &'a mut Vec<Slot>,
    matrices: [Matrix; 4],
    arguments: Arguments<'a>,
    has_compute_descriptor: bool,
    /// Whether alpha and beta were written as pairs, as versions do that print their true values.
    has_complex_scalars: bool,
}

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let source = if cursor.eat(HIPBLASLT.as_bytes()) {
        Source::HipblasltTrace
    } else {
        cursor.at = CUBLASLT.len();
        match (cursor.take(is_name_byte), cursor.eat(b"]")) {
            (b"Matmul", true) => Source::CublasltDirect,
            ([_, _, _, b'M', b'a', b't', b'm', b'u', b'l'], true) => Source::Cublaslt,
            _ => {
                cursor.at = 1;
                return cursor.finish(Outcome::OTHER_CALL);
            }
        }
    };
    let (matrices, arguments) = (Default::default(), Arguments::new(cursor.symbols));
    let mut parser = LtTraceParser {
        cursor,
        slots,
        matrices,
        arguments,
        has_compute_descriptor: false,
        has_complex_scalars: false,
    };
    let outcome = parser.read().and_then(|()| parser.call(source));
    parser.cursor.finish_record(source, outcome)
}

impl LtTraceParser<'_> {
    /// Reads the `key=value` pairs. On error the cursor is left at the start of the failed pair.
    fn read(&mut self) -> Result<(), Damage> {
        let mut group: Option<&[u8]> = None;
        loop {
            self.cursor.span(is_blank);
            if group.is_some() && self.cursor.eat(b"]") {
                self.has_compute_descriptor |= group.take() == Some(b"computeDesc");
                continue;
            }
            let start = self.cursor.at;
            let key = self.cursor.take(is_name_byte);
            if key.is_empty() || !self.cursor.eat(b"=") || self.cursor.is_too_long() {
                let is_at_line_end = matches!(self.cursor.peek(0), Some(b'\n' | b'\\'))
                    || self.cursor.is_at(b"\r\n");
                let is_complete = self.has_compute_descriptor && group.is_none();
                if key.is_empty() && is_at_line_end && is_complete {
                    return Ok(());
                }
                let missing = if self.has_compute_descriptor { "stream" } else { "computeDesc" };
                let damage = self.cursor.cut_short(missing);
                self.cursor.at = start;
                return Err(damage);
            }
            if group.is_none() && self.cursor.eat(b"[") {
                group = Some(key);
                continue;
            }
            let span = self.cursor.span(|byte| is_value_byte(byte) || b"?(),".contains(&byte));
            let opening_inside = self.cursor.openings.find_in_word(&self.cursor.text[span.clone()]);
            self.cursor.at = opening_inside.map_or(span.end, |len| span.start + len);
            self.set(group, key, span.start..self.cursor.at)
                .inspect_err(|_| self.cursor.at = start)?;
            if key == b"stream" && group.is_none() {
                return Ok(());
            }
        }
    }

    fn set(&mut self, group: Option<&[u8]>, key: &[u8], span: Range<usize>) -> Result<(), Damage> {
        let text = &self.cursor.text[span.clone()];
        let bad = |field, wanted| Damage::bad_value(field, text, wanted);
        let matrix = DESCRIPTORS.iter().position(|name| Some(name.as_bytes()) == group);
        let number = match key {
            b"rows" => Some(ROWS),
            b"cols" => Some(COLUMNS),
            b"ld" => Some(LD),
            b"batchCount" | b"batch_count" => Some(BATCH),
            b"stridedBatchOffset" | b"batch_stride" => Some(STRIDE),
            _ => None,
        };
        let (options, symbols) = (&mut self.arguments.options, self.cursor.symbols);
        match (matrix.map(|matrix| &mut self.matrices[matrix]), number, key) {
            (Some(matrix), Some(number), _) => {
                let size = value::size(text)
                    .ok_or_else(|| bad(NUMBERS[number], "a 64-bit whole number"))?;
                if matrix.numbers[number].replace((size, self.slots.len())).is_some() {
                    return Err(Damage::Repeated(NUMBERS[number]));
                }
                self.slots.push(Slot { span, role: Role::Unused });
            }
            (Some(matrix), _, b"type") if text != b"Invalid" => {
                let name = value::data_type(text, symbols);
                matrix.data_type = Some(name.ok_or_else(|| bad("type", "the name of a type"))?);
            }
            (Some(matrix), _, b"order") => matrix.is_row_major = text == b"ORDER_ROW",
            (Some(matrix), _, b"batchMode" | b"batch_mode") => {
                matrix.is_pointer_array = matches!(text, b"POINTER_ARRAY" | b"1")
            }
            (None, _, b"computeType") => {
                self.arguments.set(Field::ComputeType, "computeType", text)?
            }
            (None, _, b"transa" | b"transA") => {
                self.arguments.set(Field::Transpose(0), "transa", text)?
            }
            (None, _, b"transb" | b"transB") => {
                self.arguments.set(Field::Transpose(1), "transb", text)?
            }
            (None, _, b"alpha" | b"beta") if text != b"?" && !value::is_address(text) => {
                self.has_complex_scalars = text.starts_with(b"(");
                let field = self.arguments.set_named(key, text)?;
                self.slots.extend(field.and_then(|field| Slot::of(field, span)));
            }
            (None, _, b"epilogue") => {
                options.set_epilogue(text, symbols).ok_or_else(|| bad("epilogue", "a name"))?
            }
            (None, _, b"biasDataType") if let Some(name) = numbered_type(text) => {
                options.set(OptionKey::BiasType, Some(name.into()))
            }
            (None, _, b"biasType" | b"biasDataType") => {
                _ = options.set_logged(OptionKey::BiasType, text, symbols)
            }
            (None, _, [matrix @ b'a'..=b'd', rest @ ..]) if rest == b"ScaleMode" => {
                _ = options.set_logged(scale_of(matrix), scale_code(text), symbols);
            }
            _ => {
                // Null (`0x0`) is detected by length, since a shortcut lets the digits vary.
                let is_set = value::is_address(text) && text.len() > 3;
                match key {
                    b"alphaVector" => options.turn_on(OptionKey::AlphaVector),
                    [matrix @ b'a'..=b'd', rest @ ..] if rest == b"ScalePointer" && is_set => {
                        options.turn_on(scale_of(matrix));
                    }
                    _ => {}
                }
                Slot::list_unused(text, span.start, self.slots);
            }
        }
        Ok(())
    }

    /// Builds the column-major call. A row-major D = AB becomes D^T = B^T A^T.
    fn call(&mut self, source: Source) -> Result<Outcome, Damage> {
        let is_described = |matrix: &Matrix| matrix.numbers[..=LD].iter().all(Option::is_some);
        if let Some(missing) = self.matrices.iter().position(|matrix| !is_described(matrix)) {
            return Err(Damage::Missing(DESCRIPTORS[missing]));
        } else if !self.has_compute_descriptor {
            return Err(Damage::Missing("computeDesc"));
        }
        let mut transposes = self.arguments.transposes.map(|letter| letter.unwrap_or(Transpose::N));
        self.assign(Dim::K, 0, if transposes[0] == Transpose::N { COLUMNS } else { ROWS });
        let is_row_major = self.matrices[3].is_row_major;
        if is_row_major {
            self.matrices.swap(0, 1);
            transposes.swap(0, 1);
            self.arguments.options.swap_inputs();
        }
        self.assign(Dim::M, 3, if is_row_major { COLUMNS } else { ROWS });
        self.assign(Dim::N, 3, if is_row_major { ROWS } else { COLUMNS });
        self.assign(Dim::Batch, 3, BATCH);
        for (i, (ld, stride)) in Dim::LDS.into_iter().zip(Dim::STRIDES).enumerate() {
            let Matrix { data_type, numbers, is_pointer_array, .. } = self.matrices[i];
            self.arguments.types[i] = data_type;
            if numbers[BATCH].is_some() && !is_pointer_array {
                // A stride of 0 is left out of the line.
                self.arguments.dims[stride] = Int::from_bits(0);
                self.assign(stride, i, STRIDE);
            }
            self.assign(ld, i, LD);
        }
        self.arguments.transposes = std::array::from_fn(|i| match transposes[i] {
            letter if self.matrices[i].is_row_major == is_row_major => Some(letter),
            Transpose::N => Some(Transpose::T),
            _ => Some(Transpose::N),
        });
        let is_fp8 = |name| matches!(name, Some(Symbol::F8_R | Symbol::BF8_R));
        let has_fp8 = self.arguments.types.into_iter().any(is_fp8);
        self.arguments.fp8 = (has_fp8 && source != Source::HipblasltTrace).then_some(Fp8::Ocp);
        let mut gemm = self.arguments.gemm(source, Symbol::MATMUL);
        // hipBLASLt prints the bits of any scalar as if they were those of a 32-bit float.
        let is_misprinted =
            matches!(gemm.compute_type, Some(Symbol::F64_R | Symbol::F16_R | Symbol::I32_R));
        if source == Source::HipblasltTrace && is_misprinted && !self.has_complex_scalars {
            (gemm.alpha, gemm.beta) = (Scalar::UNKNOWN, Scalar::UNKNOWN);
        }
        Ok(Outcome::call(gemm))
    }

    fn assign(&mut self, dim: Dim, matrix: usize, number: usize) {
        if let Some((size, slot)) = self.matrices[matrix].numbers[number] {
            self.arguments.dims[dim] = size;
            self.slots[slot].role = Role::Dim(dim);
        }
    }
}

/// cuBLASLt logs the type of a bias as its number in the `cudaDataType` enum.
fn numbered_type(number: &[u8]) -> Option<Symbol> {
    Some(match number {
        b"0" => Symbol::F32_R,
        b"1" => Symbol::F64_R,
        b"2" => Symbol::F16_R,
        b"3" => Symbol::I8_R,
        b"4" => Symbol::F32_C,
        b"5" => Symbol::F64_C,
        b"10" => Symbol::I32_R,
        b"14" => Symbol::BF16_R,
        b"28" => Symbol::F8_R,
        b"29" => Symbol::BF8_R,
        _ => return None,
    })
}

fn scale_of(matrix_letter: &u8) -> OptionKey {
    OptionKey::SCALES[usize::from(matrix_letter - b'a')]
}

/// hipBLASLt's code for a scale mode of cuBLASLt, where it has one.
fn scale_code(mode: &[u8]) -> &[u8] {
    let codes =
        [("SCALAR_32F", "1"), ("OUTER_VEC_32F", "2"), ("VEC32_UE8M0", "3"), ("VEC16_UE4M3", "6")];
    let known = codes.iter().find(|(name, _)| mode.ends_with(name.as_bytes()));
    known.map_or(mode, |(_, code)| code.as_bytes())
}
