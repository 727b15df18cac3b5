//! Benchmark results, and which of them times a call.

use ahash::{AHashMap, AHashSet};

use super::Table;
use super::owners::Shape;
use crate::gemm::{Dim, Gemm, Int, OptionKey, Options, Source, Symbol};

/// M, N, B and K.
pub type Sizes = [Int; 4];

pub struct Timings(AHashMap<Sizes, Vec<Gemm>>);

/// How well a result fits a call, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchQuality {
    Same,
    /// One of them has options that the other's source cannot tell.
    SameAsFarAsKnown,
    OtherFunction,
    SameShape,
}

/// What a time must never cross: the transposes, and the types of the four matrices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypesAndTransposes([Option<Symbol>; 6]);

impl TypesAndTransposes {
    pub fn of(call: &Gemm) -> Self {
        let [a, b, c, d] = call.types.map(|name| known(name).map(|name| name.without_flavour().0));
        let [trans_a, trans_b] = [call.trans_a, call.trans_b].map(|letter| {
            letter.map(
                |letter| if letter == Symbol::C && !call.is_complex() { Symbol::T } else { letter },
            )
        });
        Self([a, b, c, d, trans_a, trans_b])
    }

    fn agrees(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(a, b)| agree(a, b))
    }

    /// Whether it has no type, and could stand for two of these others.
    fn is_ambiguous(self, others: impl Iterator<Item = Self>) -> bool {
        let mut types = others.filter(|&other| self.agrees(other)).filter_map(|other| other.0[0]);
        self.0[0].is_none() && types.next().is_some_and(|first| types.any(|name| name != first))
    }
}

impl Timings {
    /// Takes the timed rows of a table of [records](super::Query::records).
    pub fn new(table: &Table) -> Self {
        let mut results: AHashMap<_, Vec<_>> = AHashMap::new();
        for result in
            table.rows().map(|row| row.call()).filter(|call| call.nanoseconds.get().is_some())
        {
            results.entry(Shape::of(&result).sizes).or_default().push(result);
        }
        Self(results)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, sizes: &Sizes) -> bool {
        self.0.contains_key(sizes)
    }

    /// The best time among the closest results. `logged` is all that the log has of these sizes.
    pub fn time(
        &self,
        call: &Gemm,
        logged: &AHashSet<TypesAndTransposes>,
    ) -> Option<(MatchQuality, Int)> {
        let (results, nature) = (self.0.get(&Shape::of(call).sizes)?, TypesAndTransposes::of(call));
        if nature.is_ambiguous(results.iter().map(TypesAndTransposes::of)) {
            return None;
        }
        let is_export = |result: &&Gemm| {
            let its = TypesAndTransposes::of(result);
            its.agrees(nature) && !its.is_ambiguous(logged.iter().copied())
        };
        let times = results
            .iter()
            .filter(is_export)
            .map(|result| (match_quality(call, result), result.nanoseconds));
        times.min_by_key(|&(match_quality, time)| (match_quality, time.get()))
    }
}

fn match_quality(call: &Gemm, result: &Gemm) -> MatchQuality {
    // One product has no strides, whatever is logged for them.
    let is_batch = call.dims[Dim::Batch].get().is_some_and(|batch| batch > 1);
    let mut dims = Dim::LDS.into_iter().chain(Dim::STRIDES.into_iter().filter(|_| is_batch));
    let scalars = [(call.alpha, result.alpha), (call.beta, result.beta)];
    let agrees = dims.all(|dim| agree(call.dims[dim].get(), result.dims[dim].get()))
        && scalars.iter().all(|(a, b)| a == b || !a.is_known() || !b.is_known())
        && agree(known(call.compute_type), known(result.compute_type))
        && options_agree(call, result);
    match agree(call.api, result.api) {
        _ if !agrees => MatchQuality::SameShape,
        false => MatchQuality::OtherFunction,
        true if call.options == result.options => MatchQuality::Same,
        true => MatchQuality::SameAsFarAsKnown,
    }
}

fn options_agree(a: &Gemm, b: &Gemm) -> bool {
    let options = [a, b].map(|call| Options::of(call.options));
    OptionKey::all().all(|key| match options.map(|options| options[key]) {
        [Some(a), Some(b)] => a == b,
        [Some(_), None] => !logs_option(b, key),
        [None, Some(_)] => !logs_option(a, key),
        [None, None] => true,
    })
}

/// Whether the lack of an option in a record says that it was off.
fn logs_option(call: &Gemm, key: OptionKey) -> bool {
    let is_input_scale = matches!(key, OptionKey::ScaleA | OptionKey::ScaleB);
    match call.source {
        _ if key == OptionKey::BiasType => false,
        Source::RocblasResult => key != OptionKey::Flags,
        Source::Tunableop | Source::TunableopResult => is_input_scale || key == OptionKey::Bias,
        Source::HipblasltResult => {
            key.is_scale() || matches!(key, OptionKey::Activation | OptionKey::Bias)
        }
        Source::HipblasltTrace => !key.is_scale(),
        Source::Csv => call.options.is_some(),
        _ => true,
    }
}

fn known(word: Option<Symbol>) -> Option<Symbol> {
    word.filter(|&word| word != Symbol::UNKNOWN)
}

/// Whether two values are equal, if there are two.
fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}
