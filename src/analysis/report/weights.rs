//! The weight matrices: the problems that differ only in N, as the calls of one linear layer do.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::problem::{Problem, Totals};
use super::problems::Problems;
use crate::gemm::Symbol;

pub(super) struct WeightMatrix<'a> {
    pub first: Problem<'a>,
    pub n_range: [i64; 2],
    pub work: Totals,
}

/// What puts a problem's matrix in its place. Only the matrices that are shown get [`Totals`], which are large.
struct WeightUse {
    /// M and K; and the transposes and the type, as the ids of their symbols.
    matrix: ([i64; 2], [u32; 3]),
    rank: u32,
    nanoseconds: f64,
}

impl<'a> Problems<'a> {
    /// The first `limit` matrices that are multiplied with several N, by time, and the number of them all.
    pub fn weight_matrices(&self, limit: usize) -> (Vec<WeightMatrix<'a>>, usize) {
        self.pool.install(|| {
            let mut uses: Vec<_> = self.par_iter().filter_map(WeightUse::of).collect();
            uses.par_sort_unstable_by_key(|it| it.matrix);
            let mut matrices: Vec<_> =
                uses.chunk_by(|a, b| a.matrix == b.matrix).filter(|it| it.len() > 1).collect();
            matrices.sort_by_cached_key(|uses| {
                let nanoseconds: f64 = uses.iter().map(|it| it.nanoseconds).sum();
                (Reverse(nanoseconds as u128), uses.iter().map(|it| it.rank).min())
            });
            let shown = matrices.par_iter().take(limit).map(|uses| self.weight_matrix(uses));
            (shown.collect(), matrices.len())
        })
    }

    fn weight_matrix(&self, uses: &[WeightUse]) -> WeightMatrix<'a> {
        let first = self.get(uses[0].rank as usize);
        let mut matrix =
            WeightMatrix { first, n_range: [i64::MAX, i64::MIN], work: Totals::default() };
        for Problem { sizes: [_, n, ..], work, .. } in
            uses.iter().map(|it| self.get(it.rank as usize))
        {
            let ([least, most], n) = (matrix.n_range, n.unwrap_or_default());
            matrix.n_range = [least.min(n), most.max(n)];
            matrix.work.add(work);
        }
        matrix
    }
}

impl WeightUse {
    #[inline(always)]
    fn of(problem: Problem<'_>) -> Option<Self> {
        let Problem { transposes: [trans_a, trans_b], a_type, rank, work, .. } = problem;
        let [m, Some(_), Some(1), k] = problem.sizes else { return None };
        // An NT call is the gradient of a weight. There N is a width, and K counts the tokens.
        let has_weight =
            !problem.is_grouped && (trans_a, trans_b) != (Some(Symbol::N), Some(Symbol::T));
        let names = [trans_a, trans_b, a_type].map(|name| name.map_or(0, Symbol::id));
        let matrix = ([m, k].map(|size| size.unwrap_or(i64::MIN)), names);
        has_weight.then(|| Self { matrix, rank: rank as u32, nanoseconds: work.time() })
    }
}
