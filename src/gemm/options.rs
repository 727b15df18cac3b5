//! The options of one call, packed into a small `Copy` value. They become text only for printing.

use std::num::NonZeroU32;

use super::{OptionKey, Symbol, Symbols};

/// The value of each option that is not at its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    values: [Option<OptionValue>; OptionKey::WITH_VALUES],
    /// A bit for each switch that is on, at the position of its key.
    switches: u32,
}

/// A number below 2^31, or a symbol. The lowest bit is set for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OptionValue(NonZeroU32);

impl OptionValue {
    /// A switch that is on, or a scale that is one scalar.
    pub const ONE: Self = Self::from_number(1);
    /// A scale that is a vector.
    pub const TWO: Self = Self::from_number(2);

    /// Parses a number or a [name](Symbols::intern_name). Digits with a leading zero are a name.
    pub fn parse(text: &[u8], symbols: &Symbols) -> Option<Self> {
        let is_canonical = matches!(text, [b'0'] | [b'1'..=b'9', ..]);
        match str::from_utf8(text).ok()?.parse::<i32>() {
            Ok(number) if is_canonical => Some(Self::from_number(number as u32)),
            _ => symbols.intern_name(text).map(Self::from),
        }
    }

    /// `None` from 2^31 on.
    pub fn new(number: u64) -> Option<Self> {
        i32::try_from(number).ok().map(|number| Self::from_number(number as u32))
    }

    const fn from_number(number: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(number << 1))
    }

    /// A number above 0 that no other value has.
    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    pub fn number(self) -> Option<u32> {
        (self.0.get() & 1 == 1).then_some(self.0.get() >> 1)
    }

    pub fn symbol(self) -> Option<Symbol> {
        Symbol::from_id(self.0.get() >> 1).filter(|_| self.number().is_none())
    }
}

impl From<Symbol> for OptionValue {
    fn from(symbol: Symbol) -> Self {
        Self(NonZeroU32::MIN.saturating_add(2 * symbol.id() - 1))
    }
}

impl Options {
    #[inline]
    pub fn get(&self, key: OptionKey) -> Option<OptionValue> {
        let switch = (self.switches >> key as u32 & 1 == 1).then_some(OptionValue::ONE);
        self.values.get(key as usize).copied().unwrap_or(switch)
    }

    /// Any value turns a switch on.
    #[inline]
    pub fn set(&mut self, key: OptionKey, value: Option<OptionValue>) {
        match self.values.get_mut(key as usize) {
            Some(stored) => *stored = value,
            None if value.is_some() => self.switches |= 1 << key as u32,
            None => self.switches &= !(1 << key as u32),
        }
    }

    pub fn has(&self, key: OptionKey) -> bool {
        self.get(key).is_some()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.to_bits().into_iter().fold(0, |any, word| any | word) == 0
    }

    pub fn number(&self, key: OptionKey) -> Option<u32> {
        self.get(key)?.number()
    }

    pub fn symbol(&self, key: OptionKey) -> Option<Symbol> {
        self.get(key)?.symbol()
    }

    /// Whether one of its values did not fit in the run's [`Symbols`].
    pub fn has_lost_name(&self) -> bool {
        self.values.contains(&Some(Symbol::LOST.into()))
    }

    /// The values and then the switches, two to a word.
    #[inline(always)]
    pub fn to_bits(self) -> [u64; 5] {
        let value = |i: usize| u64::from(self.values[i].map_or(0, OptionValue::to_bits));
        let [p, q, r, s] = [0, 2, 4, 6].map(|i| value(i) | value(i + 1) << 32);
        [p, q, r, s, value(8) | u64::from(self.switches) << 32]
    }

    /// Sets an option to 1, unless it already has a value.
    pub fn turn_on(&mut self, key: OptionKey) {
        self.set(key, self.get(key).or(Some(OptionValue::ONE)));
    }

    /// Swaps the scales of A and B, for a row-major call.
    pub fn swap_inputs(&mut self) {
        self.values.swap(OptionKey::ScaleA as usize, OptionKey::ScaleB as usize);
    }

    /// Drops the bias source and type if the bias is off. hipBLASLt logs them even then.
    pub fn normalised(mut self) -> Self {
        if !self.has(OptionKey::Bias) {
            self.set(OptionKey::BiasSource, None);
            self.set(OptionKey::BiasType, None);
        }
        self
    }

    /// The `name=value` words of the `options` column.
    pub fn text(&self, symbols: &Symbols) -> String {
        let word = |(key, name)| match self.symbol(key) {
            Some(symbol) => Some(format!("{name}={}", symbols.text(symbol))),
            None => Some(format!("{name}={}", self.number(key)?)),
        };
        OptionKey::NAMED.into_iter().filter_map(word).collect::<Vec<_>>().join(" ")
    }

    /// The inverse of [`Options::text`]. Fails for any text that it would not write.
    pub fn from_text(text: &str, symbols: &Symbols) -> Option<Self> {
        let mut options = Self::default();
        for word in text.split(' ') {
            let (name, value) = word.split_once('=')?;
            options.set(OptionKey::find(name)?, OptionValue::parse(value.as_bytes(), symbols));
        }
        let has_lost_name = options.has_lost_name();
        Some(options.normalised()).filter(|options| has_lost_name || options.text(symbols) == text)
    }
}
