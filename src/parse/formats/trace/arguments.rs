//! An operator's arguments, as `record_shapes` writes them: four lists with an entry for each.

use serde_json::Value;

use crate::gemm::{Scalar, Symbol};
use crate::parse::syntax::value;

/// PyTorch's types: the name in `Input type`, the number in a dtype argument, and the BLAS type.
const TYPES: [(&str, &str, Symbol); 15] = [
    ("unsigned char", "0", Symbol::U8_R),
    ("signed char", "1", Symbol::I8_R),
    ("int", "3", Symbol::I32_R),
    ("c10::Half", "5", Symbol::F16_R),
    ("float", "6", Symbol::F32_R),
    ("double", "7", Symbol::F64_R),
    ("c10::complex<c10::Half>", "8", Symbol::F16_C),
    ("c10::complex<float>", "9", Symbol::F32_C),
    ("c10::complex<double>", "10", Symbol::F64_C),
    ("c10::BFloat16", "15", Symbol::BF16_R),
    ("c10::Float8_e5m2", "23", Symbol::BF8_OCP_R),
    ("c10::Float8_e4m3fn", "24", Symbol::F8_OCP_R),
    ("c10::Float8_e5m2fnuz", "25", Symbol::BF8_FNUZ_R),
    ("c10::Float8_e4m3fnuz", "26", Symbol::F8_FNUZ_R),
    ("c10::Float4_e2m1fn_x2", "45", Symbol::F4_R),
];

/// The text of the four lists, each with what follows it. A list that the event lacks is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ArgumentLists<'a> {
    pub dims: &'a [u8],
    pub strides: &'a [u8],
    pub types: &'a [u8],
    pub scalars: &'a [u8],
}

/// The parsed lists. Arguments are named by their position in the operator's schema.
pub struct OperatorArguments {
    dims: Vec<Value>,
    strides: Vec<Value>,
    types: Vec<Value>,
    scalars: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    pub sizes: Vec<u64>,
    /// `None` in a trace from before 2024. There are as many as sizes.
    pub strides: Option<Vec<u64>>,
    /// `None` for a type that no BLAS library has.
    pub data_type: Option<Symbol>,
}

impl OperatorArguments {
    /// `None` unless each list is valid JSON.
    pub fn parse(
        ArgumentLists { dims, strides, types, scalars }: ArgumentLists<'_>,
    ) -> Option<Self> {
        let list = |text| {
            serde_json::Deserializer::from_slice(text)
                .into_iter()
                .next()
                .unwrap_or(Ok(Vec::new()))
                .ok()
        };
        Some(Self {
            dims: list(dims)?,
            strides: list(strides)?,
            types: list(types)?,
            scalars: list(scalars)?,
        })
    }

    pub fn count(&self) -> usize {
        self.dims.len()
    }

    /// `None` if the argument is absent or no tensor, or its sizes and strides are not a tensor's.
    pub fn tensor(&self, position: usize) -> Option<Tensor> {
        let tensor = Tensor::of(self.dims.get(position)?, self.strides.get(position))?;
        let name = self.types.get(position).and_then(Value::as_str);
        let data_type = TYPES.iter().find(|known| Some(known.0) == name).map(|known| known.2);
        (!tensor.sizes.is_empty() || data_type.is_some()).then_some(Tensor { data_type, ..tensor })
    }

    /// The tensors of a list, whose types are not recorded.
    pub fn tensors(&self, position: usize) -> Option<Vec<Tensor>> {
        let strides = self.strides.get(position);
        let all = self.dims.get(position)?.as_array()?.iter().enumerate();
        all.map(|(index, sizes)| Tensor::of(sizes, strides.map(|it| &it[index]))).collect()
    }

    pub fn number(&self, position: usize) -> Option<u64> {
        self.text(position)?.parse().ok()
    }

    /// Whether the argument is a number or a dtype, which the trace does not tell apart.
    pub fn is_scalar(&self, position: usize) -> bool {
        self.types.get(position).is_some_and(|name| name == "Scalar")
    }

    /// The type that a dtype argument names.
    pub fn dtype(&self, position: usize) -> Option<Symbol> {
        let number = self.text(position)?;
        TYPES.iter().find(|known| known.1 == number).map(|known| known.2)
    }

    /// An alpha or a beta. A trace from before 2023 does not give them.
    pub fn scalar(&self, position: usize) -> Scalar {
        let parts = self.text(position).and_then(|text| value::complex(text.as_bytes()));
        parts.map_or(Scalar::UNKNOWN, |(real, imaginary)| {
            Scalar::new(real, imaginary.unwrap_or(0.0))
        })
    }

    pub fn flag(&self, position: usize) -> Option<bool> {
        match self.text(position)? {
            "1" | "True" | "true" => Some(true),
            "0" | "False" | "false" => Some(false),
            _ => None,
        }
    }

    fn text(&self, position: usize) -> Option<&str> {
        self.scalars.get(position)?.as_str()
    }
}

impl Tensor {
    fn of(sizes: &Value, strides: Option<&Value>) -> Option<Self> {
        let numbers = |list: &Value| -> Option<Vec<u64>> {
            list.as_array()?.iter().map(|number| number.as_i64()?.try_into().ok()).collect()
        };
        let sizes = numbers(sizes)?;
        let strides = match strides {
            Some(list) => Some(numbers(list).filter(|strides| strides.len() == sizes.len())?),
            None => None,
        };
        Some(Self { sizes, strides, data_type: None })
    }

    /// A row-major matrix with no padding.
    pub fn matrix(sizes: [u64; 2], data_type: Option<Symbol>) -> Self {
        Self { sizes: sizes.into(), strides: Some(vec![sizes[1], 1]), data_type }
    }

    /// A matrix whose strides the trace lacks is taken to be row-major, as a layer's weight is.
    pub fn with_usual_strides(self) -> Self {
        match (&self.sizes[..], &self.strides) {
            (&[rows, columns], None) => Self::matrix([rows, columns], self.data_type),
            _ => self,
        }
    }

    pub fn elements(&self) -> u64 {
        self.sizes.iter().copied().fold(1, u64::saturating_mul)
    }

    /// The view with the last two dimensions swapped.
    pub fn transposed(mut self) -> Self {
        for list in self.strides.iter_mut().chain([&mut self.sizes]) {
            if let [.., rows, columns] = &mut list[..] {
                std::mem::swap(rows, columns);
            }
        }
        self
    }

    /// The matrix whose rows are all the leading dimensions, as a linear layer takes its input.
    pub fn flattened(self) -> Option<Self> {
        let (&columns, leading) = self.sizes.split_last()?;
        let rows = leading.iter().copied().try_fold(1, u64::checked_mul)?;
        let strides = match self.strides {
            Some(strides) if leading.len() == 1 => strides,
            _ => vec![columns, 1],
        };
        Some(Self { sizes: vec![rows, columns], strides: Some(strides), ..self })
    }
}
