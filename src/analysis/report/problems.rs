//! All the problems of a report. There may be millions, so each is read from the table when it is needed.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::problem::{Modelled, Problem, Totals};
use crate::query::Response;
use crate::tally::Table;

/// One thread takes at least this many problems at a time.
const LEAST_SHARE: usize = 4096;

pub(super) struct Problems<'a> {
    pub table: &'a Table,
    pool: &'a ThreadPool,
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
            let ranks = (0..self.len()).into_par_iter().with_min_len(LEAST_SHARE);
            let weighed = ranks.filter_map(|rank| Some((weight(&self.get(rank).work)?, rank)));
            let mut weighed: Vec<_> = weighed.collect();
            weighed.par_sort_unstable_by_key(|&(weight, rank)| (Reverse(weight), rank));
            weighed
        })
    }

    /// Sums the values of the problems by their keys. `add` gets them in no particular order.
    pub fn sum_by<K: Hash + Eq + Send, V: Send>(
        &self,
        key_and_value: impl Fn(Problem<'a>) -> Option<(K, V)> + Sync,
        add: impl Fn(&mut V, V) + Sync,
    ) -> HashMap<K, V> {
        let insert = |mut sums: HashMap<K, V>, (key, value)| {
            match sums.get_mut(&key) {
                Some(sum) => add(sum, value),
                None => _ = sums.insert(key, value),
            }
            sums
        };
        let pair = |(index, rank): (usize, &Option<u32>)| {
            let modelled = self.modelled.get(index).copied().unwrap_or_default();
            key_and_value(Problem::of(self.table.row_by_index(index), (*rank)? as usize, modelled))
        };
        self.pool.install(|| {
            let pairs =
                self.ranks.par_iter().enumerate().with_min_len(LEAST_SHARE).filter_map(pair);
            let sums = pairs.fold(HashMap::default, insert);
            sums.reduce_with(|sums, more| more.into_iter().fold(sums, insert)).unwrap_or_default()
        })
    }
}
