//! PyTorch's TunableOp files: `OP,PARAMS` for a call, with `,KERNEL,MILLISECONDS` for a result.

use bstr::ByteSlice;

use crate::gemm::{Dim, Fp8, Int, OptionKey, OptionValue, Source, Symbol, TunableopKey};
use crate::parse::cursor::{is_in_line, is_name_byte, is_value_byte};
use crate::parse::syntax::{Arguments, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Slot};

const OPENINGS: [&[u8]; 4] = [
    b"GemmTunableOp_",
    b"GemmAndBiasTunableOp_",
    b"GemmStridedBatchedTunableOp_",
    b"ScaledGemmTunableOp_",
];

pub const FORMAT: LogFormat = LogFormat { text_repeats: true, ..LogFormat::new(&OPENINGS, parse) };

/// Longer than any real field. The limit keeps parsing linear on a line full of openings.
const MAX_FIELD_BYTES: usize = 256;

/// PyTorch's type names. Some contain `_`, and a name must come before any that is a prefix of it.
const TYPES: [(&str, Symbol); 13] = [
    ("Float8_e4m3fnuz", Symbol::F8_R),
    ("Float8_e5m2fnuz", Symbol::BF8_R),
    ("Float8_e4m3fn", Symbol::F8_R),
    ("Float8_e5m2", Symbol::BF8_R),
    ("Float4_e2m1fn_x2", Symbol::F4_R),
    ("c10::complex<float>", Symbol::F32_C),
    ("c10::complex<double>", Symbol::F64_C),
    ("BFloat16", Symbol::BF16_R),
    ("Half", Symbol::F16_R),
    ("float", Symbol::F32_R),
    ("double", Symbol::F64_R),
    ("tf32", Symbol::F32_R),
    ("bfx9", Symbol::F32_R),
];

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let op = OPENINGS.into_iter().find(|opening| cursor.eat(opening)).unwrap_or_default();
    let len =
        cursor.run_len(0, MAX_FIELD_BYTES, |byte| is_value_byte(byte) || b":<>".contains(&byte));
    let signature = &cursor.text[cursor.at..][..len];
    let letters = &cursor.text[cursor.at + len..][..cursor.run_len(len, ",nn_".len(), is_in_line)];
    // Other projects use these names without transposes, and PyTorch's messages have no comma.
    let is_op = matches!(signature, [.., b'_', b'N' | b'T' | b'C', b'N' | b'T' | b'C'])
        && cursor.openings.find_in_word(signature).is_none()
        && letters.iter().take(2).any(|byte| b",;\t".contains(byte));
    if !is_op {
        return cursor.finish(Outcome::TEXT);
    } else if !matches!(letters, [b',', b'n' | b't' | b'c', b'n' | b't' | b'c', b'_']) {
        let damage = Damage::bad_value("the operator", letters, "a comma and its sizes");
        return cursor.finish(Outcome::Damaged(Source::Tunableop, damage));
    }
    cursor.at += len + 3;
    let sizes = cursor.run_len(0, MAX_FIELD_BYTES, |byte| b"0123456789_Bld".contains(&byte));
    if cursor.peek(sizes) == Some(b'*') && cursor.text[..cursor.at + sizes].ends_with(b"_") {
        // A result with a wildcard is stored beside the concrete one, and is no problem of its own.
        return cursor.finish(Outcome::TEXT);
    }
    let mut arguments = Arguments::new(cursor.symbols);
    for (transpose, letter) in arguments.transposes.iter_mut().zip(&letters[1..]) {
        *transpose = value::transpose(&[*letter]);
    }
    let outcome = read_types(signature, &mut arguments)
        .and_then(|()| read_call(&mut cursor, op, arguments, slots));
    let outcome = outcome.inspect_err(|_| cursor.at = op.len());
    cursor.finish_record(Source::Tunableop, outcome)
}

