//! One step of a job on its mean rank, which is what a report's shares and savings are about.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use crate::timeline::{Breakdown, Class, Pattern, Rank, RankTime, TraceSummary};

/// Ranks differ if they do so by this share of the busy time.
const RANK_SPREAD: f64 = 0.1;

/// What the user says of the job's steps.
#[derive(Clone, Copy, Default)]
pub struct StepOptions {
    pub steps: Option<NonZeroU64>,
    /// The time of a step without the profiler.
    pub nanoseconds: Option<f64>,
}

/// All times are nanoseconds.
pub struct Step {
    /// The number of steps in each trace, or in the logs. It is a mean if traces differ.
    pub steps: f64,
    /// Whether the user or a GPU's traces gave `steps`.
    pub is_counted: bool,
    /// Its time without the profiler, if known.
    pub nanoseconds: Option<f64>,
    /// Whether the findings name JAX's remedies. Otherwise they name PyTorch's.
    pub is_of_jax: bool,
    /// `None` without a trace of a GPU.
    pub traced: Option<TracedStep>,
    /// The time of the GEMMs that have a size.
    pub sized_gemms: f64,
    /// The factor that turns a sum over the run's calls into a time for this step.
    pub call_scale: f64,
}

pub struct TracedStep {
    /// The GPUs of all ranks, and the sum of their numbers of steps.
    pub gpus: u64,
    pub gpu_steps: f64,
    /// The kernels and copies of all those steps.
    pub kernels: f64,
    classes: [f64; Class::ALL.len()],
    /// The factor that turns the durations of GEMM kernels, over all steps and GPUs, into their wall
    /// time in one step. Kernels that run at once share that.
    pub gemm_scale: f64,
    patterns: [f64; Pattern::ALL.len()],
    /// The operators that are no GEMMs, heaviest first. A kernel that has none stands for itself.
    pub operators: Vec<(Arc<str>, Class, f64)>,
    pub slow_rank: Option<SlowRank>,
}

pub struct SlowRank {
    pub rank: Rank,
    /// Whether the times are those of collectives, in which the others wait for it. Otherwise they are busy times.
    pub is_waited_for: bool,
    pub own: f64,
    /// The mean of the other ranks.
    pub others: f64,
}

impl Step {
    /// `call_nanoseconds` is the time of all the run's calls.
    pub fn new(traces: &TraceSummary, options: StepOptions, call_nanoseconds: f64) -> Self {
        let breakdown = traces.whole_breakdown();
        let traced = breakdown.map(|breakdown| TracedStep::new(breakdown, options.steps));
        let (steps, call_scale) = match &traced {
            // A log beside the trace may cover many more steps than it does.
            Some(it) => (
                it.gpu_steps / it.gpus.max(1) as f64,
                it.gemm_scale.min(it.class(Class::Gemm) / call_nanoseconds),
            ),
            None => {
                let steps = options
                    .steps
                    .map(|steps| steps.get() as f64)
                    .or(traces.mean_steps())
                    .unwrap_or(1.0);
                (steps, 1.0 / steps)
            }
        };
        Self {
            steps,
            is_counted: options.steps.is_some() || breakdown.is_some_and(Breakdown::marks_steps),
            nanoseconds: options.nanoseconds.or(traces.mean_step_time()),
            is_of_jax: traces.of_jax > traces.count / 2,
            traced,
            sized_gemms: call_nanoseconds * call_scale,
            call_scale,
        }
    }

    /// The time that savings are shares of, and its name.
    pub fn whole(&self) -> (f64, &'static str) {
        let known = self.traced.as_ref().map_or(self.sized_gemms, TracedStep::busy);
        match (self.nanoseconds, &self.traced) {
            (Some(step), _) => (step.max(known), "the step"),
            (None, Some(_)) => (known, "the busy time"),
            (None, None) => (known, "the GEMM time"),
        }
    }

    /// The time for which the GPU is idle without the profiler, if that is known.
    pub fn real_idle(&self) -> Option<f64> {
        Some((self.nanoseconds? - self.traced.as_ref()?.busy()).max(0.0))
    }

    /// Whether the GEMMs that have a size are known to be most of the step.
    pub fn is_mostly_gemms(&self) -> bool {
        let longest = self.nanoseconds.or(self.traced.as_ref().map(TracedStep::span));
        longest.is_some_and(|step| self.sized_gemms >= step / 2.0)
    }
}

