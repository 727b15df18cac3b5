//! Writes one problem as a command or as a YAML mapping, which hold the same values.

use std::fmt::Display;
use std::io::Write;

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

impl BenchLine<'_> {
    /// Starts the line with `command` or, in YAML, with the mapping's first `pair`.
    pub fn start(&mut self, command: impl Display, pair: impl Display) {
        _ = match (self.style, self.count) {
            (Style::Command, Some(count)) => write!(self.text, "{count:7} {command}"),
            (Style::Command, None) => write!(self.text, "{command}"),
            (Style::Yaml, _) => write!(self.text, "- {{ {pair}"),
        };
    }

    pub fn end(self) {
        _ = match self.style {
            Style::Command => writeln!(self.text),
            Style::Yaml => writeln!(self.text, ", call_count: {} }}", self.count.unwrap_or(1)),
        };
    }

    /// Writes `--key value`, or `key: value` in YAML.
    pub fn value(&mut self, key: &str, value: impl Display) {
        _ = match self.style {
            Style::Command => write!(self.text, " --{key} {value}"),
            Style::Yaml => write!(self.text, ", {key}: {value}"),
        };
    }

    pub fn optional(&mut self, key: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.value(key, value));
    }

    pub fn name(&mut self, key: &str, name: Option<Symbol>) {
        self.optional(key, name.map(Symbol::built_in_text));
    }

    pub fn switch(&mut self, key: &str, is_on: bool) {
        match self.style {
            Style::Command if is_on => _ = write!(self.text, " --{key}"),
            Style::Command => {}
            Style::Yaml => self.value(key, is_on),
        }
    }

    pub fn sizes(&mut self, [m, n, k]: [i64; 3]) {
        _ = match self.style {
            Style::Command => write!(self.text, " -m {m} -n {n} -k {k}"),
            Style::Yaml => write!(self.text, ", M: {m}, N: {n}, K: {k}"),
        };
    }

    /// `option` is the command-line option's name without its final `A` or `B`.
    pub fn transposes(&mut self, option: &str, transposes: [Option<Transpose>; 2]) {
        let [a, b] = transposes.map(|trans| trans.unwrap_or(Transpose::N).symbol().built_in_text());
        _ = match self.style {
            Style::Command => write!(self.text, " --{option}A {a} --{option}B {b}"),
            // YAML 1.1 reads an unquoted N as false.
            Style::Yaml => write!(self.text, ", transA: '{a}', transB: '{b}'"),
        };
    }

    pub fn scalar(&mut self, key: &str, scalar: Scalar) {
        let (real, imaginary) = scalar.parts();
        self.value(key, format_real(real, self.style));
        if imaginary != 0.0 {
            self.value(&format!("{key}i"), format_real(imaginary, self.style));
        }
    }
}

/// YAML 1.1 reads `1e+20` and `1.0e20` as strings: a float needs a point and a signed exponent.
fn format_real(real: f64, style: Style) -> String {
    let with_point = |digits: &str| match digits.contains('.') || style == Style::Command {
        true => digits.to_owned(),
        false => format!("{digits}.0"),
    };
    match format!("{real:e}").split_once('e') {
        Some((digits, exponent)) if real != 0.0 && !(1e-6..1e15).contains(&real.abs()) => {
            let sign = if exponent.starts_with('-') { "" } else { "+" };
            format!("{}e{sign}{exponent}", with_point(digits))
        }
        _ => with_point(&real.to_string()),
    }
}
