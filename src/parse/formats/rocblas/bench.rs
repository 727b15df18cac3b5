//! The rocBLAS bench log (`ROCBLAS_LAYER=2`): one rocblas-bench command per call.
//!
//! The program's name may be anything, so a command opens at its first option.

use bstr::ByteSlice;

use super::bench_options::{self, Opt, Opts, RocblasFunction};
use super::blend::Provenance;
use crate::gemm::{Dim, Source, Symbol};
use crate::parse::damage::CutCause;
use crate::parse::syntax::{Arguments, Command, Ending, Field, is_continued};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, RecordKind, Slot};

pub const FORMAT: LogFormat = LogFormat {
    openings: &[b"--", b"-f", b"-r", b"-m", b"-n", b"-k"],
    opens_inside_words: false,
    parse,
    text_repeats: true,

    continues_on_next_line: is_continued,
};

fn parse(cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let mut parser = RocblasBenchParser {
        arguments: Arguments::new(cursor.symbols),
        command: Command::new(cursor),
        slots,
        function_name: b"",
        given: Opts::default(),
        provenance: Provenance::default(),
        repeats: 0,
        last: Err(b""),
        first_damage: None,
    };
    let ending = parser.read_to_end();
    let cursor = &mut parser.command.cursor;
    // `ROCBLAS_LAYER=16` logs a call again, with a comment that names the kernel that ran it.
    let is_kernel = cursor.text[..cursor.at].ends_with(b" ") && cursor.is_at(b"# source=");
    let source = if is_kernel { Source::RocblasKernel } else { Source::RocblasBench };
    let outcome = parser.finish(ending, source);
    parser.command.cursor.finish_record(source, outcome)
}

struct RocblasBenchParser<'a> {
    command: Command<'a>,
    slots: &'a mut Vec<Slot>,
    function_name: &'a [u8],
    arguments: Arguments<'a>,
    given: Opts,
    provenance: Provenance,
    repeats: u32,
    /// The last option read. `Err` holds the name of an option that is not an [`Opt`].
    last: Result<Opt, &'a [u8]>,
    first_damage: Option<Damage>,
}

