//! Matches calls to benchmark results, or to the calls of a trace, to give each call a time.
//!
//! A result matches a call if they agree in every field that both know. To avoid comparing each
//! pair, results are grouped by their known fields, and hashed on those that the call knows too.

use ahash::{AHashMap, AHashSet, RandomState};
use indexmap::IndexSet;

use super::owners::Shape;
use super::times::MeanTime;
use crate::gemm::{
    CallCounts, Dim, Fp8, Gemm, Gpu, Int, OptionKey, Scalar, Source, Symbol, Symbols, Transpose,
};

/// Benchmark results, grouped by (M, N, B, K).
pub struct Timings(AHashMap<[Int; 4], Vec<(Gemm, Timing)>>);

/// What some results say of the time of one call.
#[derive(Clone, Copy)]
struct Timing {
    /// The best of the benchmarks' times.
    best: Option<u64>,
    /// The mean over the calls that were timed as a job ran.
    mean: Option<MeanTime>,
}

impl Timing {
    /// A trace gives its mean time, and so does a table that has only `total_us`.
    fn of(record: &Gemm, counts: CallCounts) -> Self {
        let best = record.nanoseconds.get().filter(|_| record.source != Source::PytorchTrace);
        let mean = MeanTime { nanoseconds: counts.own_nanoseconds, calls: counts.timed_calls };
        Self {
            best: best.map(i64::unsigned_abs),
            mean: (best.is_none() && mean.calls > 0).then_some(mean),
        }
    }

    fn merged(self, other: Self) -> Self {
        let mean = self.mean.into_iter().chain(other.mean).reduce(|a, b| MeanTime {
            nanoseconds: a.nanoseconds.saturating_add(b.nanoseconds),
            calls: a.calls.saturating_add(b.calls),
        });
        Self { best: self.best.into_iter().chain(other.best).min(), mean }
    }

    fn time(self) -> Option<MeanTime> {
        self.best.map(MeanTime::of_one).into_iter().chain(self.mean).min_by_key(|it| it.rounded())
    }
}

/// How well a result matches a call, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchQuality {
    Same,
    /// The call or the result has options that the other's source does not log.
    SameAsFarAsKnown,
    OtherFunction,
    SameShape,
}

impl Timings {
    /// Keeps the records that have a time.
    pub fn new(records: impl Iterator<Item = (Gemm, CallCounts)>) -> Self {
        let mut results: AHashMap<_, Vec<_>> = AHashMap::new();
        let records = records.map(|(record, counts)| (record, Timing::of(&record, counts)));
        for result in records.filter(|(_, timing)| timing.time().is_some()) {
            results.entry(Shape::of(&result.0).sizes).or_default().push(result);
        }
        Self(results)
    }

    /// A copy without the results that were measured on another GPU.
    pub fn only_of(&self, gpu: &Gpu) -> Self {
        let mut results = self.0.clone();
        results.retain(|_, results| {
            results
                .retain(|(result, _)| result.detail.chip().is_none_or(|chip| gpu.could_be(chip)));
            !results.is_empty()
        });
        Self(results)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_sizes_of(&self, call: &Gemm) -> bool {
        self.0.contains_key(&Shape::of(call).sizes) && !call.is_doubtful()
    }

    /// For each of a log's distinct calls, the time that its closest results give.
    pub fn times(
        &self,
        calls: &IndexSet<Gemm, RandomState>,
        symbols: &Symbols,
    ) -> Vec<Option<(MatchQuality, MeanTime)>> {
        let mut by_sizes: AHashMap<_, Vec<_>> = AHashMap::new();
        for (i, call) in calls.iter().enumerate().filter(|(_, call)| self.has_sizes_of(call)) {
            by_sizes.entry(Shape::of(call).sizes).or_default().push(i);
        }
        let types = |call: &Gemm| TypesAndTransposes::of(call, symbols);
        let mut times = vec![None; calls.len()];
        for (sizes, indexes) in by_sizes {
            let results = self.0.get(&sizes).into_iter().flatten();
            let logged = indexes.iter().map(|&i| types(&calls[i])).collect();
            let measured = results.clone().map(|(result, _)| types(result)).collect();
            let mut index = ResultIndex::default();
            for (result, timing) in
                results.filter(|(result, _)| !types(result).is_ambiguous(&logged))
            {
                let fields = MatchFields::of(result, types(result));
                let group = index.groups.entry(fields.known).or_default();
                group.push((fields, *timing));
            }
            for (i, call) in indexes.into_iter().map(|i| (i, &calls[i])) {
                if !types(call).is_ambiguous(&measured) {
                    times[i] = index.time(&MatchFields::of(call, types(call)));
                }
            }
        }
        times
    }
}

/// The four matrix types and the two transposes. A result that differs in these never matches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TypesAndTransposes([Option<Symbol>; 6]);

impl TypesAndTransposes {
    fn of(call: &Gemm, symbols: &Symbols) -> Self {
        let [a, b, c, d] = call.types.map(|name| Some(Fp8::split(name?.known()?).0));
        let effective =
            |trans: Transpose| if call.is_complex(symbols) { trans } else { trans.of_real() };
        let [trans_a, trans_b] =
            [call.trans_a, call.trans_b].map(|trans| Some(effective(trans?).symbol()));
        Self([a, b, c, d, trans_a, trans_b])
    }

