//! Matches calls to the benchmark results or the timed calls of their problem.
//!
//! A result matches a call if they agree in every field that both know. To avoid comparing each
//! pair, results are grouped by their known fields, and hashed on those that the call knows too.

use foldhash::{HashMap, HashSet};

use super::Entry;
use crate::gemm::{
    CallCounts, Dim, Fp8, Gemm, OptionKey, Overflow, Scalar, Sources, Symbol, Symbols, Transpose,
    checked_product,
};

/// What some records say of the time of one call. It has at least one of the two times.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The best of the benchmarks' times.
    best: Option<u64>,
    /// The mean over the calls that were timed as a job ran.
    mean: Option<MeanTime>,
    pub sources: Sources,
}

/// The time of one call, as a fraction, so that a mean loses nothing when it is summed again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeanTime {
    nanoseconds: u128,
    /// Never 0.
    calls: u128,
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

impl Timing {
    pub fn best_of(Entry { call, .. }: &Entry) -> Option<Self> {
        let best = Some(call.nanoseconds.get()?.unsigned_abs());
        Some(Self { best, mean: None, sources: call.source.into() })
    }

    pub fn mean_of(Entry { call, counts, .. }: &Entry) -> Option<Self> {
        let CallCounts { timed_calls: calls, own_nanoseconds: nanoseconds, .. } = *counts;
        let mean = Some(MeanTime { nanoseconds, calls });
        (calls > 0).then_some(Self { best: None, mean, sources: call.source.into() })
    }

    fn merged(self, other: Self) -> Self {
        let mean = self.mean.into_iter().chain(other.mean).reduce(|a, b| MeanTime {
            nanoseconds: a.nanoseconds.saturating_add(b.nanoseconds),
            calls: a.calls.saturating_add(b.calls),
        });
        let best = self.best.into_iter().chain(other.best).min();
        Self { best, mean, sources: self.sources | other.sources }
    }

    pub fn time(self) -> MeanTime {
        let best = MeanTime { nanoseconds: self.best.unwrap_or(u64::MAX).into(), calls: 1 };
        self.mean.filter(|mean| self.best.is_none_or(|best| mean.rounded() < best)).unwrap_or(best)
    }
}

impl MeanTime {
    pub fn rounded(self) -> u64 {
        self.times(1).ok().and_then(|time| time.try_into().ok()).unwrap_or(u64::MAX)
    }

    /// The time of so many calls, to the nearest nanosecond.
    pub fn times(self, calls: u128) -> Result<u128, Overflow> {
        let add_product =
            |sum: u128, each| sum.checked_add(checked_product(each, calls)?).ok_or(Overflow);
        let rest = add_product(self.calls / 2, self.nanoseconds % self.calls)? / self.calls;
        add_product(rest, self.nanoseconds / self.calls)
    }
}

/// For each of `calls`, which are all that an input has of some sizes, the timing of its closest
/// `results`. A doubtful call has none, since it did no work.
pub fn closest(
    calls: &[Gemm],
    results: &[(Gemm, Timing)],
    symbols: &Symbols,
) -> Vec<Option<(MatchQuality, Timing)>> {
    if results.is_empty() {
        return vec![None; calls.len()];
    }
    let types = |call: &Gemm| TypesAndTransposes::of(call, symbols);
    let logged = calls.iter().filter(|call| !call.is_doubtful()).map(types).collect();
    let measured = results.iter().map(|(result, _)| types(result)).collect();
    let mut index = ResultIndex::default();
    for (result, timing) in results.iter().filter(|(it, _)| !types(it).is_ambiguous(&logged)) {
        let fields = MatchFields::of(result, symbols);
        index.groups.entry(fields.known).or_default().push((fields, *timing));
    }
    let timing = |call: &Gemm| match call.is_doubtful() || types(call).is_ambiguous(&measured) {
        true => None,
        false => index.timing(&MatchFields::of(call, symbols)),
    };
    calls.iter().map(timing).collect()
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
    fn is_ambiguous(self, others: &HashSet<Self>) -> bool {
        let agrees = |other: &&Self| {
            self.0.into_iter().zip(other.0).all(|(a, b)| a.zip(b).is_none() || a == b)
        };
        let mut types = others.iter().filter(agrees).filter_map(|other| other.0[0]);
        self.0[0].is_none() && types.next().is_some_and(|first| types.any(|name| name != first))
    }
}

