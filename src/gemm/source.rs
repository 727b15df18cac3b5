//! The table of sources: the kinds of record that a call can come from, and their properties.

use std::ops::BitOr;

use super::OptionKey;
use super::option_key::OptionKey::*;

macro_rules! sources {
    ($($(#[$attribute:meta])* $source:ident => $spec:expr,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Source { $($(#[$attribute])* $source,)* }

        impl Source {
            pub const ALL: &[Self] = &[$(Self::$source,)*];
            const SPECS: &[SourceSpec] = &[$($spec,)*];
        }
    };
}

// Of a library's sources, one that tells more of a call comes earlier, since that may break a tie.
sources! {
    RocblasBench => SourceSpec { is_command: true, ..log("rocblas-bench", Library::Rocblas) },
    RocblasTrace => log("rocblas-trace", Library::Rocblas),
    RocblasProfile => log("rocblas-profile", Library::Rocblas),
    RocblasKernel => log("rocblas-kernel", Library::Rocblas),
    RocblasResult => results("rocblas-result", Timer::AmdGpu).logging(|key, _| key != Flags),
    HipblasltBench => SourceSpec { is_command: true, ..hipblaslt("hipblaslt-bench") },
    HipblasltTrace => hipblaslt("hipblaslt-trace").logging(|key, _| !key.is_scale() && key != Flags),
    HipblasltProfile => hipblaslt("hipblaslt-profile"),
    /// The profile with kernel names. With `HIPBLASLT_LOG_MASK=192` it repeats the plain profile.
    HipblasltKernelProfile => hipblaslt("hipblaslt-kernel-profile").shown_as(Source::HipblasltProfile),
    HipblasltResult => results("hipblaslt-result", Timer::AmdGpu)
        .logging(|key, _| key.is_scale() || matches!(key, Activation | Bias)),
    /// A cuBLASLt call that the classic API made on the application's behalf.
    Cublaslt => log("cublaslt", Library::Cublas),
    /// A cuBLASLt call that the application made itself, and that the classic log cannot see.
    CublasltDirect => log("cublaslt-direct", Library::CublasltDirect).shown_as(Source::Cublaslt),
    Cublas => log("cublas", Library::Cublas),
    Mkl => SourceSpec { timer: Some(Timer::Cpu), ..log("mkl", Library::Mkl) },
    Tunableop => source("tunableop", SourceKind::LookUps).logging(tunableop_logs),
    TunableopResult => results("tunableop-result", Timer::AnyGpu).logging(tunableop_logs),
    /// It also stands in where a call has no source, as in the key of a row.
    #[default]
    Csv => source("csv", SourceKind::Table).logging(|_, has_options| has_options),
    PytorchTrace => SourceSpec {
        timer: Some(Timer::NamedDevice),
        when_captured: Some(Source::PytorchCapture),
        ..traced("pytorch-trace", SourceKind::Profiler)
    },
    /// A Triton template of `torch.compile`.
    PytorchTemplate => SourceSpec {
        timer: Some(Timer::NamedDevice),
        when_captured: Some(Source::PytorchCapture),
        is_generated: true,
        ..traced("pytorch-template", SourceKind::Profiler).shown_as(Source::PytorchTrace)
    },
    PytorchCapture => traced("pytorch-capture", SourceKind::LookUps).shown_as(Source::PytorchTrace),
    AiterMiss => aiter("aiter-miss", Library::AiterMisses),
    /// The line that names the kernel for a miss. Some versions write it after the miss's own line.
    AiterFallback => aiter("aiter-fallback", Library::AiterMisses).shown_as(Source::AiterMiss),
    AiterHit => aiter("aiter-hit", Library::AiterHits),
    AiterUntuned => aiter("aiter-untuned", Library::AiterMisses),
    AiterResult => SourceSpec {
        library: Some(Library::AiterHits),
        ..results("aiter-result", Timer::AmdGpu).logging(aiter_logs)
    },
    Onednn => SourceSpec {
        timer: Some(Timer::Cpu),
        has_pointer_arrays: false,
        ..log("onednn", Library::Onednn)
    },
    TorchBench => results("torch-bench", Timer::NamedDevice).logging(|_, has_options| has_options),
    XlaProfile => SourceSpec { timer: Some(Timer::NamedDevice), ..traced("xla-profile", SourceKind::Profiler) },
    /// A product whose kernel XLA has generated.
    XlaFusion => SourceSpec {
        timer: Some(Timer::NamedDevice),
        is_generated: true,
        ..traced("xla-fusion", SourceKind::Profiler).shown_as(Source::XlaProfile)
    },
}

pub struct SourceSpec {
    /// A name that no other source has. Partial results store it.
    pub unique_name: &'static str,
    /// The source whose name is shown to users instead of this one's.
    shown_as: Option<Source>,
    pub kind: SourceKind,
    pub library: Option<Library>,
    /// Where the source's times were measured. `None` if it has none, or only times as given.
    pub timer: Option<Timer>,
    /// The source of a call that a profiler saw being captured in a graph, and that did not run then.
    pub when_captured: Option<Source>,
    /// Whether a compiler generated its kernels. No library logs or tunes those, and their time
    /// includes the other work that was fused into them.
    pub is_generated: bool,
    /// Whether its records are commands of a bench program, as messages then call them.
    pub is_command: bool,
    /// Whether a batch may be an array of pointers, which has no strides.
    pub has_pointer_arrays: bool,
    /// Whether the source logs this option, so that its absence means off. The second argument is
    /// whether the record has any other option.
    pub logs_option: fn(OptionKey, bool) -> bool,
}

/// What the records of a source stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// Calls, as one library logged them.
    Log,
    /// Calls, as a profiler saw them, whichever library ran them.
    Profiler,
    /// Calls that someone has counted already. Their times may be saved estimates.
    Table,
    /// Problems that a tuner has looked up, however often they ran.
    LookUps,
    /// Measurements of a benchmark, which stand for no call.
    Results,
}

/// A library that may log one call in several ways at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Rocblas,
    Hipblaslt,
    Cublas,
    CublasltDirect,
    Mkl,
    AiterMisses,
    AiterHits,
    Onednn,
}

