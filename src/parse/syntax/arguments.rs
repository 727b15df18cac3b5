//! Collects a record's values field by field, and builds a [`Gemm`] from them.

use super::{Field, field_named, value};
use crate::gemm::{
    Dim, Dims, Fp8, Gemm, Int, Options, Scalar, Source, SourceDetail, SourceKind, Symbol, Symbols,
    Transpose, Validity,
};
use crate::parse::{Damage, Role, Slot};

const SIZES: [(Dim, &str); 3] = [(Dim::M, "M"), (Dim::N, "N"), (Dim::K, "K")];

/// Whether `api` is an `_ex` function, which takes a type for each matrix and a compute type.
pub fn is_ex(api: Symbol) -> bool {
    matches!(
        api,
        Symbol::GEMM_EX
            | Symbol::GEMM_BATCHED_EX
            | Symbol::GEMM_STRIDED_BATCHED_EX
            | Symbol::GEMM_EX3
            | Symbol::GEMM_BATCHED_EX3
            | Symbol::GEMM_STRIDED_BATCHED_EX3
            | Symbol::GEMM_EXT2
    )
}

#[derive(Clone)]
pub struct Arguments<'a> {
    pub symbols: &'a Symbols,
    pub dims: Dims,
    pub precision: Option<Symbol>,
    pub transposes: [Option<Transpose>; 2],
    pub types: [Option<Symbol>; 4],
    pub fp8: Option<Fp8>,
    pub compute_type: Option<Symbol>,
    pub composite_type: Option<Symbol>,
    /// The real and imaginary parts of alpha and of beta.
    pub scalars: [(Option<f64>, f64); 2],
    pub row_strides: [Option<Int>; 4],
    pub column_strides: [Option<Int>; 4],
    pub options: Options,
    pub count: Option<u64>,
    /// Whether the batch is an array of pointers, for which logged strides mean nothing.
    pub is_pointer_array: bool,
    /// Whether a leading dimension that is too small raises no doubt: in a hand-written record, or from
    /// a library that checks a call before it logs it.
    pub is_never_doubtful: bool,
}

