//! Finds the gap in a logged command that has lost its middle.
//!
//! When two writers share a stream, the start of one record can meet the end of another. The result
//! is in log order, but lacks one run of options. So may a command that a person has shortened, and
//! each format decides which it is: a person leaves out whole groups, and a tear divides them.

/// The options that a command has given. Each is a bit, at its place in the log's order.
#[derive(Clone, Copy, Default)]
pub struct LogOrder {
    given: u64,
    is_broken: bool,
}

/// One run of options that a command lacks, before others that it has.
#[derive(Clone, Copy)]
pub struct Gap {
    missing: u64,
    given: u64,
}

impl LogOrder {
    pub fn add(&mut self, place: usize) {
        self.is_broken |= self.given >> place != 0;
        self.given |= 1 << place;
    }

    pub fn has(self, place: usize) -> bool {
        self.given >> place & 1 == 1
    }

    /// `logged` has the options that the log always writes.
    pub fn gap(self, logged: u64) -> Option<Gap> {
        let missing = logged & !self.given;
        let gap = Gap { missing, given: self.given };
        let is_one_run = missing != 0 && logged & gap.span() == missing;
        (!self.is_broken && is_one_run && gap.options_after() > 0).then_some(gap)
    }
}

impl Gap {
    /// The place of its first option.
    pub fn first(self) -> usize {
        self.missing.trailing_zeros() as usize
    }

    /// Whether it takes some options of a group, such as the leading dimensions, and leaves others.
    /// One option more or less, in the gap or after it, is within what people write.
    pub fn divides(self, groups: &[u64]) -> bool {
        let divides = |&group: &u64| group & self.missing != 0 && group & self.given != 0;
        self.missing.count_ones() > 1 && self.options_after() > 1 && groups.iter().any(divides)
    }

    fn span(self) -> u64 {
        u64::MAX >> self.missing.leading_zeros() >> self.first() << self.first()
    }

    fn options_after(self) -> u32 {
        (self.given >> self.missing.ilog2()).count_ones()
    }
}
