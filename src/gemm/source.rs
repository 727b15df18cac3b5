//! The kinds of record that a call can come from, and how each counts.

use super::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    RocblasBench,
    RocblasTrace,
    RocblasProfile,
    RocblasKernel,
    RocblasResult,
    HipblasltBench,
    HipblasltTrace,
    HipblasltProfile,
    HipblasltResult,
    Cublas,
    /// A cuBLASLt call that the classic API made on the application's behalf.
    Cublaslt,
    /// One that the application made itself. It goes by the same name.
    CublasltDirect,
    Mkl,
    Tunableop,
    TunableopResult,
    Csv,
}

/// A library that can log one call in several ways at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Rocblas,
    Hipblaslt,
    Cublas,
}

impl Library {
    pub const COUNT: usize = Self::Cublas as usize + 1;
}

impl Source {
    pub const ALL: [Self; 16] = {
        use Source::*;
        [
            RocblasBench,
            RocblasTrace,
            RocblasProfile,
            RocblasKernel,
            RocblasResult,
            HipblasltBench,
            HipblasltTrace,
            HipblasltProfile,
            HipblasltResult,
            Cublas,
            Cublaslt,
            CublasltDirect,
            Mkl,
            Tunableop,
            TunableopResult,
            Csv,
        ]
    };

    pub fn word(self) -> Symbol {
        match self {
            Self::RocblasBench => Symbol::ROCBLAS_BENCH,
            Self::RocblasTrace => Symbol::ROCBLAS_TRACE,
            Self::RocblasProfile => Symbol::ROCBLAS_PROFILE,
            Self::RocblasKernel => Symbol::ROCBLAS_KERNEL,
            Self::RocblasResult => Symbol::ROCBLAS_RESULT,
            Self::HipblasltBench => Symbol::HIPBLASLT_BENCH,
            Self::HipblasltTrace => Symbol::HIPBLASLT_TRACE,
            Self::HipblasltProfile => Symbol::HIPBLASLT_PROFILE,
            Self::HipblasltResult => Symbol::HIPBLASLT_RESULT,
            Self::Cublas => Symbol::CUBLAS,
            Self::Cublaslt | Self::CublasltDirect => Symbol::CUBLASLT,
            Self::Mkl => Symbol::MKL,
            Self::Tunableop => Symbol::TUNABLEOP,
            Self::TunableopResult => Symbol::TUNABLEOP_RESULT,
            Self::Csv => Symbol::CSV,
        }
    }

    pub fn name(self) -> &'static str {
        self.word().as_str()
    }

    /// A name that no other source has.
    pub fn kind_name(self) -> &'static str {
        if self == Self::CublasltDirect { "cublaslt-direct" } else { self.name() }
    }

    /// Each name once.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        Self::ALL.into_iter().filter(|&source| source != Self::CublasltDirect).map(Self::name)
    }

    /// The library whose other sources may have logged the same call.
    pub fn shared_with(self) -> Option<Library> {
        use Source::*;
        match self {
            RocblasBench | RocblasTrace | RocblasProfile | RocblasKernel => Some(Library::Rocblas),
            HipblasltBench | HipblasltTrace | HipblasltProfile => Some(Library::Hipblaslt),
            Cublas | Cublaslt => Some(Library::Cublas),
            _ => None,
        }
    }

    /// A result is a measurement, not a call.
    pub fn is_result(self) -> bool {
        matches!(self, Self::RocblasResult | Self::HipblasltResult | Self::TunableopResult)
    }
}

/// A set of sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sources(u32);

impl Sources {
    pub const ALL: Self = Self(u32::MAX);

    pub fn has(self, source: Source) -> bool {
        self.0 & 1 << source as u32 != 0
    }

    pub fn with(self, source: Source) -> Self {
        Self(self.0 | 1 << source as u32)
    }
}

impl FromIterator<Source> for Sources {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        sources.into_iter().fold(Self::default(), Self::with)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts are indexed by source, and the list is written by hand.
    #[test]
    fn the_list_has_every_source_in_order() {
        let places = Source::ALL.map(|source| source as usize);
        assert!(places.into_iter().eq(0..=Source::Csv as usize));
    }
}
