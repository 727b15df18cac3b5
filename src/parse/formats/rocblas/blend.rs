//! Tells a blend of two logged commands, which ranks that share a stream leave, from a command that a
//! person wrote. Each sign here is something that the log's halves make often and people hardly ever.

use super::bench_options::{Opt, Opts, RocblasFunction};
use crate::parse::Damage;
use crate::parse::syntax::{LogOrder, is_never_logged};

/// What the options of one command show of how it came to be.
#[derive(Default)]
pub struct Provenance {
    order: LogOrder,
    repeated: Opts,
    /// Whether it has an option that rocBLAS never logs.
    is_edited: bool,
    /// Whether its last option is one that ends a record, and that people have no use for.
    ends_as_logged: bool,
}

impl Provenance {
    /// Notes the next option. `opt` is `None` for one that does not describe the problem.
    pub fn add(&mut self, name: &[u8], opt: Option<Opt>, given: Opts) {
        // `--batch` is the old log's spelling, against which rocblas-bench has long warned.
        self.ends_as_logged = name == b"--batch" || name.starts_with(b"--atomics");
        let Some(opt) = opt else {
            self.is_edited |= is_never_logged(name) || name.ends_with(b"iters");
            return;
        };
        self.order.add(if opt == Opt::CompositeType { Opt::ComputeType } else { opt } as usize);
        if given.has(opt) {
            self.repeated = self.repeated.with(opt);
        }
    }

    pub fn damage(&self, function: RocblasFunction, given: Opts) -> Option<Damage> {
        if self.is_edited {
            return None;
        }
        let missing = function.logged.without(given).first();
        // A record has beta amid its leading dimensions, and nobody overrides both.
        let starts_over = self.repeated.has(Opt::Beta) && self.repeated.has(Opt::Ldc);
        let has_batched_end =
            given.has(Opt::Batch) && (given.has(Opt::StrideC) || self.ends_as_logged);
        let is_whole =
            missing.is_none() && self.repeated.first().is_none() && given.has(Opt::StrideA);
        if let Some(opt) = self.gap(function) {
            Some(Damage::Gap(opt.name()))
        } else if starts_over {
            Some(Damage::Repeated(Opt::Ldc.name()))
        } else if !function.logged.has(Opt::Batch) && has_batched_end && !is_whole {
            Some(Damage::OfOtherFunction(Opt::Batch.name()))
        } else {
            None
        }
    }

    /// Whether the library may have logged the command, so that its leading dimensions are checked.
    /// If it lacks only alpha, the digits of K may have run into those of another record's alpha.
    pub fn may_be_logged(&self, missing: Opts) -> bool {
        !self.is_edited && missing.without(Opts::default().with(Opt::Alpha)).first().is_none()
    }

    fn gap(&self, function: RocblasFunction) -> Option<Opt> {
        let gap = self.order.gap(function.logged.to_bits())?;
        let first = Opt::at(gap.first()).filter(|&first| first as usize > Opt::K as usize)?;
        (self.ends_as_logged || gap.divides(&Opts::GROUPS)).then_some(first)
    }
}