impl<'a> Arguments<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self {
            symbols,
            dims: Dims::default(),
            precision: None,
            transposes: [None; 2],
            types: [None; 4],
            fp8: None,
            compute_type: None,
            composite_type: None,
            scalars: [(None, 0.0); 2],
            row_strides: [None; 4],
            column_strides: [None; 4],
            options: Options::default(),
            count: None,
            is_pointer_array: false,
            is_never_doubtful: false,
        }
    }

    /// Parses and stores a field's value. `name` is what a damage message calls the field.
    #[inline(always)]
    pub fn set(&mut self, field: Field, name: &'static str, text: &[u8]) -> Result<(), Damage> {
        match field {
            Field::Dim(dim) if let Some(size) = value::size(text) => self.dims[dim] = size,
            _ => return self.set_any(field, name, text),
        }
        Ok(())
    }

    fn set_any(&mut self, field: Field, name: &'static str, text: &[u8]) -> Result<(), Damage> {
        let bad = |wanted| Damage::bad_value(name, text, wanted);
        let size = || value::size(text).ok_or_else(|| bad("a 64-bit whole number"));
        let data_type =
            |text| value::data_type(text, self.symbols).ok_or_else(|| bad("the name of a type"));
        let transpose = || value::transpose(text).ok_or_else(|| bad("N, T or C"));
        match field {
            Field::Function => {}
            Field::Dim(dim) => self.dims[dim] = size()?,
            Field::RowStride(matrix) => self.row_strides[matrix] = Some(size()?),
            Field::ColumnStride(matrix) => self.column_strides[matrix] = Some(size()?),
            Field::Kernel => _ = size()?,
            Field::Transpose(matrix) => self.transposes[matrix] = Some(transpose()?),
            Field::Precision if !text.iter().any(u8::is_ascii_uppercase) => {
                self.precision = Some(data_type(text)?)
            }
            Field::Precision => self.precision = Some(data_type(&text.to_ascii_lowercase())?),
            Field::Type(matrix) => self.types[matrix] = Some(data_type(text)?),
            Field::ComputeType => self.compute_type = Some(data_type(text)?),
            Field::CompositeType => {
                self.composite_type =
                    Some(data_type(text)?).filter(|&name| name != Symbol::INVALID);
            }
            Field::Scalar(which) => {
                let (real, imaginary) = value::complex(text).ok_or_else(|| bad("a number"))?;
                self.scalars[which] = (Some(real), imaginary.unwrap_or(self.scalars[which].1));
            }
            Field::Imaginary(which) => {
                self.scalars[which].1 = value::real(text).ok_or_else(|| bad("a number"))?
            }
            Field::Option(key) => self
                .options
                .set_logged(key, text, self.symbols)
                .ok_or_else(|| bad("a known setting"))?,
            Field::BatchMode => self.is_pointer_array = text == b"1",
            Field::Count => {
                self.count = Some(value::parsed(text).ok_or_else(|| bad("a number of calls"))?)
            }
        }
        Ok(())
    }

    /// Like [`Arguments::set`], but finds the field by name, and rejects a repeated [`Dim`].
    /// Returns the field, or `None` for an unknown name.
    pub fn set_named(&mut self, name: &[u8], text: &[u8]) -> Result<Option<Field>, Damage> {
        let Some((field, name)) = field_named(name) else { return Ok(None) };
        if matches!(field, Field::Dim(dim) if self.dims[dim] != Int::ABSENT) {
            return Err(Damage::Repeated(name));
        }
        self.set(field, name, text).map(|()| Some(field))
    }

    /// Removes the slots of strides that the call turned out not to have.
    pub fn drop_unused_slots(&self, slots: &mut Vec<Slot>) {
        let is_stride =
            |slot: &Slot| matches!(slot.role, Role::Dim(dim) if Dim::STRIDES.contains(&dim));
        slots.retain(|slot| !(self.is_pointer_array && is_stride(slot)));
    }

    /// Applies a bench program's defaults to missing values: no transposes, and `precision`.
    pub fn apply_defaults(&mut self, precision: Symbol) {
        self.precision.get_or_insert(precision);
        self.transposes = self.transposes.map(|letter| letter.or(Some(Transpose::N)));
    }

    pub fn check_sizes(&self) -> Result<(), Damage> {
        let missing = SIZES.into_iter().find(|&(dim, _)| self.dims[dim].get().is_none());
        missing.map_or(Ok(()), |(_, name)| Err(Damage::Missing(name)))
    }

    pub fn has_any_size(&self) -> bool {
        SIZES.into_iter().any(|(dim, _)| self.dims[dim] != Int::ABSENT)
    }

    /// Whether `last`, the record's final value, may have lost digits. Only ldc can be checked,
    /// since it is never below M; any other size is suspect.
    pub fn may_be_cut(&self, last: Dim) -> bool {
        last != Dim::Ldc || self.dims[Dim::Ldc].get() < self.dims[Dim::M].get()
    }

    /// Builds the call. Matrices without a type of their own get `precision`.
    pub fn gemm(&self, source: Source, api: Symbol) -> Gemm {
        let [alpha, beta] = self.scalars.map(|(real, imaginary)| {
            real.map_or(Scalar::UNKNOWN, |real| Scalar::new(real, imaginary))
        });
        let mut dims = self.dims;
        if self.is_pointer_array {
            Dim::STRIDES.into_iter().for_each(|stride| dims[stride] = Int::ABSENT);
        }
        let is_sound = self.is_never_doubtful
            || matches!(source.kind(), SourceKind::Table | SourceKind::Results);
        Gemm {
            api: Some(api),
            trans_a: self.transposes[0],
            trans_b: self.transposes[1],
            dims,
            types: self.types.map(|name| name.or(self.precision)),
            fp8: self.fp8,
            compute_type: self.composite_type.or(self.compute_type),
            alpha,
            beta,
            options: self.options.normalised(),
            source,
            label: Symbol::of_source(source),
            kernel: None,
            detail: SourceDetail::None,
            validity: if is_sound { Validity::Sound } else { Validity::Unchecked },
            count: self.count.unwrap_or(u64::from(source.kind() != SourceKind::Results)),
            nanoseconds: Int::UNKNOWN,
        }
    }
}
