//! Works out the matrices of a oneDNN primitive from its sizes and descriptors.

use std::ops::Range;

use bstr::ByteSlice;

use super::descriptor::{Descriptor, Descriptors, Extents};
use crate::gemm::{Dim, Int, OptionKey, OptionValue, Symbol, Transpose};
use crate::parse::syntax::{Arguments, value};
use crate::parse::{Damage, Role, Slot};

/// `result[r, c] = left[r, k] · right[k, c]`, in the order of oneDNN's own arguments.
pub struct Product {
    /// r, c and k.
    sizes: [i64; 3],
    batch: Int,
    groups: Option<i64>,
    /// The left and right operands, and the result.
    matrices: [Matrix; 3],
    bias_type: Option<Symbol>,
    /// Whether the bias is a gradient, which is summed from the left operand.
    has_bias_gradient: bool,
}

#[derive(Clone, Copy)]
struct Matrix {
    data_type: Symbol,
    /// `None` for one that is packed, or that has no unit stride, and so is no BLAS matrix.
    layout: Option<Storage>,
    batch_stride: Int,
}

#[derive(Clone, Copy)]
struct Storage {
    is_row_major: bool,
    ld: i64,
}

impl Product {
    /// `problem` is the span in `text` of `SRC:WEI`, `SRC:WEI:DST` or the older `b6m17n49k33`.
    pub fn of_matmul(
        text: &[u8],
        problem: Range<usize>,
        descriptors: &Descriptors<'_>,
        slots: &mut Vec<Slot>,
    ) -> Result<Self, Damage> {
        let shown = &text[problem.clone()];
        let bad = || {
            Damage::bad_value("the problem", shown, "sizes that fit each other and their layouts")
        };
        if shown.contains(&b'*') {
            return Err(Damage::RunTimeSize);
        }
        let product =
            Self::of_shapes(shapes(shown).ok_or_else(bad)?, descriptors).ok_or_else(bad)?;
        let is_dense = [descriptors.src, descriptors.wei, descriptors.dst]
            .iter()
            .all(|it| it.strides.is_empty());
        if is_dense
            && product.batch == Int::ABSENT
            && shown.contains(&b':')
            && product.sizes.iter().all(|&size| size < 1 << 31)
        {
            product.list_slots(shown, problem.start, slots);
        }
        Ok(product)
    }

    fn of_shapes([src, wei]: [Extents; 2], descriptors: &Descriptors<'_>) -> Option<Self> {
        let ((src_batch, &[r, k]), (wei_batch, &[wei_k, c])) =
            (src.split_last_chunk()?, wei.split_last_chunk()?);
        // Groups that share out K have one matrix in `wei`, and a result each.
        let groups_of_k = descriptors.wei.grouping.and_then(|grouping| grouping.count);
        let groups = descriptors.src.grouping.and(groups_of_k.or(wei_batch.first().copied()));
        let fits = |(&a, &b): (&i64, &i64)| a == b || a == 1 || b == 1;
        let are_batches_alike =
            src_batch.len() == wei_batch.len() && src_batch.iter().zip(wei_batch).all(fits);
        if k != wei_k || !(are_batches_alike || (groups.is_some() && src.len() == 2)) {
            return None;
        }
        let dst = Extents::from_fn(src.len(), |dim| match src.len() - dim {
            1 => c,
            2 => r,
            _ if src[dim] == 1 => wei[dim],
            _ => src[dim],
        });
        let batches = &dst[..src_batch.len()];
        let count = batches.iter().try_fold(1, |count: i64, &size| count.checked_mul(size))?;
        let result = match groups_of_k {
            Some(groups) => Matrix::of(descriptors.dst, &[groups, r, c], &[groups]),
            None => Matrix::of(descriptors.dst, &dst, batches),
        };
        Some(Self {
            sizes: [r, c, k],
            batch: if batches.is_empty() { Int::ABSENT } else { Int::new(count)? },
            groups,
            matrices: [
                Matrix::of(descriptors.src, &src, batches)?,
                Matrix::of(
                    descriptors.wei,
                    &wei,
                    if groups.is_some() { wei_batch } else { batches },
                )?,
                result?,
            ],
            bias_type: descriptors.bias_type,
            has_bias_gradient: false,
        })
    }

