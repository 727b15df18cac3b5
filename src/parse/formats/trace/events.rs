//! Reads one event of a trace, if it is among the few that matter: a GEMM operator, a launch or a
//! kernel. The profiler writes the phase, the category and the name first, and most events can be
//! skipped after these three fields.

use std::sync::Arc;

use ahash::AHashMap;

use super::arguments::ArgumentLists;
use super::json::{Fault, nanoseconds, whole_number};
use super::kernels::{KernelName, KernelNames};
use super::object::{JsonMember, Object, QuoteIndex, scalar, string};
use super::operators::{OperatorGemm, Schema};

pub enum Event {
    Operator(Box<Operator>),
    OtherOperator,
    Launch(Launch),
    /// A launch that is rarely needed, since its kernel's `External id` identifies the operator. See
    /// [`Launch::read_all`].
    UnreadLaunch,
    Kernel(Kernel),
}

/// A time on one thread of the host, in nanoseconds. Threads order before times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// Hashes of `pid` and `tid`, which may be numbers or text.
    pub thread: [u64; 2],
    pub time: i64,
}

pub struct Operator {
    pub schema: Schema,
    /// The GEMM that the arguments describe, parsed once for equal operators.
    pub gemm: Arc<OperatorGemm>,
    /// The start and the end, if the event gives them.
    pub span: Option<[Moment; 2]>,
    pub id: Option<u64>,
    /// Autograd gives a backward operator the number of its forward one.
    pub sequence_number: Option<u64>,
}

/// A call of the GPU's runtime or driver.
pub struct Launch {
    pub correlation: u64,
    pub at: Moment,
    pub is_graph: bool,
}

/// Work on the GPU.
pub struct Kernel {
    /// `None` for a copy or a fill.
    pub name: Option<Arc<KernelName>>,
    pub nanoseconds: u64,
    /// The id of the innermost operator that launched it. Before 2024, it repeats `correlation`.
    pub external_id: Option<u64>,
    /// The same number as its launch has.
    pub correlation: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Category {
    Operator,
    Launch,
    Kernel,
    Transfer,
    Other,
}

impl Category {
    fn of(name: &[u8]) -> Self {
        // The names with capitals are those of the first versions.
        match name {
            b"cpu_op" | b"Operator" => Self::Operator,
            b"cuda_runtime" | b"cuda_driver" | b"Runtime" => Self::Launch,
            b"kernel" | b"Kernel" => Self::Kernel,
            b"gpu_memset" | b"gpu_memcpy" | b"Memset" | b"Memcpy" => Self::Transfer,
            _ => Self::Other,
        }
    }
}

/// What has been read of an event. Each text but `name` is a [`JsonMember::value`], or else empty.
#[derive(Default)]
struct Fields<'a> {
    category: Option<Category>,
    name: &'a [u8],
    pid: &'a [u8],
    tid: &'a [u8],
    start: &'a [u8],
    duration: &'a [u8],
    external_id: &'a [u8],
    correlation: &'a [u8],
    sequence_number: &'a [u8],
    lists: ArgumentLists<'a>,
}

/// Reads the events of one chunk. A job repeats itself, so each distinct text is parsed once.
pub struct EventReader<'a> {
    gemms: AHashMap<(&'a [u8], ArgumentLists<'a>), Arc<OperatorGemm>>,
    kernel_names: &'a mut KernelNames,
    /// Whether a launch's `External id` has identified its operator, as it does since 2024.
    launches_name_operators: bool,
}

impl<'a> EventReader<'a> {
    pub fn new(kernel_names: &'a mut KernelNames) -> Self {
        Self { gemms: AHashMap::new(), kernel_names, launches_name_operators: false }
    }

