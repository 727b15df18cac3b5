//! Finds attention that is written out: two batched products with a softmax between them.

use std::collections::BTreeSet;

use super::Sizes;
use super::join::Joined;
use super::kernel_name::Pass;

/// Takes the kernels of one GPU in the order of their starts.
pub struct AttentionFinder<'a> {
    joined: &'a Joined,
    /// The last two products, if nothing but batched ones has run since.
    recent: [Option<Product>; 2],
    /// The time of the other kernels since the last product, and the softmax among them.
    between: u128,
    softmax: Option<Pass>,
    /// Whether the next product is the last of a backward pass, which has two on each side of its softmax.
    expects_last: bool,
    pub nanoseconds: u128,
    /// M, N, K and B of its products.
    pub sizes: BTreeSet<[u128; 4]>,
}

#[derive(Clone, Copy)]
struct Product {
    operator: u32,
    nanoseconds: u128,
    is_counted: bool,
}

impl<'a> AttentionFinder<'a> {
    pub fn new(joined: &'a Joined) -> Self {
        Self {
            joined,
            recent: [None; 2],
            between: 0,
            softmax: None,
            expects_last: false,
            nanoseconds: 0,
            sizes: BTreeSet::new(),
        }
    }

    #[inline]
    pub fn add_other(&mut self, duration: u64, softmax: Option<Pass>) {
        self.between += u128::from(duration);
        self.softmax = softmax.or(self.softmax);
    }

    /// Adds a kernel of a GEMM, a convolution or fused attention, with the index of its GEMM operator.
    #[inline]
    pub fn add_product(&mut self, duration: u64, operator: Option<u32>) {
        let (between, softmax) = (std::mem::take(&mut self.between), self.softmax.take());
        let is_batched = |&index: &u32| self.joined.gemm_operators[index as usize].is_batched;
        let Some(operator) = operator.filter(is_batched) else {
            (self.recent, self.expects_last) = ([None; 2], false);
            return;
        };
        if self.recent[1].is_none_or(|last| last.operator != operator) {
            let pass = self.recent[1].and(softmax);
            if let Some(pass) = pass {
                self.nanoseconds += between;
                let first = if pass == Pass::Backward { 0 } else { 1 };
                (first..2).for_each(|index| self.count(index));
            }
            self.recent =
                [self.recent[1], Some(Product { operator, nanoseconds: 0, is_counted: false })];
            if pass.is_some() || self.expects_last {
                self.count(1);
            }
            self.expects_last = pass == Some(Pass::Backward);
        }
        if let Some(product) = &mut self.recent[1] {
            product.nanoseconds += u128::from(duration);
            self.nanoseconds += if product.is_counted { duration.into() } else { 0 };
        }
    }

    fn count(&mut self, index: usize) {
        if let Some(product) = self.recent[index].as_mut().filter(|it| !it.is_counted) {
            product.is_counted = true;
            self.nanoseconds += product.nanoseconds;
            if let Sizes::Known(calls) =
                &self.joined.gemm_operators[product.operator as usize].sizes
            {
                self.sizes.extend(calls.iter().filter_map(|call| call.positive_sizes()));
            }
        }
    }
}
