//! The `options` column: what else changes the work of a call, as sorted `name=value` words.

use std::ops::{Index, IndexMut};

use super::Symbol;

/// The closed list of options, in the order of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKey {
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

const OPTION_NAMES: [(OptionKey, &str); 14] = [
    (OptionKey::Activation, "activation"),
    (OptionKey::AlphaVector, "alpha_vector"),
    (OptionKey::Aux, "aux"),
    (OptionKey::Bias, "bias"),
    (OptionKey::BiasSource, "bias_source"),
    (OptionKey::BiasType, "bias_type"),
    (OptionKey::Flags, "flags"),
    (OptionKey::Gradient, "gradient"),
    (OptionKey::ScaleA, "scale_a"),
    (OptionKey::ScaleB, "scale_b"),
    (OptionKey::ScaleC, "scale_c"),
    (OptionKey::ScaleD, "scale_d"),
    (OptionKey::SwizzleA, "swizzle_a"),
    (OptionKey::SwizzleB, "swizzle_b"),
];

impl OptionKey {
    pub fn all() -> impl Iterator<Item = Self> {
        OPTION_NAMES.into_iter().map(|(key, _)| key)
    }

    pub fn find(name: &str) -> Option<Self> {
        OPTION_NAMES.into_iter().find(|&(_, known)| known == name).map(|(key, _)| key)
    }

    pub fn is_scale(self) -> bool {
        matches!(self, Self::ScaleA | Self::ScaleB | Self::ScaleC | Self::ScaleD)
    }

    /// Whether it is only ever on or off.
    pub fn is_switch(self) -> bool {
        use OptionKey::*;
        matches!(self, AlphaVector | Aux | Bias | Gradient | SwizzleA | SwizzleB)
    }
}

/// The value of each option that is not at its default.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options([Option<Symbol>; OPTION_NAMES.len()]);

impl Options {
    /// The reverse of [`Options::word`].
    pub fn of(word: Option<Symbol>) -> Self {
        word.map_or_else(Self::default, |word| Self::of_words(word.as_str()))
    }

    /// Passes over whatever is no `name=value` word of an option.
    pub fn of_words(text: &str) -> Self {
        let mut options = Self::default();
        for (name, value) in text.split(' ').filter_map(|word| word.split_once('=')) {
            if let Some(key) = OptionKey::find(name) {
                options[key] = Symbol::new(value.as_bytes());
            }
        }
        options
    }

    pub fn has(&self, key: OptionKey) -> bool {
        self[key].is_some()
    }

    pub fn turn_on(&mut self, key: OptionKey) {
        self[key].get_or_insert(Symbol::ONE);
    }

    /// For a row-major call, whose A and B trade places.
    pub fn swap_inputs(&mut self) {
        self.0.swap(OptionKey::ScaleA as usize, OptionKey::ScaleB as usize);
    }

    pub fn word(mut self) -> Option<Symbol> {
        // hipBLASLt logs these two even without a bias.
        if !self.has(OptionKey::Bias) {
            (self[OptionKey::BiasSource], self[OptionKey::BiasType]) = (None, None);
        }
        let given =
            OPTION_NAMES.iter().zip(self.0).filter_map(|((_, name), value)| Some((name, value?)));
        let words: Vec<_> =
            given.map(|(name, value)| format!("{name}={}", value.as_str())).collect();
        (!words.is_empty()).then(|| Symbol::of_text(&words.join(" "))).flatten()
    }
}

impl Index<OptionKey> for Options {
    type Output = Option<Symbol>;

    fn index(&self, key: OptionKey) -> &Option<Symbol> {
        &self.0[key as usize]
    }
}

impl IndexMut<OptionKey> for Options {
    fn index_mut(&mut self, key: OptionKey) -> &mut Option<Symbol> {
        &mut self.0[key as usize]
    }
}
