//! A call's attributes: the fields that are neither its dims nor its [names](Gemm::names).
//!
//! A log has few distinct attrs however many problems it has, so the tally stores each once.

use std::hash::{Hash, Hasher};

use super::{
    Cell, Dims, Fp8, Gemm, Int, NameField, Options, Scalar, Source, SourceDetail, Symbol,
    Transpose, Validity,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attrs {
    pub types: [Option<Symbol>; 4],
    pub alpha: Scalar,
    pub beta: Scalar,
    pub options: Options,
    label: Symbol,
    kernel: Option<Symbol>,
    detail: SourceDetail,
    source: Source,
    fp8: Option<Fp8>,
    validity: Validity,
}

/// An attribute that a column shows.
#[derive(Clone, Copy)]
pub enum Attr {
    /// The element type of matrix 0 to 3, which are A to D.
    Type(usize),
    Alpha,
    Beta,
    Options,
    Label,
    Kernel,
}

impl Attrs {
    pub const WORDS: usize = 12;
    #[inline(always)]
    pub fn of(call: &Gemm) -> Self {
        let Gemm {
            types, alpha, beta, options, label, kernel, detail, source, fp8, validity, ..
        } = *call;
        Self { types, alpha, beta, options, label, kernel, detail, source, fp8, validity }
    }

    /// One untimed call with these attributes. The struct literal lists every field of [`Gemm`], so
    /// that a new field cannot be left out of the tally's keys by mistake.
    pub fn to_call(self, dims: Dims, names: [Option<Symbol>; NameField::COUNT]) -> Gemm {
        let Self { types, alpha, beta, options, label, kernel, detail, source, fp8, validity } =
            self;
        let [trans_a, trans_b, api, compute_type] = names;
        Gemm {
            api,
            trans_a: trans_a.and_then(Transpose::from_symbol),
            trans_b: trans_b.and_then(Transpose::from_symbol),
            dims,
            types,
            fp8,
            compute_type,
            alpha,
            beta,
            options,
            source,
            label,
            kernel,
            detail,
            validity,
            count: 1,
            nanoseconds: Int::UNKNOWN,
        }
    }

    #[inline(always)]
    pub fn cell(&self, attr: Attr) -> Cell {
        match attr {
            Attr::Type(matrix) => self.types[matrix].into(),
            Attr::Alpha => self.alpha.into(),
            Attr::Beta => self.beta.into(),
            Attr::Options if self.options.is_empty() => Cell::Empty,
            Attr::Options => Cell::Options(self.options),
            Attr::Label => Cell::Symbol(self.label),
            Attr::Kernel => self.kernel.into(),
        }
    }

    /// All fields as integers, which compare and hash without a branch for each field.
    #[inline(always)]
    pub fn words(&self) -> [u64; Self::WORDS] {
        let Self { types, alpha, beta, options, label, kernel, detail, source, fp8, validity } =
            *self;
        let [a, b, c, d] = types.map(|name| u64::from(name.map_or(0, Symbol::id)));
        let ([alpha, alpha_i], [beta, beta_i]) = (alpha.to_bits(), beta.to_bits());
        let (fp8, [p, q, r, s, t]) = (fp8.map_or(2, |it| it as u64), options.to_bits());
        let names = u64::from(kernel.map_or(0, Symbol::id)) | u64::from(label.id()) << 16;
        let rest = names | (source as u64) << 32 | fp8 << 40 | (validity as u64) << 48;
        [
            a | b << 16 | c << 32 | d << 48,
            alpha,
            alpha_i,
            beta,
            beta_i,
            p,
            q,
            r,
            s,
            t,
            rest,
            detail.to_bits(),
        ]
    }

    /// A copy with only the `shown` attributes. Two copies are equal if their shown cells are.
    pub fn only(&self, shown: &[Attr]) -> Self {
        let mut kept = Self {
            types: [None; 4],
            alpha: Scalar::UNKNOWN,
            beta: Scalar::UNKNOWN,
            options: Options::default(),
            label: Symbol::UNKNOWN,
            kernel: None,
            detail: SourceDetail::None,
            source: Source::default(),
            fp8: None,
            validity: Validity::Sound,
        };
        for &attr in shown.iter().filter(|&&attr| self.cell(attr) != Cell::Empty) {
            match attr {
                Attr::Type(matrix) => kept.types[matrix] = self.types[matrix],
                Attr::Alpha => kept.alpha = self.alpha,
                Attr::Beta => kept.beta = self.beta,
                Attr::Options => kept.options = self.options,
                Attr::Label => kept.label = self.label,
                Attr::Kernel => kept.kernel = self.kernel,
            }
        }
        kept
    }
}

impl Hash for Attrs {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for &[low, high] in self.words().as_chunks().0 {
            hasher.write_u128(u128::from(high) << 64 | u128::from(low));
        }
    }
}

/// A derived hash would take a round for each of thirty fields.
impl Hash for Gemm {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for &[low, high] in self.dims.0.as_chunks().0 {
            hasher.write_u128(u128::from(high.to_bits()) << 64 | u128::from(low.to_bits()));
        }
        Attrs::of(self).hash(hasher);
        let names = self
            .names()
            .into_iter()
            .fold(0, |all, name| all << 16 | u64::from(name.map_or(0, Symbol::id)));
        hasher.write_u128(
            u128::from(names) << 64 | u128::from(self.count ^ self.nanoseconds.to_bits()),
        );
    }
}
