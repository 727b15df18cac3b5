//! The operators of TransformerEngine, whose arguments move from version to version.
//!
//! From version 2 on a whole layer is one operator, with no GEMM operator inside it. Its backward
//! operator has only the gradient, so the two are sized together.

use std::sync::Arc;

use foldhash::HashMap;

use super::arguments::{OperatorArguments, Tensor};
use super::operator_gemm::{Layer, OperatorGemm};
use super::product::{MISSING, Misfit, Product};
use crate::gemm::{Scalar, Symbol};
use crate::timeline::{Doubts, Sizes, Timeline, UnsizedCause};

/// A layer or a backward operator of a trace.
pub struct LayerOperator {
    pub start: i64,
    /// Its process and its sequence number, which autograd gives to both.
    pub number: Option<(u32, u64)>,
    /// Its index among the GEMM operators.
    pub index: usize,
    pub gemm: Arc<OperatorGemm>,
}

/// Version 1 has an operator with the operands and the transposes of the BLAS call.
pub fn product(arguments: &OperatorArguments) -> Result<Product, Misfit> {
    let operand = |position, flag| {
        let mut matrix = arguments.tensor(position).and_then(Tensor::flattened).ok_or(MISSING)?;
        // FP8 data comes as plain bytes.
        if matrix.data_type == Some(Symbol::U8_R) {
            matrix.data_type = Some(Symbol::F8_R);
        }
        let is_transposed = arguments.flag(flag).ok_or("a transpose is missing")?;
        Ok::<_, Misfit>(if is_transposed { matrix.transposed() } else { matrix })
    };
    let product = Product::new(operand(5, 9)?, operand(0, 4)?);
    let result_type = arguments.tensor(10).and_then(|result| result.data_type);
    Ok(Product { result_type, beta: Scalar::UNKNOWN, ..product })
}

/// The weight, a cached copy of it in some versions, the input and the bias.
pub fn linear(arguments: &OperatorArguments) -> Result<OperatorGemm, Misfit> {
    let has_copy = arguments.tensor(2).is_some_and(|input| input.sizes.len() > 1);
    let [x, bias, is_fp8] = if has_copy { [2, 3, 6] } else { [1, 2, 4] };
    layer(arguments, [x, 0, bias, is_fp8])
}

/// The input, the norm's two vectors, the weight, a cached copy of it in some versions, and the bias.
pub fn layer_norm_linear(arguments: &OperatorArguments) -> Result<OperatorGemm, Misfit> {
    let bias = if arguments.tensor(5).is_some()
        || arguments.tensor(4).is_some_and(|it| it.sizes.len() > 1)
    {
        5
    } else {
        4
    };
    // Every version that has the flag for FP8 has it two places after the norm's epsilon.
    let epsilon = (5..8).find(|&it| arguments.is_scalar(it) && arguments.flag(it).is_none());
    layer(arguments, [0, 3, bias, epsilon.unwrap_or(5) + 2])
}

fn layer(
    arguments: &OperatorArguments,
    [x, weight, bias, is_fp8]: [usize; 4],
) -> Result<OperatorGemm, Misfit> {
    let weight = arguments.tensor(weight).filter(|it| it.sizes.len() == 2);
    let [x, weight] =
        [arguments.tensor(x), weight].map(|it| it.and_then(Tensor::flattened).ok_or(MISSING));
    let mut forward = Product::new(x?, weight?.transposed());
    forward.set_bias(arguments.tensor(bias));
    let is_fp8 = arguments.flag(is_fp8);
    if is_fp8 == Some(true) {
        (forward.x.data_type, forward.w.data_type) = (Some(Symbol::F8_R), Some(Symbol::F8_R));
    }
    // Under autocast the arguments are f32, and the products are not.
    let lacks_types = is_fp8.is_none() || forward.w.data_type == Some(Symbol::F32_R);
    Ok(forward.call()?.map_or(OperatorGemm::NoGemm, |_| {
        OperatorGemm::Layer(Layer { forward, lacks_types }.into())
    }))
}

pub fn backward(arguments: Option<OperatorArguments>) -> OperatorGemm {
    let gradient = arguments.and_then(|it| it.tensor(0)?.flattened());
    OperatorGemm::Backward(gradient.and_then(|it| it.sizes.try_into().ok()))
}

impl Layer {
    /// The sizes of the forward call; and of the input gradient dY·Wᵀ and the weight gradient dYᵀ·X.
    ///
    /// With sequence parallelism, either the input or the gradient is one rank's share of the tokens,
    /// and is gathered before it is multiplied.
    fn sizes(&self, gradient_rows: u64) -> [Sizes; 2] {
        let Product { x, w, result_type, .. } = &self.forward;
        let (r, k, c) = (x.sizes[0].max(gradient_rows), x.sizes[1], w.sizes[1]);
        let x = if r == x.sizes[0] { x.clone() } else { Tensor::matrix([r, k], x.data_type) };
        let gradient = Tensor::matrix([r, c], x.data_type);
        let product = |x, w| Product { result_type: *result_type, ..Product::new(x, w) };
        let gradients = vec![
            product(gradient.clone(), w.clone().transposed()),
            product(gradient.transposed(), x.clone()),
        ];
        [vec![Product { x, ..self.forward.clone() }], gradients].map(|products| {
            match OperatorGemm::of(products) {
                Ok(OperatorGemm::Calls(calls, _)) => Sizes::Known(calls),
                _ => Sizes::Unknown(UnsizedCause::Uncertain),
            }
        })
    }
}

/// Sizes each layer, and the backward operator that is next to have its number. A layer that needs no
/// gradient leaves its number to the next one. Returns the indexes of the backward operators that have
/// a layer, each with whether that has sizes.
pub fn size_layers(
    mut operators: Vec<LayerOperator>,
    timeline: &mut Timeline,
) -> HashMap<usize, bool> {
    operators.sort_by_key(|it| it.start);
    let (mut forwards, mut paired, mut known) =
        (HashMap::default(), HashMap::default(), HashMap::default());
    let mut sizes_of = |layer: &Layer, rows: Option<u64>| {
        let sizes = known
            .entry((std::ptr::from_ref(layer), rows))
            .or_insert_with(|| layer.sizes(rows.unwrap_or(0)));
        sizes
            .clone()
            .map(|sizes| (sizes, Doubts { types: layer.lacks_types, tokens: rows.is_none() }))
    };
    for operator in &operators {
        let OperatorGemm::Backward(gradient) = *operator.gemm else {
            if let OperatorGemm::Layer(layer) = &*operator.gemm {
                let [forward, _] = sizes_of(layer, None);
                timeline.set_sizes(operator.index, forward);
            }
            forwards.extend(operator.number.map(|number| (number, operator)));
            continue;
        };
        let Some(forward) = operator.number.and_then(|number| forwards.get(&number)) else {
            continue;
        };
        let sizes = match &*forward.gemm {
            OperatorGemm::Layer(layer) => {
                let rows = gradient
                    .filter(|[_, columns]| *columns == layer.forward.w.sizes[1])
                    .map(|[rows, _]| rows);
                let [of_forward, of_backward] = sizes_of(layer, rows);
                timeline.set_sizes(forward.index, of_forward);
                of_backward
            }
            OperatorGemm::NoGemm => (Sizes::NoGemm, Doubts::default()),
            &OperatorGemm::Unsized(cause) => (Sizes::Unknown(cause), Doubts::default()),
            _ => continue,
        };
        paired.insert(operator.index, matches!(sizes.0, Sizes::Known(_)));
        timeline.set_sizes(operator.index, sizes);
    }
    paired
}
