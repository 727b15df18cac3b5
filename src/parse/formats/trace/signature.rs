//! Reads the product X[r,k]·W[k,c] from the arguments of an operator, as its signature names them.

use super::arguments::{OperatorArguments, Tensor};
use super::product::{MISSING, Misfit, Product};
use crate::gemm::{OptionKey, OptionValue, Scalar, Symbol};
use crate::timeline::Reach;

/// What the arguments of an operator mean.
#[derive(Debug)]
pub struct Schema {
    pub form: Form,
    pub reach: Reach,
    /// The first that accepts the arguments applies, or else the last.
    pub signatures: [&'static [Argument]; 2],
    /// For one of PyTorch's own, the rank of X and W. It may then have an `out` tensor last.
    pub rank: Option<usize>,
    /// The type of the result, if no argument gives it and it is not that of X.
    pub result_type: Option<Symbol>,
    /// Whether bytes in X and W each hold two FP4 values.
    pub is_fp4: bool,
    pub is_preshuffled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One product, whose arguments a signature names.
    Product,
    /// A list of Xs and one of Ws.
    Lists,
    /// Both products of a mixture of experts. The number is the position of a flag which says that
    /// some experts are on other GPUs.
    Experts(Option<usize>),
    Template,
    TeGemm,
    TeLinear,
    TeLayerNormLinear,
    /// The gradients of one of those two layers, whose sizes it takes.
    TeBackward,
    /// A product with a vector. It is no GEMM, though it may launch a GEMM's kernel.
    Vector,
    /// A product whose weight is packed into something that does not show its sizes.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    X,
    W,
    /// W as a linear layer stores it, [c, k].
    Weight,
    /// W in a layout of the kernel's own, with several values to an element. Its last size is c, unless
    /// a `GroupScale` gives that.
    Packed,
    /// vLLM's number for the type of those values. It is the first scalar from here on.
    PackedType,
    /// The scales of `Packed`, as [groups, c, ...].
    GroupScale,
    /// A tensor, or a list that starts with one.
    XScale,
    WScale,
    /// The tensor that takes the result, or its type.
    Out,
    Bias,
    /// The matrix that the product is added to.
    C,
    /// The same, but PyTorch makes it a bias if it is one row.
    COrBias,
    Alpha,
    Beta,
    /// A flag for the activation, which is otherwise ReLU.
    IsGelu,
    /// The ends of the groups of a ragged size.
    Offsets,
    /// Any other.
    O,
}

struct Reader<'a> {
    arguments: &'a OperatorArguments,
    signature: &'a [Argument],
}

pub fn product(schema: &Schema, arguments: &OperatorArguments) -> Result<Product, Misfit> {
    let [first, last] = schema.signatures.map(|signature| Reader { arguments, signature });
    let reader = if first.accepts() { first } else { last };
    let mut product = reader.operands(schema)?;
    reader.add_result(&mut product, schema);
    reader.add_options(&mut product);
    if schema.is_preshuffled {
        product.options.turn_on(OptionKey::SwizzleA);
    }
    Ok(product)
}

