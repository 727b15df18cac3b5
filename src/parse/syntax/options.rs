//! How the logs spell the options of a call.

use super::value;
use crate::gemm::{OptionKey, Options, Symbol};

impl Options {
    /// Takes a value as any log spells it.
    pub fn set(&mut self, key: OptionKey, text: &[u8]) -> Option<()> {
        use OptionKey::*;
        self[key] = match (key, text) {
            (_, b"0" | b"false" | b"False" | b"none" | b"None") | (BiasSource, b"d" | b"D") => None,
            (BiasType, b"non-supported type" | b"Invalid" | b"default") => None,
            (_, b"1" | b"true" | b"True") => Some(Symbol::ONE),
            (BiasType, _) => Some(value::data_type(text)?),
            (Flags, _) if text.iter().any(u8::is_ascii_uppercase) => return None,
            (Flags, _) => Some(Symbol::new(flag_mask(text))?),
            (Activation | BiasSource, _) => Some(Symbol::new(&text.to_ascii_lowercase())?),
            _ if key.is_switch() => return None,
            (_, b"s") => Some(Symbol::ONE),
            (_, b"v") => Symbol::new(b"2"),
            _ => Some(Symbol::new(text)?),
        };
        Some(())
    }

    /// Takes the words of an `options` cell.
    pub fn set_words(&mut self, text: &[u8]) -> Option<()> {
        for word in text.split(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
            let (name, value) = str::from_utf8(word).ok()?.split_once('=')?;
            self.set(OptionKey::find(name)?, value.as_bytes())?;
        }
        Some(())
    }

    /// Takes an epilogue of cuBLASLt or hipBLASLt, such as `EPILOGUE_GELU_AUX_BIAS`.
    pub fn set_epilogue(&mut self, text: &[u8]) -> Option<()> {
        use OptionKey::*;
        for part in text.split(|&byte| byte == b'_') {
            match part {
                b"EPILOGUE" | b"DEFAULT" | b"EXT" => {}
                b"BIAS" => self.turn_on(Bias),
                b"AUX" => self.turn_on(Aux),
                [b'B', b'G', b'R', b'A', b'D', source @ ..] => {
                    [Bias, Gradient].into_iter().for_each(|key| self.turn_on(key));
                    self.set(BiasSource, if source.is_empty() { b"d" } else { source })?;
                }
                b"DGELU" | b"DRELU" => {
                    [Aux, Gradient].into_iter().for_each(|key| self.turn_on(key));
                    self.set(Activation, &part[1..])?;
                }
                _ => self.set(Activation, part)?,
            }
        }
        Some(())
    }
}

/// rocBLAS's bench log has the mask, and its other logs a word for a single bit.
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