    /// Lets r and c vary in one dense product. k is logged twice, and the two must be compared.
    fn list_slots(&self, problem: &[u8], start: usize, slots: &mut Vec<Slot>) {
        let is_row_major = self.is_row_major();
        let [r, c] = if is_row_major { [Dim::N, Dim::M] } else { [Dim::M, Dim::N] };
        let [left_ld, right_ld] =
            if is_row_major { [Dim::Ldb, Dim::Lda] } else { [Dim::Lda, Dim::Ldb] };
        // A leading dimension is the number of columns of a row-major matrix, and else of rows.
        let has_ld = |matrix: usize, of_columns| {
            self.matrices[matrix].layout.is_some_and(|it| it.is_row_major == of_columns)
        };
        let mut at = start;
        for (place, digits) in problem.split(|byte| b"x:".contains(byte)).enumerate() {
            let roles = match place {
                0 => [(true, r), (has_ld(0, false), left_ld), (has_ld(2, false), Dim::Ldc)],
                3 => [(true, c), (has_ld(1, true), right_ld), (has_ld(2, true), Dim::Ldc)],
                _ => [(false, Dim::K); 3],
            };
            let span = at..at + digits.len();
            at = span.end + 1;
            // With at most nine digits, no other number could overflow a stride.
            if self.groups.is_none() && span.len() <= 9 {
                let dims = roles
                    .into_iter()
                    .filter(|&(applies, _)| applies)
                    .map(|(_, dim)| Role::Dim(dim));
                let roles = dims.chain((place > 3).then_some(Role::Unused));
                slots.extend(roles.map(|role| Slot { span: span.clone(), role }));
            }
        }
    }

    /// `problem` is such as `mb31ic46oc58`, perhaps with the spatial sizes that add to `ic`.
    pub fn of_inner_product(
        problem: &[u8],
        propagation: &[u8],
        descriptors: &Descriptors<'_>,
    ) -> Result<Self, Damage> {
        let size = |name| named_size(problem, name);
        let sizes = || {
            let mut spatial = ["id", "ih", "iw"].into_iter().filter_map(size);
            Some([size("mb")?, spatial.try_fold(size("ic")?, i64::checked_mul)?, size("oc")?])
        };
        let bad = || Damage::bad_value("the problem", problem, "mb, ic and oc");
        let [rows, inputs, outputs] = sizes().ok_or_else(bad)?;
        let src = Matrix::flattened(descriptors.src, rows, inputs);
        let wei = Matrix::flattened(descriptors.wei, outputs, inputs);
        let dst = Matrix::flattened(descriptors.dst, rows, outputs);
        let (sizes, matrices) = match propagation {
            b"backward_data" => ([rows, inputs, outputs], [dst, wei, src]),
            b"backward_weights" => ([outputs, inputs, rows], [dst.transposed(), src, wei]),
            _ if propagation.starts_with(b"forward") => {
                ([rows, outputs, inputs], [src, wei.transposed(), dst])
            }
            _ => return Err(Damage::bad_value("the propagation", propagation, "a direction")),
        };
        let (bias_type, has_bias_gradient) =
            (descriptors.bias_type, propagation == b"backward_weights");
        Ok(Self { sizes, batch: Int::ABSENT, groups: None, matrices, bias_type, has_bias_gradient })
    }

    /// Whether the result is, in which case the column-major call has the operands swapped.
    pub fn is_row_major(&self) -> bool {
        self.matrices[2].layout.is_none_or(|layout| layout.is_row_major)
    }

    /// Sets the arguments of a call in the result's own order, with the left operand as A.
    pub fn describe(&self, arguments: &mut Arguments<'_>) -> Result<(), Damage> {
        let int = |value| Int::new(value).unwrap_or(Int::UNKNOWN);
        let [left, right, result] = self.matrices;
        for (dim, size) in [Dim::M, Dim::N, Dim::K].into_iter().zip(self.sizes) {
            arguments.dims[dim] = int(size);
        }
        arguments.dims[Dim::Batch] = self.batch;
        for (i, matrix) in self.matrices.into_iter().enumerate() {
            arguments.dims[Dim::LDS[i]] =
                matrix.layout.map_or(Int::UNKNOWN, |layout| int(layout.ld));
            arguments.dims[Dim::STRIDES[i]] = matrix.batch_stride;
        }
        arguments.dims[Dim::StrideD] = result.batch_stride;
        arguments.types = [left, right, result, result].map(|matrix| matrix.data_type.known());
        arguments.transposes = [left, right].map(|matrix| {
            Some(if matrix.layout?.is_row_major == self.is_row_major() {
                Transpose::N
            } else {
                Transpose::T
            })
        });
        arguments.compute_type = Some(match left.data_type {
            Symbol::F64_R => Symbol::F64_R,
            Symbol::I8_R | Symbol::U8_R => Symbol::I32_R,
            _ => Symbol::F32_R,
        });
        let options = &mut arguments.options;
        if let Some(groups) = self.groups {
            let too_many = || Damage::bad_value("the problem", b"more", "fewer than 2^31 groups");
            options.set(
                OptionKey::Groups,
                Some(OptionValue::new(groups.unsigned_abs()).ok_or_else(too_many)?),
            );
        }
        if let Some(bias_type) = self.bias_type {
            options.turn_on(OptionKey::Bias);
            options.set(OptionKey::BiasType, Some(bias_type.into()));
        }
        if self.bias_type.is_some() && self.has_bias_gradient {
            options.turn_on(OptionKey::Gradient);
            let source = if self.is_row_major() { Symbol::MATRIX_B } else { Symbol::MATRIX_A };
            options.set(OptionKey::BiasSource, Some(source.into()));
        }
        Ok(())
    }
}

