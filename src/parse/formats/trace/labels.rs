//! The texts that events repeat: names, threads and GPUs.
//!
//! Each worker numbers those that it meets in a table of its own, so that an event is a few numbers
//! and no lock is taken. The reader then translates each new entry once, for the whole input.

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::signature::Schema;
use super::{Limit, MAX_LABEL_BYTES, roles};
use crate::timeline::{
    Activity, KernelId, LaunchKind, Names, OperatorId, OperatorRole, Process, Thread,
};

/// A worker's table starts afresh when it holds more text than this.
const MAX_CACHED_BYTES: usize = 1 << 20;
/// What a label takes in memory besides its text.
const OVERHEAD_BYTES: usize = 100;

type Text = Box<[u8]>;

#[derive(Clone, Copy)]
pub struct OperatorLabel {
    pub index: u32,
    pub role: OperatorRole,
    pub schema: Option<&'static Schema>,
    pub depends_on_arguments: bool,
}

/// A worker's table.
#[derive(Default)]
pub struct Labels {
    operators: HashMap<Text, OperatorLabel>,
    launches: HashMap<Text, LaunchKind>,
    kernels: [HashMap<Text, u32>; 2],
    last_kernels: LastKernels,
    /// The `pid` and `tid` of each thread or stream.
    tracks: IndexSet<(Text, Text), RandomState>,
    operator_texts: IndexSet<(Text, OperatorRole), RandomState>,
    kernel_texts: Vec<(Text, Activity)>,
    bytes: usize,
    /// The reader's translations of the entries so far.
    pub operator_ids: Vec<OperatorId>,
    pub kernel_ids: Vec<KernelId>,
    pub track_ids: Vec<Track>,
}

/// For each length of a name, the last kernel that had it. Names are long, and few have the same length,
/// so this spares most of them their hash.
struct LastKernels(Box<[u32; 1024]>);

/// A thread of the host, or a stream of a GPU, whose process is then that GPU.
#[derive(Clone, Copy)]
pub struct Track {
    pub thread: Thread,
    /// SGLang puts a label such as `[TP01]` before each `pid` of a rank, when it merges their traces.
    pub rank: Option<Process>,
}

/// The reader's table.
#[derive(Default)]
pub struct InputLabels {
    pub names: Names,
    /// Every distinct `pid`, label of a rank, and `pid` with its `tid`.
    tracks: IndexSet<(Text, Option<Text>), RandomState>,
    track_bytes: usize,
}

impl Labels {
    /// Call it only between chunks, since their events refer to the entries.
    pub fn clear_if_full(&mut self) {
        if self.bytes > MAX_CACHED_BYTES {
            *self = Self::default();
        }
    }

    #[inline(always)]
    pub fn operator(&mut self, name: &[u8]) -> OperatorLabel {
        self.operators.get(name).copied().unwrap_or_else(|| self.new_operator(name))
    }

    #[cold]
    fn new_operator(&mut self, name: &[u8]) -> OperatorLabel {
        let schema = Schema::of(name);
        let role = if schema.is_some() { OperatorRole::Plain } else { roles::role(name) };
        // Each step has a name of its own, with its number or its sizes.
        let is_step = matches!(role, OperatorRole::Step | OperatorRole::Batch(_));
        let index = self.operator_in_role(if is_step { b"" } else { name }, role);
        let label = OperatorLabel {
            index,
            role,
            schema,
            depends_on_arguments: roles::depends_on_arguments(name),
        };
        self.operators.insert(name.into(), label);
        label
    }

    pub fn operator_in_role(&mut self, name: &[u8], role: OperatorRole) -> u32 {
        self.bytes += name.len() + OVERHEAD_BYTES;
        self.operator_texts.insert_full((name.into(), role)).0 as u32
    }

    #[inline(always)]
    pub fn launch(&mut self, name: &[u8]) -> LaunchKind {
        match name {
            b"cudaLaunchKernel" | b"hipLaunchKernel" => LaunchKind::Kernel,
            _ if let Some(&kind) = self.launches.get(name) => kind,
            _ => {
                self.bytes += name.len() + OVERHEAD_BYTES;
                *self.launches.entry(name.into()).or_insert(roles::launch_kind(name))
            }
        }
    }

    #[inline(always)]
    pub fn kernel(&mut self, name: &[u8], activity: Activity) -> u32 {
        let guess = *self.last_kernels.entry_of(name);
        if self
            .kernel_texts
            .get(guess as usize)
            .is_some_and(|it| (&*it.0, it.1) == (name, activity))
        {
            return guess;
        }
        let known = self.kernels[activity as usize].get(name).copied();
        let index = known.unwrap_or_else(|| self.new_kernel(name, activity));
        *self.last_kernels.entry_of(name) = index;
        index
    }

    #[cold]
    fn new_kernel(&mut self, name: &[u8], activity: Activity) -> u32 {
        let index = self.kernel_texts.len() as u32;
        self.bytes += name.len() + OVERHEAD_BYTES;
        self.kernels[activity as usize].insert(name.into(), index);
        self.kernel_texts.push((name.into(), activity));
        index
    }

    pub fn track(&mut self, pid: &[u8], tid: &[u8]) -> u32 {
        let (index, is_new) = self.tracks.insert_full((pid.into(), tid.into()));
        self.bytes += if is_new { pid.len() + tid.len() + OVERHEAD_BYTES } else { 0 };
        index as u32
    }
}

impl Default for LastKernels {
    fn default() -> Self {
        Self([0; _].into())
    }
}

impl LastKernels {
    #[inline(always)]
    fn entry_of(&mut self, name: &[u8]) -> &mut u32 {
        &mut self.0[name.len() % self.0.len()]
    }
}

impl InputLabels {
    /// Translates the entries that a worker's table has gained.
    pub fn translate(&mut self, labels: &mut Labels) -> Result<(), Limit> {
        let operators = labels.operator_texts.iter().skip(labels.operator_ids.len());
        labels
            .operator_ids
            .extend(operators.map(|(text, role)| self.names.add_operator(text, *role)));
        let kernels = labels.kernel_texts.iter().skip(labels.kernel_ids.len());
        labels
            .kernel_ids
            .extend(kernels.map(|(text, activity)| self.names.add_kernel(text, *activity)));
        for (pid, tid) in labels.tracks.iter().skip(labels.track_ids.len()) {
            let rank = pid.starts_with(b"[").then(|| pid.split_once_str("] ")).flatten();
            let rank = rank.map(|(label, _)| Process(self.number(label, None)));
            let process = Process(self.number(pid, None));
            let thread = Thread { number: self.number(pid, Some(tid)), process };
            labels.track_ids.push(Track { thread, rank });
        }
        let is_full = self.names.bytes() + self.track_bytes > MAX_LABEL_BYTES;
        if is_full { Err(Limit::Names) } else { Ok(()) }
    }

    fn number(&mut self, pid: &[u8], tid: Option<&[u8]>) -> u32 {
        let (index, is_new) = self.tracks.insert_full((pid.into(), tid.map(Box::from)));
        let bytes = pid.len() + tid.map_or(0, <[u8]>::len) + OVERHEAD_BYTES;
        self.track_bytes += if is_new { bytes } else { 0 };
        index as u32
    }
}

impl Track {
    /// As a thread of the host. In a merged trace, a rank's label is what its kernels have in common with it.
    #[inline]
    pub fn of_host(self) -> Thread {
        Thread { process: self.rank.unwrap_or(self.thread.process), ..self.thread }
    }
}
