//! Reads one event of a trace, if it is among the few that matter: a GEMM operator, a launch or a
//! kernel. The profiler writes the phase and the category first, so most are dismissed at once.

use std::hash::Hash;
use std::sync::Arc;

use ahash::AHashMap;
use bstr::ByteSlice;

use super::arguments::ArgumentLists;
use super::json::{Fault, Json, nanoseconds, whole_number};
use super::kernels::KernelName;
use super::operators::{Schema, Work};
use crate::gemm::Symbols;

pub enum Event {
    Operator(Operator),
    OtherOperator,
    Launch(Launch),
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
    /// Equal operators of a chunk share it.
    pub work: Arc<Work>,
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
    /// Whether it names its operator, in which case its kernels do too.
    pub has_operator_id: bool,
}

/// Work on the GPU.
pub struct Kernel {
    /// `None` for a copy or a fill.
    pub name: Option<Arc<KernelName>>,
    pub nanoseconds: u64,
    /// The innermost operator that launched it.
    pub operator_id: Option<u64>,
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
    #[inline(always)]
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

/// The values of an event as they are written. One that the event lacks is empty.
#[derive(Default)]
struct Fields<'a> {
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
    symbols: &'a Symbols,
    works: AHashMap<(&'a [u8], ArgumentLists<'a>), Arc<Work>>,
    kernel_names: AHashMap<&'a [u8], Arc<KernelName>>,
}

impl<'a> EventReader<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self { symbols, works: AHashMap::new(), kernel_names: AHashMap::new() }
    }

    /// Reads the object that `text` starts with, which is known to be whole.
    #[inline(always)]
    pub fn read(&mut self, text: &'a [u8]) -> Result<Option<Event>, Fault> {
        let (mut json, mut fields, mut category) = (Json::inside(text), Fields::default(), None);
        while let Some(key) = json.key()? {
            if key == b"args" && json.eat(b'{') {
                // The arguments are usually last, and then they need not be read to their end.
                let is_last =
                    category.is_some_and(|it| it != Category::Operator) && fields.has_header();
                if fields.read_arguments(&mut json, is_last)? {
                    break;
                }
                continue;
            }
            let value = json.value()?;
            match key {
                b"ph" if value != b"X" => return Ok(None),
                b"cat" => category = Some(Category::of(value)),
                b"name" => fields.name = value,
                b"pid" => fields.pid = value,
                b"tid" => fields.tid = value,
                b"ts" => fields.start = value,
                b"dur" => fields.duration = value,
                _ => {}
            }
            match (key, category) {
                (_, Some(Category::Other)) => return Ok(None),
                (b"name", Some(Category::Operator)) if Schema::of(value).is_none() => break,
                _ => {}
            }
        }
        Ok(match category {
            Some(Category::Operator) => Some(self.operator(&fields)),
            Some(Category::Launch) => fields.launch().map(Event::Launch),
            Some(Category::Kernel) => {
                let name =
                    cached(&mut self.kernel_names, fields.name, || KernelName::new(fields.name));
                Some(Event::Kernel(fields.kernel(Some(name))?))
            }
            Some(Category::Transfer) => Some(Event::Kernel(fields.kernel(None)?)),
            Some(Category::Other) | None => None,
        })
    }

    #[inline(always)]
    fn operator(&mut self, fields: &Fields<'a>) -> Event {
        let Fields { name, lists, .. } = *fields;
        let Some(schema) = Schema::of(name) else { return Event::OtherOperator };
        let span = fields.start().zip(nanoseconds(fields.duration)).map(|(start, duration)| {
            [start, Moment { time: start.time.saturating_add(duration), ..start }]
        });
        let work = || schema.work(name, lists, self.symbols).into();
        Event::Operator(Operator {
            schema,
            work: cached(&mut self.works, (name, lists), work),
            span,
            id: whole_number(fields.external_id).filter(|&id| id > 0),
            sequence_number: whole_number(fields.sequence_number),
        })
    }
}

#[inline(always)]
fn cached<K: Hash + Eq, V>(
    cache: &mut AHashMap<K, Arc<V>>,
    key: K,
    make: impl FnOnce() -> Arc<V>,
) -> Arc<V> {
    Arc::clone(cache.entry(key).or_insert_with(make))
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn has_header(&self) -> bool {
        [self.name, self.pid, self.tid, self.start, self.duration].iter().all(|it| !it.is_empty())
    }

    /// Reads the members of `args`. If `may_stop`, it returns true as soon as it has both ids.
    #[inline(always)]
    fn read_arguments(&mut self, json: &mut Json<'a>, may_stop: bool) -> Result<bool, Fault> {
        while let Some(key) = json.key()? {
            let value = json.value()?;
            match key {
                b"External id" | b"external id" => self.external_id = value,
                b"correlation" => self.correlation = value,
                b"Sequence number" => self.sequence_number = value,
                b"Input Dims" | b"Input dims" => self.lists.dims = value,
                b"Input Strides" => self.lists.strides = value,
                b"Input type" => self.lists.types = value,
                b"Concrete Inputs" => self.lists.scalars = value,
                _ => {}
            }
            if may_stop && !self.external_id.is_empty() && !self.correlation.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn start(&self) -> Option<Moment> {
        let hash =
            |id: &[u8]| id.iter().fold(0_u64, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte));
        Some(Moment { thread: [hash(self.pid), hash(self.tid)], time: nanoseconds(self.start)? })
    }

    /// Before 2024, the `External id` of a launch or a kernel only repeats its `correlation`.
    #[inline(always)]
    fn operator_id(&self) -> Option<u64> {
        whole_number(self.external_id).filter(|&id| id > 0 && self.external_id != self.correlation)
    }

    #[inline(always)]
    fn launch(&self) -> Option<Launch> {
        Some(Launch {
            correlation: whole_number(self.correlation)?,
            at: self.start()?,
            is_graph: self.name.get(2..).is_some_and(|name| {
                // The prefix is `cuda`, `cu` or `hip`.
                name.trim_start_with(|letter| letter.is_ascii_lowercase())
                    .starts_with(b"GraphLaunch")
            }),
            has_operator_id: self.operator_id().is_some(),
        })
    }

    #[inline(always)]
    fn kernel(&self, name: Option<Arc<KernelName>>) -> Result<Kernel, Fault> {
        let duration = nanoseconds(self.duration).and_then(|time| time.try_into().ok());
        Ok(Kernel {
            name,
            nanoseconds: duration.ok_or(Fault::Invalid)?,
            operator_id: self.operator_id(),
            correlation: whole_number(self.correlation),
        })
    }
}
