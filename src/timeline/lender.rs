//! The runs of a trace that have operators, and so can lend their sizes to the replays of a graph.
//!
//! A run is any stretch of the kernels that ran eagerly, which is known by their names and grids; or a
//! whole capture, which is known by their names if the trace has those, or by its label.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::join::{Joined, KernelOrigin};
use super::kernel_name::{COPY, FILL, UNNAMED};
use super::{
    CapturedBatch, GemmOperator, Kernel, LaunchGrid, Names, OperatorId, OperatorRole, Reach,
    UnsizedCause,
};

/// A graph that fits this many runs of distinct sizes counts as ambiguous.
pub const MAX_RUNS: usize = 1024;
/// The base of the digests that tell stretches of kernels apart by their order.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The traces that lend their sizes to those of a run.
pub type Lenders = Vec<Arc<Lender>>;

/// The runs of one trace. It owns their names, so it can serve any other trace.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Lender {
    /// The eager kernels in the order of their launches, and then those of each capture.
    pub(super) kernels: Vec<LentKernel>,
    eager_len: usize,
    /// The digests of `kernels[..index]`, from which that of any stretch follows at once.
    digests: Vec<Digests>,
    /// The indexes of the eager kernels that have each key.
    places: HashMap<KernelKey, Vec<u32>>,
    /// The captures, by the [`KernelKey::digest`] of their kernels.
    captures: HashMap<u64, Vec<Range<usize>>>,
    labelled_captures: HashMap<u64, Vec<Range<usize>>>,
    pub(super) origins: IndexSet<LentOrigin, RandomState>,
    pub(super) captured_batches: BTreeSet<CapturedBatch>,
    pub(super) has_captures: bool,
    /// Whether any GEMM operator is in a run.
    pub(super) has_sizes: bool,
}

/// All by which a kernel of a replay can be recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelKey {
    identity: u64,
    grid: Option<LaunchGrid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LentKernel {
    pub key: KernelKey,
    /// Its index in [`Lender::origins`].
    pub origin: u32,
    /// It is equal for the kernels of one GEMM operator.
    pub call: Option<u32>,
    /// See [`CapturedKernel::reach`](super::join::CapturedKernel::reach).
    pub reach: Reach,
}

/// An [`KernelOrigin`] that holds its operators instead of naming them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct LentOrigin {
    pub operator: Option<(Box<[u8]>, OperatorRole)>,
    pub gemm: Option<GemmOperator>,
    pub cause: UnsizedCause,
    pub optimizer: Option<bool>,
    pub is_compiled: bool,
    pub batch: Option<CapturedBatch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Digests {
    /// Of the keys, in any order.
    keys: u64,
    /// Of the keys with their sizes: in any order, and in theirs.
    sizes: [u64; 2],
}

/// The kernels of one graph, as its replays show them.
#[derive(PartialEq, Eq, Hash)]
pub struct Graph {
    /// In the order of their starts; or sorted, if they ran on several streams and so in no fixed order.
    pub keys: Vec<KernelKey>,
    pub is_ordered: bool,
}

/// A run that has the kernels of a graph.
pub struct Run<'a> {
    pub lender: &'a Lender,
    /// In the order of the graph's keys.
    pub kernels: Vec<LentKernel>,
    pub batch: Option<CapturedBatch>,
}

impl KernelKey {
    pub fn of(kernel: &Kernel, names: &Names) -> Self {
        let key = Self { identity: names.kernel(kernel.name).identity, grid: kernel.grid };
        if key.is_transfer() { key.without_grid() } else { key }
    }

    pub fn is_transfer(self) -> bool {
        [COPY, FILL].contains(&self.identity)
    }

    fn without_grid(self) -> Self {
        Self { grid: None, ..self }
    }

    fn without_name(self) -> Self {
        Self { identity: if self.is_transfer() { COPY } else { UNNAMED }, grid: None }
    }

    /// It is the same for any order of the keys.
    fn digest(keys: impl IntoIterator<Item = Self>) -> u64 {
        keys.into_iter().map(|key| FixedState::default().hash_one(key)).fold(0, u64::wrapping_add)
    }
}

