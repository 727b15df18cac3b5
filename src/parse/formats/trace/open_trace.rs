//! One trace while it is read: its events go into a timeline, and its faults into the stats.

use std::sync::Arc;

use super::chunk::Item;
use super::events::{Event, GemmEvent, Span};
use super::labels::Labels;
use super::operator_gemm::OperatorGemm;
use super::signature::Form;
use super::transformer_engine::{LayerOperator, size_layers};
use super::{Limit, MAX_EVENTS, MAX_GEMM_OPERATORS};
use crate::gemm::{Devices, Source};
use crate::parse::formats::other_profilers;
use crate::parse::{ChunkPosition, Damage, InputContext, NoticeKind, ParseStats};
use crate::timeline::{
    Id, Kernel, Names, Operator, Process, Rank, Thread, Timeline, TracedCall, UnsizedCause,
};

#[derive(Default)]
pub struct OpenTrace {
    start: ChunkPosition,
    timeline: Timeline,
    /// The place and the work of each GEMM operator, by its index in the timeline.
    gemms: Vec<(ChunkPosition, Arc<OperatorGemm>)>,
    /// The process, id and index of each GEMM operator that has an id.
    gemm_ids: Vec<(Process, Id, usize)>,
    layers: Vec<LayerOperator>,
    devices: Devices,
    rank: Option<u64>,
    has_rank_labels: bool,
    stats: ParseStats,
    /// Whether the list of events has been closed.
    is_list_closed: bool,
    /// Whether the object around the events is yet to be closed.
    is_in_object: bool,
}

/// What a trace gives: its counts and warnings, and each call with its line.
pub type Finished = (ParseStats, Vec<(TracedCall, u64)>);

impl OpenTrace {
    pub fn new(start: ChunkPosition, needs_breakdown: bool) -> Self {
        let timeline =
            if needs_breakdown { Timeline::default() } else { Timeline::for_calls_only() };
        Self { start, timeline, ..Self::default() }
    }

    pub fn add(&mut self, item: Item, at: ChunkPosition, labels: &Labels) -> Result<(), Limit> {
        match item {
            Item::Events { has_operators, .. } => self.timeline.has_operators |= has_operators,
            Item::Gemm(event) => self.add_gemm(event, at, labels),
            Item::UnknownWork(category) => self.stats.notice(at, NoticeKind::UnknownDeviceWork, || {
                format!(
                    "events of the category {category} ran on a device that gemmx does not know, so \
                     their time is left out"
                )
            }),
            Item::Device(name) => self.devices.add(&name),
            Item::Rank(rank) => self.rank = Some(rank),
            Item::Steps(steps) => self.timeline.stated_steps = steps,
            Item::EventsStart => (self.is_list_closed, self.is_in_object) = (false, true),
            Item::EventsEnd => self.is_list_closed = true,
            Item::ObjectEnd => self.is_in_object = false,
            Item::InvalidJson => {
                // The skipped text may hold the closing brace.
                self.is_in_object = false;
                self.record_damage(at, Damage::InvalidJson);
            }
            Item::Refusal(limit) => return Err(limit),
            Item::BeforeEvents | Item::TraceStart | Item::OtherText => {}
        }
        match (self.gemms.len(), self.timeline.len()) {
            (gemms, _) if gemms > MAX_GEMM_OPERATORS => Err(Limit::GemmOperators),
            (_, events) if events > MAX_EVENTS => Err(Limit::Events),
            _ => Ok(()),
        }
    }

    pub fn add_events(&mut self, events: &[Event], labels: &Labels, names: &Names) {
        let track = |index: u32| labels.track_ids[index as usize];
        for event in events {
            match *event {
                Event::Operator(span) => self.timeline.add_operator(
                    track(span.track).of_host(),
                    operator(span, labels),
                    names,
                ),
                Event::Launch { track: index, launch } => {
                    self.timeline.add_launch(track(index).of_host(), launch)
                }
                Event::Kernel { span, correlation, grid } => {
                    let rank = track(span.track).rank;
                    self.has_rank_labels |= rank.is_some();
                    self.timeline
                        .add_kernel(Kernel { grid, ..kernel(span, correlation, labels) }, rank);
                }
                Event::NamedLaunch { span, correlation } => {
                    let process = track(span.track).of_host().process;
                    self.timeline
                        .add_named_launch(process, kernel(span, Some(correlation), labels));
                }
            }
        }
    }