impl Reader<'_> {
    fn position(&self, argument: Argument) -> Option<usize> {
        self.signature.iter().position(|&it| it == argument)
    }

    fn tensor(&self, argument: Argument) -> Option<Tensor> {
        self.arguments.tensor(self.position(argument)?)
    }

    /// Whether the arguments that tell an operator's signatures apart are as this one has them.
    fn accepts(&self) -> bool {
        let is_scalar = |argument| self.position(argument).map(|it| self.arguments.is_scalar(it));
        let is_row = |bias: Tensor| bias.sizes.last().is_none_or(|&len| len == bias.elements());
        is_scalar(Argument::Alpha) != Some(false)
            && is_scalar(Argument::Bias) != Some(true)
            && self.tensor(Argument::Bias).is_none_or(is_row)
    }

    fn operands(&self, schema: &Schema) -> Result<Product, Misfit> {
        let mut x = self.tensor(Argument::X).ok_or(MISSING)?;
        let stored = self.tensor(Argument::Weight).map(|it| it.with_usual_strides().transposed());
        let mut w =
            self.tensor(Argument::W).or(stored).or_else(|| self.unpacked(&x)).ok_or(MISSING)?;
        let ranks = [x.sizes.len(), w.sizes.len()];
        let groups = match (ranks, self.position(Argument::Offsets)) {
            ([2, 2], Some(_)) => Some(
                self.tensor(Argument::Offsets)
                    .filter(|it| it.sizes.len() == 1)
                    .ok_or(MISSING)?
                    .elements(),
            ),
            ([3, 2], Some(_)) => Some(x.sizes[0]),
            ([2, 3], Some(_)) => Some(w.sizes[0]),
            ([3, 3], Some(_)) => None,
            _ if schema.rank.is_some_and(|rank| ranks != [rank; 2]) => return Err(MISSING),
            ([_, 2], _) if schema.rank.is_none() => {
                x = x.flattened().ok_or(MISSING)?;
                None
            }
            ([2, 2] | [3, 3], _) => None,
            _ => return Err(MISSING),
        };
        if schema.is_fp4 && matches!(x.data_type, Some(Symbol::U8_R | Symbol::F4_R)) {
            (x.data_type, w.data_type) = (Some(Symbol::F4_R), Some(Symbol::F4_R));
        }
        Ok(Product { groups, ..Product::new(x, w) })
    }

    /// The matrix that a `Packed` argument stands for.
    fn unpacked(&self, x: &Tensor) -> Option<Tensor> {
        let (packed, &k) = (self.tensor(Argument::Packed)?, x.sizes.last()?);
        let c = match self.position(Argument::GroupScale) {
            Some(position) => *self.arguments.tensor(position)?.sizes.get(1)?,
            None => *packed.sizes.last()?,
        };
        let element_bits = if packed.data_type == Some(Symbol::I32_R) { 32 } else { 8 };
        let bits = packed.elements().checked_mul(element_bits)?.checked_div(k.checked_mul(c)?)?;
        // The lowest byte of vLLM's number counts the bits of the exponent.
        let first = self.position(Argument::PackedType).unwrap_or(usize::MAX);
        let number = (first..self.arguments.count()).find(|&it| self.arguments.is_scalar(it));
        let is_float =
            number.and_then(|it| self.arguments.number(it)).is_some_and(|it| it % 256 > 0);
        let data_type = match (bits, is_float) {
            (4, false) => Some(Symbol::I4_R),
            (4, true) => Some(Symbol::F4_R),
            (8, false) => Some(Symbol::I8_R),
            (8, true) => Some(Symbol::F8_R),
            _ => None,
        };
        Some(Tensor { sizes: vec![k, c], strides: Some(vec![1, k]), data_type })
    }

    fn add_result(&self, product: &mut Product, schema: &Schema) {
        let last = self.arguments.count() - 1;
        let is_last_out =
            schema.rank.is_some() && last >= self.signature.len() && product.groups.is_none();
        let out = is_last_out
            .then(|| self.arguments.tensor(last))
            .flatten()
            .or_else(|| self.tensor(Argument::Out));
        let dtype = self.position(Argument::Out).and_then(|it| self.arguments.dtype(it));
        let of_tensor = out
            .clone()
            .or_else(|| self.position(Argument::XScale).and_then(|_| self.tensor(Argument::C)));
        // A custom operator never gives the type of a quantised input.
        let is_wide = matches!(
            product.x.data_type,
            Some(Symbol::F16_R | Symbol::BF16_R | Symbol::F32_R | Symbol::F64_R)
        );
        let of_input = if is_wide || schema.rank.is_some() { product.x.data_type } else { None };
        product.result_type =
            dtype.or(of_tensor.and_then(|it| it.data_type)).or(schema.result_type).or(of_input);
        product.result = out;
    }

    fn add_options(&self, product: &mut Product) {
        if let (Some(alpha), Some(beta)) =
            (self.position(Argument::Alpha), self.position(Argument::Beta))
        {
            [product.alpha, product.beta] = [alpha, beta].map(|it| self.arguments.scalar(it));
        }
        product.set_bias(self.tensor(Argument::Bias));
        if self.tensor(Argument::COrBias).is_some_and(|it| is_fused_as_bias(&it, product)) {
            product.options.turn_on(OptionKey::Bias);
            product.beta = Scalar::new(0.0, 0.0);
        }
        if let Some(position) = self.position(Argument::IsGelu) {
            let activation = if self.arguments.flag(position) == Some(true) {
                Symbol::GELU
            } else {
                Symbol::RELU
            };
            product.options.set(OptionKey::Activation, Some(activation.into()));
        }
        if self.position(Argument::Packed).is_some() {
            product.options.turn_on(OptionKey::SwizzleA);
        }
        // There is one scale, one for each row of X or column of W, or one for each block.
        let scales = [
            (Argument::XScale, OptionKey::ScaleB, &product.x, 1),
            (Argument::WScale, OptionKey::ScaleA, &product.w, 2),
        ];
        for (argument, key, operand, k_from_end) in scales {
            let k = operand.sizes[operand.sizes.len() - k_from_end];
            let scale = self.position(argument).and_then(|it| {
                self.arguments.tensor(it).or_else(|| self.arguments.tensors(it)?.into_iter().next())
            });
            let mode = scale.map(|scale| match scale.elements() {
                1 => OptionValue::ONE,
                elements if elements.checked_mul(k) == Some(operand.elements()) => OptionValue::TWO,
                _ => Symbol::BLOCK.into(),
            });
            product.options.set(key, mode);
        }
    }
}

fn is_fused_as_bias(addend: &Tensor, product: &Product) -> bool {
    let (k, c) = (product.w.sizes[0], product.w.sizes[1]);
    let is_row = (addend.sizes == [c] || addend.sizes == [1, c])
        && addend.strides.as_ref().is_none_or(|strides| strides.last() == Some(&1));
    let is_complex = matches!(product.x.data_type, Some(Symbol::F32_C | Symbol::F64_C));
    is_row && k > 1 && c > 1 && !is_complex && product.beta == Scalar::new(1.0, 0.0)
}