impl RocblasBenchParser<'_> {
    fn read_to_end(&mut self) -> Ending {
        loop {
            let name = match self.command.option() {
                Ok(name) => name,
                Err(ending) => return ending,
            };
            let opt = Opt::find(name);
            if opt == Some(Opt::Function) && self.given.has(Opt::Function) {
                self.command.unread_option();
                return Ending::OtherText;
            }
            self.provenance.add(name, opt, self.given);
            match opt {
                Some(opt) => self.read_value(opt),
                None if bench_options::is_switch(name) => {}
                None if self.command.skip_unknown_option().is_some() => {}
                None => {
                    self.command.unread_option();
                    return Ending::OtherText;
                }
            }
            self.last = opt.ok_or(name);
        }
    }

    fn read_value(&mut self, opt: Opt) {
        if self.given.has(opt) {
            self.note_repeat(opt);
        }
        self.given = self.given.with(opt);
        if opt == Opt::CompositeType {
            self.given = self.given.with(Opt::ComputeType);
        }
        let Some(span) = self.command.value() else {
            // Versions 2.10 to 5.7 log a batched call's `--ldc` without its value.
            if opt != Opt::Ldc || !self.command.at_option() {
                self.note_damage(Damage::NoValue(opt.name()));
            }
            return;
        };
        let text = &self.command.cursor.text[span.clone()];
        if let Err(damage) = self.arguments.set(opt.field(), opt.name(), text) {
            self.note_damage(damage);
        }
        if opt == Opt::Function {
            self.function_name = text.strip_prefix(b"testing_").unwrap_or(text);
        }
        self.slots.extend(self.command.slot(opt.field(), span));
    }

    /// The last value of a repeated option wins, as in rocblas-bench. But a repeated M, N or K, or
    /// several repeats before the record is complete, mean that two records have run together.
    fn note_repeat(&mut self, opt: Opt) {
        self.repeats += 1;
        let unfinished = RocblasFunction::find(self.function_name)
            .is_some_and(|function| function.logged.without(self.given).first().is_some());
        if Opts::SIZES.has(opt) || (self.repeats > 1 && unfinished) {
            self.note_damage(Damage::Repeated(opt.name()));
        }
    }

    fn note_damage(&mut self, damage: Damage) {
        self.first_damage.get_or_insert(damage);
    }

    fn finish(&mut self, ending: Ending, source: Source) -> Result<Outcome, Damage> {
        let Some(function) = RocblasFunction::find(self.function_name) else {
            return self.finish_other_function();
        };
        let missing = function.logged.without(self.given);
        let is_hand_written = missing.without(Opts::INCIDENTAL).first().is_some();
        if ending == Ending::TooLong {
            return Err(Damage::TooLong);
        } else if is_hand_written && let Some(variable) = self.command.variable {
            return Err(Damage::variable(variable));
        } else if is_hand_written && self.is_wrapped() {
            return Err(Damage::Wrapped);
        } else if !self.given.has_any(Opts::SIZES) {
            return Ok(Outcome::TEXT);
        }
        if let Some(damage) =
            self.first_damage.take().or_else(|| self.missing_option_damage(ending, missing))
        {
            return Err(damage);
        }
        self.provenance.damage(function, self.given).map_or(Ok(()), Err)?;
        let touching =
            if self.command.may_have_cut_value(ending) { self.last_size() } else { None };
        if touching.is_some() || self.repeats > 0 || function.api == Symbol::GEMM_EXT2 {
            // No shortcut: other numbers could change the outcome, or go to other fields.
            self.slots.clear();
        }
        let maybe_cut =
            touching.filter(|&(dim, _)| self.arguments.may_be_cut(dim)).map(|(_, name)| name);
        if let (Some(field), Ending::OtherText) = (maybe_cut, ending) {
            return Err(Damage::ValueMayBeCut(field));
        }
        self.arguments.apply_defaults(Symbol::F32_R);
        self.arguments.is_never_doubtful = !self.provenance.may_be_logged(missing);
        let kind = if is_hand_written { RecordKind::hand_written } else { RecordKind::logged };
        let gemm = self.arguments.rocblas_gemm(source, function.api);
        Ok(Outcome::Call { gemm, kind: kind(source), maybe_cut })
    }

    /// Whether the next line holds options that this command lacks, and none that it has.
    fn is_wrapped(&mut self) -> bool {
        let mut opts = self.command.options_of_next_line().filter_map(Opt::find).peekable();
        opts.peek().is_some() && opts.all(|opt| !self.given.has(opt))
    }

    /// A shell variable that may stand for the program, or for the `-f` of rocblas-bench.
    fn variable_for_function(&mut self) -> Option<Damage> {
        let line = self.command.cursor.line_before();
        if line.contains_str("hipblaslt-bench") {
            return None;
        }
        let word_before = line.trim_ascii_end().rsplit(u8::is_ascii_whitespace).next();
        let program = word_before.filter(|word| word.contains(&b'$'));
        let among_options =
            if line.contains_str("rocblas-bench") { self.command.variable } else { None };
        program.or(among_options).map(Damage::variable)
    }

    fn finish_other_function(&mut self) -> Result<Outcome, Damage> {
        let name = self.function_name;
        if name.starts_with(b"gemm_grouped") {
            Err(Damage::HiddenSizes)
        } else if name.starts_with(b"$") && self.given.has_any(Opts::SIZES) {
            Err(Damage::variable(name))
        } else if name.is_empty() && Opts::SIZES.without(self.given).first().is_none() {
            self.variable_for_function().map_or(Ok(Outcome::TEXT), Err)
        } else if !self.given.has_any(Opts::SIZES) || name.is_empty() {
            Ok(Outcome::TEXT)
        } else if name.starts_with(b"gemm") && !name.starts_with(b"gemmt") {
            Err(Damage::unknown_function(name))
        } else {
            Ok(Outcome::OTHER_CALL)
        }
    }

    /// The damage, if any, of a command that lacks options which the log always writes. A command
    /// that ends deliberately may be hand-written, and needs only M, N and K.
    fn missing_option_damage(&self, ending: Ending, missing: Opts) -> Option<Damage> {
        let before = missing.first()?.name();
        match ending {
            Ending::Intended if self.last.is_err_and(bench_options::is_cut_option) => {
                Some(Damage::CutShort { by: CutCause::EndOfLine, before })
            }
            Ending::Intended => {
                Opts::SIZES.without(self.given).first().map(|size| Damage::Missing(size.name()))
            }
            _ => ending.damage(Some(before)),
        }
    }

    fn last_size(&self) -> Option<(Dim, &'static str)> {
        let last = self.last.ok()?;
        if let Field::Dim(dim) = last.field() { Some((dim, last.name())) } else { None }
    }
}
