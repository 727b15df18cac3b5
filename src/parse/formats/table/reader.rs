//! Lets the workers parse the chunks of a table side by side.
//!
//! A chunk's rows depend on the text before it, which may hold another header or an open quote. That
//! is rare, so a worker guesses that nothing has changed. It checks its guess once the chunk before has
//! been parsed, and if it was wrong, parses its own again.

use std::io;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::header::TableHeader;
use super::parser::{TableParser, TableState, Unfinished};
use super::row_layouts::RowLayouts;
use crate::parse::{Fed, InputContext, InputKind, InputReader, ParseStats, Sink};

pub struct TableReader {
    shared: Arc<Shared>,
    /// It gives the state after the last chunk that was fed, once that has been parsed.
    after_last: Receiver<TableState>,
}

struct Shared {
    input: InputContext,
    /// The state after the last chunk that has been parsed for good, with nothing unfinished.
    guess: Mutex<TableState>,
    /// The caches that no worker is using.
    layouts: Mutex<Vec<RowLayouts>>,
}

impl TableReader {
    /// `header_start` and `skipped_bytes` are those of [`Unfinished`].
    pub fn new(
        header: TableHeader,
        skipped_bytes: usize,
        header_start: Vec<u8>,
        input: InputContext,
    ) -> Self {
        let header = header.of_input(&input.name, input.options.is_row_major).into();
        let guess =
            TableState { header, has_reached_log: false, unfinished: Unfinished::default() };
        let unfinished = Unfinished { skipped_bytes, header_start, ..Unfinished::default() };
        let (first, after_last) = mpsc::channel();
        _ = first.send(TableState { unfinished, ..guess.clone() });
        Self {
            shared: Shared { input, guess: guess.into(), layouts: Mutex::default() }.into(),
            after_last,
        }
    }
}

impl InputReader for TableReader {
    fn kind(&self) -> Option<InputKind> {
        let state = lock(&self.shared.guess);
        let table = InputKind::Table { is_own_output: state.header.is_own };
        Some(if state.has_reached_log { InputKind::OrderedLog } else { table })
    }

    fn feed(&mut self, _: &[u8], _: Range<usize>, _: &mut dyn Sink) -> Fed {
        if lock(&self.shared.guess).has_reached_log {
            return Fed::Log;
        }
        let (shared, (next, after)) = (Arc::clone(&self.shared), mpsc::channel());
        let before = std::mem::replace(&mut self.after_last, after);
        Fed::Parse(Box::new(move |text, range, sink| {
            let (stats, state) = shared.parse(&before, text, range, sink);
            _ = next.send(state);
            stats
        }))
    }

    fn next_batch(
        &mut self,
        has_ended: bool,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        let state = has_ended.then(|| self.after_last.recv().ok())??;
        TableParser::new(&self.shared.input, state, &mut RowLayouts::default()).finish(sink).map(Ok)
    }
}

impl Shared {
    /// `before` gives the state at the chunk's start, unless the chunk before it could not be read.
    fn parse(
        &self,
        before: &Receiver<TableState>,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) -> (ParseStats, TableState) {
        let mut layouts = lock(&self.layouts).pop().unwrap_or_default();
        let mut parse = |state, max_names, sink: &mut dyn Sink| {
            let mut parser = TableParser::new(&self.input, state, &mut layouts);
            parser.max_names = max_names;
            (parser.parse_chunk(text, range.clone(), sink), parser.state)
        };
        let (stats, state) =
            before.try_recv().map(|state| parse(state, None, sink)).unwrap_or_else(|_| {
                // Under a wrong header any cell may look like a name, and a run has room for only so many.
                let (guess, names) = (lock(&self.guess).clone(), self.input.symbols.name_count());
                let guessed = parse(guess.clone(), Some(names), sink);
                let is_whole = self.input.symbols.name_count() == names;
                match before.recv().unwrap_or_else(|_| guess.clone()) {
                    actual if is_whole && actual == guess => guessed,
                    actual => {
                        sink.clear();
                        parse(actual, None, sink)
                    }
                }
            });
        lock(&self.layouts).push(layouts);
        *lock(&self.guess) = TableState { unfinished: Unfinished::default(), ..state.clone() };
        (stats, state)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use proptest::prelude::*;

    use super::*;
    use crate::gemm::{Dim, Symbols};
    use crate::parse::ParseOptions;
    use crate::testing::{request, seeded};

    /// Starts the parse of `second` before that of `first`. Returns its M, and the run's number of names.
    fn parsed_out_of_turn(first: &str, second: &str) -> (Vec<i64>, usize) {
        let (options, symbols) = (ParseOptions::default(), Arc::<Symbols>::default());
        let input = InputContext {
            name: "t".into(),
            options,
            symbols: symbols.clone(),
            lenders: Vec::new(),
        };
        let mut reader = TableReader::new(
            TableHeader::find(first.lines().next().unwrap().as_bytes()).unwrap(),
            0,
            Vec::new(),
            input,
        );
        let [Fed::Parse(parse_first), Fed::Parse(parse_second)] =
            [(); 2].map(|()| reader.feed(b"", 0..0, &mut Vec::new()))
        else {
            panic!("a table's chunks are left to the workers");
        };
        let mut calls = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| parse_second(second.as_bytes(), 0..second.len(), &mut calls));
            thread::sleep(std::time::Duration::from_millis(20));
            parse_first(first.as_bytes(), 0..first.len(), &mut Vec::new());
        });
        (
            calls.iter().map(|(call, _)| call.dims[Dim::M].get().unwrap()).collect(),
            symbols.name_count(),
        )
    }

    #[test]
    fn a_chunk_is_parsed_again_if_the_one_before_has_changed_its_meaning() {
        assert_eq!(parsed_out_of_turn("M,N,K\n1,2,3\n", "4,5,6\n").0, [4]);
        assert_eq!(parsed_out_of_turn("M,N,K\nK,N,M\n", "4,5,6\n").0, [6]);
        assert_eq!(parsed_out_of_turn("M,N,K,x\n1,2,3,\"a\n", "4,5,6\n\"\n7,8,9\n").0, [1, 7]);
    }

    #[test]
    fn a_wrong_guess_does_not_fill_the_table_of_names() {
        let rows: String = (0..100).map(|time| format!("4,5,6,{time}\n")).collect();
        let (sizes, names) = parsed_out_of_turn("M,N,K,kernel\nM,N,K,time_us\n", &rows);
        assert_eq!(sizes, [4; 100]);
        assert!(names <= 1, "{names}");
    }

    const LINES: [&str; 10] = [
        "M,N,K,kernel\n",
        "K,M,N,remark\n",
        "12,34,56,a\n",
        "78,90,12,b\r\n",
        "1,2,3,\"open\n",
        "closed\"\n",
        "x,2,3\n",
        "\n",
        "{\"M\":1,\"N\":2,\"K\":30}\n",
        "./rocblas-bench -f gemm -r f32_r -m 7 -n 8 -k 9\n",
    ];

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn many_workers_give_the_rows_and_warnings_of_one(
            runs in prop::collection::vec((0..LINES.len(), 1..20_usize), 1..12),
            chunk_bytes in 20..300_usize,
        ) {
            let lines = runs.into_iter().map(|(line, copies)| LINES[line].repeat(copies));
            let text = String::from_iter([LINES[0].into()].into_iter().chain(lines));
            let request = request("M,N,K,kernel,line").with_all_records(true);
            prop_assert_eq!(request.clone().in_chunks(chunk_bytes, 4).on_log(&text), request.on_log(&text));
        }
    }
}