    /// Whether A's type is unknown, and two of the `others` with different types would match.
    fn is_ambiguous(self, others: &AHashSet<Self>) -> bool {
        let agrees = |other: &&Self| {
            self.0.into_iter().zip(other.0).all(|(a, b)| a.zip(b).is_none() || a == b)
        };
        let mut types = others.iter().filter(agrees).filter_map(|other| other.0[0]);
        self.0[0].is_none() && types.next().is_some_and(|first| types.any(|name| name != first))
    }
}

/// The fields that are compared, as numbers. Each [`MatchQuality`] compares a prefix of them.
#[derive(Default)]
struct MatchFields {
    values: Vec<u64>,
    /// A bit for each value that the record gives.
    known: u64,
    /// The prefix of each quality, the worst first, as a mask like `known`.
    prefixes: Vec<(MatchQuality, u64)>,
}

impl MatchFields {
    fn of(call: &Gemm, types: TypesAndTransposes) -> Self {
        let id = |name: Option<Symbol>| name.map(|name| u64::from(name.id()));
        let option = |key| call.options.get(key).map_or(0, |value| u64::from(value.to_bits()));
        let logs = |key| {
            key != OptionKey::BiasType
                && (call.source.spec().logs_option)(key, !call.options.is_empty())
        };
        let known_option = |key| (call.options.has(key) || logs(key)).then(|| option(key));
        // A single product has no strides, whatever is logged for them.
        let is_batch = call.dims[Dim::Batch].get().is_some_and(|batch| batch > 1);
        let dims = Dim::LDS.into_iter().chain(Dim::STRIDES.into_iter().filter(|_| is_batch));
        let scalar = |value: Scalar| value.to_bits().map(|part| value.is_known().then_some(part));
        let arguments = (dims.map(|dim| call.dims[dim].get().map(i64::cast_unsigned)))
            .chain([call.alpha, call.beta].into_iter().flat_map(scalar))
            .chain([id(call.compute_type.and_then(Symbol::known))])
            .chain(OptionKey::all().map(known_option));
        let mut fields = Self::default();
        fields.add(MatchQuality::SameShape, types.0.map(id));
        fields.add(MatchQuality::OtherFunction, arguments);
        fields.add(MatchQuality::SameAsFarAsKnown, [id(call.api)]);
        fields.add(MatchQuality::Same, OptionKey::all().map(|key| Some(option(key))));
        fields
    }

    fn add(&mut self, quality: MatchQuality, values: impl IntoIterator<Item = Option<u64>>) {
        for value in values {
            self.known |= u64::from(value.is_some()) << self.values.len();
            self.values.push(value.unwrap_or(0));
        }
        self.prefixes.push((quality, (1 << self.values.len()) - 1));
    }

    fn only(&self, mask: u64) -> Vec<u64> {
        (0..self.values.len()).filter(|i| mask >> i & 1 == 1).map(|i| self.values[i]).collect()
    }
}

/// The results of one size.
#[derive(Default)]
struct ResultIndex {
    /// The results and their times, grouped by `MatchFields::known`.
    groups: AHashMap<u64, Vec<(MatchFields, Timing)>>,
    /// For a group and a mask of compared fields, the timing of each combination of values.
    merged: AHashMap<(u64, u64), AHashMap<Vec<u64>, Timing>>,
}

impl ResultIndex {
    fn time(&mut self, call: &MatchFields) -> Option<(MatchQuality, MeanTime)> {
        call.prefixes.iter().rev().find_map(|&(quality, prefix)| {
            let times = self.groups.iter().filter_map(|(&known, results)| {
                let compared = known & call.known & prefix;
                let merged = self.merged.entry((known, compared)).or_insert_with(|| {
                    let mut merged = AHashMap::new();
                    for &(ref fields, timing) in results {
                        let add = |sum: &mut Timing| *sum = sum.merged(timing);
                        merged.entry(fields.only(compared)).and_modify(add).or_insert(timing);
                    }
                    merged
                });
                merged.get(&call.only(compared)).copied()
            });
            Some((quality, times.reduce(Timing::merged)?.time()?))
        })
    }
}
