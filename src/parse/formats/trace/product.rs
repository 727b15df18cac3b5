//! A product of two tensors, X·W, and the column-major BLAS call that PyTorch makes for it.

use super::arguments::Tensor;
use crate::gemm::{Dim, Gemm, Int, OptionKey, OptionValue, Options, Scalar};
use crate::gemm::{Dims, Source, Symbol, Transpose};

/// Why an operator's arguments describe no product, as the end of a sentence about them.
pub type Misfit = &'static str;

pub const MISSING: Misfit = "an operand is missing, or has the wrong number of dimensions";
const TOO_LARGE: Misfit = "a size is too large";

#[derive(Clone, Debug)]
pub struct Product {
    /// Each is a matrix, or a batch of them.
    pub x: Tensor,
    pub w: Tensor,
    /// The tensor that takes the result, if the caller gave one.
    pub result: Option<Tensor>,
    pub result_type: Option<Symbol>,
    pub alpha: Scalar,
    pub beta: Scalar,
    /// The options of the usual call, in which A is W and B is X.
    pub options: Options,
    /// The number of groups among which a ragged size is shared out.
    pub groups: Option<u64>,
}

/// How a matrix lies in memory.
#[derive(Clone, Copy)]
struct Storage {
    is_row_major: bool,
    ld: u64,
    batch_stride: u64,
}

impl Product {
    pub fn new(x: Tensor, w: Tensor) -> Self {
        let (alpha, beta) = (Scalar::new(1.0, 0.0), Scalar::new(0.0, 0.0));
        let options = Options::default();
        Self { result_type: x.data_type, x, w, result: None, alpha, beta, options, groups: None }
    }

    /// An empty tensor stands for no bias.
    pub fn set_bias(&mut self, bias: Option<Tensor>) {
        let bias = bias.filter(|bias| bias.elements() > 0);
        self.options.set(OptionKey::Bias, bias.map(|_| OptionValue::ONE));
    }

    /// `None` for an empty product, for which PyTorch calls no library.
    pub fn call(&self) -> Result<Option<Gemm>, Misfit> {
        let Self { x, w, groups, .. } = self;
        let ([x_batch @ .., r, k], [w_batch @ .., w_rows, c]) = (&x.sizes[..], &w.sizes[..]) else {
            return Err("an operand is no matrix");
        };
        let (r, k, c) = (*r, *k, *c);
        if k != *w_rows {
            return Err("the inner sizes differ");
        } else if groups.is_none() && x_batch != w_batch {
            return Err("the batch sizes differ");
        } else if x.data_type.is_none() || w.data_type.is_none() {
            return Err("an operand has no type that gemmx knows");
        } else if x.elements() == 0 || w.elements() == 0 {
            return Ok(None);
        }
        let batch = if groups.is_none() { x_batch.first().copied() } else { None };
        let result = self.result_layout(batch, r, c);
        // BLAS is column-major, so a row-major result is computed as its transpose, Wᵀ·Xᵀ.
        let is_swapped = result.is_row_major;
        let (operands, m, n) = if is_swapped { ([w, x], c, r) } else { ([x, w], r, c) };
        let layouts = operands.map(|operand| Storage::of(operand, is_swapped));
        let [trans_a, trans_b] = layouts.map(|layout| {
            layout.map(|it| if it.is_row_major == is_swapped { Transpose::N } else { Transpose::T })
        });

        // An element of 4-bit data holds two values along K.
        let packing = if x.data_type == Some(Symbol::F4_R) { 2 } else { 1 };
        let int = |value: u64, factor| {
            let value = value.checked_mul(factor).and_then(|value| i64::try_from(value).ok());
            value.and_then(Int::new).ok_or(TOO_LARGE)
        };
        let mut dims = Dims::default();
        (dims[Dim::M], dims[Dim::N], dims[Dim::K]) = (int(m, 1)?, int(n, 1)?, int(k, packing)?);
        let batch = batch.filter(|&batch| batch > 1);
        dims[Dim::Batch] = batch.map_or(Ok(Int::ABSENT), |batch| int(batch, 1))?;
        let is_ragged_in_k = groups.is_some() && x_batch.is_empty() && w_batch.is_empty();
        let stored = |transpose, [rows, columns]: [u64; 2]| match transpose {
            Some(Transpose::T) => [columns, rows],
            _ => [rows, columns],
        };
        let matrices = [
            (layouts[0], stored(trans_a, [m, k]), packing, operands[0].sizes.len() > 2),
            (layouts[1], stored(trans_b, [k, n]), packing, operands[1].sizes.len() > 2),
            (Some(result), [m, n], 1, is_ragged_in_k),
            (Some(result), [m, n], 1, is_ragged_in_k),
        ];
        for (i, (layout, [rows, columns], packing, is_per_group)) in
            matrices.into_iter().enumerate()
        {
            // With one column the leading dimension is unused, and PyTorch passes the least allowed.
            let ld = layout.map(|layout| if columns == 1 { rows } else { layout.ld });
            dims[Dim::LDS[i]] = ld.map_or(Ok(Int::UNKNOWN), |ld| int(ld, packing))?;
            if batch.is_some() || groups.is_some() && is_per_group {
                dims[Dim::STRIDES[i]] =
                    layout.map_or(Ok(Int::UNKNOWN), |layout| int(layout.batch_stride, packing))?;
            }
        }

        let mut options = self.options;
        let groups = groups.map(|groups| OptionValue::new(groups).ok_or(TOO_LARGE));
        options.set(OptionKey::Groups, groups.transpose()?);
        if !is_swapped {
            options.swap_inputs();
        }
        let [a, b] = operands.map(|operand| operand.data_type);
        let (alpha, beta) = (self.alpha, self.beta);
        let mut call = Gemm {
            trans_a,
            trans_b,
            dims,
            alpha,
            beta,
            options,
            ..Gemm::traced(Source::PytorchTrace)
        };
        call.set_traced_types([a, b, self.result_type, self.result_type]);
        Ok(Some(call))
    }

