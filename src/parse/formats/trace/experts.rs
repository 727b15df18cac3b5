//! The operators that multiply by many weights at once.

use super::arguments::{OperatorArguments, Tensor};
use super::operator_gemm::OperatorGemm;
use super::product::{MISSING, Misfit, Product};
use crate::gemm::{Fp8, Symbol};
use crate::timeline::{Doubts, UnsizedCause};

/// The two grouped products of a mixture of experts. The arguments start with the tokens, the two
/// weights as [experts, c, k], and for each token the weights and the numbers of its experts.
/// `is_partial` is the position of a flag which says that some experts are on other GPUs.
pub fn of_mixture(
    arguments: &OperatorArguments,
    is_partial: Option<usize>,
) -> Result<OperatorGemm, Misfit> {
    let tensor = |position, rank| {
        arguments.tensor(position).filter(|it| it.sizes.len() == rank).ok_or(MISSING)
    };
    let (tokens, up, down, choices) = (tensor(0, 2)?, tensor(1, 3)?, tensor(2, 3)?, tensor(4, 2)?);
    // Only the tensors' data tells how many tokens go to the experts of this GPU.
    let is_map = |position| tensor(position, 1).is_ok_and(|it| it.data_type == Some(Symbol::I32_R));
    let is_partial = is_partial.and_then(|it| arguments.flag(it)) == Some(true)
        || (5..arguments.count()).any(is_map);
    let is_packed = up.sizes[2] != tokens.sizes[1];
    if is_partial || is_packed {
        return Ok(OperatorGemm::Unsized(UnsizedCause::Uncertain));
    }
    OperatorGemm::of([up, down].map(|weight| {
        // The operator quantises the tokens itself.
        let is_fp8 = weight.data_type.is_some_and(|it| Fp8::split(it).1.is_some());
        let x = Tensor::matrix(
            [choices.elements(), weight.sizes[2]],
            if is_fp8 { weight.data_type } else { tokens.data_type },
        );
        let (groups, result_type) = (Some(weight.sizes[0]), tokens.data_type);
        Product { groups, result_type, ..Product::new(x, weight.transposed()) }
    }))
}

/// The products of two lists. Those that differ only in their rows are one grouped product.
pub fn of_lists(arguments: &OperatorArguments) -> Result<OperatorGemm, Misfit> {
    // A list does not record its type, so this one stands in until the kernel's name tells.
    let list = |position| {
        let tensors =
            arguments.tensors(position).filter(|all| all.iter().all(|it| it.sizes.len() == 2));
        Some(Vec::from_iter(
            tensors?.into_iter().map(|it| Tensor { data_type: Some(Symbol::BF16_R), ..it }),
        ))
    };
    let (xs, ws) = list(0).zip(list(1)).filter(|(xs, ws)| xs.len() == ws.len()).ok_or(MISSING)?;
    let gemm = match (&xs[..], &ws[..]) {
        ([x, _, ..], [w, others @ ..]) if others.iter().all(|it| it == w) => {
            let (rows, groups) =
                (xs.iter().map(|it| it.sizes[0]).fold(0, u64::saturating_add), ws.len() as u64);
            let strides = w.strides.as_ref().map(|it| [&[w.elements()], &it[..]].concat());
            let w = Tensor { sizes: [&[groups], &w.sizes[..]].concat(), strides, ..w.clone() };
            OperatorGemm::of([Product {
                groups: Some(groups),
                ..Product::new(Tensor::matrix([rows, x.sizes[1]], x.data_type), w)
            }])
        }
        _ => OperatorGemm::of(xs.into_iter().zip(ws).map(|(x, w)| Product::new(x, w))),
    };
    Ok(match gemm? {
        OperatorGemm::Calls(calls, _) => {
            OperatorGemm::Calls(calls, Doubts { types: true, tokens: false })
        }
        other => other,
    })
}
