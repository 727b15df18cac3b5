//! How the logs spell the options of a call.

use super::value;
use crate::gemm::{OptionKey, OptionValue, Options, Symbols};

impl Options {
    /// Sets an option from its value in any log's spelling. Fails for a value that it cannot take.
    pub fn set_logged(&mut self, key: OptionKey, text: &[u8], symbols: &Symbols) -> Option<()> {
        use OptionKey::*;
        let parsed = |text: &[u8]| OptionValue::parse(text, symbols);
        let value = match (key, text) {
            (_, b"0" | b"false" | b"False" | b"none" | b"None") | (BiasSource, b"d" | b"D") => None,
            (BiasType, b"non-supported type" | b"Invalid" | b"default") => None,
            (_, b"1" | b"true" | b"True") => Some(OptionValue::ONE),
            (BiasType, _) => {
                Some(value::type_alias(text).map(Into::into).or_else(|| parsed(text))?)
            }
            (Groups, _) => Some(parsed(text).filter(|groups| groups.number().is_some())?),
            (Flags, _) if text.iter().any(u8::is_ascii_uppercase) => return None,
            (Flags, _) => Some(parsed(flag_mask(text))?),
            (Activation | BiasSource, _) => Some(parsed(&text.to_ascii_lowercase())?),
            _ if key.is_switch() => return None,
            (_, b"s") => Some(OptionValue::ONE),
            (_, b"v") => Some(OptionValue::TWO),
            _ => Some(parsed(text)?),
        };
        self.set(key, value);
        Some(())
    }

    /// Sets the options in a table's `options` cell, whose values may be in any log's spelling.
    pub fn set_from_cell(&mut self, text: &[u8], symbols: &Symbols) -> Option<()> {
        for word in text.split(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
            let (name, value) = str::from_utf8(word).ok()?.split_once('=')?;
            self.set_logged(OptionKey::find(name)?, value.as_bytes(), symbols)?;
        }
        Some(())
    }

    /// Sets the options of a cuBLASLt or hipBLASLt epilogue, such as `EPILOGUE_GELU_AUX_BIAS`.
    pub fn set_epilogue(&mut self, text: &[u8], symbols: &Symbols) -> Option<()> {
        use OptionKey::*;
        // hipBLASLt 6.4 to 7.1 misname these two, which have no GELU.
        let text = match text {
            b"EPILOGUE_DGELU_BGRADA" => b"BGRADA",
            b"EPILOGUE_DGELU_BGRADB" => b"BGRADB",
            text => text,
        };
        for part in text.split(|&byte| byte == b'_') {
            match part {
                b"EPILOGUE" | b"DEFAULT" | b"EXT" => {}
                b"BIAS" => self.turn_on(Bias),
                b"AUX" => self.turn_on(Aux),
                [b'B', b'G', b'R', b'A', b'D', source @ ..] => {
                    [Bias, Gradient].into_iter().for_each(|key| self.turn_on(key));
                    let source = if source.is_empty() { b"d" } else { source };
                    self.set_logged(BiasSource, source, symbols)?;
                }
                b"DGELU" | b"DRELU" => {
                    [Aux, Gradient].into_iter().for_each(|key| self.turn_on(key));
                    self.set_logged(Activation, &part[1..], symbols)?;
                }
                _ => self.set_logged(Activation, part, symbols)?,
            }
        }
        Some(())
    }
}

/// Converts a flag's name, as in rocBLAS's trace and profile, to the mask that its bench log gives.
fn flag_mask(text: &[u8]) -> &[u8] {
    match text {
        b"pack_int" | b"pack_int8x4" => b"1",
        b"use_cu_efficiency" => b"2",
        b"fp16_alt_impl" => b"4",
        b"check_solution_index" => b"8",
        b"fp16_alt_impl_round" | b"fp16_alt_impl_rnz" => b"16",
        b"stochastic_rounding" => b"32",
        _ => text,
    }
}
