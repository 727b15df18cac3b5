//! One row of a part: a record's sums and then its arguments, separated by spaces.

use std::io::Write;

use crate::gemm::{
    CallCounts, Dims, Fp8, Gemm, Int, Options, Scalar, Source, SourceDetail, Symbol, Symbols,
    Validity,
};
use crate::parse;

/// The options come last, since they contain spaces. A kernel's name and then a detail may follow
/// them, each after a tab.
pub const ROW_COLUMNS: &str = "records count timed_calls own_ns best_ns kind source api_type TransA \
    TransB M N K B lda ldb ldc ldd strideA strideB strideC strideD a_type b_type c_type d_type fp8 \
    compute_type alpha beta options";

const ABSENT: &str = "-";
const UNKNOWN: &str = "?";
/// It stands before the kind of a doubtful call.
const DOUBTFUL: &str = "doubtful:";
const FLAVOURS: [(Option<Fp8>, &str); 3] =
    [(None, ABSENT), (Some(Fp8::Ocp), "ocp"), (Some(Fp8::Fnuz), "fnuz")];

#[derive(Clone, Copy)]
pub struct PartRow {
    /// The call, whose `nanoseconds` is the best time among its records.
    pub call: Gemm,
    pub counts: CallCounts,
}

impl PartRow {
    pub fn write(&self, symbols: &Symbols, text: &mut Vec<u8>) {
        let CallCounts { records, calls, timed_calls, own_nanoseconds } = self.counts;
        for sum in [records.into(), calls, timed_calls, own_nanoseconds] {
            push(itoa::Buffer::new().format(sum), text);
        }
        push_int(self.call.nanoseconds, text);
        write_call(&self.call, symbols, text);
    }
}

fn write_call(call: &Gemm, symbols: &Symbols, text: &mut Vec<u8>) {
    let push_name = |name: Option<Symbol>, text: &mut Vec<u8>| match name {
        None => push(ABSENT, text),
        Some(Symbol::UNKNOWN) => push(UNKNOWN, text),
        Some(name) => push(&symbols.text(name), text),
    };
    let [trans_a, trans_b, api, compute_type] = call.names();
    push(if call.is_doubtful() { DOUBTFUL } else { "" }, text);
    text.extend(call.source.spec().unique_name.bytes());
    [Some(call.label), api, trans_a, trans_b].into_iter().for_each(|name| push_name(name, text));
    call.dims.0.into_iter().for_each(|dim| push_int(dim, text));
    call.types.into_iter().for_each(|name| push_name(name, text));
    FLAVOURS.iter().filter(|(known, _)| *known == call.fp8).for_each(|(_, name)| push(name, text));
    push_name(compute_type, text);
    for scalar in [call.alpha, call.beta] {
        match scalar {
            Scalar::UNKNOWN => push(UNKNOWN, text),
            Scalar::OTHER => push("other", text),
            _ => _ = write!(text, " {scalar}"),
        }
    }
    match call.options.is_empty() {
        true => push(ABSENT, text),
        false => push(&call.options.text(symbols), text),
    }
    let kernel = symbols.text(call.kernel.unwrap_or(Symbol::UNKNOWN));
    match call.detail.to_bits() {
        0 if call.kernel.is_none() => {}
        0 => _ = write!(text, "\t{kernel}"),
        detail => _ = write!(text, "\t{kernel}\t{detail:x}"),
    }
}

fn push(field: &str, text: &mut Vec<u8>) {
    text.push(b' ');
    text.extend_from_slice(field.as_bytes());
}

fn push_int(int: Int, text: &mut Vec<u8>) {
    match int.get() {
        Some(int) => push(itoa::Buffer::new().format(int), text),
        None => push(if int == Int::ABSENT { ABSENT } else { UNKNOWN }, text),
    }
}

/// Returns a row's sums, best time and call. The call stays unparsed, as most parts repeat it.
pub fn read_sums(row: &str) -> Option<(CallCounts, Int, &str)> {
    let mut fields = row.splitn(6, ' ');
    let records = fields.next()?.parse().ok()?;
    let mut sum = || fields.next()?.parse().ok();
    let counts =
        CallCounts { records, calls: sum()?, timed_calls: sum()?, own_nanoseconds: sum()? };
    let best = read_int(fields.next()?).filter(|time| time.get().is_none_or(|time| time >= 0))?;
    (counts.timed_calls <= counts.calls).then_some((counts, best, fields.next()?))
}

/// Parses a call, accepting only text that [`write_call`] could have written.
pub fn read_call(text: &str, symbols: &Symbols) -> Option<Gemm> {
    let read_name = |field: &str| match field {
        ABSENT => Some(None),
        UNKNOWN => Some(Some(Symbol::UNKNOWN)),
        _ => symbols.intern_name(field.as_bytes()).map(Some),
    };
    let (fields, kernel) = text.split_once('\t').unwrap_or((text, ""));
    let (kernel, detail) = kernel.split_once('\t').unwrap_or((kernel, "0"));
    let mut fields = fields.splitn(26, ' ');
    let mut next = || fields.next().unwrap_or_default();
    let kind = next();
    let (kind, validity) =
        kind.strip_prefix(DOUBTFUL).map_or((kind, Validity::Sound), |it| (it, Validity::Doubtful));
    let source = Source::all().find(|source| source.spec().unique_name == kind)?;
    let label = parse::label(next().as_bytes(), symbols)?;
    let api = read_name(next())?;
    let [trans_a, trans_b] = [next(), next()].map(|letter| parse::transpose(letter.as_bytes()));
    let (mut dims, mut types) = (Dims::default(), [None; 4]);
    for dim in &mut dims.0 {
        *dim = read_int(next())?;
    }
    for name in &mut types {
        *name = read_name(next())?;
    }
    let flavour = next();
    let call = Gemm {
        api,
        trans_a,
        trans_b,
        dims,
        types,
        fp8: FLAVOURS.into_iter().find(|&(_, name)| name == flavour)?.0,
        compute_type: read_name(next())?,
        alpha: read_scalar(next())?,
        beta: read_scalar(next())?,
        options: Options::from_text(next(), symbols).unwrap_or_default(),
        source,
        label,
        kernel: symbols.intern_kernel(kernel.as_bytes()),
        detail: SourceDetail::from_bits(u64::from_str_radix(detail, 16).ok()?),
        validity,
        count: 0,
        nanoseconds: Int::UNKNOWN,
    };
    let mut rewritten = Vec::with_capacity(text.len() + 1);
    write_call(&call, symbols, &mut rewritten);
    let has_lost_name =
        call.has_lost_name() || (call.kernel.is_none() && symbols.has_lost_kernel());
    (rewritten[1..] == *text.as_bytes() || has_lost_name).then_some(call)
}

fn read_int(field: &str) -> Option<Int> {
    match field {
        ABSENT => Some(Int::ABSENT),
        UNKNOWN => Some(Int::UNKNOWN),
        _ => Int::new(field.parse().ok()?),
    }
}

fn read_scalar(field: &str) -> Option<Scalar> {
    match field {
        UNKNOWN => Some(Scalar::UNKNOWN),
        "other" => Some(Scalar::OTHER),
        _ => parse::scalar(field.as_bytes()),
    }
}