/// The fields that are compared, as numbers. Each [`MatchQuality`] compares a prefix of them.
#[derive(Default)]
pub struct MatchFields {
    values: Vec<u64>,
    /// A bit for each value that the record gives.
    known: u64,
    /// The prefix of each quality, as a mask like `known`.
    prefixes: [u64; MatchQuality::ALL.len()],
}

impl MatchQuality {
    const ALL: [Self; 4] =
        [Self::Same, Self::SameAsFarAsKnown, Self::OtherFunction, Self::SameShape];
}

impl MatchFields {
    pub fn of(call: &Gemm, symbols: &Symbols) -> Self {
        let id = |name: Option<Symbol>| name.map(|name| u64::from(name.id()));
        let option = |key| call.options.get(key).map_or(0, |value| u64::from(value.to_bits()));
        let logs = |key| {
            key != OptionKey::BiasType
                && (call.source.spec().logs_option)(key, !call.options.is_empty())
        };
        let known_option = |key| (call.options.has(key) || logs(key)).then(|| option(key));
        // A single product has no strides, whatever is logged for them.
        let is_batch = call.dims[Dim::Batch].get().is_some_and(|batch| batch > 1);
        let strides = if is_batch { &Dim::STRIDES[..] } else { &[] };
        let dims = Dim::LDS.iter().chain(strides);
        let scalar = |value: Scalar| value.to_bits().map(|part| value.is_known().then_some(part));
        let arguments = (dims.map(|&dim| call.dims[dim].get().map(i64::cast_unsigned)))
            .chain([call.alpha, call.beta].into_iter().flat_map(scalar))
            .chain([id(call.compute_type.and_then(Symbol::known))])
            .chain(OptionKey::all().map(known_option));
        let types = TypesAndTransposes::of(call, symbols).0.map(id);
        let mut fields = Self { values: Vec::with_capacity(u64::BITS as usize), ..Self::default() };
        fields.add(
            MatchQuality::SameShape,
            types.into_iter().chain([Some(call.is_grouped().into())]),
        );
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
        self.prefixes[quality as usize] = (1 << self.values.len()) - 1;
    }

    /// A bit for each value that the record gives, among those that `quality` compares.
    pub fn known(&self, quality: MatchQuality) -> u64 {
        self.known & self.prefixes[quality as usize]
    }

    pub fn only(&self, mask: u64) -> Vec<u64> {
        (0..self.values.len()).filter(|i| mask >> i & 1 == 1).map(|i| self.values[i]).collect()
    }
}

/// The results of one size.
#[derive(Default)]
struct ResultIndex {
    /// The results and their times, grouped by `MatchFields::known`.
    groups: HashMap<u64, Vec<(MatchFields, Timing)>>,
    /// For a group and a mask of compared fields, the timing of each combination of values.
    merged: HashMap<(u64, u64), HashMap<Vec<u64>, Timing>>,
}

impl ResultIndex {
    fn timing(&mut self, call: &MatchFields) -> Option<(MatchQuality, Timing)> {
        MatchQuality::ALL.into_iter().find_map(|quality| {
            let timings = self.groups.iter().filter_map(|(&known, results)| {
                let compared = known & call.known(quality);
                let merged = self.merged.entry((known, compared)).or_insert_with(|| {
                    let mut merged = HashMap::default();
                    for &(ref fields, timing) in results {
                        let add = |sum: &mut Timing| *sum = sum.merged(timing);
                        merged.entry(fields.only(compared)).and_modify(add).or_insert(timing);
                    }
                    merged
                });
                merged.get(&call.only(compared)).copied()
            });
            Some((quality, timings.reduce(Timing::merged)?))
        })
    }
}
