//! All the problems of a report. There may be millions, so each is read from the table when it is needed.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::problem::{Modelled, Problem, Totals};
use crate::gemm::Symbol;
use crate::query::Response;
use crate::tally::Table;

/// One thread takes at least this many problems at a time.
const TASK_PROBLEMS: usize = 4096;

pub(super) struct Problems<'a> {
    pub table: &'a Table,
    pub pool: &'a ThreadPool,
    /// These two are indexed like the table's rows. `modelled` is empty without a GPU.
    ranks: Vec<Option<u32>>,
    pub modelled: Vec<Modelled>,
}

impl<'a> Problems<'a> {
    pub fn new(Response { table, pool, .. }: &'a Response) -> Self {
        Self { table, pool, ranks: table.ranks(), modelled: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.table.len_before_cut()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, rank: usize) -> Problem<'a> {
        let row = self.table.row(rank);
        Problem::of(row, rank, self.modelled.get(row.index()).copied().unwrap_or_default())
    }

    /// The ranks of the problems that have a `weight`, each after that weight, heaviest first.
    pub fn heaviest(&self, weight: impl Fn(&Totals) -> Option<u128> + Sync) -> Vec<(u128, usize)> {
        self.pool.install(|| {
            let ranks = (0..self.len()).into_par_iter().with_min_len(TASK_PROBLEMS);
            let weighed = ranks.filter_map(|rank| Some((weight(&self.get(rank).work)?, rank)));
            let mut weighed: Vec<_> = weighed.collect();
            weighed.par_sort_unstable_by_key(|&(weight, rank)| (Reverse(weight), rank));
            weighed
        })
    }

    /// The problems in the order of the table's memory. Use it in `pool`.
    pub fn par_iter(&self) -> impl ParallelIterator<Item = Problem<'a>> {
        let ranks = self.ranks.par_iter().enumerate().with_min_len(TASK_PROBLEMS);
        ranks.filter_map(|(index, &rank)| {
            let modelled = self.modelled.get(index).copied().unwrap_or_default();
            Some(Problem::of(self.table.row_by_index(index), rank? as usize, modelled))
        })
    }

    pub fn totals_by_type(&self) -> HashMap<Option<Symbol>, Totals> {
        let add = |mut totals: HashMap<_, Totals>, (a_type, work)| {
            totals.entry(a_type).or_default().add(work);
            totals
        };
        self.pool.install(|| {
            let shares = self.par_iter().map(|it| (it.a_type, it.work)).fold(HashMap::default, add);
            shares.reduce(HashMap::default, |totals, more| more.into_iter().fold(totals, add))
        })
    }
}
