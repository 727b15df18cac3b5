//! A call being fitted to a target, and the fitting steps that the targets share.

use std::hint::select_unpredictable;

use crate::gemm::{Dim, Fp8, Gemm, Int, OptionKey, OptionValue, Scalar, Source, Symbol, Transpose};
use crate::output::Caveat;
use crate::tally::CaveatSet;

pub struct ExportProblem<'a> {
    pub logged: &'a Gemm,
    /// The call to write. Its transposes, sizes, leading dimensions and types are always set.
    pub call: &'a mut Gemm,
    pub caveats: CaveatSet,
}

impl<'a> ExportProblem<'a> {
    /// `call` is a copy of `logged`. The FP8 encoding is `fp8`, or else the one that the input states.
    #[inline(always)]
    pub fn new(logged: &'a Gemm, call: &'a mut Gemm, fp8: Option<Fp8>) -> Self {
        (call.source, call.label, call.kernel) = (Source::default(), Symbol::UNKNOWN, None);
        (call.detail, call.fp8) = (Default::default(), fp8.or(logged.fp8));
        Self { logged, call, caveats: CaveatSet::NONE }
    }

    /// Fills in what every target needs. Fails for a call that none can take.
    #[inline(always)]
    pub fn complete(&mut self) -> Result<(), Caveat> {
        if self.logged.is_grouped() {
            return Err(Caveat::Grouped);
        } else if self.logged.is_doubtful() {
            return Err(Caveat::Doubtful);
        }
        // Every call is fitted, and not only every problem, so the usual ones skip what they can.
        if self.has_usual_types() {
            self.call.fp8 = None;
        } else {
            self.complete_types()?;
        }
        self.complete_compute_type();
        let dims = &mut self.call.dims;
        for (dim, default) in [(Dim::Batch, Int::ONE), (Dim::Ldd, dims[Dim::Ldc])] {
            dims[dim] = select_unpredictable(dims[dim] == Int::ABSENT, default, dims[dim]);
        }
        if self.has_usual_sizes() { Ok(()) } else { self.complete_sizes() }
    }

    /// Whether all four types are given, and none is FP8 or rare.
    #[inline(always)]
    fn has_usual_types(&self) -> bool {
        let is_usual = |name| matches!(name, Some(Symbol::F16_R | Symbol::BF16_R | Symbol::F32_R));
        self.call.types.into_iter().fold(true, |all, name| all & is_usual(name))
    }

    /// Whether the sizes and leading dimensions are known, valid and far from an overflow.
    #[inline(always)]
    fn has_usual_sizes(&self) -> bool {
        let Gemm { dims, trans_a, trans_b, .. } = &*self.call;
        let sizes = [Dim::M, Dim::N, Dim::K, Dim::Batch].iter().chain(&Dim::LDS);
        let bits = sizes.fold(0, |any, &dim| any | dims[dim].to_bits().wrapping_sub(1));
        bits >> 31 == 0
            && trans_a.and(*trans_b).is_some()
            && !dims.may_have_short_leading_dimension(self.call.row_dims())
    }

    #[inline(always)]
    pub fn flag(&mut self, caveat: Caveat, applies: bool) {
        self.caveats |= if applies { caveat.into() } else { CaveatSet::NONE };
    }

    fn complete_types(&mut self) -> Result<(), Caveat> {
        let logged = self.call.types.map(|name| name.and_then(Symbol::known));
        let a = logged[0].ok_or(Caveat::NoType)?;
        let usual_output = match Fp8::split(a).0 {
            Symbol::I8_R => Some(Symbol::I32_R),
            // aiter logs no output type for its scaled kernels.
            name if is_narrow_float(name) && self.logged.is_from_aiter() => Some(Symbol::BF16_R),
            name => Some(name).filter(|&name| !is_narrow_float(name)),
        };
        let c = logged[2].or(logged[3]).or(usual_output).ok_or(Caveat::NoType)?;
        let types = [a, logged[1].unwrap_or(a), c, logged[3].unwrap_or(c)].map(Fp8::split);
        self.flag(Caveat::Assumed, logged.contains(&None));
        self.call.types = types.map(|(name, _)| Some(name));
        let flavour = self.call.fp8.or(types.iter().find_map(|&(_, flavour)| flavour));
        self.call.fp8 = if types.iter().any(|&(name, _)| is_fp8(name)) { flavour } else { None };
        Ok(())
    }

    #[inline(always)]
    fn complete_compute_type(&mut self) {
        // A plain GEMM function has no compute type argument, and computes in A's type.
        let implied = if is_plain(self.call.api) { self.call.types[0] } else { None };
        self.call.compute_type = Some(match self.call.compute_type.or(implied) {
            Some(Symbol::F32_C) => Symbol::F32_R,
            Some(Symbol::F64_C) => Symbol::F64_R,
            name => name.unwrap_or(Symbol::UNKNOWN),
        });
    }

