//! Where every moment of a trace went: the time of each rank by class, operator and kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attention::AttentionFinder;
use super::join::{Joined, KernelOrigin};
use super::kernel_name::KernelName;
use super::steps::DataWaits;
use super::wall::WallClock;
use super::{Class, Kernel, Names, OperatorRole};
use crate::text::printable_start;

/// A longer name is cut short, so that a part's line stays readable in one chunk.
const MAX_NAME_BYTES: usize = 16 << 10;

/// The sums of any number of traces. All times are nanoseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Breakdown {
    /// How many traces it sums. The parts of earlier versions have traces, but no breakdown.
    pub traces: u64,
    ranks: BTreeMap<Rank, RankTime>,
    patterns: [u128; Pattern::ALL.len()],
    /// M, N, K and B of the products of [`Pattern::UnfusedAttention`].
    pub attention_sizes: BTreeSet<[u128; 4]>,
    /// All ranks share the text of a name.
    names: BTreeSet<Arc<str>>,
}

/// The trace's own number, or else the name of its file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Number(u64),
    File(String),
}

/// The sums over the GPUs in a rank's traces. A GPU counts once for each trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RankTime {
    pub gpus: u64,
    /// The GPUs whose trace marks no steps, and the steps of all the others.
    pub unmarked_gpus: u64,
    pub marked_steps: u64,
    pub idle: u128,
    pub work: BTreeMap<Work, WorkTime>,
}

/// One row of a rank's breakdown. The names are safe to print. The operator is the innermost, and is empty if there is none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work {
    pub class: Class,
    pub operator: Arc<str>,
    pub kernel: Arc<str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkTime {
    pub count: u128,
    /// The sum of the kernels' durations.
    pub total: u128,
    pub wall: u128,
}

/// Time that a finding is about, and that only the trace's events can tell. Patterns may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Batched products around a softmax, and the kernels between them.
    UnfusedAttention,
    /// Elementwise kernels, casts, reductions, softmaxes and norms outside compiled code.
    Eager,
    Compiled,
    UnfusedOptimizer,
    ChannelsFirstNorm,
    ChannelsLastNorm,
    Replayed,
    /// The GPU was idle, and the host in a `DataLoader`. The wait before the span counts too.
    DataWait,
}

impl Pattern {
    /// Parts store these names, so they must never change.
    pub const ALL: [(Self, &str); 8] = [
        (Self::UnfusedAttention, "unfused-attention"),
        (Self::Eager, "eager"),
        (Self::Compiled, "compiled"),
        (Self::UnfusedOptimizer, "unfused-optimizer"),
        (Self::ChannelsFirstNorm, "channels-first-norm"),
        (Self::ChannelsLastNorm, "channels-last-norm"),
        (Self::Replayed, "replayed"),
        (Self::DataWait, "data-wait"),
    ];

    /// The patterns that a kernel shows by itself.
    fn of(
        class: Class,
        origin: &KernelOrigin,
        name: &KernelName,
        role: Option<OperatorRole>,
    ) -> Vec<Self> {
        let is_channels_first = match role {
            Some(OperatorRole::BatchNorm { is_channels_first }) => Some(is_channels_first),
            _ => name.is_channels_first_norm,
        };
        let is_unfused = name.is_eager || name.is_foreach;
        let patterns = [
            (Self::Eager, class == Class::Other && name.is_eager && !origin.is_compiled),
            (Self::Compiled, origin.is_compiled),
            (
                Self::UnfusedOptimizer,
                class == Class::Optimizer && origin.optimizer == Some(true) && is_unfused,
            ),
            (Self::ChannelsFirstNorm, is_channels_first == Some(true)),
            (Self::ChannelsLastNorm, is_channels_first == Some(false)),
            (Self::Replayed, origin.is_replayed),
        ];
        patterns.into_iter().filter(|&(_, applies)| applies).map(|(pattern, _)| pattern).collect()
    }
}

impl Breakdown {
    pub(super) fn of(joined: &Joined, names: &Names, rank: Rank, steps: Option<u64>) -> Self {
        let mut breakdown = Self { traces: 1, ..Self::default() };
        let waits = DataWaits::of(joined, names);
        let gpu = |&index: &u32| {
            (joined.origins[index as usize].process, joined.kernels[index as usize].gpu)
        };
        let mut order: Vec<_> = (0..joined.kernels.len() as u32).collect();
        order.sort_by_key(|index| (gpu(index), joined.kernels[*index as usize].start));
        for kernels in order.chunk_by(|a, b| gpu(a) == gpu(b)) {
            let waits = waits.get(&joined.origins[kernels[0] as usize].process);
            let mut time = breakdown.of_gpu(joined, kernels, waits, names);
            (time.unmarked_gpus, time.marked_steps) = steps.map_or((1, 0), |steps| (0, steps));
            breakdown.add_rank(&rank, &time);
        }
        breakdown
    }

