//! Reads one event of a trace, if it is among those that matter: an operator, a launch or a kernel.
//! The profiler writes the phase, the category and the name first, and most events can be skipped
//! after these three fields.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::arguments::ArgumentLists;
use super::fields::{Category, Fields, operator_id};
use super::json::Fault;
use super::labels::{Labels, OperatorLabel};
use super::numbers::{grid, leading_id, leading_nanoseconds, nanoseconds, whole_number};
use super::object::{Object, scalar, string};
use super::operator_gemm::OperatorGemm;
use super::roles;
use super::signature::Schema;
use super::spelling::{self, Head, next_value, strip_short_prefix};
use crate::text::excerpt;
use crate::timeline::{
    Activity, GemmOperator, Id, Launch, LaunchGrid, LaunchKind, NO_TIME, OperatorRole,
};

/// Its `name` and `track` are indexes in the worker's [`Labels`].
#[derive(Clone, Copy)]
pub enum Event {
    Operator(Span),
    Launch {
        track: u32,
        launch: Launch,
    },
    Kernel {
        span: Span,
        correlation: Option<Id>,
        grid: Option<LaunchGrid>,
    },
    /// A launch again, with the name of its kernel.
    NamedLaunch {
        span: Span,
        correlation: Id,
    },
}

/// An event that takes some time. Its `id` is the `External id`.
#[derive(Clone, Copy)]
pub struct Span {
    pub name: u32,
    pub track: u32,
    pub start: i64,
    pub duration: u64,
    pub id: Option<Id>,
}

pub struct GemmEvent {
    pub span: Span,
    pub schema: &'static Schema,
    /// The GEMM that the arguments describe, parsed once for equal operators.
    pub gemm: Arc<OperatorGemm>,
    pub for_timeline: GemmOperator,
    /// Autograd gives a backward operator the number of its forward one.
    pub sequence_number: Option<u64>,
}

/// The events that are rare, and whose position matters.
pub enum Found {
    Gemm(GemmEvent),
    /// Work on a device, in this category that gemmx does not know.
    UnknownWork(String),
}