    fn complete_sizes(&mut self) -> Result<(), Caveat> {
        let call = &*self.call;
        if call.trans_a.and(call.trans_b).and(call.dims[Dim::Batch].get()).is_none() {
            return Err(Caveat::NoLayout);
        } else if [Dim::M, Dim::N, Dim::K, Dim::Batch].iter().any(|&dim| size(call, dim) <= 0) {
            return Err(Caveat::EmptySize);
        }
        for (matrix, ld) in Dim::LDS.into_iter().enumerate() {
            let (logged, (rows, columns)) = (self.call.dims[ld].get(), stored(self.call, matrix));
            self.flag(Caveat::Assumed, logged.is_none());
            // The bench tools themselves raise a leading dimension that is too small.
            self.flag(Caveat::Invalid, logged.is_some_and(|ld| ld < rows));
            self.set(ld, logged.filter(|&ld| ld > 0).unwrap_or(rows));
            size(self.call, ld).max(rows).checked_mul(columns).ok_or(Caveat::TooLarge)?;
        }
        Ok(())
    }

    pub fn set(&mut self, dim: Dim, value: i64) {
        self.call.dims[dim] = Int::from_bits(value as u64);
    }

    /// Turns conjugate transposes of real matrices into plain transposes.
    pub fn drop_real_conjugates(&mut self) {
        if !is_complex(self.call) {
            for trans in [&mut self.call.trans_a, &mut self.call.trans_b] {
                *trans = trans.map(Transpose::of_real);
            }
        }
    }

    /// Sets the compute type to the usual one for A's type, unless it is one of `others`.
    pub fn limit_compute_type(&mut self, others: &[Symbol]) {
        let usual = match types(self.call)[0] {
            Symbol::F64_R | Symbol::F64_C => Symbol::F64_R,
            Symbol::I8_R => Symbol::I32_R,
            _ => Symbol::F32_R,
        };
        match self.call.compute_type {
            Some(name) if others.contains(&name) => return,
            None | Some(Symbol::UNKNOWN) => self.flag(Caveat::Assumed, true),
            Some(name) => self.flag(Caveat::ComputeType, name != usual && name != Symbol::F32),
        }
        self.call.compute_type = Some(usual);
    }

    /// Drops each option that the target does not take with its value, and flags a caveat.
    pub fn limit_options(&mut self, takes: impl Fn(OptionKey, OptionValue) -> bool) {
        if self.call.options.is_empty() {
            return;
        }
        for key in OptionKey::all() {
            if self.call.options.get(key).is_some_and(|value| !takes(key, value)) {
                self.call.options.set(key, None);
                self.flag(Caveat::Options, true);
            }
        }
    }

    #[inline(always)]
    pub fn complete_scalars(&mut self) {
        if [self.call.alpha, self.call.beta] != [Scalar::new(1.0, 0.0), Scalar::new(0.0, 0.0)] {
            self.complete_unusual_scalars();
        }
    }

    fn complete_unusual_scalars(&mut self) {
        let is_complex = is_complex(self.call);
        [self.call.alpha, self.call.beta] =
            [(self.call.alpha, 1.0), (self.call.beta, 0.0)].map(|(scalar, usual)| {
                let (real, imaginary) = scalar.parts();
                let is_valid =
                    real.is_finite() && imaginary.is_finite() && (is_complex || imaginary == 0.0);
                let caveat = if scalar.is_known() { Caveat::Invalid } else { Caveat::Assumed };
                self.flag(caveat, !is_valid);
                match scalar {
                    _ if is_valid => scalar,
                    // Any value but 0 and 1 costs the same.
                    Scalar::OTHER => Scalar::new(2.0, 0.0),
                    _ => Scalar::new(usual, 0.0),
                }
            });
    }

    /// Fills in missing and negative strides, with dense ones by default.
    #[inline(always)]
    pub fn complete_strides(&mut self) {
        let bits =
            Dim::STRIDES.iter().fold(0, |any, &stride| any | self.call.dims[stride].to_bits());
        // `Int::ABSENT` and `Int::UNKNOWN` are negative too.
        if bits.cast_signed() < 0 {
            self.complete_missing_strides();
        }
    }

