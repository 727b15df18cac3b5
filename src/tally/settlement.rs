//! Settles the entries of a ledger that depend on each other: which of them count, and which lend
//! their time to which. Such entries have the same sizes, so each set of sizes is settled alone.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;

use super::counting::{self, Verdict};
use super::shape::Shape;
use super::times::{BorrowedTime, Clock};
use super::{Entry, Ledger, Timings};
use crate::gemm::Symbols;

/// What the other entries mean for one entry.
#[derive(Clone, Copy)]
pub struct Settlement {
    pub verdict: Verdict,
    pub loan: Option<BorrowedTime>,
}

impl Settlement {
    pub const NONE: Self = Self { verdict: Verdict::AsRecorded, loan: None };
}

/// The settlement of each entry. The list is empty if no entry can affect another, as in most logs.
pub fn settle(
    ledger: &Ledger,
    clock: Option<Clock<'_>>,
    timings: Option<&Timings>,
    symbols: &Symbols,
) -> Vec<Settlement> {
    let has_loans = clock.is_some() && (timings.is_some() || ledger.is_partly_timed());
    if !has_loans && !counting::is_needed(ledger.sources) {
        return Vec::new();
    }
    let sizes = |index| Shape::of(&ledger.entry(index).call).sizes.map(|size| size.to_bits());
    let mut by_sizes: Vec<_> =
        (0..ledger.len()).into_par_iter().map(|it| (sizes(it), it)).collect();
    by_sizes.par_sort_unstable();
    let mut settlements = vec![Settlement::NONE; ledger.len()];
    let settlements_lock = Mutex::new(&mut settlements);
    by_sizes.par_chunk_by(|(a, _), (b, _)| a == b).for_each(|group| {
        let entries = group.iter().map(|&(_, index)| ledger.entry(index)).collect();
        let settled = settle_sizes(entries, ledger, clock, timings, symbols);
        let mut settlements = settlements_lock.lock().unwrap_or_else(PoisonError::into_inner);
        group.iter().zip(settled).for_each(|(&(_, index), it)| settlements[index] = it);
    });
    settlements
}

fn settle_sizes(
    entries: Vec<Entry>,
    ledger: &Ledger,
    clock: Option<Clock<'_>>,
    timings: Option<&Timings>,
    symbols: &Symbols,
) -> Vec<Settlement> {
    let loans =
        clock.map_or_else(|| vec![None; entries.len()], |clock| clock.loans(&entries, timings));
    let time_of_untimed =
        |index: usize| clock?.time_of_one(&entries[index].call, loans[index].as_ref());
    let verdicts = counting::verdicts(&entries, ledger.sources, &time_of_untimed, symbols);
    let mut calls_so_far = HashMap::default();
    let settle = |((entry, verdict), mut loan): ((&Entry, Verdict), Option<BorrowedTime>)| {
        if let Some((loan, counted)) = loan.as_mut().zip(verdict.apply(*entry)) {
            let calls: &mut u128 = calls_so_far.entry(loan.mean).or_default();
            loan.calls_before = *calls;
            *calls = calls.saturating_add(counted.counts.untimed_calls());
        }
        Settlement { verdict, loan }
    };
    entries.iter().zip(verdicts).zip(loans).map(settle).collect()
}