    /// Sums the `kernels` of one GPU, which are in the order of their starts, and adds their patterns.
    fn of_gpu(
        &mut self,
        joined: &Joined,
        kernels: &[u32],
        waits: Option<&DataWaits>,
        names: &Names,
    ) -> RankTime {
        let (mut clock, mut attention) = (WallClock::default(), AttentionFinder::new(joined));
        let mut time = RankTime { gpus: 1, ..RankTime::default() };
        let mut accounts = IndexMap::<_, (&KernelOrigin, WorkTime), RandomState>::default();
        for (position, &index) in kernels.iter().enumerate() {
            let (kernel, origin) =
                (&joined.kernels[index as usize], &joined.origins[index as usize]);
            let class = joined.class(kernel, origin, names);
            let context = (origin.optimizer, origin.is_compiled, origin.is_replayed);
            let account = accounts.entry((class, origin.operator, kernel.name, context));
            let idle_since = clock.add([kernel.start, kernel.end()], class, account.index());
            let (_, sums) = account.or_insert((origin, WorkTime::default()));
            sums.count += 1;
            sums.total += u128::from(kernel.duration);
            time.idle += idle_since.map_or(0, |since| kernel.start.abs_diff(since).into());
            if let Some((waits, since)) =
                waits.zip(idle_since.or((position == 0).then_some(i64::MIN)))
            {
                self.add_pattern(
                    Pattern::DataWait,
                    (waits.until(kernel.start) - waits.until(since)).into(),
                );
            }
            match class {
                Class::Gemm | Class::Attention | Class::Convolution => {
                    attention.add_product(kernel.duration, origin.gemm)
                }
                Class::Other | Class::Copy => {
                    let softmax = match origin.operator.map(|it| names.role(it)) {
                        Some(OperatorRole::Fusion { softmax }) => softmax,
                        _ => names.kernel(kernel.name).softmax,
                    };
                    attention.add_other(kernel.duration, softmax)
                }
                _ => {}
            }
        }
        self.add_pattern(Pattern::UnfusedAttention, attention.nanoseconds);
        self.attention_sizes.append(&mut attention.sizes);
        let shown = |text: &[u8]| printable_start(text, MAX_NAME_BYTES).into();
        for (((class, operator, kernel, _), (origin, sums)), wall) in
            accounts.into_iter().zip(clock.finish())
        {
            let role = operator.map(|it| names.role(it));
            for pattern in Pattern::of(class, origin, names.kernel(kernel), role) {
                self.add_pattern(pattern, wall);
            }
            let operator = shown(operator.map_or(b"", |it| names.operator_text(it)));
            let work = Work { class, operator, kernel: shown(names.kernel_text(kernel)) };
            time.work.entry(work).or_default().add(WorkTime { wall, ..sums });
        }
        debug_assert_eq!(
            time.span(),
            span(kernels.iter().map(|&index| &joined.kernels[index as usize]))
        );
        time
    }

    pub fn ranks(&self) -> &BTreeMap<Rank, RankTime> {
        &self.ranks
    }

    /// Whether every trace marks its steps.
    pub fn marks_steps(&self) -> bool {
        self.ranks.values().all(|time| time.unmarked_gpus == 0)
    }

    pub fn pattern(&self, pattern: Pattern) -> u128 {
        self.patterns[pattern as usize]
    }

    pub fn add(&mut self, other: &Self) {
        self.traces = self.traces.saturating_add(other.traces);
        other.ranks.iter().for_each(|(rank, time)| self.add_rank(rank, time));
        Pattern::ALL.into_iter().for_each(|(it, _)| self.add_pattern(it, other.pattern(it)));
        self.attention_sizes.extend(&other.attention_sizes);
    }

    pub fn add_pattern(&mut self, pattern: Pattern, nanoseconds: u128) {
        self.patterns[pattern as usize] = self.pattern(pattern).saturating_add(nanoseconds);
    }

    pub fn add_rank(&mut self, rank: &Rank, time: &RankTime) {
        let sums = self.ranks.entry(rank.clone()).or_default();
        sums.gpus = sums.gpus.saturating_add(time.gpus);
        sums.unmarked_gpus = sums.unmarked_gpus.saturating_add(time.unmarked_gpus);
        sums.marked_steps = sums.marked_steps.saturating_add(time.marked_steps);
        sums.idle = sums.idle.saturating_add(time.idle);
        for (work, &time) in &time.work {
            let [operator, kernel] = [&work.operator, &work.kernel].map(|name| {
                self.names.insert(Arc::clone(name));
                Arc::clone(self.names.get(name).unwrap_or(name))
            });
            sums.work.entry(Work { class: work.class, operator, kernel }).or_default().add(time);
        }
    }
}

/// From the first start to the last end.
fn span<'a>(kernels: impl Iterator<Item = &'a Kernel> + Clone) -> u128 {
    let (start, end) = (kernels.clone().map(|it| it.start).min(), kernels.map(Kernel::end).max());
    start.zip(end).map_or(0, |(start, end)| end.abs_diff(start).into())
}

impl RankTime {
    pub fn span(&self) -> u128 {
        self.work.values().map(|time| time.wall).fold(self.idle, u128::saturating_add)
    }
}

impl WorkTime {
    pub fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.total = self.total.saturating_add(other.total);
        self.wall = self.wall.saturating_add(other.wall);
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::File(name) => name.fmt(f),
        }
    }
}