fn read_types(signature: &[u8], arguments: &mut Arguments<'_>) -> Result<(), Damage> {
    let bad = || Damage::bad_value("the operator", signature, "its types");
    let mut rest = signature.get(..signature.len().saturating_sub("TN".len())).unwrap_or_default();
    let mut types = Vec::new();
    while !rest.is_empty() {
        let known = TYPES.iter().find_map(|&(name, symbol)| {
            Some((rest.strip_prefix(name.as_bytes())?.strip_prefix(b"_")?, symbol))
        });
        let unknown = || Some((&b""[..], arguments.symbols.intern_name(rest.strip_suffix(b"_")?)?));
        let (after, symbol) = known.or_else(unknown).ok_or_else(bad)?;
        types.push(symbol);
        rest = after;
    }
    arguments.types = match types[..] {
        [all] => [all; 4].map(Some),
        [a, b, c] => [a, b, c, c].map(Some),
        _ => return Err(bad()),
    };
    let flavour = if signature.contains_str("fnuz") { Fp8::Fnuz } else { Fp8::Ocp };
    arguments.fp8 = signature.contains_str("Float8").then_some(flavour);
    arguments.compute_type = Some(match signature {
        _ if signature.starts_with(b"tf32_") => Symbol::XF32_R,
        _ if signature.starts_with(b"bfx9_") => Symbol::BF16X9_R,
        _ => Symbol::UNKNOWN,
    });
    Ok(())
}

fn read_call(
    cursor: &mut Cursor<'_>,
    op: &[u8],
    mut arguments: Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<Outcome, Damage> {
    let [_, with_bias, batched, scaled] = OPENINGS.map(|opening| opening == op);
    let mut read = |cursor: &mut Cursor<'_>, names: &[&'static str]| {
        names.iter().try_fold("", |_, &name| {
            let span =
                if cursor.eat(b"_") { cursor.span(|byte| byte.is_ascii_digit()) } else { 0..0 };
            if span.is_empty() {
                return Err(cursor.cut_short(name));
            }
            let field = arguments.set_named(name.as_bytes(), &cursor.text[span.clone()])?;
            slots.extend(field.and_then(|field| Slot::of(field, span)));
            Ok(name)
        })
    };
    let mut last = read(cursor, &["M", "N", "K"])?;
    if batched {
        cursor.eat(b"_B");
        last = read(cursor, &["batch_count"])?;
    }
    if cursor.eat(b"_ld") {
        last = read(cursor, &["lda", "ldb", "ldc"])?;
    }
    if batched {
        Dim::STRIDES.into_iter().for_each(|stride| arguments.dims[stride] = Int::UNKNOWN);
    }
    let mut key =
        if scaled { read_scaling(cursor, &mut arguments)? } else { TunableopKey::default() };
    cursor.eat(b"_compute_bf16x9_r");
    if with_bias {
        for (text, activation) in [(b"_act_RELU", Symbol::RELU), (b"_act_GELU", Symbol::GELU)] {
            if cursor.eat(text) {
                arguments.options.set(OptionKey::Activation, Some(activation.into()));
            }
        }
        key.lacks_bias = cursor.eat(b"_bias_None");
        arguments.options.set(OptionKey::Bias, (!key.lacks_bias).then_some(OptionValue::ONE));
    }

    let is_result = !cursor.is_at(b",BLAS_PARAMS") && cursor.eat(b",");
    let source = if is_result { Source::TunableopResult } else { Source::Tunableop };
    let mut gemm = arguments.gemm(source, Symbol::MATMUL);
    gemm.detail = key.into();
    let mut suspect = (last != "ldc" || scaled || arguments.may_be_cut(Dim::Ldc)).then_some(last);
    if is_result {
        slots.clear();
        let kernel = cursor.run_len(0, MAX_FIELD_BYTES, is_value_byte);
        if cursor.openings.find_in_word(&cursor.text[cursor.at..][..kernel]).is_some() {
            return Err(cursor.cut_short("its time"));
        }
        cursor.at += kernel;
        suspect = None;
        // A problem that no kernel could run has the time `inf`.
        if !cursor.is_at(b",BLAS_PARAMS") && !cursor.eat(b",inf") && cursor.eat(b",") {
            let time = cursor.take(|byte| byte.is_ascii_digit() || b".eE+-".contains(&byte));
            gemm.nanoseconds = value::nanoseconds(time, 1e6, "the time")?;
            suspect = (!cursor.is_at(b",")).then_some("the time");
        }
    }
    // Skip the `BLAS_PARAMS` tail, which repeats this call as a hipBLASLt profile record.
    if cursor.eat(b",BLAS_PARAMS") {
        cursor.at +=
            cursor.run_len(0, 8 * MAX_FIELD_BYTES, |byte| is_in_line(byte) && byte != b'}');
    } else if cursor.is_at(b"_") {
        return Err(cursor.cut_short("its end"));
    } else if !cursor.is_at_end() {
        slots.clear();
        return cursor.call_unless_cut(gemm, suspect);
    }
    Ok(Outcome::call(gemm))
}

