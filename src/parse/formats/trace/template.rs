//! Finds the product that a Triton template of `torch.compile` computes.
//!
//! Its arguments are whole buffers, not the views that were multiplied: perhaps a bias, then X and W, and
//! then whatever was fused with it, and the result. Their numbers of elements give the sizes, and the
//! order of their memory gives the transposes.

use std::cmp::Reverse;

use bstr::ByteSlice;

use super::arguments::{OperatorArguments, Tensor};
use super::operator_gemm::OperatorGemm;
use super::product::Product;
use crate::gemm::{Gemm, Source, Symbol};
use crate::timeline::{Activity, Doubts, KernelKind, KernelName, UnsizedCause};

/// A template has fewer tensors than this.
const MAX_TENSORS: usize = 24;

/// A tensor whose elements are all its memory.
struct Buffer {
    /// The numbers of elements in its innermost dimension, in its innermost two, and so on.
    blocks: Vec<u64>,
    elements: u64,
    data_type: Option<Symbol>,
}

/// The batch, r, k and c, and whether X and W are row-major. That is `None` if they could be either.
type Fit = ([u64; 4], [Option<bool>; 2]);

/// Whether the operator of this name may be a template for a product, as opposed to any other kernel.
pub fn is_product(name: &[u8]) -> bool {
    name.starts_with(b"triton_tem_")
        && KernelName::new(name, Activity::Kernel).kind == KernelKind::TritonTemplate
}

pub fn gemm(name: &[u8], arguments: &OperatorArguments) -> OperatorGemm {
    match product(name, arguments).map(|it| it.call()) {
        Some(Ok(Some(call))) => OperatorGemm::Calls(
            [Gemm { source: Source::PytorchTemplate, ..call }].into(),
            Doubts::default(),
        ),
        _ => OperatorGemm::Unsized(UnsizedCause::TritonTemplate),
    }
}

/// `None` unless exactly one product fits.
fn product(name: &[u8], arguments: &OperatorArguments) -> Option<Product> {
    let tensors = (0..arguments.count()).filter_map(|position| arguments.tensor(position));
    let buffers: Vec<_> = tensors.take(MAX_TENSORS).map(|it| Buffer::of(&it)).collect();
    let mut fits = Vec::new();
    for (first, later) in (0..buffers.len()).map(|index| (index, &buffers[index..])) {
        let [Some(x), Some(w), results @ ..] = later else { continue };
        for out in results.iter().flatten() {
            fits.extend(out.blocks.iter().filter_map(|&matrix| {
                Some((first, fit([x, w, out], out.elements / matrix)?, [x, w, out]))
            }));
        }
    }
    let &(first, ([batch, r, k, c], layouts), [x, w, _]) = fits.first()?;
    // Two pairs of operands are the template that adds two products.
    if first > 1 || fits.iter().any(|it| it.0 > first + 1 || it.1.0 != [batch, r, k, c]) {
        return None;
    }
    // A name lists the operators that were fused. Only a linear layer has both of these.
    let is_linear = name.contains_str("_addmm_") && name.contains_str("_t_") && batch == 1;
    let layouts =
        [layouts[0].or(is_linear.then_some(true)), layouts[1].or(is_linear.then_some(false))];
    // A cast that is fused into the loading of an operand only widens it.
    let wide = [Symbol::F32_R, Symbol::BF16_R, Symbol::F16_R]
        .into_iter()
        .find(|it| [x.data_type, w.data_type].contains(&Some(*it)));
    let operand = |[rows, columns]: [u64; 2], is_row_major: Option<bool>, buffer: &Buffer| {
        let strides = is_row_major
            .map(|it| if it { [rows * columns, columns, 1] } else { [rows * columns, 1, rows] });
        let first = usize::from(batch == 1);
        Tensor {
            sizes: [batch, rows, columns][first..].into(),
            strides: strides.map(|it| it[first..].into()),
            data_type: wide.or(buffer.data_type),
        }
    };
    let mut product = Product::new(operand([r, k], layouts[0], x), operand([k, c], layouts[1], w));
    product.result_type = fits.iter().rfind(|it| it.0 == first)?.2[2].data_type;
    product.set_bias(arguments.tensor(0).filter(|bias| first == 1 && bias.elements() == c));
    Some(product)
}

/// The product of this many pairs of matrices whose operands and row-major result these could be.
fn fit([x, w, out]: [&Buffer; 3], batch: u64) -> Option<Fit> {
    let exact = |a: u128, b: u128| a.is_multiple_of(b).then(|| a / b);
    let each = |buffer: &Buffer| {
        exact(buffer.elements.into(), batch.into())
            .filter(|&it| buffer.blocks.contains(&(it as u64)))
    };
    let (rk, kc, rc) = (each(x)?, each(w)?, each(out)?);
    let square = exact(rk * rc, kc)?;
    let r = Some(square.isqrt()).filter(|r| r * r == square)?;
    let [r, k, c] = [r, exact(rk, r)?, exact(rc, r)?].map(|size| size as u64);
    let layout = |buffer: &Buffer, [rows, columns]: [u64; 2]| match [columns, rows]
        .map(|it| buffer.has_block(it))
    {
        [true, true] => Some(None),
        [false, false] => None,
        [is_row_major, _] => Some(Some(is_row_major)),
    };
    // With a k of 1, a bias and any other vector would fit.
    (k > 1 && out.has_block(c))
        .then_some(([batch, r, k, c], [layout(x, [r, k])?, layout(w, [k, c])?]))
}

impl Buffer {
    /// `None` for a tensor that is empty, has gaps or repeats, or whose strides are unknown.
    fn of(tensor: &Tensor) -> Option<Self> {
        let dimensions =
            tensor.sizes.iter().zip(tensor.strides.as_ref()?).filter(|(size, _)| **size != 1);
        let mut dimensions: Vec<_> = dimensions.collect();
        dimensions.sort_by_key(|&(_, stride)| Reverse(stride));
        let (mut blocks, mut elements) = (Vec::new(), 1);
        while let Some((&size, &stride)) = dimensions.pop() {
            if stride != elements || size == 0 {
                return None;
            }
            elements = size.checked_mul(elements)?;
            blocks.push(elements);
        }
        Some(Self { blocks, elements, data_type: tensor.data_type })
    }

    fn has_block(&self, elements: u64) -> bool {
        elements == 1 || self.blocks.contains(&elements)
    }
}
