//! The table of sources: the kinds of record that a call can come from, and their properties.

use super::OptionKey;
use super::option_key::OptionKey::*;

macro_rules! sources {
    ($($(#[$doc:meta])* $source:ident => $spec:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Source { $($(#[$doc])* $source,)* }

        impl Source {
            pub const ALL: &[Self] = &[$(Self::$source,)*];
            const SPECS: &[SourceSpec] = &[$($spec,)*];
        }
    };
}

sources! {
    RocblasBench => layer("rocblas-bench", Library::Rocblas),
    RocblasTrace => layer("rocblas-trace", Library::Rocblas),
    RocblasProfile => layer("rocblas-profile", Library::Rocblas),
    RocblasKernel => layer("rocblas-kernel", Library::Rocblas),
    RocblasResult => results("rocblas-result").logging(|key, _| key != Flags),
    HipblasltBench => layer("hipblaslt-bench", Library::Hipblaslt),
    HipblasltTrace => layer("hipblaslt-trace", Library::Hipblaslt).logging(|key, _| !key.is_scale()),
    HipblasltProfile => layer("hipblaslt-profile", Library::Hipblaslt),
    /// The profile with kernel names. With `HIPBLASLT_LOG_MASK=192` it repeats the plain profile.
    HipblasltKernelProfile => SourceSpec {
        shown_as: Some(Source::HipblasltProfile),
        ..layer("hipblaslt-kernel-profile", Library::Hipblaslt)
    },
    HipblasltResult => results("hipblaslt-result")
        .logging(|key, _| key.is_scale() || matches!(key, Activation | Bias)),
    Cublas => layer("cublas", Library::Cublas),
    /// A cuBLASLt call that the classic API made on the application's behalf.
    Cublaslt => layer("cublaslt", Library::Cublas),
    /// A cuBLASLt call that the application made itself, and that no other source logs.
    CublasltDirect => SourceSpec {
        shown_as: Some(Source::Cublaslt),
        ..layer("cublaslt-direct", Library::CublasltDirect)
    },
    Mkl => SourceSpec { times: Times::Own, ..calls("mkl") },
    Tunableop => calls("tunableop").logging(tunableop_logs),
    TunableopResult => results("tunableop-result").logging(tunableop_logs),
    Csv => calls("csv").logging(|_, has_options| has_options),
    PytorchTrace => SourceSpec { times: Times::Own, ..calls("pytorch-trace") }.logging(trace_logs),
    AiterMiss => layer("aiter-miss", Library::AiterMisses).logging(aiter_logs),
    /// The line that names the kernel for a miss. Some versions write it after the miss's own line.
    AiterFallback => SourceSpec {
        shown_as: Some(Source::AiterMiss),
        ..layer("aiter-fallback", Library::AiterMisses).logging(aiter_logs)
    },
    AiterHit => layer("aiter-hit", Library::AiterHits).logging(aiter_logs),
    AiterUntuned => calls("aiter-untuned").logging(aiter_logs),
    AiterResult => results("aiter-result").logging(aiter_logs),
    Onednn => SourceSpec { times: Times::Own, ..layer("onednn", Library::Onednn) },
}

pub struct SourceSpec {
    /// A name that no other source has. Partial results store it.
    pub unique_name: &'static str,
    /// The source whose name is shown to users instead of this one's.
    shown_as: Option<Source>,
    /// The library that logged the call. Its other sources, and a trace, may have it too.
    pub library: Option<Library>,
    pub times: Times,
    /// Whether the source logs this option, so that its absence means off. The second argument is
    /// whether the record has any other option.
    pub logs_option: fn(OptionKey, bool) -> bool,
}

/// What a time in a source's record means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Times {
    /// The time that this logged call took.
    Own,
    /// The best time measured for this problem, not the time of this call.
    Best,
    /// The record is a benchmark's measurement, and stands for no call.
    Measurement,
}

/// A library that may log one call in several ways at once. No call is logged under two of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Rocblas,
    Hipblaslt,
    Cublas,
    CublasltDirect,
    AiterMisses,
    AiterHits,
    Onednn,
}

const fn calls(unique_name: &'static str) -> SourceSpec {
    let logs_option = |_, _| true;
    SourceSpec { unique_name, shown_as: None, library: None, times: Times::Best, logs_option }
}

const fn layer(name: &'static str, library: Library) -> SourceSpec {
    SourceSpec { library: Some(library), ..calls(name) }
}

const fn results(name: &'static str) -> SourceSpec {
    SourceSpec { times: Times::Measurement, ..calls(name) }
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

    /// Whether the first version of partial results can name it.
    pub fn is_in_first_parts(self) -> bool {
        self != Self::HipblasltKernelProfile && self as u8 <= Self::Csv as u8
    }

    pub fn is_result(self) -> bool {
        self.spec().times == Times::Measurement
    }
}

/// A set of sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sources(u32);

const _: () = assert!(Source::COUNT <= u32::BITS as usize);

impl Sources {
    pub const ALL: Self = Self(u32::MAX);

    pub fn named(names: &[&str]) -> Self {
        Source::all().filter(|source| names.contains(&source.name())).collect()
    }

    pub fn has(self, source: Source) -> bool {
        self.0 & 1 << source as u32 != 0
    }
}

impl FromIterator<Source> for Sources {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        Self(sources.into_iter().fold(0, |bits, source| bits | 1 << source as u32))
    }
}
