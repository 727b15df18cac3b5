//! `MKL_VERBOSE=1`: a function's name, its arguments in order, and the time that it took.

use bstr::ByteSlice;

use crate::gemm::{Dim, Gemm, Int, Source, Symbol};
use crate::parse::cursor::{is_blank, is_name_byte, is_value_byte};
use crate::parse::syntax::{Arguments, positional, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Role, Slot};

const OPENING: &str = "MKL_VERBOSE";

pub const FORMAT: LogFormat = LogFormat::new(&[OPENING.as_bytes()], parse);

const PLAIN: &str = "transA transB M N K * * lda * ldb * * ldc";
const WITH_OFFSETS: &str = "transA transB offsetc M N K * * lda * * ldb * * * ldc *";
const STRIDED: &str =
    "transA transB M N K * * lda stride_a * ldb stride_b * * ldc stride_c batch_count";
const GROUPED: &str = "transA transB M N K * * lda * ldb * * ldc group_count batch_count";
const PACKED: &str = "transA transB M N K * lda * ldb * * ldc";

/// The types of A, B and C for each prefix of a function's name.
const TYPES: [(&str, [Symbol; 3]); 13] = [
    ("SGEMM", [Symbol::F32_R; 3]),
    ("DGEMM", [Symbol::F64_R; 3]),
    ("CGEMM", [Symbol::F32_C; 3]),
    ("ZGEMM", [Symbol::F64_C; 3]),
    ("HGEMM", [Symbol::F16_R; 3]),
    ("SCGEMM", [Symbol::F32_R, Symbol::F32_C, Symbol::F32_C]),
    ("DZGEMM", [Symbol::F64_R, Symbol::F64_C, Symbol::F64_C]),
    ("GEMM_BF16BF16F32", [Symbol::BF16_R, Symbol::BF16_R, Symbol::F32_R]),
    ("GEMM_F16F16F32", [Symbol::F16_R, Symbol::F16_R, Symbol::F32_R]),
    ("GEMM_E5M2E5M2F32", [Symbol::BF8_R, Symbol::BF8_R, Symbol::F32_R]),
    ("GEMM_E4M3E4M3F32", [Symbol::F8_R, Symbol::F8_R, Symbol::F32_R]),
    ("GEMM_S8U8S32", [Symbol::I8_R, Symbol::U8_R, Symbol::I32_R]),
    ("GEMM_S16S16S32", [Symbol::I16_R, Symbol::I16_R, Symbol::I32_R]),
];

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    const MAX_NAME_BYTES: usize = 96;
    cursor.at = OPENING.len();
    cursor.span(is_blank);
    let len = cursor.run_len(0, MAX_NAME_BYTES, |byte| is_name_byte(byte) || byte == b':');
    let name = &cursor.text[cursor.at..][..len];
    let is_other_function =
        || ["GEMMT", "gemmt", "_PACK", "_JIT_"].iter().any(|part| name.contains_str(part));
    let outcome = match MklFunction::find(name) {
        Some(function) => {
            cursor.at += len;
            function.read(&mut cursor, slots).inspect_err(|_| cursor.at = OPENING.len())
        }
        None if name.to_ascii_uppercase().contains_str("GEMM") && !is_other_function() => {
            Err(Damage::unknown_function(name))
        }
        None => Ok(if name.is_empty() { Outcome::TEXT } else { Outcome::OTHER_CALL }),
    };
    cursor.finish_record(Source::Mkl, outcome)
}

struct MklFunction {
    api: Symbol,
    names: &'static str,
    types: [Symbol; 3],
}

impl MklFunction {
    fn find(name: &[u8]) -> Option<Self> {
        let name = name.strip_suffix(b"_64").unwrap_or(name);
        let (rest, types) = TYPES
            .iter()
            .find_map(|&(head, types)| Some((name.strip_prefix(head.as_bytes())?, types)))?;
        let is_mixed = name.starts_with(b"GEMM_");
        let (api, names) = match rest.strip_prefix(b"3M").unwrap_or(rest) {
            b"" | b"_COMPUTE" if types[2] == Symbol::I32_R => (Symbol::GEMM_EX, WITH_OFFSETS),
            b"" | b"_COMPUTE" if is_mixed => (Symbol::GEMM_EX, PLAIN),
            _ if is_mixed => return None,
            b"" => (Symbol::GEMM, PLAIN),
            b"_COMPUTE" => (Symbol::GEMM, PACKED),
            b"_BATCH" => (Symbol::GEMM_BATCHED, GROUPED),
            b"_BATCH_STRIDED" => (Symbol::GEMM_STRIDED_BATCHED, STRIDED),
            _ => return None,
        };
        Some(Self { api, names, types })
    }

