//! The string interner of one run: names that are not built in, and the names of the inputs.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use indexmap::IndexSet;

use super::Symbol;
use crate::text::{never_a_formula, printable};

/// Limits on the names interned from logs, so that memory does not grow with the input.
pub const MAX_NAMES: usize = 65_000;
pub const MAX_NAME_BYTES: usize = 4 << 20;

const _: () = assert!(Symbol::BUILT_IN_COUNT + MAX_NAMES <= u16::MAX as usize);

/// All the workers of a run share one table, and it is freed with the run's rows.
#[derive(Debug, Default)]
pub struct Symbols(RwLock<Texts>);

#[derive(Clone, Debug, Default)]
struct Texts {
    names: IndexSet<String>,
    name_bytes: usize,
    has_lost_kernel: bool,
    files: IndexSet<String>,
}

/// The name of an input, in the run's [`Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileIndex(pub u32);

/// Whether `text` is made of letters, digits and `_`, and so needs no quotes in any output.
pub fn is_name(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Symbols {
    /// The symbol for text from a log. Fails unless the text [is a name](is_name).
    pub fn intern_name(&self, text: &[u8]) -> Option<Symbol> {
        let interned = || Some(self.intern(str::from_utf8(text).ok()?));
        if is_name(text) { Symbol::built_in(text).or_else(interned) } else { None }
    }

    /// The symbol for a kernel's name, which may be any text. Control codes are escaped, and a name
    /// that a spreadsheet would evaluate gets a `'` before it. `None` once the table is full.
    pub fn intern_kernel(&self, name: &[u8]) -> Option<Symbol> {
        let name = never_a_formula(&printable(name.trim_ascii()));
        let symbol = self.intern(&name).known()?;
        if symbol == Symbol::LOST {
            self.0.write().unwrap_or_else(PoisonError::into_inner).has_lost_kernel = true;
            return None;
        }
        Some(symbol)
    }

    /// Whether the table had no room for some kernel's name.
    pub fn has_lost_kernel(&self) -> bool {
        self.read().has_lost_kernel
    }

    /// How many names the inputs have added.
    pub fn name_count(&self) -> usize {
        self.read().names.len()
    }

    /// The symbol for any text, or [`Symbol::LOST`] once the table is full.
    pub fn intern(&self, text: &str) -> Symbol {
        let symbol_at = |index| Symbol::from_index(Symbol::BUILT_IN_COUNT + index);
        let found = || self.read().names.get_index_of(text).map(symbol_at);
        Symbol::built_in(text.as_bytes()).or_else(found).unwrap_or_else(|| {
            let mut texts = self.0.write().unwrap_or_else(PoisonError::into_inner);
            let Texts { names, name_bytes, .. } = &mut *texts;
            let has_room = names.len() < MAX_NAMES && *name_bytes + text.len() <= MAX_NAME_BYTES;
            if has_room && names.insert(text.into()) {
                *name_bytes += text.len();
            }
            names.get_index_of(text).map_or(Symbol::LOST, symbol_at)
        })
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> Cow<'static, str> {
        match (symbol.id() as usize - 1).checked_sub(Symbol::BUILT_IN_COUNT) {
            Some(index) => self.read().names[index].clone().into(),
            None => symbol.built_in_text().into(),
        }
    }

    pub fn intern_file(&self, name: String) -> FileIndex {
        let mut texts = self.0.write().unwrap_or_else(PoisonError::into_inner);
        FileIndex(texts.files.insert_full(name).0 as u32)
    }

    pub fn file_name(&self, FileIndex(index): FileIndex) -> String {
        self.read().files[index as usize].clone()
    }

    fn read(&self) -> RwLockReadGuard<'_, Texts> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A separate table for another run, in which every existing symbol keeps its meaning.
impl Clone for Symbols {
    fn clone(&self) -> Self {
        Self(RwLock::new(self.read().clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_names_are_equal_symbols_until_the_table_is_full() {
        let symbols = Symbols::default();
        assert_eq!(symbols.intern("bf16_r"), Symbol::BF16_R);
        for number in (0..MAX_NAMES).chain([7]) {
            let name = format!("type{number}");
            assert_eq!(symbols.text(symbols.intern(&name)), name);
        }
        assert_eq!(symbols.intern("one_more"), Symbol::LOST);
        assert_eq!(Symbols::default().intern(&"x".repeat(MAX_NAME_BYTES + 1)), Symbol::LOST);
    }

    #[test]
    fn a_kernel_name_stays_text_on_a_terminal_and_in_a_spreadsheet() {
        let symbols = Symbols::default();
        let shown = |name: &str| symbols.intern_kernel(name.as_bytes()).map(|it| symbols.text(it));
        assert_eq!(shown(" gemm<a, b>(c) ").unwrap(), "gemm<a, b>(c)");
        assert_eq!(shown("=1+1\x1b[2J").unwrap(), "'=1+1\\x1b[2J");
        assert_eq!(shown(""), None);
    }

    #[test]
    fn text_that_would_need_quoting_is_no_name() {
        for text in ["", "a,b", "=1+1", "-x", "a b", "\"", "é"] {
            assert_eq!(Symbols::default().intern_name(text.as_bytes()), None, "{text}");
        }
    }
}