    fn complete_missing_strides(&mut self) {
        let dims = &mut self.call.dims;
        if dims[Dim::StrideD] == Int::ABSENT && dims[Dim::Ldd] == dims[Dim::Ldc] {
            dims[Dim::StrideD] = dims[Dim::StrideC];
        }
        let is_batch = size(self.call, Dim::Batch) > 1;
        for (matrix, stride) in Dim::STRIDES.into_iter().enumerate() {
            let logged = self.call.dims[stride].get();
            self.flag(Caveat::Assumed, is_batch && logged.is_none());
            self.flag(Caveat::Invalid, is_batch && logged.is_some_and(|stride| stride < 0));
            let dense = dense_stride(self.call, matrix);
            self.set(stride, logged.filter(|&stride| stride >= 0).unwrap_or(dense));
        }
    }

    pub fn drop_strides(&mut self) {
        Dim::STRIDES.into_iter().for_each(|stride| self.call.dims[stride] = Int::ABSENT);
    }

    /// Drops alpha, beta and the strides, and flags a caveat if they were not the defaults.
    pub fn drop_scalars_and_strides(&mut self) {
        let call = *self.call;
        let is_usual = |scalar, usual| [Scalar::UNKNOWN, Scalar::new(usual, 0.0)].contains(&scalar);
        let is_sparse = |matrix| compare_stride(&call, matrix).is_ne();
        self.flag(Caveat::NoField, !is_usual(call.alpha, 1.0) || !is_usual(call.beta, 0.0));
        self.flag(Caveat::NoField, size(&call, Dim::Batch) > 1 && (0..4).any(is_sparse));
        (self.call.alpha, self.call.beta) = (Scalar::UNKNOWN, Scalar::UNKNOWN);
        self.drop_strides();
    }
}

#[inline(always)]
pub fn size(call: &Gemm, dim: Dim) -> i64 {
    call.dims[dim].get().unwrap_or(0)
}

pub fn mnk(call: &Gemm) -> [i64; 3] {
    [Dim::M, Dim::N, Dim::K].map(|dim| size(call, dim))
}

pub fn types(call: &Gemm) -> [Symbol; 4] {
    call.types.map(|name| name.unwrap_or(Symbol::UNKNOWN))
}

/// The rows and columns of matrix A, B, C or D as it is stored.
#[inline(always)]
pub fn stored(call: &Gemm, matrix: usize) -> (i64, i64) {
    let [m, n, k] = mnk(call);
    match matrix {
        0 if call.trans_a == Some(Transpose::N) => (m, k),
        0 => (k, m),
        1 if call.trans_b == Some(Transpose::N) => (k, n),
        1 => (n, k),
        _ => (m, n),
    }
}

#[inline(always)]
fn dense_stride(call: &Gemm, matrix: usize) -> i64 {
    let (rows, columns) = stored(call, matrix);
    size(call, Dim::LDS[matrix]).max(rows).saturating_mul(columns)
}

/// Compares a matrix's stride with its dense stride. A missing stride counts as dense.
fn compare_stride(call: &Gemm, matrix: usize) -> std::cmp::Ordering {
    let dense = dense_stride(call, matrix);
    call.dims[Dim::STRIDES[matrix]].get().unwrap_or(dense).cmp(&dense)
}

/// Whether any of these matrices has a batch stride below its dense stride.
pub fn overlaps(call: &Gemm, mut matrices: std::ops::Range<usize>) -> bool {
    size(call, Dim::Batch) > 1 && matrices.any(|matrix| compare_stride(call, matrix).is_lt())
}

/// Whether `api` is a GEMM function without `_ex`, which has one type for all matrices.
pub fn is_plain(api: Option<Symbol>) -> bool {
    matches!(api, Some(Symbol::GEMM | Symbol::GEMM_BATCHED | Symbol::GEMM_STRIDED_BATCHED))
}

pub fn has_plain_bias(call: &Gemm) -> bool {
    !call.options.has(OptionKey::Gradient) && !call.options.has(OptionKey::BiasSource)
}

pub fn is_complex(call: &Gemm) -> bool {
    matches!(types(call)[0], Symbol::F32_C | Symbol::F64_C)
}

pub fn is_half(name: Symbol) -> bool {
    matches!(name, Symbol::F16_R | Symbol::BF16_R)
}

/// Whether a GEMM with FP8 matrices can also have a matrix of this type.
pub fn mixes_with_fp8(name: Symbol) -> bool {
    is_fp8(name) || is_half(name) || name == Symbol::F32_R
}

pub fn is_fp8(name: Symbol) -> bool {
    matches!(name, Symbol::F8_R | Symbol::BF8_R)
}

pub fn is_narrow_float(name: Symbol) -> bool {
    is_fp8(name) || matches!(name, Symbol::F6_R | Symbol::BF6_R | Symbol::F4_R)
}

pub fn is_one_of(value: OptionValue, names: &[Symbol]) -> bool {
    value.symbol().is_some_and(|name| names.contains(&name))
}
