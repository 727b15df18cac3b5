//! Gives the kernels of replayed graphs the operators of a run that has the same kernels.
//!
//! A job replays a few graphs many times, so each distinct graph is looked for once.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::join::{Fate, Joined, KernelOrigin};
use super::lender::{Graph, KernelKey, Lender, LentKernel, LentOrigin, MAX_RUNS, Run};
use super::{
    CapturedBatch, GemmOperator, Kernel, KernelId, Names, OperatorId, OperatorRole, Reach,
    UnsizedCause,
};

/// The kernels of a trace, as indexes, by how they were launched.
pub struct Launched {
    /// In the order of their launches, without the compiler's trials.
    pub eager: Vec<u32>,
    /// For each replay, its kernels in the order of their starts.
    replays: Vec<Vec<u32>>,
}

/// What a run gives each replay of one graph.
struct Loan<'a> {
    /// For each of the graph's keys. `None` where a kernel cannot be told from one of other sizes.
    kernels: Vec<Option<Borrowed<'a>>>,
    calls: Vec<&'a GemmOperator>,
}

#[derive(Clone, Copy)]
struct Borrowed<'a> {
    origin: &'a LentOrigin,
    operator: Option<OperatorId>,
    /// The index in [`Loan::calls`].
    call: Option<u32>,
}

/// The runs that fit one graph.
struct Fits<'a> {
    runs: Vec<Run<'a>>,
    /// Whether they are eager, and so fit by their grids too.
    are_eager: bool,
}

impl Launched {
    pub fn of(joined: &Joined) -> Self {
        let launch = |&index: &u32| {
            (joined.origins[index as usize].process, joined.kernels[index as usize].correlation)
        };
        let mut order: Vec<_> = (0..joined.kernels.len() as u32).collect();
        order.sort_by_key(|index| (launch(index), joined.kernels[*index as usize].start));
        let (mut eager, mut replays) = (Vec::new(), Vec::new());
        // Several kernels of a launch that is no graph's are the end of a replay from before the recording.
        for kernels in order.chunk_by(|a, b| launch(a) == launch(b)) {
            match (kernels, joined.origins[kernels[0] as usize]) {
                (_, KernelOrigin { is_replayed: true, .. }) => replays.push(kernels.to_vec()),
                (&[kernel], KernelOrigin { is_in_compiler: false, .. }) => eager.push(kernel),
                _ => {}
            }
        }
        Self { eager, replays }
    }

    /// Gives each replay the origins of its run among `lenders`, or else the cause for which it has none.
    pub fn borrow(mut self, joined: &mut Joined, lenders: &[&Lender], names: &mut Names) {
        let mut graphs = IndexSet::<_, RandomState>::default();
        let indexes: Vec<_> = self
            .replays
            .iter_mut()
            .map(|it| graphs.insert_full(graph(it, joined, names)).0)
            .collect();
        let fits: Vec<_> = graphs.iter().map(|graph| Fits::of(graph, lenders)).collect();
        let batches = lenders.iter().flat_map(|it| &it.captured_batches).copied().collect();
        let last_starts: HashMap<_, _> =
            joined.kernels.iter().fold(HashMap::default(), |mut last, kernel| {
                last.entry(kernel.gpu)
                    .and_modify(|it| *it = kernel.start.max(*it))
                    .or_insert(kernel.start);
                last
            });
        let mut loans = HashMap::default();
        for (kernels, index) in self.replays.iter().zip(indexes) {
            let (graph, fits) = (&graphs[index], &fits[index]);
            let marker = joined.origins[kernels[0] as usize].batch.map(|it| names.role(it));
            // The start of a graph may pass for a whole eager run of another.
            let ends_recording = || {
                kernels
                    .iter()
                    .map(|&it| &joined.kernels[it as usize])
                    .any(|it| it.start == last_starts[&it.gpu])
            };
            let (is_labelled, loan) = loans.entry((index, marker)).or_insert_with(|| {
                let label = marker.and_then(OperatorRole::graph_label);
                let labelled = label.and_then(|label| graph.labelled_run(label, lenders));
                let runs = match (&labelled, marker) {
                    (Some(run), _) => Some(vec![run]),
                    (None, Some(OperatorRole::Batch(size))) => {
                        fits.of_batch(Some(size), &batches, graph)
                    }
                    (None, _) => fits.of_batch(None, &batches, graph),
                };
                let shown: Vec<_> =
                    kernels.iter().map(|&it| joined.kernels[it as usize].name).collect();
                let loan = match runs {
                    Some(runs) => Loan::of(&runs, graph, &shown, names),
                    None if label.is_some() && !graph.is_ordered => Err(UnsizedCause::GraphStreams),
                    None => Err(without_run(lenders)),
                };
                (labelled.is_some(), loan)
            });
            let is_cut = !*is_labelled
                && (fits.are_eager || fits.runs.is_empty())
                && ends_recording()
                && graphs.iter().any(|other| is_part(graph, other));
            let cause = match loan {
                Err(UnsizedCause::GraphReplay) => continue,
                _ if is_cut => UnsizedCause::GraphCut,
                Err(cause) => *cause,
                Ok(loan) => {
                    loan.apply(kernels, joined);
                    continue;
                }
            };
            kernels.iter().for_each(|&it| joined.origins[it as usize].cause = cause);
        }
    }
}