impl Matrix {
    /// The matrix in the last two dimensions of a tensor. `None` if the descriptor does not fit.
    fn of(descriptor: Descriptor<'_>, sizes: &[i64], batches: &[i64]) -> Option<Self> {
        let batch_stride = if batches.is_empty() { Int::ABSENT } else { Int::UNKNOWN };
        let packed = Self { data_type: descriptor.data_type, layout: None, batch_stride };
        let Some(order) = descriptor.order() else { return Some(packed) };
        let strides = descriptor.strides(order, sizes)?;
        let [rows, columns] = [sizes.len() - 2, sizes.len() - 1];
        let place = |dim: usize| order.find_byte(b'a' + dim as u8);
        let is_row_major = place(columns) > place(rows);
        let (outer, inner) = if is_row_major { (rows, columns) } else { (columns, rows) };
        // The stride of a dimension of size 1 is arbitrary.
        let is_blas_matrix = strides[inner] == 1 || sizes[inner] == 1;
        let layout = Storage { is_row_major, ld: strides[outer].max(sizes[inner]) };
        let stride = single_stride(&sizes[..rows], &strides, batches).and_then(Int::new);
        let batch_stride =
            if batches.is_empty() { batch_stride } else { stride.unwrap_or(batch_stride) };
        Some(Self { layout: is_blas_matrix.then_some(layout), batch_stride, ..packed })
    }

    /// The matrix of an inner product's tensor, whose dimensions after the first count as one.
    fn flattened(descriptor: Descriptor<'_>, rows: i64, columns: i64) -> Self {
        let strides = Extents::parse(descriptor.strides).unwrap_or_default();
        let layout = descriptor.order().and_then(|order| match order {
            [b'a', ..] => Some(Storage {
                is_row_major: true,
                ld: strides.first().map_or(columns, |&it| it.max(columns)),
            }),
            [.., b'a'] => {
                let padded = if order.len() == 2 { strides.get(1) } else { None };
                Some(Storage { is_row_major: false, ld: padded.map_or(rows, |&it| it.max(rows)) })
            }
            _ => None,
        });
        Self { data_type: descriptor.data_type, layout, batch_stride: Int::ABSENT }
    }

    fn transposed(self) -> Self {
        Self {
            layout: self.layout.map(|it| Storage { is_row_major: !it.is_row_major, ..it }),
            ..self
        }
    }
}

/// The one stride that steps through all the leading dimensions of a batch, if there is one.
fn single_stride(sizes: &[i64], strides: &[i64], batches: &[i64]) -> Option<i64> {
    let stride = |dim: usize| if sizes[dim] == 1 { 0 } else { strides[dim] };
    let mut dims = (0..batches.len()).rev().filter(|&dim| batches[dim] != 1);
    let Some(innermost) = dims.next() else { return Some(0) };
    let mut span = stride(innermost).checked_mul(batches[innermost])?;
    for dim in dims {
        span = (stride(dim) == span).then(|| span.checked_mul(batches[dim]))??;
    }
    Some(stride(innermost))
}

/// The sizes of `src` and of `wei`.
fn shapes(problem: &[u8]) -> Option<[Extents; 2]> {
    if problem.first()?.is_ascii_digit() {
        let mut shapes = problem.split(|&byte| byte == b':').map(Extents::parse);
        let pair = [shapes.next()??, shapes.next()??];
        // Older versions add the sizes of `dst`, which follow from the others.
        let is_whole =
            shapes.next().is_none_or(|dst| dst.is_some_and(|dst| dst.len() == pair[0].len()));
        return (is_whole && shapes.next().is_none()).then_some(pair);
    }
    let [batch, m, n, k] = ["b", "m", "n", "k"].map(|name| named_size(problem, name));
    let shape = |rows: i64, columns: i64| {
        let sizes = [batch.unwrap_or(1), rows, columns];
        let sizes = &sizes[usize::from(batch.is_none())..];
        Extents::from_fn(sizes.len(), |dim| sizes[dim])
    };
    Some([shape(m?, k?), shape(k?, n?)])
}

/// The number after `name` in a text such as `mb31ic46oc58`.
fn named_size(problem: &[u8], name: &str) -> Option<i64> {
    let mut runs = problem.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.find(|&run| run == name.as_bytes())?;
    value::natural(runs.next()?)
}
