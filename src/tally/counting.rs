//! Decides which source counts for each call, where totals are made.
//!
//! Several sources can see one job, and none sees more calls than ran. So of the sources that could
//! repeat each other, the one with the most calls of a shape counts, and the others are set aside.

use std::cmp::Reverse;
use std::hash::Hash;

use ahash::{AHashMap, AHashSet};

use super::Entry;
use super::matching::{MatchFields, MatchQuality};
use super::shape::Shape;
use crate::gemm::{
    AbsentStyle, Gemm, Int, Library, SourceDetail, SourceKind, Sources, Symbol, Symbols,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The entry counts as many calls as its records say.
    AsRecorded,
    /// The entry is a result that stands for its problem, in an input that has only results.
    Once,
    SetAside,
}

impl Verdict {
    /// The entry as it counts. `None` if it is set aside.
    #[inline(always)]
    pub fn apply(self, mut entry: Entry) -> Option<Entry> {
        if self == Self::Once {
            let time = entry.call.nanoseconds.get().map(i64::unsigned_abs);
            entry.counts.calls = 1;
            entry.counts.timed_calls = time.is_some().into();
            entry.counts.own_nanoseconds = time.unwrap_or(0).into();
        }
        (self != Self::SetAside).then_some(entry)
    }
}

/// What speaks for a source's calls of one shape. The fields are compared in order, and the greatest
/// claim counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct SourceClaim {
    calls: u128,
    has_own_times: bool,
    has_profiled_times: bool,
    place: Reverse<usize>,
}

/// The order in which the first of two equal claims counts.
#[derive(Clone, Copy)]
enum TieOrder {
    Input,
    /// That of the table of sources, where one that tells more of a call comes earlier.
    Sources,
}

struct Contest<'a> {
    entries: &'a [Entry],
    tie_order: TieOrder,
    verdicts: Vec<Verdict>,
}

/// Whether [`verdicts`] can be anything but [`Verdict::AsRecorded`] for these sources.
pub fn is_needed(sources: Sources) -> bool {
    sources.have_overlap() || hand_overs(sources).next().is_some() || has_only_results(sources)
}

pub fn has_only_results(sources: Sources) -> bool {
    sources.iter().all(|source| source.kind() == SourceKind::Results)
}

/// The verdict on each of `entries`, which have the same sizes and are in input order. `all_sources`
/// are those of the whole input. `time_of_untimed` is that of each call of an entry that has no time.
pub fn verdicts(
    entries: &[Entry],
    all_sources: Sources,
    time_of_untimed: &dyn Fn(usize) -> Option<u64>,
    symbols: &Symbols,
) -> Vec<Verdict> {
    if has_only_results(all_sources) {
        return fastest_of_each_problem(entries);
    }
    let [by_input, by_sources] =
        [TieOrder::Input, TieOrder::Sources].map(|order| Contest::decide(entries, order, symbols));
    // No total may depend on the order of the files, so that order breaks only ties that change none.
    let totals = |verdicts: &[Verdict]| {
        let counted = (0..entries.len()).filter(|&index| verdicts[index] != Verdict::SetAside);
        counted.fold([0_u128; 4], |sums, index| {
            let amounts = amounts(&entries[index], time_of_untimed(index));
            std::array::from_fn(|i| sums[i].saturating_add(amounts[i]))
        })
    };
    let is_same = by_input == by_sources || totals(&by_input) == totals(&by_sources);
    if is_same { by_input } else { by_sources }
}

/// What an entry adds to the totals: its calls, those with FLOPs, those with a time, and that time.
fn amounts(Entry { call, counts, .. }: &Entry, time_of_untimed: Option<u64>) -> [u128; 4] {
    let of_untimed = counts.untimed_calls().saturating_mul(time_of_untimed.unwrap_or(0).into());
    [
        counts.calls,
        if call.is_doubtful() { 0 } else { counts.calls },
        if time_of_untimed.is_some() { counts.calls } else { counts.timed_calls },
        counts.own_nanoseconds.saturating_add(of_untimed),
    ]
}

fn hand_overs(sources: Sources) -> impl Iterator<Item = [Library; 2]> {
    let has = move |&library: &Library| sources.iter().any(|it| it.spec().library == Some(library));
    Library::HAND_OVERS.into_iter().filter(move |libraries| libraries.iter().all(has))
}

/// Results are of one problem if they agree in the `full` columns.
fn fastest_of_each_problem(entries: &[Entry]) -> Vec<Verdict> {
    let mut fastest = AHashMap::new();
    for (index, Entry { call, .. }) in entries.iter().enumerate() {
        let problem = Gemm {
            dims: call.dims.shown(AbsentStyle::AsStandIn),
            fp8: None,
            kernel: None,
            detail: SourceDetail::None,
            nanoseconds: Int::UNKNOWN,
            ..*call
        };
        let rank = (call.nanoseconds.get().unwrap_or(i64::MAX), index);
        fastest.entry(problem).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
    }
    let mut verdicts = vec![Verdict::AsRecorded; entries.len()];
    fastest.into_values().for_each(|(_, index)| verdicts[index] = Verdict::Once);
    verdicts
}

