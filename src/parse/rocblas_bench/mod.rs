//! The rocBLAS bench log (`ROCBLAS_LAYER=2`): one rocblas-bench command a call.
//!
//! The program's name may be anything, so a command opens at its first option.

mod arguments;
mod options;
#[cfg(test)]
mod tests;

use std::ops::Range;

use arguments::Arguments;
use options::{Field, Function, Opt, Opts};

use super::command::{Command, Ending};
use super::damage::{Cutter, Damage, Excerpt};
use super::{Format, Kind, Outcome, Parsed, Slot};
use crate::gemm::{Dim, Word};

pub const FORMAT: Format =
    Format { openings: &["--", "-f", "-r", "-m", "-n", "-k"], opens_inside_words: false, parse };

fn parse(text: &[u8], slots: &mut Vec<Slot>) -> Parsed {
    let mut reading = Reading::new(text, slots);
    let ending = reading.read_to_end();
    let (len, decided_by) = (reading.command.len(), reading.command.decided_by());
    Parsed { outcome: reading.judge(ending), len, decided_by }
}

/// One command as far as it has been read.
struct Reading<'a> {
    text: &'a [u8],
    command: Command<'a>,
    slots: &'a mut Vec<Slot>,
    function_name: &'a [u8],
    arguments: Arguments,
    given: Opts,
    repeats: u32,
    /// The last option, by name where it is not one that the log writes.
    last: Result<Opt, &'a [u8]>,
    first_fault: Option<Damage>,
}

impl<'a> Reading<'a> {
    fn new(text: &'a [u8], slots: &'a mut Vec<Slot>) -> Self {
        Self {
            text,
            command: Command::new(text),
            slots,
            function_name: b"",
            arguments: Arguments::NONE,
            given: Opts::default(),
            repeats: 0,
            last: Err(b""),
            first_fault: None,
        }
    }

    fn read_to_end(&mut self) -> Ending {
        loop {
            let name = match self.command.option() {
                Ok(name) => name,
                Err(ending) => return ending,
            };
            let opt = Opt::find(name);
            if opt == Some(Opt::Function) && self.given.has(Opt::Function) {
                self.command.leave_option();
                return Ending::OtherText;
            }
            match opt {
                Some(opt) => self.read_value(opt),
                None if options::is_switch(name) => {}
                None => _ = self.command.value(),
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
                self.fault(Damage::NoValue(opt.name()));
            }
            return;
        };
        let text = &self.text[span.clone()];
        if let Err(wanted) = self.arguments.set(opt.field(), text) {
            self.fault(Damage::BadValue { field: opt.name(), value: Excerpt::new(text), wanted });
        }
        match opt.field() {
            Field::Function => self.function_name = text.strip_prefix(b"testing_").unwrap_or(text),
            Field::Dim(dim) => self.offer_slot(span, Some(dim)),
            // Nearly always 0, which is quicker to compare than to skip.
            Field::Kernel if text.len() > 1 => self.offer_slot(span, None),
            _ => {}
        }
    }

    fn offer_slot(&mut self, span: Range<usize>, dim: Option<Dim>) {
        if self.command.any_number_fits() {
            self.slots.push(Slot { span, dim });
        }
    }

    /// The last repeat wins, as in rocblas-bench. But a repeated size, or options that start over
    /// before the record is whole, are the mark of two records run together.
    fn note_repeat(&mut self, opt: Opt) {
        self.repeats += 1;
        let unfinished = Function::find(self.function_name)
            .is_some_and(|function| function.logged.without(self.given).first().is_some());
        if Opts::SIZES.has(opt) || (self.repeats > 1 && unfinished) {
            self.fault(Damage::Repeated(opt.name()));
        }
    }

    fn fault(&mut self, damage: Damage) {
        self.first_fault.get_or_insert(damage);
    }

    fn judge(mut self, ending: Ending) -> Outcome {
        let Some(function) = Function::find(self.function_name) else {
            return self.judge_other_function();
        };
        if ending == Ending::TooLong {
            return Outcome::Damaged(Damage::TooLong);
        }
        if !self.given.has_any(Opts::SIZES) {
            return Outcome::Other(Kind::Text);
        }
        let lacking = function.logged.without(self.given);
        if let Some(damage) = self.first_fault.take().or_else(|| self.cut(ending, lacking)) {
            return Outcome::Damaged(damage);
        }
        let touching = self.value_touching_next(ending);
        if touching.is_some() || self.repeats > 0 || function.api == Word::GEMM_EXT2 {
            // Here other numbers could give another verdict, or land in other fields.
            self.slots.clear();
        }
        let doubt = touching.filter(|&opt| self.looks_cut(opt)).map(Opt::name);
        if let (Some(field), Ending::OtherText) = (doubt, ending) {
            return Outcome::Damaged(Damage::ValueMayBeCut(field));
        }
        let hand_written = lacking.without(Opts::INCIDENTAL).first().is_some();
        Outcome::Call {
            gemm: self.arguments.into_gemm(function),
            kind: if hand_written { Kind::HandWritten } else { Kind::RocblasBench },
            doubt,
        }
    }

    fn judge_other_function(self) -> Outcome {
        let name = self.function_name;
        if name.starts_with(b"gemm_grouped") {
            Outcome::Damaged(Damage::HiddenSizes)
        } else if !self.given.has_any(Opts::SIZES) || name.is_empty() {
            Outcome::Other(Kind::Text)
        } else if name.starts_with(b"gemm") && !name.starts_with(b"gemmt") {
            Outcome::Damaged(Damage::UnknownFunction(Excerpt::new(name)))
        } else {
            Outcome::Other(Kind::OtherRocblasCall)
        }
    }

    /// The damage of a command that lacks options which the log always writes, unless it was
    /// written that way on purpose.
    fn cut(&self, ending: Ending, lacking: Opts) -> Option<Damage> {
        let before = lacking.first()?.name();
        let by = match ending {
            Ending::Intended if self.last.is_err_and(options::is_cut_option) => Cutter::EndOfLine,
            Ending::Intended => {
                let size = Opts::SIZES.without(self.given).first()?;
                return Some(Damage::Missing(size.name()));
            }
            Ending::BareCarriageReturn => Cutter::CarriageReturn,
            Ending::EndOfInput => Cutter::EndOfInput,
            Ending::OtherText | Ending::TooLong => Cutter::OtherText,
        };
        Some(Damage::CutShort { by, before })
    }

    fn value_touching_next(&self, ending: Ending) -> Option<Opt> {
        let may_cut = matches!(ending, Ending::OtherText | Ending::EndOfInput);
        let last = self.last.ok().filter(|_| may_cut && self.command.touches_next());
        last.filter(|opt| matches!(opt.field(), Field::Dim(_)))
    }

    /// A logged record ends with its ldc, which cannot be below M, or with its batch count, which
    /// nothing can confirm; nor any other size that a rewritten command ends with.
    fn looks_cut(&self, last: Opt) -> bool {
        let dims = &self.arguments.dims;
        last != Opt::Ldc || dims[Dim::Ldc].get() < dims[Dim::M].get()
    }
}
