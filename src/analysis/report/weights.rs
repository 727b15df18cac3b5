//! The weight matrices: the problems that differ only in N, as the calls of one linear layer do.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::problem::{Problem, Totals};
use super::problems::Problems;
use crate::gemm::Symbol;

pub(super) struct WeightMatrix<'a> {
    pub first: Problem<'a>,
    pub n_range: [i64; 2],
    pub work: Totals,
}

/// The transposes, the type, M and K.
type MatrixKey = ([Option<Symbol>; 2], Option<Symbol>, [Option<i64>; 2]);

/// What puts a matrix in its place. Only those that are shown get their [`Totals`], which are large.
struct Standing {
    nanoseconds: Option<u128>,
    first_rank: usize,
    n_range: [i64; 2],
    has_several: bool,
}

impl<'a> Problems<'a> {
    /// The first `limit` matrices that are multiplied with several N, by time, and the number of them all.
    pub fn weight_matrices(&self, limit: usize) -> (Vec<WeightMatrix<'a>>, usize) {
        let standings = self.sum_by(
            |it| matrix_and_n(&it).map(|(key, n)| (key, Standing::of(&it, n))),
            Standing::add,
        );
        let mut standings: Vec<_> =
            standings.into_iter().filter(|(_, it)| it.has_several).collect();
        standings.sort_unstable_by_key(|(_, it)| (Reverse(it.nanoseconds), it.first_rank));
        let shown = &standings[..limit.min(standings.len())];

        let keys: HashSet<_> = shown.iter().map(|&(key, _)| key).collect();
        let shown_work = |problem: Problem<'_>| {
            let (key, _) = matrix_and_n(&problem)?;
            keys.contains(&key).then_some((key, problem.work))
        };
        let totals = self.sum_by(shown_work, Totals::add);
        let matrix = |(key, it): &(MatrixKey, Standing)| WeightMatrix {
            first: self.get(it.first_rank),
            n_range: it.n_range,
            work: totals[key],
        };
        (shown.iter().map(matrix).collect(), standings.len())
    }
}

#[inline(always)]
fn matrix_and_n(problem: &Problem<'_>) -> Option<(MatrixKey, i64)> {
    let [m, Some(n), Some(1), k] = problem.sizes else { return None };
    // An NT call is the gradient of a weight. There N is a width, and K counts the tokens.
    let has_weight = !problem.is_grouped && problem.transposes != [Symbol::N, Symbol::T].map(Some);
    has_weight.then_some(((problem.transposes, problem.a_type, [m, k]), n))
}

impl Standing {
    #[inline(always)]
    fn of(problem: &Problem<'_>, n: i64) -> Self {
        let nanoseconds = problem.work.nanoseconds();
        Self { nanoseconds, first_rank: problem.rank, n_range: [n, n], has_several: false }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self = Self {
            nanoseconds: self.nanoseconds.into_iter().chain(other.nanoseconds).reduce(|a, b| a + b),
            first_rank: self.first_rank.min(other.first_rank),
            n_range: [self.n_range[0].min(other.n_range[0]), self.n_range[1].max(other.n_range[1])],
            has_several: true,
        };
    }
}