impl<'a> Contest<'a> {
    fn decide(entries: &'a [Entry], tie_order: TieOrder, symbols: &Symbols) -> Vec<Verdict> {
        let sources: Sources = entries.iter().map(|entry| entry.call.source).collect();
        let verdicts = vec![Verdict::AsRecorded; entries.len()];
        let mut contest = Self { entries, tie_order, verdicts };
        if sources.have_overlap() {
            contest.among_layers();
        }
        hand_overs(sources).for_each(|libraries| contest.among_libraries(libraries, symbols));
        if sources.has_kind(SourceKind::Profiler) && sources.has_kind(SourceKind::Log) {
            contest.between_profiler_and_logs();
        }
        if sources.has_kind(SourceKind::LookUps) {
            contest.set_aside_look_ups_of_calls();
        }
        contest.verdicts
    }

    /// A library's layers each log all of its calls.
    fn among_layers(&mut self) {
        self.keep_greatest_claims(|call| {
            let library = call.source.spec().library?;
            let is_result = call.source.kind() == SourceKind::Results;
            (!is_result).then(|| ((library, Shape::of(call)), call.source))
        });
    }

    /// A call that one library hands on to another agrees in all that both of them log.
    fn among_libraries(&mut self, libraries: [Library; 2], symbols: &Symbols) {
        let fields_of = |call: &Gemm| {
            let library = call.source.spec().library.filter(|it| libraries.contains(it))?;
            // The second library may choose TF32, which the first does not log, or widen f16.
            let compute_type = match call.compute_type {
                Some(Symbol::XF32_R | Symbol::F16_R) => Some(Symbol::F32_R),
                other => other,
            };
            let call = Gemm { compute_type, ..call.with_scalar_classes() };
            Some((MatchFields::of(&call, symbols), library))
        };
        let all = self.entries.iter().filter_map(|entry| fields_of(&entry.call));
        let logged_by_all =
            all.fold(u64::MAX, |mask, (it, _)| mask & it.known(MatchQuality::OtherFunction));
        self.keep_greatest_claims(|call| {
            fields_of(call).map(|(fields, library)| (fields.only(logged_by_all), library))
        });
    }

    /// A profiler sees the calls of all libraries, so their logs stand together against it.
    fn between_profiler_and_logs(&mut self) {
        let shape_of = |call: &Gemm| {
            let kind = call.source.kind();
            (matches!(kind, SourceKind::Profiler | SourceKind::Log)
                && !call.source.spec().is_generated)
                .then(|| (Shape::of(call).as_traced(), kind == SourceKind::Profiler))
        };
        // An old trace gives no transposes, and a log none for a packed matrix.
        let mut unknown_transposes = AHashSet::new();
        for (shape, _) in self.entries.iter().filter_map(|entry| shape_of(&entry.call)) {
            let unknown = (0..2).filter(|&matrix| shape.transposes[matrix].is_none());
            unknown_transposes.extend(unknown.map(|matrix| (shape.a_type, matrix)));
        }
        self.keep_greatest_claims(|call| {
            let (mut shape, is_profiled) = shape_of(call)?;
            for matrix in (0..2).filter(|&it| unknown_transposes.contains(&(shape.a_type, it))) {
                shape.transposes[matrix] = None;
            }
            Some((shape, is_profiled))
        });
    }

    /// A look-up names a problem and not a call, so it counts only for a shape that has no calls.
    fn set_aside_look_ups_of_calls(&mut self) {
        let is_look_up = |entry: &Entry| entry.call.source.kind() == SourceKind::LookUps;
        let shape_of = |entry: &Entry| Shape::of(&entry.call).as_traced();
        let calls = self.entries.iter().filter(|it| !is_look_up(it) && it.counts.calls > 0);
        let called: AHashSet<_> = calls.map(shape_of).collect();
        for (entry, verdict) in self.entries.iter().zip(&mut self.verdicts) {
            if is_look_up(entry) && called.iter().any(|shape| shape.agrees_with(shape_of(entry))) {
                *verdict = Verdict::SetAside;
            }
        }
    }

    /// `side_of` gives what a call may be a repeat of, and the side that it is on. For each such thing,
    /// the calls of all sides but that with the greatest claim are set aside.
    fn keep_greatest_claims<Thing: Hash + Eq, Side: Hash + Eq + Copy>(
        &mut self,
        side_of: impl Fn(&Gemm) -> Option<(Thing, Side)>,
    ) {
        let counted = (0..self.entries.len()).filter(|&it| self.verdicts[it] != Verdict::SetAside);
        let sides: Vec<_> = counted
            .filter_map(|index| Some((index, side_of(&self.entries[index].call)?)))
            .collect();
        let mut claims = AHashMap::new();
        for &(index, (ref thing, side)) in &sides {
            let entry = &self.entries[index];
            let place = Reverse(match self.tie_order {
                TieOrder::Input => index,
                TieOrder::Sources => entry.call.source as usize,
            });
            let claim = claims
                .entry((thing, side))
                .or_insert(SourceClaim { place, ..SourceClaim::default() });
            claim.add(entry, place);
        }
        let mut greatest = AHashMap::new();
        for (&(thing, _), claim) in &claims {
            greatest.entry(thing).and_modify(|it| *it = claim.max(*it)).or_insert(claim);
        }
        for &(index, (ref thing, side)) in &sides {
            if claims[&(thing, side)] < *greatest[&thing] {
                self.verdicts[index] = Verdict::SetAside;
            }
        }
    }
}

impl SourceClaim {
    fn add(&mut self, Entry { call, counts, .. }: &Entry, place: Reverse<usize>) {
        let has_own_times = counts.timed_calls > 0;
        self.calls = self.calls.saturating_add(counts.calls);
        self.has_own_times |= has_own_times;
        self.has_profiled_times |= has_own_times && call.source.kind() == SourceKind::Profiler;
        self.place = self.place.max(place);
    }
}
