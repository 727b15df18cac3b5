//! Takes the scanned chunks of one input in order, and passes on the calls of each trace in it.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::{io, vec};

use super::boundaries::trace_cut;
use super::calls::{TracedCall, calls};
use super::chunk::{Item, ScannedChunk};
use super::events::{Event, Launch};
use super::join::Join;
use crate::gemm::Source;
use crate::input::FindCut;
use crate::parse::{
    ChunkPosition, Damage, Devices, Fed, InputContext, InputKind, InputReader, ParseStats,
    RecordKind, Scan, Sink,
};

/// The calls of a trace are passed on this many at a time, which bounds the size of a batch.
const BATCH_CALLS: usize = 4096;

/// All its positions count from the start of the input, since a call is passed on long after its
/// line. It therefore holds back the input's bytes and line feeds until everything else is out.
pub struct TraceReader {
    input: InputContext,
    /// Emptied chunks, for the next scans to fill.
    spares: Vec<ScannedChunk>,
    /// Where the next scanned chunk starts.
    position: ChunkPosition,
    trace: Option<OpenTrace>,
    /// Whether the text since the last trace has been reported as none of a trace.
    is_in_other_text: bool,
    ready: VecDeque<Output>,
    has_ended: bool,
}

#[derive(Default)]
struct OpenTrace {
    start: ChunkPosition,
    join: Join,
    devices: Devices,
    stats: ParseStats,
    /// Whether the list of events has been closed.
    is_list_closed: bool,
    /// Whether the object around the events is yet to be closed.
    is_in_object: bool,
}

enum Output {
    Stats(Box<ParseStats>),
    Calls(vec::IntoIter<TracedCall>),
    Refusal(io::Error),
}

impl InputReader for TraceReader {
    fn kind(&self) -> Option<InputKind> {
        Some(InputKind::Trace)
    }

    fn find_cut(&self) -> FindCut {
        trace_cut
    }

    fn feed(&mut self, _: &[u8], _: Range<usize>, _: &mut dyn Sink) -> Fed {
        Fed::Scan(Box::new(self.spares.pop().unwrap_or_default()))
    }

    fn take(&mut self, scan: Box<dyn Scan>) {
        if let Ok(mut scanned) = (scan as Box<dyn Any>).downcast::<ScannedChunk>()
            && !self.has_ended
        {
            self.add(&mut scanned);
            scanned.clear();
            self.spares.push(*scanned);
        }
    }

    fn next_batch(
        &mut self,
        has_ended: bool,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        if has_ended && !self.has_ended {
            self.end_input();
        }
        Some(match self.ready.pop_front()? {
            Output::Stats(stats) => Ok(*stats),
            Output::Calls(calls) => Ok(self.pass_on(calls, sink)),
            Output::Refusal(error) => Err(error),
        })
    }
}

impl TraceReader {
    pub fn new(input: InputContext) -> Self {
        Self {
            input,
            spares: Vec::new(),
            position: ChunkPosition::default(),
            trace: None,
            is_in_other_text: false,
            ready: VecDeque::new(),
            has_ended: false,
        }
    }

    fn pass_on(&mut self, mut calls: vec::IntoIter<TracedCall>, sink: &mut dyn Sink) -> ParseStats {
        let mut stats = ParseStats::default();
        for call in calls.by_ref().take(BATCH_CALLS) {
            if !self.input.options.sources.has(Source::PytorchTrace) {
                stats.record(RecordKind::EXCLUDED);
            } else if let Some(gemm) = call.gemm(&self.input.symbols) {
                stats.record(RecordKind::logged(Source::PytorchTrace));
                sink.call(&gemm, call.line);
            }
        }
        if calls.len() > 0 {
            self.ready.push_front(Output::Calls(calls));
        }
        stats
    }