impl TracedStep {
    /// Without `steps`, each trace has as many as it marks, or else one.
    pub fn new(breakdown: &Breakdown, steps: Option<NonZeroU64>) -> Self {
        let steps_of = |time: &RankTime| match steps {
            Some(steps) => time.gpus as f64 * steps.get() as f64,
            None => time.marked_steps as f64 + time.unmarked_gpus as f64,
        };
        let gpu_steps = breakdown.ranks().values().map(steps_of).sum::<f64>().max(1.0);
        let (mut classes, mut operators) = ([0.0; Class::ALL.len()], BTreeMap::new());
        let (mut ranks, mut kernels, mut gemm_durations) = (Vec::new(), 0.0, 0.0_f64);
        for (rank, time) in breakdown.ranks() {
            classes[Class::Idle as usize] += time.idle as f64;
            let [mut busy, mut collectives] = [0.0; 2];
            for (work, sums) in &time.work {
                classes[work.class as usize] += sums.wall as f64;
                busy += sums.wall as f64;
                kernels += sums.count as f64;
                if work.class == Class::Communication {
                    collectives += sums.total as f64;
                }
                if work.class == Class::Gemm {
                    gemm_durations += sums.total as f64;
                } else {
                    let name = if work.operator.is_empty() { &work.kernel } else { &work.operator };
                    *operators.entry((name, work.class)).or_insert(0.0) += sums.wall as f64;
                }
            }
            ranks.push((rank, [busy, collectives].map(|sum| sum / steps_of(time).max(1.0))));
        }
        let operators = operators.into_iter();
        let mut operators: Vec<_> = operators
            .map(|((name, class), time)| (Arc::clone(name), class, time / gpu_steps))
            .collect();
        operators.sort_by(|a, b| b.2.total_cmp(&a.2));
        Self {
            gpus: breakdown.ranks().values().fold(0, |sum, time| sum.saturating_add(time.gpus)),
            gpu_steps,
            kernels,
            gemm_scale: classes[Class::Gemm as usize] / gemm_durations.max(1.0) / gpu_steps,
            classes: classes.map(|time| time / gpu_steps),
            patterns: Pattern::ALL
                .map(|(pattern, _)| breakdown.pattern(pattern) as f64 / gpu_steps),
            operators,
            slow_rank: SlowRank::among(&ranks),
        }
    }

    /// A step of each side if both mark their steps, and otherwise the whole of each trace.
    pub fn comparable(sides: [&Breakdown; 2]) -> [Self; 2] {
        let are_marked = sides.iter().all(|side| side.marks_steps());
        sides.map(|side| Self::new(side, (!are_marked).then_some(NonZeroU64::MIN)))
    }

    /// Its wall time.
    pub fn class(&self, class: Class) -> f64 {
        self.classes[class as usize]
    }

    pub fn pattern(&self, pattern: Pattern) -> f64 {
        self.patterns[pattern as usize]
    }

    pub fn span(&self) -> f64 {
        self.busy() + self.class(Class::Idle)
    }

    pub fn busy(&self) -> f64 {
        self.busy_classes().iter().map(|&(_, time)| time).sum()
    }

    /// The classes of work that have any time, heaviest first.
    pub fn busy_classes(&self) -> Vec<(Class, f64)> {
        let classes = Class::ALL.into_iter().zip(self.classes);
        let mut classes: Vec<_> =
            classes.filter(|&(it, time)| it != Class::Idle && time > 0.0).collect();
        classes.sort_by(|a, b| b.1.total_cmp(&a.1));
        classes
    }
}

impl SlowRank {
    /// Takes the busy time of each rank, and that of its collectives. A collective ends for all ranks
    /// at once, so the last to join it spends the least time in it.
    fn among(ranks: &[(&Rank, [f64; 2])]) -> Option<Self> {
        let total = |index: usize| ranks.iter().map(|(_, times)| times[index]).sum::<f64>();
        let is_waited_for = ranks.iter().all(|(_, [_, collectives])| *collectives > 0.0);
        let lateness =
            |[busy, collectives]: [f64; 2]| if is_waited_for { -collectives } else { busy };
        let &(rank, times) = ranks.iter().max_by(|a, b| lateness(a.1).total_cmp(&lateness(b.1)))?;
        let (index, count) = (usize::from(is_waited_for), ranks.len() as f64);
        let (own, others) = (times[index], (total(index) - times[index]) / (count - 1.0));
        let differs = ranks.len() > 1 && (own - others).abs() >= RANK_SPREAD * total(0) / count;
        differs.then(|| Self { rank: rank.clone(), is_waited_for, own, others })
    }
}
