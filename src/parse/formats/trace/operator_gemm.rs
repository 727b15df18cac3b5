//! What a GEMM operator's arguments say of its work.

use std::sync::Arc;

use super::product::{Misfit, Product};
use crate::gemm::Gemm;
use crate::parse::Damage;
use crate::timeline::{Doubts, UnsizedCause};

#[derive(Debug)]
pub enum OperatorGemm {
    Calls(Arc<[Gemm]>, Doubts),
    /// It gets its calls once its backward operator is known.
    Layer(Box<Layer>),
    /// The rows and columns of the gradient that it takes, if the trace has them.
    Backward(Option<[u64; 2]>),
    NoGemm,
    Unsized(UnsizedCause),
    /// The name of an operator whose weight is packed.
    Opaque(String),
    Misfit(Damage),
}

/// A whole layer of TransformerEngine.
#[derive(Debug)]
pub struct Layer {
    pub forward: Product,
    /// Whether no argument tells the type in which it multiplies.
    pub lacks_types: bool,
}

impl OperatorGemm {
    pub fn of(products: impl IntoIterator<Item = Product>) -> Result<Self, Misfit> {
        let calls = products.into_iter().filter_map(|it| it.call().transpose());
        let calls: Arc<[_]> = calls.collect::<Result<_, _>>()?;
        Ok(if calls.is_empty() { Self::NoGemm } else { Self::Calls(calls, Doubts::default()) })
    }
}