fn read_scaling(
    cursor: &mut Cursor<'_>,
    arguments: &mut Arguments<'_>,
) -> Result<TunableopKey, Damage> {
    let mut key = TunableopKey { is_cuda_form: cursor.is_at(b"_a_"), ..TunableopKey::default() };
    let modes = match key.is_cuda_form {
        true => read_cuda_scaling(cursor, arguments, &mut key)?,
        false if !cursor.eat(b"_rw_0") && cursor.eat(b"_rw_1") => [OptionValue::TWO; 2],
        false => [OptionValue::ONE; 2],
    };
    arguments.options.set(OptionKey::ScaleA, Some(modes[0]));
    arguments.options.set(OptionKey::ScaleB, Some(modes[1]));
    if cursor.eat(b"_bias_") && !cursor.eat(b"None") {
        let mut types = TYPES.into_iter().chain([("Float", Symbol::F32_R)]);
        let named = types.find(|(name, _)| cursor.eat(name.as_bytes()));
        let (_, bias_type) = named.ok_or_else(|| cursor.cut_short("the type of its bias"))?;
        arguments.options.turn_on(OptionKey::Bias);
        arguments.options.set(OptionKey::BiasType, Some(bias_type.into()));
    }
    // The swizzles are those of the scales, and do not change the problem.
    if cursor.is_at(b"_swz_") {
        key.swizzles = [read_setting(cursor, "_swz_")? - b'0', read_setting(cursor, "_")? - b'0'];
    }
    Ok(key)
}

/// Reads what PyTorch 2.15 writes on CUDA in place of `_rw_`, and returns the scale modes of A and B.
fn read_cuda_scaling(
    cursor: &mut Cursor<'_>,
    arguments: &mut Arguments<'_>,
    key: &mut TunableopKey,
) -> Result<[OptionValue; 2], Damage> {
    // The types of the matrices, which come first, repeat those of the operator.
    let len = cursor.run_len(0, MAX_FIELD_BYTES, is_name_byte);
    cursor.at += cursor.text[cursor.at..][..len].find("_ast_").unwrap_or(0);
    let modes = [read_setting(cursor, "_ast_")?, read_setting(cursor, "_bst_")?];
    if read_setting(cursor, "_dscale_")? != b'0' {
        arguments.options.turn_on(OptionKey::ScaleD);
    }
    key.has_fast_accumulation = read_setting(cursor, "_fast_")? != b'0';
    if !cursor.is_at(b"_bias_") {
        return Err(cursor.cut_short("its bias"));
    }
    Ok(modes.map(|mode| match mode {
        b'0' => OptionValue::ONE,
        b'1' => OptionValue::TWO,
        // The numbers of PyTorch's block scales are not those of hipBLASLt.
        _ => arguments.symbols.intern(&format!("torch_{}", char::from(mode))).into(),
    }))
}

/// Reads a label and the one digit after it.
fn read_setting(cursor: &mut Cursor<'_>, label: &'static str) -> Result<u8, Damage> {
    let digit = cursor.eat(label.as_bytes()).then(|| cursor.peek(0).filter(u8::is_ascii_digit));
    let digit = digit.flatten().ok_or_else(|| cursor.cut_short("its scaling"))?;
    cursor.at += 1;
    Ok(digit)
}
