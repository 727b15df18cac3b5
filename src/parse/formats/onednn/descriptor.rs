//! oneDNN's memory descriptors, such as `wei:bf16::blocked:ba:1x64:f0`.

use bstr::ByteSlice;

use crate::gemm::{Symbol, Symbols};
use crate::parse::Damage;
use crate::parse::syntax::value;

/// oneDNN's limit on the dimensions of a tensor.
pub const MAX_RANK: usize = 12;

/// A number for each dimension of a tensor.
#[derive(Clone, Copy, Default)]
pub struct Extents {
    values: [i64; MAX_RANK],
    rank: usize,
}

#[derive(Clone, Copy)]
pub struct Descriptor<'a> {
    pub data_type: Symbol,
    /// `blocked` for a dense tensor.
    kind: &'a [u8],
    /// The dimensions from the outermost in, or the encoding of a sparse tensor.
    tag: &'a [u8],
    /// Empty unless the tensor is padded, or before version 3.2.
    pub strides: &'a [u8],
    pub grouping: Option<Grouping>,
}

/// How a tensor holds the matrices of several products, which share out one of its dimensions.
#[derive(Clone, Copy)]
pub struct Grouping {
    shares_out_columns: bool,
    pub count: Option<i64>,
}

pub struct Descriptors<'a> {
    pub src: Descriptor<'a>,
    pub wei: Descriptor<'a>,
    pub dst: Descriptor<'a>,
    pub bias_type: Option<Symbol>,
}

impl Extents {
    /// Parses numbers that are joined by `x`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut extents = Self::default();
        for digits in text.split(|&byte| byte == b'x') {
            *extents.values.get_mut(extents.rank)? = value::natural(digits)?;
            extents.rank += 1;
        }
        Some(extents)
    }

    pub fn from_fn(rank: usize, value: impl Fn(usize) -> i64) -> Self {
        Self { values: std::array::from_fn(|dim| if dim < rank { value(dim) } else { 0 }), rank }
    }
}

impl std::ops::Deref for Extents {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
        &self.values[..self.rank]
    }
}

impl<'a> Descriptors<'a> {
    pub fn parse(text: &'a [u8], symbols: &Symbols) -> Result<Self, Damage> {
        const NAMES: [&str; 4] = ["src", "wei", "dst", "bia"];
        let mut found = [None; NAMES.len()];
        for word in text.split(|&byte| byte == b' ') {
            let word = word.strip_prefix(b"diff_").unwrap_or(word);
            let Some((name, [b':' | b'_', rest @ ..])) = word.split_at_checked(3) else { continue };
            let Some(index) = NAMES.iter().position(|it| it.as_bytes() == name) else { continue };
            let bad = || Damage::bad_value(NAMES[index], rest, "a type and a layout");
            if found[index].replace(Descriptor::parse(rest, symbols).ok_or_else(bad)?).is_some() {
                return Err(Damage::Repeated(NAMES[index]));
            }
        }
        let [src, wei, dst] =
            [0, 1, 2].map(|index| found[index].ok_or(Damage::Missing(NAMES[index])));
        let bias_type = found[3].and_then(|bias| bias.data_type.known());
        Ok(Self { src: src?, wei: wei?, dst: dst?, bias_type })
    }

    /// A product with a sparse matrix is no GEMM.
    pub fn is_sparse(&self) -> bool {
        [self.src, self.wei]
            .iter()
            .any(|it| it.kind == b"sparse" && it.grouping.is_none() && it.tag != b"packed")
    }
}

impl<'a> Descriptor<'a> {
    /// Parses `TYPE:FLAGS:KIND:TAG[:STRIDES]:EXTRA`, or `TYPE:FLAGS:sparse:grouped:DIM:COUNT:…`.
    fn parse(text: &'a [u8], symbols: &Symbols) -> Option<Self> {
        let mut parts = text.split(|&byte| byte == b':');
        let data_type = match parts.next()? {
            b"undef" => Symbol::UNKNOWN,
            b"f32" => Symbol::F32_R,
            b"bf16" => Symbol::BF16_R,
            b"f8_e4m3" => Symbol::F8_R,
            b"f8_e5m2" => Symbol::BF8_R,
            b"f4_e2m1" => Symbol::F4_R,
            b"s4" => Symbol::I4_R,
            b"u4" => symbols.intern("u4_r"),
            name => value::usual_type(name).or_else(|| symbols.intern_name(name))?,
        };
        let (kind, tag, next) = (parts.nth(1)?, parts.next()?, parts.next()?);
        let grouping = (kind == b"sparse" && text.contains_str("grouped")).then(|| Grouping {
            shares_out_columns: next == b"1",
            count: parts.next().and_then(value::natural),
        });
        let strides = if next.starts_with(b"f") || grouping.is_some() { b"" } else { next };
        Some(Self { data_type, kind, tag, strides, grouping })
    }

    /// The dimensions from the outermost in. `None` for a packed tensor, which has no strides.
    pub fn order(&self) -> Option<&'a [u8]> {
        let is_plain = !self.tag.is_empty() && self.tag.iter().all(u8::is_ascii_lowercase);
        match self.grouping {
            // Each group is contiguous, so the dimension that is shared out is the outer one.
            Some(grouping) => Some(if grouping.shares_out_columns { b"ba" } else { b"ab" }),
            None => (self.kind == b"blocked" && is_plain).then_some(self.tag),
        }
    }

    /// The stride of each dimension, for a tensor of these sizes that is not packed.
    pub fn strides(&self, order: &[u8], sizes: &[i64]) -> Option<Extents> {
        let (mut strides, mut elements) = (Extents::from_fn(sizes.len(), |_| -1), 1_i64);
        for dim in order.iter().rev().map(|letter| usize::from(letter - b'a')) {
            *strides.values.get_mut(dim)? = elements;
            elements = elements.checked_mul(*sizes.get(dim)?)?;
        }
        let is_each_once = order.len() == sizes.len() && !strides.contains(&-1);
        let logged = self.strides.first().is_some_and(u8::is_ascii_digit);
        let strides = if logged { Extents::parse(self.strides)? } else { strides };
        (is_each_once && strides.len() == sizes.len()).then_some(strides)
    }
}
