//! The hipBLASLt bench log (`HIPBLASLT_LOG_MASK=32`): one hipblaslt-bench command per call.

use crate::gemm::{Dim, Gemm, Int, OptionKey, OptionValue, Source, Symbol};
use crate::parse::syntax::{Arguments, Command, Ending, Field, field_named};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, RecordKind, Slot};

const PROGRAM: &str = "hipblaslt-bench";
const SOURCE: Source = Source::HipblasltBench;

pub const FORMAT: LogFormat =
    LogFormat { text_repeats: true, is_command: true, ..LogFormat::new(&[PROGRAM], parse) };

/// The fields that every version logs, in log order.
const LOGGED: [&str; 17] = [
    "M",
    "N",
    "K",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "alpha",
    "beta",
    "transA",
    "transB",
    "batch_count",
    "a_type",
    "b_type",
    "c_type",
    "d_type",
    "compute_type",
];

struct HipblasltBenchParser<'a> {
    arguments: Arguments<'a>,
    given: Vec<&'static str>,
    /// Every size in order, since a grouped call repeats them.
    sizes: Vec<(Dim, Int)>,
    is_grouped: bool,
    repeated: Option<&'static str>,
    last: Option<(Field, &'static str)>,
    damage: Option<Damage>,
}

fn parse(cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let mut command = Command::new(cursor);
    command.cursor.at = PROGRAM.len();
    command.cursor.eat(b".exe");
    // A path with blanks in it is quoted.
    _ = command.cursor.eat(b"\" ") || command.cursor.eat(b"' ");
    let (given, sizes, is_grouped, repeated, last, damage) = Default::default();
    let arguments = Arguments::new(command.cursor.symbols);
    let mut parser =
        HipblasltBenchParser { arguments, given, sizes, is_grouped, repeated, last, damage };
    let ending = parser.read(&mut command, slots);
    if parser.given.is_empty() {
        // Rescan the program's name: even its last letter may start the next record.
        command.cursor.at = 1;
    }
    let touches_next_text = command.may_have_cut_value(ending);
    if touches_next_text || parser.repeated.is_some() {
        slots.clear();
    }
    command.cursor.finish_record(SOURCE, parser.finish(ending, touches_next_text))
}

impl HipblasltBenchParser<'_> {
    fn read(&mut self, command: &mut Command<'_>, slots: &mut Vec<Slot>) -> Ending {
        loop {
            let option = match command.option() {
                Ok(option) => &option[option.iter().take_while(|&&byte| byte == b'-').count()..],
                Err(ending) => return ending,
            };
            self.last = field_named(option);
            let Some((field, name)) = self.last else {
                self.is_grouped |= option == b"grouped_gemm";
                let value = command.skip_unknown_option();
                if value.is_none_or(|value| option == b"f" && value != b"matmul") {
                    command.unread_option();
                    return Ending::OtherText;
                }
                continue;
            };
            let span = match field {
                Field::Option(key) if key.is_switch() => None,
                _ => command.value(),
            };
            let set = match (field, span) {
                (_, Some(span)) => {
                    slots
                        .extend(Slot::of(field, span.clone()).filter(|_| command.value_may_vary()));
                    self.arguments.set(field, name, &command.cursor.text[span])
                }
                // Early versions log a scale without its mode.
                (Field::Option(key), None) if key.is_switch() || key.is_scale() => {
                    self.arguments.set(field, name, b"1")
                }
                (_, None) => Err(Damage::NoValue(name)),
            };
            self.damage = self.damage.take().or(set.err());
            if let Field::Dim(dim) = field {
                self.sizes.push((dim, self.arguments.dims[dim]));
                self.repeated = self.repeated.or(self.given.contains(&name).then_some(name));
            }
            if !self.given.contains(&name) {
                self.given.push(name);
            }
        }
    }

    fn finish(mut self, ending: Ending, touches_next_text: bool) -> Result<Outcome, Damage> {
        if !LOGGED[..3].iter().any(|size| self.given.contains(size)) {
            return Ok(Outcome::TEXT);
        }
        let mut missing = LOGGED.into_iter().filter(|name| !self.given.contains(name));
        let cut = ending.damage(missing.clone().next());
        let repeat = self.repeated.filter(|_| !self.is_grouped).map(Damage::Repeated);
        if let Some(damage) = self.damage.take().or(repeat).or(cut) {
            return Err(damage);
        }
        self.arguments.check_sizes()?;
        let is_hand_written = missing.any(|name| !matches!(name, "alpha" | "beta"));
        let suspect = self.last.filter(|&(field, _)| touches_next_text && self.may_be_cut(field));
        let maybe_cut = suspect.map(|(_, name)| name);
        if let Some(name) =
            maybe_cut.filter(|_| ending == Ending::OtherText || self.repeated.is_some())
        {
            return Err(Damage::ValueMayBeCut(name));
        }
        self.arguments.apply_defaults(Symbol::F16_R);
        self.arguments.compute_type.get_or_insert(Symbol::F32_R);
        let gemm = self.arguments.gemm(SOURCE, Symbol::MATMUL);
        if self.repeated.is_some() {
            return Ok(Outcome::Calls(self.groups(gemm), None));
        }
        let kind = if is_hand_written { RecordKind::hand_written } else { RecordKind::logged };
        Ok(Outcome::Call { gemm, kind: kind(SOURCE), maybe_cut })
    }

    /// Whether the value of the last option could be the start of a longer one.
    fn may_be_cut(&self, last: Field) -> bool {
        let Arguments { symbols, compute_type, options, .. } = self.arguments;
        match last {
            Field::Dim(dim) => self.arguments.may_be_cut(dim),
            Field::ComputeType => !compute_type.is_some_and(|it| symbols.text(it).ends_with("_r")),
            Field::Option(key) => {
                let is_whole_name = options.symbol(key).is_some_and(Symbol::is_built_in)
                    && key != OptionKey::BiasSource;
                options.get(key).is_some_and(|value| value != OptionValue::ONE) && !is_whole_name
            }
            _ => false,
        }
    }

    /// One call per group. As in hipblaslt-bench, too short a list gives its last size to all.
    fn groups(&self, last: Gemm) -> Vec<Gemm> {
        let mut lists: [Vec<Int>; Dim::COUNT] = Default::default();
        self.sizes.iter().for_each(|&(dim, size)| lists[dim as usize].push(size));
        let mut groups = vec![last; lists.iter().map(Vec::len).max().unwrap_or(1)];
        for (dim, list) in lists.iter().enumerate() {
            if list.len() == groups.len() {
                groups.iter_mut().zip(list).for_each(|(gemm, &size)| gemm.dims.0[dim] = size);
            }
        }
        groups
    }
}