    #[inline(always)]
    pub fn read(&mut self, event: &Object<'a, '_>) -> Result<Option<Event>, Fault> {
        // Matching the profiler's own spelling is several times faster than listing the members.
        let first = match &event.text[1..] {
            [b'\n', b' ', b' ', b' ', b' ', first @ ..] if first.starts_with(b"\"") => first,
            first => first.trim_ascii_start(),
        };
        let Some(rest) = first.strip_prefix(br#""ph": "X", "cat": ""#) else {
            let is_flow = first.starts_with(br#""ph": "f""#) || first.starts_with(br#""ph": "s""#);
            return if is_flow { Ok(None) } else { self.read_members(event, Fields::default(), 0) };
        };
        let head = None
            .or_else(|| Some((Category::Operator, rest.strip_prefix(br#"cpu_op", "name": ""#)?)))
            .or_else(|| {
                Some((Category::Launch, rest.strip_prefix(br#"cuda_runtime", "name": ""#)?))
            })
            .or_else(|| Some((Category::Launch, rest.strip_prefix(br#"cuda_driver", "name": ""#)?)))
            .or_else(|| Some((Category::Kernel, rest.strip_prefix(br#"kernel", "name": ""#)?)));
        let head = head.and_then(|(category, rest)| {
            let start = event.text.len() - rest.len();
            let end =
                event.string_end(start).filter(|&end| event.text.get(end + 1) == Some(&b','))?;
            Some((category, &event.text[start..end], end + 1))
        });
        match head {
            Some((Category::Operator, name, _)) if Schema::of(name).is_none() => {
                Ok(Some(Event::OtherOperator))
            }
            Some((Category::Launch, name, _))
                if self.launches_name_operators && !is_graph_launch(name) =>
            {
                Ok(Some(Event::UnreadLaunch))
            }
            Some((Category::Kernel, name, end))
                if let Some(kernel) = self.usual_kernel(event, name, end) =>
            {
                Ok(Some(Event::Kernel(kernel)))
            }
            Some((category, name, end)) => self.read_members(
                event,
                Fields { category: Some(category), name, ..Fields::default() },
                end,
            ),
            None => self.read_members(event, Fields::default(), 0),
        }
    }

    /// Reads a kernel that has its members in the profiler's order, without listing the others.
    #[inline(always)]
    fn usual_kernel(&mut self, event: &Object, name: &[u8], from: usize) -> Option<Kernel> {
        let mut strings = event.strings(from);
        let duration = strings.seek(br#""dur": "#, false)?;
        let external_id = strings.seek(br#""External id": "#, true)?;
        let correlation = strings.seek(br#""correlation": "#, true)?;
        let fields = Fields { duration, external_id, correlation, ..Fields::default() };
        fields.kernel(Some(self.kernel_names.get(name))).ok()
    }

    #[inline(never)]
    fn read_members(
        &mut self,
        event: &Object<'a, '_>,
        mut fields: Fields<'a>,
        from: usize,
    ) -> Result<Option<Event>, Fault> {
        fields.read(event, from)?;
        Ok(match fields.category {
            Some(Category::Operator) => Some(self.operator(&fields)),
            Some(Category::Launch) => fields.launch().map(|launch| {
                self.launches_name_operators |=
                    fields.external_id().is_some_and(|id| id != launch.correlation);
                Event::Launch(launch)
            }),
            Some(Category::Kernel) => {
                Some(Event::Kernel(fields.kernel(Some(self.kernel_names.get(fields.name)))?))
            }
            Some(Category::Transfer) => Some(Event::Kernel(fields.kernel(None)?)),
            Some(Category::Other) | None => None,
        })
    }

    fn operator(&mut self, fields: &Fields<'a>) -> Event {
        let Fields { name, lists, .. } = *fields;
        let Some(schema) = Schema::of(name) else { return Event::OtherOperator };
        let span =
            fields.start().zip(nanoseconds(scalar(fields.duration))).map(|(start, duration)| {
                [start, Moment { time: start.time.saturating_add(duration), ..start }]
            });
        let gemm = || schema.gemm(name, lists).into();
        Event::Operator(Box::new(Operator {
            schema,
            gemm: Arc::clone(self.gemms.entry((name, lists)).or_insert_with(gemm)),
            span,
            id: fields.external_id(),
            sequence_number: whole_number(scalar(fields.sequence_number)),
        }))
    }
}

impl Launch {
    /// Reads the texts of [unread launches](Event::UnreadLaunch), which follow each other directly.
    pub fn read_all(mut texts: &[u8], mut add: impl FnMut(Self)) {
        let mut index = QuoteIndex::default();
        while let Ok(event) = index.object(texts) {
            let mut fields = Fields::default();
            fields.read(&event, 0).ok().and_then(|()| fields.launch()).map(&mut add);
            texts = &texts[event.text.len()..];
        }
    }
}

/// The prefix of the function's name is `cuda`, `cu` or `hip`.
#[inline(always)]
fn is_graph_launch(name: &[u8]) -> bool {
    (2..=4).any(|prefix| name.get(prefix..).is_some_and(|rest| rest.starts_with(b"GraphLaunch")))
}

impl<'a> Fields<'a> {
    /// Reads the members from `from` on, but no more of them than the event's category needs.
    #[inline(always)]
    fn read(&mut self, event: &Object<'a, '_>, from: usize) -> Result<(), Fault> {
        let mut members = event.members(from);
        for JsonMember { key, value, is_inner } in members.by_ref() {
            match (key, is_inner) {
                (b"ph", false) if !value.starts_with(b"\"X\"") => {
                    self.category = Some(Category::Other);
                    break;
                }
                (b"cat", false) => self.category = Some(Category::of(string(value))),
                (b"name", false) => {
                    // Even an unwanted name is read, since that is where stray quotes are.
                    self.name = string(value);
                    match self.category {
                        Some(Category::Other) => break,
                        Some(Category::Operator) if Schema::of(self.name).is_none() => break,
                        _ => {}
                    }
                }
                (b"pid", false) => self.pid = value,
                (b"tid", false) => self.tid = value,
                (b"ts", false) => self.start = value,
                (b"dur", false) => self.duration = value,
                (b"External id" | b"external id", true) => self.external_id = value,
                (b"correlation", true) => {
                    self.correlation = value;
                    let needed = [self.name, self.duration, self.external_id];
                    if self.category == Some(Category::Kernel)
                        && needed.iter().all(|it| !it.is_empty())
                    {
                        break;
                    }
                }
                (b"Sequence number", true) => self.sequence_number = value,
                (b"Input Dims" | b"Input dims", true) => self.lists.dims = value,
                (b"Input Strides", true) => self.lists.strides = value,
                (b"Input type", true) => self.lists.types = value,
                (b"Concrete Inputs", true) => self.lists.scalars = value,
                _ => {}
            }
        }
        if members.has_stray_quote { Err(Fault::Invalid) } else { Ok(()) }
    }

    fn start(&self) -> Option<Moment> {
        let hash =
            |id| scalar(id).iter().fold(0_u64, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte));
        Some(Moment {
            thread: [hash(self.pid), hash(self.tid)],
            time: nanoseconds(scalar(self.start))?,
        })
    }

    #[inline(always)]
    fn external_id(&self) -> Option<u64> {
        whole_number(scalar(self.external_id)).filter(|&id| id > 0)
    }

    fn launch(&self) -> Option<Launch> {
        // The profiler itself makes this call as it stops, even if the whole job ran on the CPU.
        if self.name.ends_with(b"DeviceSynchronize") {
            return None;
        }
        let correlation = whole_number(scalar(self.correlation))?;
        Some(Launch { correlation, at: self.start()?, is_graph: is_graph_launch(self.name) })
    }

    #[inline(always)]
    fn kernel(&self, name: Option<Arc<KernelName>>) -> Result<Kernel, Fault> {
        let duration = nanoseconds(scalar(self.duration)).and_then(|time| time.try_into().ok());
        Ok(Kernel {
            name,
            nanoseconds: duration.ok_or(Fault::Invalid)?,
            external_id: self.external_id(),
            correlation: whole_number(scalar(self.correlation)),
        })
    }
}