impl Lender {
    /// `eager` are the indexes of the kernels that ran by themselves, in the order of their launches.
    pub(super) fn new(joined: &Joined, eager: &[u32], names: &Names) -> Self {
        let mut lender = Self { digests: vec![Digests::default()], ..Self::default() };
        let mut known = HashMap::default();
        let eager = if joined.has_operators { eager } else { &[] };
        for &index in eager {
            let key = KernelKey::of(&joined.kernels[index as usize], names);
            lender.places.entry(key).or_default().push(lender.kernels.len() as u32);
            lender.push(
                (key, Reach::All),
                &joined.origins[index as usize],
                joined,
                names,
                &mut known,
            );
        }
        lender.eager_len = lender.kernels.len();
        for capture in joined.captured.chunk_by(|a, b| a.capture == b.capture) {
            let start = lender.kernels.len();
            for it in capture {
                let key = KernelKey { identity: it.identity, grid: None };
                lender.push((key, it.reach), &it.origin, joined, names, &mut known);
            }
            let whole = start..start + capture.len();
            let mut ranges = vec![whole];
            if capture.iter().all(|it| it.identity != UNNAMED) {
                // A capture of `torch.compile` on ROCm has one more launch at its end than is replayed.
                ranges.push(start..start + capture.len() - 1);
                for range in &ranges {
                    let digest = lender.digests_of(range).keys;
                    lender.captures.entry(digest).or_default().push(range.clone());
                }
            }
            lender.labelled_captures.extend(capture[0].capture.label.map(|label| (label, ranges)));
        }
        let markers = joined.host.markers.iter();
        lender
            .captured_batches
            .extend(markers.filter_map(|it| names.role(it.operator.name).captured_batch()));
        lender.has_captures = !lender.captured_batches.is_empty()
            || joined.fates.iter().any(|fate| fate.is_captured());
        lender.has_sizes = lender.origins.iter().any(|origin| origin.gemm.is_some());
        lender
    }

    /// `known` has the index of each origin so far, and the digest of its sizes.
    fn push<'a>(
        &mut self,
        (key, reach): (KernelKey, Reach),
        origin: &KernelOrigin,
        joined: &'a Joined,
        names: &Names,
        known: &mut KnownOrigins<'a>,
    ) {
        let KernelOrigin { operator, cause, optimizer, is_compiled, batch, .. } = *origin;
        let gemm = origin.gemm.map(|index| &joined.gemm_operators[index as usize]);
        let &mut (index, sizes) = known
            .entry((gemm, [operator, batch], cause, optimizer, is_compiled))
            .or_insert_with(|| {
                let lent = LentOrigin {
                    operator: operator.map(|it| (names.operator_text(it).into(), names.role(it))),
                    gemm: gemm.cloned(),
                    cause,
                    optimizer,
                    is_compiled,
                    batch: batch.and_then(|it| names.role(it).captured_batch()),
                };
                let sizes = FixedState::default().hash_one((&lent.gemm, lent.batch));
                (self.origins.insert_full(lent).0 as u32, sizes)
            });
        let Digests { keys, sizes: [sum, in_order] } = self.digests[self.kernels.len()];
        let sizes = FixedState::default().hash_one((key, sizes));
        self.digests.push(Digests {
            keys: keys.wrapping_add(KernelKey::digest([key])),
            sizes: [sum.wrapping_add(sizes), in_order.wrapping_mul(BASE).wrapping_add(sizes)],
        });
        self.kernels.push(LentKernel { key, origin: index, call: origin.gemm, reach });
    }

    fn digests_of(&self, range: &Range<usize>) -> Digests {
        let (before, after) = (self.digests[range.start], self.digests[range.end]);
        let shifted = before.sizes[1].wrapping_mul(BASE.wrapping_pow(range.len() as u32));
        Digests {
            keys: after.keys.wrapping_sub(before.keys),
            sizes: [
                after.sizes[0].wrapping_sub(before.sizes[0]),
                after.sizes[1].wrapping_sub(shifted),
            ],
        }
    }

    /// The stretches of eager kernels that could have the keys of `graph`. Each has its rarest one.
    fn stretches(&self, graph: &Graph) -> Vec<Range<usize>> {
        let places: Option<Vec<_>> = graph.keys.iter().map(|key| self.places.get(key)).collect();
        let rarest = places.into_iter().flatten().enumerate().min_by_key(|(_, it)| it.len());
        let Some((offset, places)) = rarest else { return Vec::new() };
        let (len, mut next_start) = (graph.keys.len(), 0);
        let starts = places.iter().flat_map(|&place| {
            let end = place as usize + 1;
            let starts = match graph.is_ordered {
                true => end.saturating_sub(offset + 1)..end.saturating_sub(offset),
                false => end.saturating_sub(len)..end,
            };
            std::mem::replace(&mut next_start, starts.end).max(starts.start)..starts.end
        });
        let digest = KernelKey::digest(graph.keys.iter().copied());
        let ranges = starts.map(|start| start..start + len);
        ranges.filter(|it| it.end <= self.eager_len && self.digests_of(it).keys == digest).collect()
    }

    /// `None` unless these kernels have just the `keys`.
    fn run(&self, range: Range<usize>, keys: &[KernelKey], is_ordered: bool) -> Option<Run<'_>> {
        let mut kernels = self.kernels[range].to_vec();
        if !is_ordered {
            kernels.sort_by_key(|it| it.key);
        }
        let first_gemm = kernels.iter().find(|it| it.call.is_some());
        let batch = first_gemm.and_then(|it| self.origins[it.origin as usize].batch);
        kernels.iter().map(|it| &it.key).eq(keys).then_some(Run { lender: self, kernels, batch })
    }

    /// Whether one GEMM operator has launched both the kernel at `index` and the one before it.
    fn is_inside_call(&self, index: usize) -> bool {
        let call = |index: usize| self.kernels.get(index)?.call;
        call(index).is_some() && call(index) == call(index.wrapping_sub(1))
    }
}

