//! oneDNN's attributes, such as `attr-post-ops:sum:0.5+eltwise_relu`.

use bstr::ByteSlice;

use crate::gemm::{Dim, Int, OptionKey, OptionValue, Symbol};
use crate::parse::syntax::{Arguments, Field, value};
use crate::parse::{Damage, Role, Slot};

/// Adds the attributes to the arguments of a call that has `src` as A.
pub fn read(
    text: &[u8],
    is_gemm_api: bool,
    arguments: &mut Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<(), Damage> {
    arguments.scalars = [(Some(1.0), 0.0), (Some(0.0), 0.0)];
    if is_gemm_api {
        // Its leading dimensions are no part of its descriptors, and ldc is never logged.
        arguments.dims[Dim::Ldc] = Int::UNKNOWN;
        slots.retain(|slot| !matches!(slot.role, Role::Dim(_)));
    }
    // Versions before 2.0 end each attribute with a semicolon, and quote the steps of `post_ops`.
    let steps = text.split_once_str("post_ops:'").and_then(|(_, rest)| rest.split_str("'").next());
    steps.into_iter().try_for_each(|steps| read_post_ops(steps, arguments))?;
    for attribute in text.split(|byte| b" ;".contains(byte)) {
        let Some((name, value)) = attribute.split_once_str(":") else { continue };
        match name.strip_prefix(b"attr-").unwrap_or(name) {
            b"lda" if is_gemm_api => arguments.set(Field::Dim(Dim::Lda), "lda", value)?,
            b"ldb" if is_gemm_api => arguments.set(Field::Dim(Dim::Ldb), "ldb", value)?,
            b"post-ops" => read_post_ops(value, arguments)?,
            b"oscale" => match value.split_once_str(":") {
                Some((b"0" | b"common", alpha)) => read_scalar(0, alpha, arguments)?,
                _ => arguments.options.turn_on(OptionKey::AlphaVector),
            },
            b"scales" => match value.strip_prefix(b"src:common:").filter(|_| is_gemm_api) {
                Some(alpha) => read_scalar(0, alpha, arguments)?,
                None => value.split_str("+").for_each(|scale| read_scale(scale, arguments)),
            },
            b"fpmath" if arguments.types[0] == Some(Symbol::F32_R) => {
                arguments.compute_type = Some(match value.split_str(":").next() {
                    Some(b"tf32") => Symbol::XF32_R,
                    Some(b"bf16") => Symbol::F32_BF16_R,
                    Some(b"f16") => Symbol::F32_F16_R,
                    _ => Symbol::F32_R,
                });
            }
            _ => {}
        }
    }
    Ok(())
}

fn read_post_ops(steps: &[u8], arguments: &mut Arguments<'_>) -> Result<(), Damage> {
    // The `+` of an exponent is followed by a digit, and that between two steps is not.
    let mut rest = steps;
    while !rest.is_empty() {
        let ends_step = |&at: &usize| {
            b"+;".contains(&rest[at]) && !rest.get(at + 1).is_some_and(u8::is_ascii_digit)
        };
        let len = (0..rest.len()).find(ends_step).unwrap_or(rest.len());
        let mut parts = rest[..len].split(|&byte| byte == b':');
        match parts.next().unwrap_or_default() {
            b"sum" => read_scalar(1, parts.next().unwrap_or(b"1"), arguments)?,
            step if let Some(name) = step.strip_prefix(b"eltwise_") => {
                let activation = match name {
                    b"gelu_tanh" | b"gelu_erf" => Some(Symbol::GELU),
                    b"logistic" => Some(Symbol::SIGMOID),
                    b"clip" | b"clip_v2" => Some(Symbol::CLAMP),
                    _ => {
                        arguments.symbols.intern_name(name).filter(|_| name[0].is_ascii_lowercase())
                    }
                };
                let first = arguments.options.get(OptionKey::Activation);
                arguments.options.set(OptionKey::Activation, first.or(activation.map(Into::into)));
            }
            _ => {}
        }
        rest = rest.get(len + 1..).unwrap_or_default();
    }
    Ok(())
}

/// Sets alpha (0) or beta (1). A `*` stands for a value that is given at run time.
fn read_scalar(which: usize, text: &[u8], arguments: &mut Arguments<'_>) -> Result<(), Damage> {
    let real = value::real(text);
    if real.is_none() && text != b"*" {
        return Err(Damage::bad_value(["the scale", "sum"][which], text, "a number"));
    }
    arguments.scalars[which].0 = real;
    Ok(())
}

/// Reads `ARGUMENT:MASK[:TYPE[:GROUPS]]`. The mask is 0 if one value scales the whole matrix.
fn read_scale(scale: &[u8], arguments: &mut Arguments<'_>) {
    let mut parts = scale.split(|&byte| byte == b':');
    let key = match parts.next() {
        Some(b"src" | b"src0") => OptionKey::ScaleA,
        Some(b"wei") => OptionKey::ScaleB,
        Some(b"dst") => OptionKey::ScaleD,
        _ => return,
    };
    let mode = match (parts.next(), parts.nth(1)) {
        (_, Some(groups)) if groups.contains(&b'x') => Symbol::BLOCK.into(),
        (Some(b"0" | b"common"), _) => OptionValue::ONE,
        _ => OptionValue::TWO,
    };
    arguments.options.set(key, Some(mode));
}
