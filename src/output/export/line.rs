//! Writes one problem as a command or as a YAML mapping, which hold the same values.

use std::borrow::Cow;
use std::io::Write as _;

use crate::gemm::{Scalar, Symbol, Transpose};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Command,
    Yaml,
}

pub struct BenchLine<'a> {
    pub style: Style,
    pub count: Option<u128>,
    pub text: &'a mut Vec<u8>,
}

/// A value that is written without `fmt`, which would take most of an export's time.
pub trait Value {
    fn write(self, text: &mut Vec<u8>);
}

impl Value for &str {
    fn write(self, text: &mut Vec<u8>) {
        text.extend_from_slice(self.as_bytes());
    }
}

impl Value for i64 {
    fn write(self, text: &mut Vec<u8>) {
        itoa::Buffer::new().format(self).write(text);
    }
}

impl Value for u32 {
    fn write(self, text: &mut Vec<u8>) {
        i64::from(self).write(text);
    }
}

/// Texts that follow each other.
impl<const N: usize> Value for [&str; N] {
    fn write(self, text: &mut Vec<u8>) {
        self.into_iter().for_each(|part| part.write(text));
    }
}

impl BenchLine<'_> {
    /// Starts the line with `command` or, in YAML, with the mapping's first `pair`.
    pub fn start(&mut self, command: impl Value, pair: impl Value) {
        if self.style == Style::Yaml {
            "- { ".write(self.text);
            return pair.write(self.text);
        }
        self.count.into_iter().for_each(|count| _ = write!(self.text, "{count:7} "));
        command.write(self.text);
    }

    pub fn end(self) {
        if self.style == Style::Yaml {
            [", call_count: ", itoa::Buffer::new().format(self.count.unwrap_or(1)), " }"]
                .write(self.text);
        }
        self.text.push(b'\n');
    }

    /// Writes `--key value`, or `key: value` in YAML.
    #[inline(always)]
    pub fn value(&mut self, key: impl Value, value: impl Value) {
        // In each branch the texts have a known length, which spares calls of `memcpy`.
        if self.style == Style::Command {
            " --".write(self.text);
            key.write(self.text);
            " ".write(self.text);
        } else {
            ", ".write(self.text);
            key.write(self.text);
            ": ".write(self.text);
        }
        value.write(self.text);
    }

    #[inline(always)]
    pub fn optional(&mut self, key: impl Value, value: Option<impl Value>) {
        if let Some(value) = value {
            self.value(key, value);
        }
    }

    #[inline(always)]
    pub fn name(&mut self, key: impl Value, name: Option<Symbol>) {
        self.optional(key, name.map(Symbol::built_in_text));
    }

    #[inline(always)]
    pub fn switch(&mut self, key: &str, is_on: bool) {
        match self.style {
            Style::Command if is_on => [" --", key].write(self.text),
            Style::Command => {}
            Style::Yaml => self.value(key, if is_on { "true" } else { "false" }),
        }
    }

    pub fn sizes(&mut self, sizes: [i64; 3]) {
        let keys = if self.style == Style::Command {
            [" -m ", " -n ", " -k "]
        } else {
            [", M: ", ", N: ", ", K: "]
        };
        for (key, size) in keys.into_iter().zip(sizes) {
            key.write(self.text);
            size.write(self.text);
        }
    }

    /// `option` is the command-line option's name without its final `A` or `B`.
    pub fn transposes(&mut self, option: &str, transposes: [Option<Transpose>; 2]) {
        let [a, b] = transposes.map(|trans| trans.unwrap_or(Transpose::N).symbol().built_in_text());
        match self.style {
            Style::Command => [" --", option, "A ", a, " --", option, "B ", b].write(self.text),
            // YAML 1.1 reads an unquoted N as false.
            Style::Yaml => [", transA: '", a, "', transB: '", b, "'"].write(self.text),
        }
    }

    pub fn scalar(&mut self, key: &str, scalar: Scalar) {
        let (real, imaginary) = scalar.parts();
        self.value(key, &*format_real(real, self.style));
        if imaginary != 0.0 {
            self.value([key, "i"], &*format_real(imaginary, self.style));
        }
    }
}

/// YAML 1.1 reads `1e+20` and `1.0e20` as strings: a float needs a point and a signed exponent.
fn format_real(real: f64, style: Style) -> Cow<'static, str> {
    if real == 0.0 || real == 1.0 {
        let spellings = if style == Style::Command { ["0", "1"] } else { ["0.0", "1.0"] };
        return spellings[real as usize].into();
    }
    let with_point = |digits: &str| match digits.contains('.') || style == Style::Command {
        true => digits.to_owned(),
        false => format!("{digits}.0"),
    };
    match format!("{real:e}").split_once('e') {
        Some((digits, exponent)) if real != 0.0 && !(1e-6..1e15).contains(&real.abs()) => {
            let sign = if exponent.starts_with('-') { "" } else { "+" };
            format!("{}e{sign}{exponent}", with_point(digits)).into()
        }
        _ => with_point(&real.to_string()).into(),
    }
}
