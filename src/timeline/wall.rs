//! Shares each moment of a GPU's span among the kernels that run then.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Class;

/// A moment goes in equal shares to the kernels that compute; if there are none, to communication;
/// or else to copies. The shares are whole nanoseconds, and sum to the busy time exactly.
#[derive(Default)]
pub struct WallClock {
    now: Option<i64>,
    /// The kernels that run, with the first to end on top.
    running: BinaryHeap<Reverse<Running>>,
    tiers: [Tier; 3],
    /// The wall time of each account so far.
    accounts: Vec<u128>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Running {
    end: i64,
    tier: usize,
    account: usize,
    /// Its tier's `paid` when it started.
    paid_before: u64,
}

#[derive(Clone, Copy, Default)]
struct Tier {
    kernels: u64,
    /// What a kernel would have got that had run all along. So a moment costs the same however many run.
    paid: u64,
    /// The nanoseconds that could not be shared equally yet.
    remainder: u64,
}

impl WallClock {
    /// Adds a kernel, whose wall time goes to `account`. Kernels must come in the order of their
    /// starts. Returns the time since which the GPU has been idle, if it is.
    #[inline]
    pub fn add(&mut self, [start, end]: [i64; 2], class: Class, account: usize) -> Option<i64> {
        self.end_kernels_until(start);
        let idle_since = if self.running.is_empty() { self.now } else { None };
        self.advance(start);
        let tier = match class {
            Class::Communication => 1,
            Class::Copy => 2,
            _ => 0,
        };
        self.tiers[tier].kernels += 1;
        self.accounts.resize(self.accounts.len().max(account + 1), 0);
        let paid_before = self.tiers[tier].paid;
        self.running.push(Reverse(Running { end, tier, account, paid_before }));
        idle_since
    }

    /// The wall time of each account.
    pub fn finish(mut self) -> Vec<u128> {
        self.end_kernels_until(i64::MAX);
        self.accounts
    }

    #[inline]
    fn end_kernels_until(&mut self, time: i64) {
        while self.running.peek().is_some_and(|Reverse(first)| first.end <= time)
            && let Some(Reverse(Running { end, tier, account, paid_before })) = self.running.pop()
        {
            self.advance(end);
            let tier = &mut self.tiers[tier];
            tier.kernels -= 1;
            let remainder = if tier.kernels == 0 { std::mem::take(&mut tier.remainder) } else { 0 };
            self.accounts[account] += u128::from(tier.paid - paid_before) + u128::from(remainder);
        }
    }

    #[inline]
    fn advance(&mut self, time: i64) {
        let passed = self.now.replace(time).map_or(0, |now| time.abs_diff(now));
        if let Some(tier) = self.tiers.iter_mut().find(|tier| tier.kernels > 0) {
            let unshared = passed + tier.remainder;
            // One kernel is by far the most common, and a division is slow.
            let share = if tier.kernels == 1 { unshared } else { unshared / tier.kernels };
            tier.paid += share;
            tier.remainder = unshared - share * tier.kernels;
        }
    }
}