/// The graph of a replay. It puts the replay's `kernels` in the order of the graph's keys.
fn graph(kernels: &mut [u32], joined: &Joined, names: &Names) -> Graph {
    let key = |&index: &u32| KernelKey::of(&joined.kernels[index as usize], names);
    let computing = kernels.iter().filter(|it| !key(it).is_transfer());
    let is_ordered =
        Kernel::share_a_stream(computing.map(|&index| &joined.kernels[index as usize]));
    if !is_ordered {
        kernels.sort_by_key(key);
    }
    Graph { keys: kernels.iter().map(key).collect(), is_ordered }
}

/// Whether a replay of `whole` that is cut short could look like `part`.
fn is_part(part: &Graph, whole: &Graph) -> bool {
    let has_key = |key| whole.keys.binary_search(key).is_ok();
    part.keys.len() < whole.keys.len()
        && if whole.is_ordered {
            whole.keys.starts_with(&part.keys)
        } else {
            part.keys.iter().all(has_key)
        }
}

/// Why no run fits a graph. The last of `lenders` is the graph's own trace.
fn without_run(lenders: &[&Lender]) -> UnsizedCause {
    let Some((own, others)) = lenders.split_last() else { return UnsizedCause::GraphReplay };
    let given: Vec<_> = others.iter().chain(own.has_captures.then_some(own)).collect();
    match &given[..] {
        [] => UnsizedCause::GraphReplay,
        _ if given.iter().all(|it| it.has_captures && !it.has_sizes) => UnsizedCause::GraphUnnamed,
        _ => UnsizedCause::GraphUnmatched,
    }
}

impl<'a> Fits<'a> {
    fn of(graph: &Graph, lenders: &[&'a Lender]) -> Self {
        let eager = graph.eager_runs(lenders);
        let are_eager = !eager.is_empty();
        Self { runs: if are_eager { eager } else { graph.captured_runs(lenders) }, are_eager }
    }

    /// The runs that a replay for a batch of this size may be of. `None` if there is none.
    fn of_batch(
        &self,
        size: Option<u32>,
        captured: &BTreeSet<CapturedBatch>,
        graph: &Graph,
    ) -> Option<Vec<&Run<'a>>> {
        let all: Vec<_> = self.runs.iter().collect();
        let is_decided = all.len() == MAX_RUNS || self.are_eager && agree(&all, graph);
        let runs = match (size, is_decided) {
            (None, _) | (_, true) => all,
            (Some(size), false) => {
                let is_padded = |run: &&Run<'_>| {
                    run.batch.is_some_and(|it| padded(size, it.mode, captured) == Some(it))
                };
                let (padded, others): (Vec<_>, _) = all.into_iter().partition(is_padded);
                if padded.is_empty() {
                    others.into_iter().filter(|run| run.batch.is_none()).collect()
                } else {
                    padded
                }
            }
        };
        (!runs.is_empty()).then_some(runs)
    }
}