    /// A result that is new, or that PyTorch resizes, is row-major with no padding.
    fn result_layout(&self, batch: Option<u64>, r: u64, c: u64) -> Storage {
        let sizes: Vec<_> = batch.into_iter().chain([r, c]).collect();
        let given = self.result.as_ref().filter(|result| result.sizes == sizes);
        let packed =
            |is_row_major, ld| Storage { is_row_major, ld, batch_stride: r.saturating_mul(c) };
        match (batch, given.and_then(|result| result.strides.as_deref())) {
            (None, _) => given.and_then(|it| Storage::of(it, true)).unwrap_or(packed(true, c)),
            // For a batch, PyTorch tries column-major first, and a single column passes for that.
            (Some(_), Some(&[batch_stride, 1, ld])) if c == 1 || ld >= r => {
                Storage { is_row_major: false, ld, batch_stride }
            }
            (Some(_), Some(&[batch_stride, ld, 1])) if r == 1 || ld >= c => {
                Storage { is_row_major: true, ld, batch_stride }
            }
            (Some(_), None) if c > 1 => packed(true, c),
            (Some(_), _) => packed(false, r),
        }
    }
}

impl Storage {
    /// The layout in which BLAS gets an operand, or `None` if the trace has no strides. A batch that
    /// is both row-major and column-major is taken to be like the result.
    fn of(tensor: &Tensor, is_result_row_major: bool) -> Option<Self> {
        let (&[ref batch @ .., rows, columns], strides @ &[.., row_stride, column_stride]) =
            (&tensor.sizes[..], tensor.strides.as_deref()?)
        else {
            return None;
        };
        let layout = |is_row_major, ld| Self { is_row_major, ld, batch_stride: strides[0] };
        let row_major =
            (column_stride == 1 && row_stride >= columns).then(|| layout(true, row_stride));
        let column_major =
            (row_stride == 1 && column_stride >= rows).then(|| layout(false, column_stride));
        let is_contiguous =
            (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns);
        let in_place = match (batch, is_result_row_major) {
            ([], _) if is_contiguous => None,
            ([], _) | (_, false) => column_major.or(row_major),
            (_, true) => row_major.or(column_major),
        };
        // PyTorch copies any other operand into a contiguous one.
        let contiguous =
            Self { batch_stride: rows.saturating_mul(columns), ..layout(true, columns) };
        Some(in_place.unwrap_or(contiguous))
    }
}