    fn add_gemm(&mut self, event: GemmEvent, at: ChunkPosition, labels: &Labels) {
        let GemmEvent { span, schema, gemm, for_timeline, sequence_number } = event;
        let thread = labels.track_ids[span.track as usize].of_host();
        self.gemm_ids.extend(span.id.map(|id| (thread.process, id, self.gemms.len())));
        if matches!(schema.form, Form::TeLinear | Form::TeLayerNormLinear | Form::TeBackward) {
            let number = sequence_number.map(|number| (thread.process.0, number));
            self.layers.push(LayerOperator {
                start: span.start,
                number,
                index: self.gemms.len(),
                gemm: Arc::clone(&gemm),
            });
        } else if let OperatorGemm::Opaque(name) = &*gemm {
            self.stats.notice(at, NoticeKind::OpaqueOperator, || {
                format!("{name} has its weight packed, which hides its sizes, so it and its like give no rows")
            });
        }
        self.timeline.add_gemm_operator(thread, operator(span, labels), for_timeline);
        self.gemms.push((at, gemm));
    }

    pub fn record_damage(&mut self, at: ChunkPosition, damage: Damage) {
        self.stats.record_damage_at(at, Some(Source::PytorchTrace), damage);
    }

    /// `end` is where the trace's text ends.
    pub fn finish(
        mut self,
        end: ChunkPosition,
        names: &mut Names,
        input: &InputContext,
    ) -> Finished {
        let is_cut_short = !self.is_list_closed || self.is_in_object;
        let has_gpu_work = self.timeline.has_gpu_work;
        if self.timeline.len() == 0 && !self.timeline.has_operators && self.is_list_closed {
            self.stats.record_damage_at(self.start, None, other_profilers::CHROME_TRACE);
            return (self.stats, Vec::new());
        }
        let sized_backward = size_layers(std::mem::take(&mut self.layers), &mut self.timeline);
        if input.options.is_for_sizes {
            if is_cut_short {
                self.record_damage(end, Damage::TraceCutShort);
            }
            self.stats.traces.lenders.push(self.timeline.into_lender(names).into());
            return (self.stats, Vec::new());
        }
        let rank = self.rank.map_or_else(|| Rank::File(input.name.clone()), Rank::Number);
        let rank = input.options.needs_breakdown.then_some(rank);
        let outcome = std::mem::take(&mut self.timeline).finish(names, &input.lenders, rank);
        self.gemm_ids.sort();
        let repeats = self.gemm_ids.array_windows().filter(|[a, b]| (a.0, a.1) == (b.0, b.1));
        let first_repeat =
            repeats.map(|[_, repeat]| repeat.2).min().map(|index| self.gemms[index].0);
        if let Some(at) = first_repeat.or(outcome.is_ambiguous.then_some(self.start)) {
            self.record_damage(at, Damage::RepeatedOperatorId);
        }
        for (index, cause) in outcome.unsized_operators {
            let Some((at, gemm)) = self.gemms.get(index) else { continue };
            let backward = |cause| Damage::Misfit {
                operator: "a TransformerEngine backward operator".into(),
                cause,
            };
            let damage = match (&**gemm, sized_backward.get(&index)) {
                (OperatorGemm::Misfit(damage), _) => damage.clone(),
                (OperatorGemm::Backward(_), Some(true)) if cause == UnsizedCause::KernelCount => {
                    backward("it did not run exactly two GEMMs")
                }
                (OperatorGemm::Backward(_), None) => {
                    backward("no forward operator gives its sizes")
                }
                _ => continue,
            };
            self.record_damage(*at, damage);
        }
        if is_cut_short {
            self.record_damage(end, Damage::TraceCutShort);
        }
        let mut summary = outcome.summary;
        (summary.count, summary.merged) = (1, self.has_rank_labels.into());
        // The profiler lists the machine's GPUs even if the whole job ran on the CPU.
        if has_gpu_work || !self.is_list_closed {
            summary.devices = self.devices;
        }
        // The warning about the cut already says that kernels are missing.
        if !self.is_list_closed {
            (summary.lost_gemms, summary.lost_kernels) = (0, 0);
        }
        self.stats.traces = summary;
        let lines = |call: TracedCall| {
            // A replayed call has no operator in this text.
            let line = self.gemms.get(call.operator).map_or(end, |it| it.0).line;
            (call, line)
        };
        (self.stats, outcome.calls.into_iter().map(lines).collect())
    }
}

#[inline]
fn operator(Span { name, start, duration, id, .. }: Span, labels: &Labels) -> Operator {
    let name = labels.operator_ids[name as usize];
    Operator { start, end: start.saturating_add_unsigned(duration), id, name }
}

#[inline]
fn kernel(
    Span { name, track, start, duration, id }: Span,
    correlation: Option<Id>,
    labels: &Labels,
) -> Kernel {
    let Thread { number: stream, process: Process(gpu) } = labels.track_ids[track as usize].thread;
    let name = labels.kernel_ids[name as usize];
    Kernel { start, duration, name, gpu, stream, grid: None, correlation, operator: id }
}