/// The captured batch that a server would pad one of `size` to.
fn padded(size: u32, mode: u32, captured: &BTreeSet<CapturedBatch>) -> Option<CapturedBatch> {
    let from = |size| {
        captured.range(CapturedBatch { mode, size }..=CapturedBatch { mode, size: u32::MAX })
    };
    // Servers at least double their sizes, so a single capture that is far larger is one of many.
    from(size).next().copied().filter(|next| next.size / 2 < size || from(0).nth(1).is_some())
}

fn agree(runs: &[&Run<'_>], graph: &Graph) -> bool {
    doubtful_kernels(runs, graph).iter().all(|is_doubtful| !is_doubtful)
}

/// For each kernel of the graph, whether the runs leave it more than one size.
fn doubtful_kernels(runs: &[&Run<'_>], graph: &Graph) -> Vec<bool> {
    let Some(first) = runs.first() else { return Vec::new() };
    let mut start = 0;
    // In no fixed order, a kernel could be any of those that have its key.
    let alike = first.kernels.chunk_by(|a, b| !graph.is_ordered && a.key == b.key);
    let doubts = alike.flat_map(|kernels| {
        let range = start..start + kernels.len();
        start = range.end;
        let differs = |run: &&Run<'_>| {
            run.kernels[range.clone()]
                .iter()
                .any(|it| run.origin(it).gemm != first.origin(&kernels[0]).gemm)
        };
        std::iter::repeat_n(runs.iter().any(differs), kernels.len())
    });
    doubts.collect()
}

impl<'a> Run<'a> {
    fn origin(&self, kernel: &LentKernel) -> &'a LentOrigin {
        &self.lender.origins[kernel.origin as usize]
    }
}

impl<'a> Loan<'a> {
    /// `shown` are the names of the graph's kernels in a replay.
    fn of(
        runs: &[&Run<'a>],
        graph: &Graph,
        shown: &[KernelId],
        names: &mut Names,
    ) -> Result<Self, UnsizedCause> {
        let (run, doubts) = (runs[0], doubtful_kernels(runs, graph));
        if runs.len() == MAX_RUNS || graph.is_ordered && doubts.contains(&true) {
            return Err(UnsizedCause::GraphAmbiguous);
        }
        let doubtful = run
            .kernels
            .iter()
            .zip(&doubts)
            .filter(|(it, is_doubtful)| **is_doubtful && !it.key.is_transfer());
        let doubtful_calls: HashSet<_> = doubtful.filter_map(|(it, _)| it.call).collect();
        let mut calls = IndexMap::<_, _, RandomState>::default();
        let kernels =
            run.kernels.iter().zip(doubts).zip(shown).map(|((kernel, is_doubtful), &name)| {
                if is_doubtful || kernel.call.is_some_and(|call| doubtful_calls.contains(&call)) {
                    return None;
                }
                let origin = run.origin(kernel);
                let operator =
                    origin.operator.as_ref().map(|(text, role)| names.add_operator(text, *role));
                let name = names.kernel(name);
                // A library clears its workspace itself, while an operand is copied by an inner operator.
                let is_reached =
                    kernel.reach.covers(name) || kernel.reach == Reach::Own && name.is_fill();
                let gemm = if is_reached { origin.gemm.as_ref() } else { None };
                let call = gemm.map(|gemm| calls.insert_full(kernel.call, gemm).0 as u32);
                Some(Borrowed { origin, operator, call })
            });
        Ok(Self { kernels: kernels.collect(), calls: calls.into_values().collect() })
    }

    fn apply(&self, kernels: &[u32], joined: &mut Joined) {
        let first_call = joined.gemm_operators.len() as u32;
        joined.gemm_operators.extend(self.calls.iter().copied().cloned());
        joined.fates.resize(joined.gemm_operators.len(), Fate::REPLAYED);
        for (&index, borrowed) in kernels.iter().zip(&self.kernels) {
            let own = &mut joined.origins[index as usize];
            *own = match *borrowed {
                None => KernelOrigin { cause: UnsizedCause::GraphStreams, ..*own },
                Some(Borrowed { origin, operator, call }) => KernelOrigin {
                    operator,
                    gemm: call.map(|call| first_call + call),
                    cause: origin.cause,
                    optimizer: origin.optimizer.or(own.optimizer),
                    is_compiled: origin.is_compiled || own.is_compiled,
                    ..*own
                },
            };
        }
    }
}