type KnownOrigins<'a> = HashMap<
    (Option<&'a GemmOperator>, [Option<OperatorId>; 2], UnsizedCause, Option<bool>, bool),
    (u32, u64),
>;

impl Graph {
    /// The eager runs that have this graph's kernels. Without grids none does, since names alone fit any size.
    pub fn eager_runs<'a>(&self, lenders: &[&'a Lender]) -> Vec<Run<'a>> {
        let has_grids = self.keys.iter().all(|key| key.grid.is_some() || key.is_transfer());
        self.runs(&self.keys, if has_grids { lenders } else { &[] }, |lender| {
            lender.stretches(self)
        })
    }

    pub fn captured_runs<'a>(&self, lenders: &[&'a Lender]) -> Vec<Run<'a>> {
        let keys: Vec<_> = self.keys.iter().map(|key| key.without_grid()).collect();
        let digest = KernelKey::digest(keys.iter().copied());
        self.runs(&keys, lenders, |lender| {
            lender.captures.get(&digest).cloned().unwrap_or_default()
        })
    }

    /// The capture that has this label. If it names no kernels, only their order can tell them.
    pub fn labelled_run<'a>(&self, label: u64, lenders: &[&'a Lender]) -> Option<Run<'a>> {
        let (lender, ranges) =
            lenders.iter().find_map(|it| Some((it, it.labelled_captures.get(&label)?)))?;
        let run = |known: fn(KernelKey) -> KernelKey| {
            let keys: Vec<_> = self.keys.iter().copied().map(known).collect();
            ranges.iter().find_map(|range| lender.run(range.clone(), &keys, self.is_ordered))
        };
        run(KernelKey::without_grid)
            .or_else(|| if self.is_ordered { run(KernelKey::without_name) } else { None })
    }

    /// One run for each distinct set of sizes among the `candidates`, up to [`MAX_RUNS`].
    fn runs<'a>(
        &self,
        keys: &[KernelKey],
        lenders: &[&'a Lender],
        candidates: impl Fn(&Lender) -> Vec<Range<usize>>,
    ) -> Vec<Run<'a>> {
        let mut seen = HashSet::default();
        let all = lenders
            .iter()
            .flat_map(|&lender| candidates(lender).into_iter().map(move |it| (lender, it)));
        all.filter(|(lender, it)| {
            !lender.is_inside_call(it.start) && !lender.is_inside_call(it.end)
        })
        .filter(|(lender, it)| {
            seen.insert(lender.digests_of(it).sizes[usize::from(self.is_ordered)])
        })
        .filter_map(|(lender, it)| lender.run(it, keys, self.is_ordered))
        .take(MAX_RUNS)
        .collect()
    }
}