    fn add(&mut self, scanned: &mut ScannedChunk) {
        let ScannedChunk { ref mut items, ref unread_launches, has_operators, end, .. } = *scanned;
        let mut launches_start = 0;
        for (at, item) in items.drain(..) {
            let at = self.position.then(at);
            if matches!(item, Item::TraceStart | Item::OtherText) {
                self.end_trace(at);
            }
            let was_in_other_text =
                std::mem::replace(&mut self.is_in_other_text, matches!(item, Item::OtherText));
            if self.is_in_other_text {
                if !was_in_other_text {
                    let mut stats = ParseStats::default();
                    stats.record_damage_at(at, None, Damage::TextAfterTrace);
                    self.ready.push_back(Output::Stats(stats.into()));
                }
                continue;
            }
            let lacks_start = self.trace.is_none() && !matches!(item, Item::TraceStart);
            let trace =
                self.trace.get_or_insert_with(|| OpenTrace { start: at, ..OpenTrace::default() });
            if lacks_start {
                trace.record_damage(at, Damage::TraceWithoutStart);
            }
            trace.join.has_operators |= has_operators;
            if let Item::UnreadLaunches(end) = item {
                let texts = &unread_launches[std::mem::replace(&mut launches_start, end)..end];
                if trace.join.needs_launches() {
                    Launch::read_all(texts, |launch| trace.join.add_launch(launch));
                }
            } else if let Err(limit) = trace.add(item, at) {
                let error = io::Error::other(format!("line {}: {limit}", at.line + 1));
                self.ready.push_back(Output::Refusal(error));
                (self.trace, self.has_ended) = (None, true);
                return;
            }
        }
        self.trace.iter_mut().for_each(|trace| trace.join.has_operators |= has_operators);
        self.position = self.position.then(end);
    }

    fn end_trace(&mut self, at: ChunkPosition) {
        let Some(OpenTrace { start, join, devices, mut stats, is_list_closed, is_in_object }) =
            self.trace.take()
        else {
            return;
        };
        // The profiler lists the machine's GPUs even if the whole job ran on the CPU.
        if join.has_gpu_work || !is_list_closed {
            stats.traces.devices = devices;
        }
        if join.has_operators || join.has_gpu_work || !is_list_closed {
            stats.traces.count = 1;
        } else {
            stats.record_damage_at(start, None, Damage::ForeignTrace);
        }
        let calls = calls(join, &mut stats);
        if !is_list_closed || is_in_object {
            stats.record_damage_at(at, Some(Source::PytorchTrace), Damage::TraceCutShort);
        }
        if self.input.options.sources.has(Source::PytorchTrace) {
            self.ready.push_back(Output::Stats(stats.into()));
        }
        self.ready.push_back(Output::Calls(calls.into_iter()));
    }

    fn end_input(&mut self) {
        self.end_trace(self.position);
        let mut stats = ParseStats::default();
        (stats.line_feeds, stats.bytes) = (self.position.line, self.position.byte);
        self.ready.push_back(Output::Stats(stats.into()));
        self.has_ended = true;
    }
}

impl OpenTrace {
    fn add(&mut self, item: Item, at: ChunkPosition) -> Result<(), super::Limit> {
        match item {
            Item::Event(Event::Operator(operator)) => self.join.add_operator(*operator, at)?,
            Item::Event(Event::Launch(launch)) => self.join.add_launch(launch),
            Item::Event(Event::Kernel(kernel)) => self.join.add_kernel(kernel),
            Item::Device(name) => self.devices.add(&name),
            Item::EventsStart => (self.is_list_closed, self.is_in_object) = (false, true),
            Item::EventsEnd => self.is_list_closed = true,
            Item::ObjectEnd => self.is_in_object = false,
            Item::InvalidJson => {
                // The skipped text may hold the closing brace.
                self.is_in_object = false;
                self.record_damage(at, Damage::InvalidJson);
            }
            Item::Refusal(limit) => return Err(limit),
            Item::Event(_)
            | Item::BeforeEvents
            | Item::TraceStart
            | Item::UnreadLaunches(_)
            | Item::OtherText => {}
        }
        Ok(())
    }

    fn record_damage(&mut self, at: ChunkPosition, damage: Damage) {
        self.stats.record_damage_at(at, Some(Source::PytorchTrace), damage);
    }
}
