//! The `options` column: what else changes the work of a call, as sorted `name=value` words.

use super::value;
use crate::gemm::Word;

/// The closed list of options, in the order of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    Activation,
    AlphaVector,
    Aux,
    Bias,
    BiasSource,
    BiasType,
    Flags,
    Gradient,
    ScaleA,
    ScaleB,
    ScaleC,
    ScaleD,
    SwizzleA,
    SwizzleB,
}

const EXTRAS: [(Extra, &str); 14] = [
    (Extra::Activation, "activation"),
    (Extra::AlphaVector, "alpha_vector"),
    (Extra::Aux, "aux"),
    (Extra::Bias, "bias"),
    (Extra::BiasSource, "bias_source"),
    (Extra::BiasType, "bias_type"),
    (Extra::Flags, "flags"),
    (Extra::Gradient, "gradient"),
    (Extra::ScaleA, "scale_a"),
    (Extra::ScaleB, "scale_b"),
    (Extra::ScaleC, "scale_c"),
    (Extra::ScaleD, "scale_d"),
    (Extra::SwizzleA, "swizzle_a"),
    (Extra::SwizzleB, "swizzle_b"),
];

impl Extra {
    pub fn is_scale(self) -> bool {
        matches!(self, Self::ScaleA | Self::ScaleB | Self::ScaleC | Self::ScaleD)
    }

    /// Whether it is only ever on or off.
    pub fn is_switch(self) -> bool {
        use Extra::*;
        matches!(self, AlphaVector | Aux | Bias | Gradient | SwizzleA | SwizzleB)
    }
}

/// The value of each option that is not at its default.
#[derive(Clone, Copy, Default)]
pub struct Options([Option<Word>; EXTRAS.len()]);

impl Options {
    /// Takes a value as any log spells it.
    pub fn set(&mut self, extra: Extra, text: &[u8]) -> Option<()> {
        use Extra::*;
        self.0[extra as usize] = match (extra, text) {
            (_, b"0" | b"false" | b"False" | b"none" | b"None") | (BiasSource, b"d" | b"D") => None,
            (BiasType, b"non-supported type" | b"Invalid" | b"default") => None,
            (_, b"1" | b"true" | b"True") => Some(Word::ONE),
            (BiasType, _) => Some(value::data_type(text)?),
            (Flags, _) if text.iter().any(u8::is_ascii_uppercase) => return None,
            (Flags, _) => Some(Word::new(flag_mask(text))?),
            (Activation | BiasSource, _) => Some(Word::new(&text.to_ascii_lowercase())?),
            _ if extra.is_switch() => return None,
            (_, b"s") => Some(Word::ONE),
            (_, b"v") => Word::new(b"2"),
            _ => Some(Word::new(text)?),
        };
        Some(())
    }

    pub fn get(&self, extra: Extra) -> Option<Word> {
        self.0[extra as usize]
    }

    pub fn turn_on(&mut self, extra: Extra) {
        self.0[extra as usize].get_or_insert(Word::ONE);
    }

    /// Takes the words of an `options` cell.
    pub fn set_words(&mut self, text: &[u8]) -> Option<()> {
        for word in text.split(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
            let (name, value) = str::from_utf8(word).ok()?.split_once('=')?;
            self.set(EXTRAS.iter().find(|(_, known)| *known == name)?.0, value.as_bytes())?;
        }
        Some(())
    }

    /// Takes an epilogue of cuBLASLt or hipBLASLt, such as `EPILOGUE_GELU_AUX_BIAS`.
    pub fn set_epilogue(&mut self, text: &[u8]) -> Option<()> {
        use Extra::*;
        for part in text.split(|&byte| byte == b'_') {
            match part {
                b"EPILOGUE" | b"DEFAULT" | b"EXT" => {}
                b"BIAS" => self.turn_on(Bias),
                b"AUX" => self.turn_on(Aux),
                [b'B', b'G', b'R', b'A', b'D', source @ ..] => {
                    [Bias, Gradient].into_iter().for_each(|extra| self.turn_on(extra));
                    self.set(BiasSource, if source.is_empty() { b"d" } else { source })?;
                }
                b"DGELU" | b"DRELU" => {
                    [Aux, Gradient].into_iter().for_each(|extra| self.turn_on(extra));
                    self.set(Activation, &part[1..])?;
                }
                _ => self.set(Activation, part)?,
            }
        }
        Some(())
    }

    /// For a row-major call, whose A and B trade places.
    pub fn swap_inputs(&mut self) {
        self.0.swap(Extra::ScaleA as usize, Extra::ScaleB as usize);
    }

    pub fn word(mut self) -> Option<Word> {
        // hipBLASLt logs these two even without a bias.
        if self.0[Extra::Bias as usize].is_none() {
            self.0[Extra::BiasSource as usize] = None;
            self.0[Extra::BiasType as usize] = None;
        }
        let given = EXTRAS.iter().zip(self.0).filter_map(|((_, name), value)| Some((name, value?)));
        let words: Vec<_> =
            given.map(|(name, value)| format!("{name}={}", value.as_str())).collect();
        (!words.is_empty()).then(|| Word::of_text(&words.join(" "))).flatten()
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