/// Reads the events of one chunk. A job repeats itself, so each distinct text is parsed once.
pub struct EventReader<'a> {
    /// The events so far, other than those that are [`Found`].
    pub events: &'a mut Vec<Event>,
    /// It is set by every operator, even by one that the run does not need.
    pub has_operators: bool,
    labels: &'a mut Labels,
    /// Whether the operators matter that only name a kernel's row in the breakdown.
    reads_all_operators: bool,
    gemms: HashMap<(u32, ArgumentLists<'a>), Arc<OperatorGemm>>,
    /// The labels of the operators whose role depends on their arguments.
    roles: HashMap<(u32, ArgumentLists<'a>), u32>,
    tracks: HashMap<[&'a [u8]; 2], u32>,
    /// For the host and for the GPUs, the text of the last `pid` and `tid`, and their label.
    last_tracks: [(&'a [u8], u32); 2],
}

impl<'a> EventReader<'a> {
    pub fn new(
        events: &'a mut Vec<Event>,
        labels: &'a mut Labels,
        reads_all_operators: bool,
    ) -> Self {
        Self {
            events,
            has_operators: false,
            labels,
            reads_all_operators,
            gemms: HashMap::new(),
            roles: HashMap::new(),
            tracks: HashMap::new(),
            last_tracks: [(&[], 0); 2],
        }
    }

    #[inline(always)]
    pub fn read(&mut self, event: &Object<'a, '_>) -> Result<Option<Found>, Fault> {
        let (category, name, end) = match spelling::head(event) {
            Some(Head::Span { category, name, end }) => (category, name, end),
            Some(Head::Flow) => return Ok(None),
            None => return self.read_members(event, Fields::default(), 0),
        };
        match self.usual_event(event, category, name, end) {
            Some(()) => Ok(None),
            None => {
                let fields = Fields { category: Some(category), name, ..Fields::default() };
                self.read_members(event, fields, end)
            }
        }
    }

    /// Reads an event that has its members in the profiler's order, without listing the others.
    /// `None` for any other, and for a GEMM operator.
    #[inline(always)]
    fn usual_event(
        &mut self,
        event: &Object<'a, '_>,
        category: Category<'_>,
        name: &[u8],
        from: usize,
    ) -> Option<()> {
        let mut operator = 0;
        if category == Category::Operator {
            self.has_operators = true;
            let Some(label) = self.operator_label(name) else { return Some(()) };
            operator =
                (label.schema.is_none() && !label.depends_on_arguments).then_some(label.index)?;
        } else if category == Category::Launch && roles::may_name_kernel(name) {
            return None;
        }
        let (track, rest) =
            self.usual_track(&event.text[from..], matches!(category, Category::Gpu(_)))?;
        let (start, rest) = leading_nanoseconds(rest)?;
        let (duration, rest) = match category {
            Category::Launch => (0, rest),
            _ => leading_nanoseconds(next_value(rest, br#""dur":"#)?)?,
        };
        let mut strings = event.strings(event.text.len() - rest.len());
        let id = operator_id(leading_id(strings.seek(br#""External id": "#)?)?);
        let span = Span { name: operator, track, start, duration: duration.unsigned_abs(), id };
        if category == Category::Operator {
            self.events.push(Event::Operator(span));
            return Some(());
        }
        let rest = strings.seek(br#""correlation": "#)?;
        let correlation = Id::new(leading_id(rest)?);
        match category {
            Category::Gpu(activity) => {
                let span = Span { name: self.labels.kernel(name, activity), ..span };
                // A kernel's first list is its grid, if it has one.
                let grid = match memchr::memchr(b'[', rest).map(|at| rest.split_at(at)) {
                    Some((before, list)) if before.ends_with(br#""grid": "#) => grid(list),
                    None if memchr::memchr(b'[', &event.text[from..]).is_none() => None,
                    _ => return None,
                };
                self.events.push(Event::Kernel { span, correlation: Some(correlation), grid });
            }
            _ => self.add_launch(name, span, correlation),
        }
        Some(())
    }

    #[inline(always)]
    fn add_launch(&mut self, name: &[u8], Span { track, start, id, .. }: Span, correlation: Id) {
        let (kind, is_in_operator) =
            (self.labels.launch(name), id.is_some_and(|id| id != correlation));
        let launch = Launch { time: start, correlation, kind, is_in_operator };
        self.events.push(Event::Launch { track, launch });
    }

    /// Reads `, "pid": 1, "tid": 2, "ts": `, and returns the text after it.
    #[inline(always)]
    fn usual_track(&mut self, text: &'a [u8], is_of_gpu: bool) -> Option<(u32, &'a [u8])> {
        let (last_text, last_track) = self.last_tracks[usize::from(is_of_gpu)];
        // This event may have a blank before its time where the last had none.
        if !last_text.is_empty()
            && let Some(rest @ [b'0'..=b'9', ..]) = strip_short_prefix(text, last_text)
        {
            return Some((last_track, rest));
        }
        let digits = |text: &'a [u8]| {
            text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count())
        };
        let (pid, rest) = digits(next_value(text, br#""pid":"#)?);
        let (tid, rest) = digits(next_value(rest, br#""tid":"#)?);
        let rest = next_value(rest, br#""ts":"#)?;
        let track = self.track(pid, tid);
        self.last_tracks[usize::from(is_of_gpu)] = (&text[..text.len() - rest.len()], track);
        Some((track, rest))
    }

    /// `None` for an operator that the run does not need.
    #[inline(always)]
    fn operator_label(&mut self, name: &[u8]) -> Option<OperatorLabel> {
        let is_skipped = match self.reads_all_operators {
            true => roles::launches_nothing(name),
            false => roles::is_surely_plain(name) && !Schema::is_listed(name),
        };
        if is_skipped {
            return None;
        }
        let label = self.labels.operator(name);
        let is_plain = matches!(
            label.role,
            OperatorRole::Plain | OperatorRole::Backward | OperatorRole::Compiled
        ) && label.schema.is_none()
            && !label.depends_on_arguments;
        (self.reads_all_operators || !is_plain).then_some(label)
    }

    fn track(&mut self, pid: &'a [u8], tid: &'a [u8]) -> u32 {
        *self.tracks.entry([pid, tid]).or_insert_with(|| self.labels.track(pid, tid))
    }

    #[inline(never)]
    fn read_members(
        &mut self,
        event: &Object<'a, '_>,
        mut fields: Fields<'a>,
        from: usize,
    ) -> Result<Option<Found>, Fault> {
        fields.read(event, from, |name| self.operator_label(name).is_some())?;
        let correlation = whole_number(scalar(fields.correlation)).map(Id::new);
        match fields.category {
            Some(Category::Operator) => {
                self.has_operators = true;
                return Ok(self.operator(&fields).map(Found::Gemm));
            }
            Some(Category::Annotation) => {
                // A user's own annotation may have any name, so only those of PyTorch are heeded.
                let role = roles::role(fields.name);
                if role.is_marker() || role == OperatorRole::Compiler {
                    self.operator(&fields);
                }
            }
            Some(Category::Launch) => {
                let span = self.span(&Fields { duration: b"0", ..fields }, 0);
                if let Some((span, correlation)) = span.zip(correlation) {
                    self.add_launch(fields.name, span, correlation);
                    let name = match string(fields.kernel) {
                        _ if !roles::may_name_kernel(fields.name) => None,
                        b"" if self.labels.launch(fields.name) != LaunchKind::Transfer => None,
                        b"" => Some(self.labels.kernel(fields.name, Activity::Transfer)),
                        kernel => Some(self.labels.kernel(kernel, Activity::Kernel)),
                    };
                    self.events.extend(name.map(|name| Event::NamedLaunch {
                        span: Span { name, ..span },
                        correlation,
                    }));
                }
            }
            Some(Category::Gpu(activity)) => {
                let name = self.labels.kernel(fields.name, activity);
                let span = self.span(&fields, name).ok_or(Fault::Invalid)?;
                self.events.push(Event::Kernel { span, correlation, grid: grid(fields.grid) });
            }
            Some(Category::Unknown(name)) if fields.has_stream && correlation.is_some() => {
                return Ok(Some(Found::UnknownWork(excerpt(name, 40))));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Adds an operator, or returns it if it is a GEMM's.
    fn operator(&mut self, fields: &Fields<'a>) -> Option<GemmEvent> {
        let Fields { name, lists, .. } = *fields;
        let label = self.operator_label(name)?;
        let mut index = label.index;
        if label.depends_on_arguments {
            index = *self.roles.entry((index, lists)).or_insert_with(|| {
                let role = roles::role_by_arguments(name, lists);
                role.map_or(index, |role| self.labels.operator_in_role(name, role))
            });
        }
        // An operator that has no time still has its id, by which its kernels may name it.
        let span = self.span(fields, index).unwrap_or_else(|| Span {
            name: index,
            track: self.track(scalar(fields.pid), scalar(fields.tid)),
            start: NO_TIME,
            duration: 0,
            id: fields.external_id(),
        });
        // A template that its arguments show to be attention is no product.
        let (Some(schema), true) = (label.schema, index == label.index) else {
            self.events.push(Event::Operator(span));
            return None;
        };
        let gemm =
            self.gemms.entry((index, lists)).or_insert_with(|| schema.gemm(name, lists).into());
        let sequence_number = whole_number(scalar(fields.sequence_number));
        Some(GemmEvent {
            span,
            schema,
            gemm: Arc::clone(gemm),
            for_timeline: schema.for_timeline(gemm),
            sequence_number,
        })
    }

    fn span(&mut self, fields: &Fields<'a>, name: u32) -> Option<Span> {
        Some(Span {
            name,
            track: self.track(scalar(fields.pid), scalar(fields.tid)),
            start: nanoseconds(scalar(fields.start))?,
            duration: nanoseconds(scalar(fields.duration))?.try_into().ok()?,
            id: fields.external_id(),
        })
    }
}
