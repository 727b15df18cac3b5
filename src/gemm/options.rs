//! The `options` column: what else changes the work of a call, as sorted `name=value` words.

use std::ops::{Index, IndexMut};

use super::Word;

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
    pub fn all() -> impl Iterator<Item = Self> {
        EXTRAS.into_iter().map(|(extra, _)| extra)
    }

    pub fn find(name: &str) -> Option<Self> {
        EXTRAS.into_iter().find(|&(_, known)| known == name).map(|(extra, _)| extra)
    }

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
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options([Option<Word>; EXTRAS.len()]);

impl Options {
    /// The reverse of [`Options::word`].
    pub fn of(word: Option<Word>) -> Self {
        word.map_or_else(Self::default, |word| Self::of_words(word.as_str()))
    }

    /// Passes over whatever is no `name=value` word of an option.
    pub fn of_words(text: &str) -> Self {
        let mut options = Self::default();
        for (name, value) in text.split(' ').filter_map(|word| word.split_once('=')) {
            if let Some(extra) = Extra::find(name) {
                options[extra] = Word::new(value.as_bytes());
            }
        }
        options
    }

    pub fn has(&self, extra: Extra) -> bool {
        self[extra].is_some()
    }

    pub fn turn_on(&mut self, extra: Extra) {
        self[extra].get_or_insert(Word::ONE);
    }

    /// For a row-major call, whose A and B trade places.
    pub fn swap_inputs(&mut self) {
        self.0.swap(Extra::ScaleA as usize, Extra::ScaleB as usize);
    }

    pub fn word(mut self) -> Option<Word> {
        // hipBLASLt logs these two even without a bias.
        if !self.has(Extra::Bias) {
            (self[Extra::BiasSource], self[Extra::BiasType]) = (None, None);
        }
        let given = EXTRAS.iter().zip(self.0).filter_map(|((_, name), value)| Some((name, value?)));
        let words: Vec<_> =
            given.map(|(name, value)| format!("{name}={}", value.as_str())).collect();
        (!words.is_empty()).then(|| Word::of_text(&words.join(" "))).flatten()
    }
}

impl Index<Extra> for Options {
    type Output = Option<Word>;

    fn index(&self, extra: Extra) -> &Option<Word> {
        &self.0[extra as usize]
    }
}

impl IndexMut<Extra> for Options {
    fn index_mut(&mut self, extra: Extra) -> &mut Option<Word> {
        &mut self.0[extra as usize]
    }
}
