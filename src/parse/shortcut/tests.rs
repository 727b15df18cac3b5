//! Every shortcut must agree with the plain parser. Their capacities are tiny in tests, so that
//! filling up and clearing are covered too.

use proptest::prelude::*;
use proptest::sample::Index;

use super::{CachedParse, Layouts};
use crate::gemm::Gemm;
use crate::parse::formats::FORMATS;
use crate::parse::{PlainParser, RepeatedCalls, Sink};
use crate::testing::{fill, looping_log, noisy_log, scan, scanner, seeded};
use crate::vector::Simd;

const GEMM: &str = "-f gemm -r f32_r --transposeA N --transposeB T -m # -n # -k # --alpha 1 \
                    --lda # --ldb # --beta 0 --ldc #\n";

proptest! {
    #![proptest_config(seeded(900))]

    #[test]
    fn shortcuts_agree_with_the_plain_parser(first in noisy_log(), second in noisy_log()) {
        for mut learning in [scanner(), scanner().without_repeats()] {
            for log in [&first, &second, &first] {
                prop_assert_eq!(scan(&mut learning, log), scan(&mut scanner().without_shortcuts(), log));
            }
        }
    }

    #[test]
    fn loops_give_the_calls_and_lines_of_the_plain_parser(log in looping_log(), end: Index) {
        let mut learning = scanner();
        for range in [0..log.len(), 0..end.index(log.len() + 1)] {
            let [mut calls, mut expected] = [Vec::new(), Vec::new()];
            let stats = learning.scan(&log, range.clone(), &mut calls);
            let expected_stats = scanner().without_shortcuts().scan(&log, range, &mut expected);
            prop_assert_eq!((calls, stats), (expected, expected_stats));
        }
    }

    #[test]
    fn text_after_the_deciding_bytes_changes_no_parse(log in noisy_log(), other in "[-0-9a-z \n\r>\\\\/\"]{0,9}") {
        let mut plain = PlainParser::default();
        for (start, parsed) in PlainParser::default().parse_all(&log, 0..log.len()) {
            if let Some(len) = parsed.decided_by {
                let (_, format) = plain.find(&log, start..log.len()).unwrap();
                let again = plain.parse(&[&log[start..start + len], other.as_bytes()].concat(), 0, format);
                prop_assert_eq!((again.outcome, again.len), (parsed.outcome, parsed.len));
            }
        }
    }
}

/// The properties above would also hold if no shortcut were ever taken; this test rules that out.
#[test]
fn a_learned_layout_reads_other_numbers() {
    let padding = " ".repeat(128);
    let mut read = 0;
    for lengths in 0..100 {
        let [learned, other] = [1, 2].map(|digits| fill(GEMM, lengths, digits) + &padding);
        let (mut layouts, mut plain) = (Layouts::default(), PlainParser::default());
        let (parsed, slots) = (plain.parse(learned.as_bytes(), 0, &FORMATS[0]), plain.slots);
        let cached = CachedParse::new(learned.as_bytes(), &parsed).unwrap();
        let hash = layouts.find(Simd::widest(), learned.as_bytes()).err().unwrap();
        layouts.learn(hash, learned.as_bytes(), &slots, cached);

        let Ok(layout) = layouts.find(Simd::widest(), other.as_bytes()) else {
            assert!(slots.iter().any(|slot| slot.span.len() > 16), "{other}");
            continue;
        };
        let mut gemm = layout.cached.gemm.unwrap();
        layout.numbers.read_dims(Simd::widest(), other.as_bytes(), &{ gemm.dims }, &mut gemm.dims);
        let parsed = PlainParser::default().parse(other.as_bytes(), 0, &FORMATS[0]);
        assert_eq!(Some(gemm), CachedParse::new(other.as_bytes(), &parsed).unwrap().gemm);
        read += 1;
    }
    assert!(read > 50);
}

/// Keeps the calls, and counts the repeats that come one at a time and those that come as a loop.
#[derive(Default)]
struct Counting {
    calls: Vec<(Gemm, u64)>,
    single_repeats: usize,
    loop_repeats: usize,
}

impl Sink for Counting {
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        self.calls.call(gemm, line)
    }

    fn repeat(&mut self, _: u32, _: u64) {
        self.single_repeats += 1;
    }

    fn clear(&mut self) {
        *self = Self::default();
    }

    fn repeat_all(&mut self, calls: RepeatedCalls<'_>) {
        self.loop_repeats += calls.in_order().count();
    }
}

#[test]
fn a_repeated_call_reaches_the_sink_as_a_repeat() {
    let counts = |log: String| {
        let (log, mut sink) = (log + &" ".repeat(128), Counting::default());
        scanner().scan(log.as_bytes(), 0..log.len(), &mut sink);
        (sink.calls.len(), sink.single_repeats, sink.loop_repeats)
    };
    let sound = GEMM.replace('\n', " -i 1\n");
    let step: String = (0..10).map(|digits| fill(&sound, 5, digits)).collect();
    assert_eq!(counts(step.repeat(30)), (10, 290, 0));
    let step: String = step.lines().map(|line| format!("./rocblas-bench {line}\n")).collect();
    assert_eq!(counts(step.repeat(30)), (10, 20, 270));

    let trace =
        |digits| fill("rocblas_sgemm,N,T,8,8,8,1,@,8,@,8,0,@,8,atomics_allowed\n", 5, digits);
    assert_eq!(counts((0..30).map(trace).collect()), (2, 28, 0));
}

#[test]
fn a_doubtful_call_is_found_in_a_log_that_does_not_repeat() {
    let record = |n: u32| {
        let lda = if n == 1700 { 100 } else { 900 };
        format!(
            "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 500 -n {n} -k 64 \
             --alpha 1 --lda {lda} --ldb 64 --beta 0 --ldc 500\n"
        )
    };
    let log = (1000..2000).map(record).collect::<String>().into_bytes();
    let mut calls = Vec::new();
    scanner().scan(&log, 0..log.len(), &mut calls);
    let doubtful = calls.iter().filter(|(call, _)| call.is_doubtful()).map(|&(_, line)| line);
    assert_eq!((calls.len(), doubtful.collect::<Vec<_>>()), (1000, vec![700]));
    assert_eq!(scan(&mut scanner(), &log), scan(&mut scanner().without_shortcuts(), &log));
}

#[test]
fn no_opening_holds_a_digit() {
    let mut openings = FORMATS.iter().flat_map(|format| format.openings);
    assert!(openings.all(|opening| !opening.iter().any(u8::is_ascii_digit)));
}