/// The processor on which a source's times were measured, as far as the source tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timer {
    Cpu,
    AmdGpu,
    AnyGpu,
    /// The device that the input names.
    NamedDevice,
}

impl Library {
    /// Each library that hands some of its calls on, with the library that then logs them too.
    pub const HAND_OVERS: [[Self; 2]; 1] = [[Self::Rocblas, Self::Hipblaslt]];
}

const fn source(unique_name: &'static str, kind: SourceKind) -> SourceSpec {
    SourceSpec {
        unique_name,
        shown_as: None,
        kind,
        library: None,
        timer: None,
        when_captured: None,
        is_generated: false,
        is_command: false,
        has_pointer_arrays: true,
        logs_option: |_, _| true,
    }
}

const fn log(name: &'static str, library: Library) -> SourceSpec {
    SourceSpec { library: Some(library), ..source(name, SourceKind::Log) }
}

const fn results(name: &'static str, timer: Timer) -> SourceSpec {
    SourceSpec { timer: Some(timer), ..source(name, SourceKind::Results) }
}

const fn traced(name: &'static str, kind: SourceKind) -> SourceSpec {
    SourceSpec { has_pointer_arrays: false, ..source(name, kind) }.logging(trace_logs)
}

const fn hipblaslt(name: &'static str) -> SourceSpec {
    log(name, Library::Hipblaslt).logging(|key, _| key != Flags)
}

const fn aiter(name: &'static str, library: Library) -> SourceSpec {
    SourceSpec { library: Some(library), ..source(name, SourceKind::LookUps) }.logging(aiter_logs)
}

fn tunableop_logs(key: OptionKey, _: bool) -> bool {
    matches!(key, ScaleA | ScaleB | Bias)
}

fn aiter_logs(key: OptionKey, _: bool) -> bool {
    matches!(key, ScaleA | ScaleB | SwizzleA | Bias)
}

fn trace_logs(key: OptionKey, _: bool) -> bool {
    matches!(key, Activation | Bias | Groups | ScaleA | ScaleB)
}

impl SourceSpec {
    const fn logging(self, logs_option: fn(OptionKey, bool) -> bool) -> Self {
        Self { logs_option, ..self }
    }

    const fn shown_as(self, source: Source) -> Self {
        Self { shown_as: Some(source), ..self }
    }
}

impl Source {
    pub const COUNT: usize = Self::ALL.len();

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied()
    }

    #[inline(always)]
    pub fn spec(self) -> &'static SourceSpec {
        &Self::SPECS[self as usize]
    }

    /// The source whose name users see, which is nearly always `self`.
    pub fn shown(self) -> Self {
        self.spec().shown_as.unwrap_or(self)
    }

    pub fn name(self) -> &'static str {
        self.shown().spec().unique_name
    }

    /// The distinct source names that users see.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        Self::all().filter(|&source| source.shown() == source).map(Self::name)
    }

    /// Sums `count` by shown name, and leaves out the totals that are 0.
    pub fn totals(count: impl Fn(Self) -> u64) -> impl Iterator<Item = (&'static str, u64)> {
        let counts = move |name| {
            Self::all().filter(|it| it.name() == name).map(&count).fold(0, u64::saturating_add)
        };
        Self::names().map(move |name| (name, counts(name))).filter(|&(_, total)| total > 0)
    }

    #[inline(always)]
    pub fn kind(self) -> SourceKind {
        self.spec().kind
    }

    /// Whether the records of one can be set aside for those of the other with the same shape.
    pub fn overlaps(self, other: Self) -> bool {
        use SourceKind::*;
        match (self.kind(), other.kind()) {
            (Log, Log) | (LookUps, LookUps) => {
                self != other
                    && self.spec().library.is_some_and(|it| other.spec().library == Some(it))
            }
            (Results, _) | (_, Results) => false,
            (Log, Profiler) | (Profiler, Log) => {
                !self.spec().is_generated && !other.spec().is_generated
            }
            (LookUps, _) | (_, LookUps) => true,
            (Table | Profiler | Log, _) => false,
        }
    }
}

/// A set of sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sources(u32);

const _: () = assert!(Source::COUNT <= u32::BITS as usize);

impl Sources {
    pub const ALL: Self = Self(u32::MAX);

    pub fn named(names: &[&str]) -> Self {
        Source::all().filter(|source| names.contains(&source.name())).collect()
    }

    #[inline(always)]
    pub fn has(self, source: Source) -> bool {
        self.0 & 1 << source as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Source> + Clone {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.checked_sub(1)?));
        rests.map_while(|rest| Source::ALL.get(rest.trailing_zeros() as usize).copied())
    }

    pub fn has_any_of(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn has_kind(self, kind: SourceKind) -> bool {
        self.iter().any(|source| source.kind() == kind)
    }

    /// Whether any two of them [overlap](Source::overlaps).
    pub fn have_overlap(self) -> bool {
        self.iter().any(|a| self.iter().any(|b| a.overlaps(b)))
    }
}

impl From<Source> for Sources {
    fn from(source: Source) -> Self {
        Self(1 << source as u32)
    }
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Source> for Sources {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        sources.into_iter().map(Self::from).fold(Self::default(), Self::bitor)
    }
}