    fn read(&self, cursor: &mut Cursor<'_>, slots: &mut Vec<Slot>) -> Result<Outcome, Damage> {
        if !cursor.eat(b"(") {
            return Err(cursor.cut_short("its arguments"));
        }
        if self.names == GROUPED && cursor.is_at(b"{") {
            return self.read_groups(cursor);
        } else if self.names == GROUPED && cursor.peek(5) == Some(b'x') {
            // Up to MKL 2024.2, each list of sizes is logged as an address.
            return Err(Damage::HiddenSizes);
        }
        let mut arguments = Arguments::new(cursor.symbols);
        positional::read(cursor, self.names, &mut arguments, slots)?;
        let mut gemm = self.gemm(arguments);
        for (letter, ld) in [(gemm.trans_a, Dim::Lda), (gemm.trans_b, Dim::Ldb)] {
            if letter.is_none() {
                // A packed operand's ld means nothing.
                gemm.dims[ld] = Int::UNKNOWN;
                slots.retain(|slot| slot.role != Role::Dim(ld));
            }
        }
        gemm.nanoseconds = read_time(cursor, slots)?;
        Ok(Outcome::call(gemm))
    }

    /// Reads one batched call per group. The line's time covers all groups, so none is given it.
    fn read_groups(&self, cursor: &mut Cursor<'_>) -> Result<Outcome, Damage> {
        const MAX_LIST_BYTES: usize = 256;
        let mut groups: Vec<Arguments<'_>> = Vec::new();
        let mut has_hidden_groups = false;
        for (index, name) in GROUPED.split(' ').enumerate() {
            let has_argument = index == 0 || cursor.eat(b",");
            let is_list = has_argument && cursor.eat(b"{");
            cursor.eat(positional::NULL_POINTER);
            let start = cursor.at;
            cursor.at += cursor.run_len(0, MAX_LIST_BYTES, |byte| {
                is_value_byte(byte) || (is_list && byte == b',')
            });
            let list = &cursor.text[start..cursor.at];
            if !has_argument || (is_list && !cursor.eat(b"}")) {
                return Err(cursor.cut_short("its time"));
            } else if is_list {
                has_hidden_groups |= list.ends_with(b",...");
                let values = list.split_str(",").filter(|&value| value != b"...");
                let len = groups.len().max(values.clone().count());
                groups.resize(len, Arguments::new(cursor.symbols));
                for (group, value) in groups.iter_mut().zip(values) {
                    group.set_named(name.as_bytes(), value)?;
                }
            }
        }
        read_time(cursor, &mut Vec::new())?;
        // An LP64 process prints a `_64` call's lists as 32-bit halves, which gives an ldc of 0.
        if groups.get(1).is_some_and(|second| second.dims[Dim::Ldc].get() == Some(0)) {
            groups.truncate(1);
            has_hidden_groups = true;
        }
        groups.iter().try_for_each(Arguments::check_sizes)?;
        let calls = groups.into_iter().map(|group| self.gemm(group)).collect();
        Ok(Outcome::Calls(calls, has_hidden_groups.then_some(Damage::HiddenGroups)))
    }

    fn gemm(&self, mut arguments: Arguments<'_>) -> Gemm {
        let [a, b, c] = self.types;
        arguments.types = [a, b, c, c].map(Some);
        arguments.compute_type = (self.api == Symbol::GEMM_EX).then_some(c);
        arguments.gemm(Source::Mkl, self.api)
    }
}

/// Reads the closing parenthesis, and a time such as `11.68ms`.
fn read_time(cursor: &mut Cursor<'_>, slots: &mut Vec<Slot>) -> Result<Int, Damage> {
    let is_closed = cursor.eat(b")") && !cursor.span(is_blank).is_empty();
    let whole = cursor.span(|byte| byte.is_ascii_digit());
    cursor.eat(b".");
    let fraction = cursor.span(|byte| byte.is_ascii_digit());
    let units = [("ns", 1), ("us", 1_000), ("ms", 1_000_000), ("s", 1_000_000_000_u32)];
    let unit = units.into_iter().find(|(unit, _)| is_closed && cursor.eat(unit.as_bytes()));
    let Some((_, scale)) = unit else { return Err(cursor.cut_short("its time")) };
    let time =
        value::nanoseconds(&cursor.text[whole.start..fraction.end], scale.into(), "the time")?;
    let last_digit = 10_u32.checked_pow(fraction.len() as u32).map_or(0, |tens| scale / tens);
    // Declare slots only if a shortcut's integer sum of the two parts gives exactly `time`.
    if whole.len() <= 6 && fraction.len() <= 8 && last_digit > 0 {
        slots.push(Slot { span: whole, role: Role::Nanoseconds(0, scale) });
        slots.push(Slot { span: fraction, role: Role::Nanoseconds(1, last_digit) });
    }
    Ok(time)
}
