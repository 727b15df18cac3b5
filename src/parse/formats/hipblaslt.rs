//! The hipBLASLt bench log (`HIPBLASLT_LOG_MASK=32`): one hipblaslt-bench command per call.

use crate::gemm::{Dim, Gemm, Int, OptionKey, OptionValue, Source, Symbol};
use crate::parse::syntax::{
    Arguments, Command, Ending, Field, LogOrder, field_named, is_never_logged,
};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, RecordKind, Slot};

const PROGRAM: &[u8] = b"hipblaslt-bench";
const SOURCE: Source = Source::HipblasltBench;

pub const FORMAT: LogFormat = LogFormat { text_repeats: true, ..LogFormat::new(&[PROGRAM], parse) };

/// The fields that every version logs, in log order.
const LOGGED: [&str; 21] = [
    "M",
    "N",
    "K",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "stride_a",
    "stride_b",
    "stride_c",
    "stride_d",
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

/// The places in [`LOGGED`] of the leading dimensions, strides, scalars, transposes and types, which
/// a person gives or leaves out together.
const GROUPS: [u64; 5] = [0b1111 << 3, 0b1111 << 7, 0b11 << 11, 0b11 << 13, 0b1111 << 16];

struct HipblasltBenchParser<'a> {
    arguments: Arguments<'a>,
    /// The fields of [`LOGGED`] that it has, and any others.
    order: LogOrder,
    others: Vec<Field>,
    /// Whether it has an option that the library never logs.
    is_edited: bool,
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
    let arguments = Arguments::new(command.cursor.symbols);
    let mut parser = HipblasltBenchParser {
        arguments,
        order: LogOrder::default(),
        others: Vec::new(),
        is_edited: false,
        sizes: Vec::new(),
        is_grouped: false,
        repeated: None,
        last: None,
        damage: None,
    };
    let ending = parser.read(&mut command, slots);
    let hidden = parser.hidden_options(&mut command);
    if parser.others.is_empty() && !(0..LOGGED.len()).any(|place| parser.order.has(place)) {
        // Rescan the program's name: even its last letter may start the next record.
        command.cursor.at = 1;
    }
    let touches_next_text = command.may_have_cut_value(ending);
    if touches_next_text || parser.repeated.is_some() {
        slots.clear();
    }
    parser.arguments.drop_unused_slots(slots);
    let outcome = hidden.map_or_else(|| parser.finish(ending, touches_next_text), Err);
    command.cursor.finish_record(SOURCE, outcome)
}

fn without_dashes(option: &[u8]) -> &[u8] {
    &option[option.iter().take_while(|&&byte| byte == b'-').count()..]
}

/// A field's place in [`LOGGED`].
#[inline]
fn place_of(field: Field) -> Option<usize> {
    Some(match field {
        Field::Dim(Dim::Batch) => 15,
        Field::Dim(dim @ (Dim::M | Dim::N | Dim::K)) => dim as usize,
        Field::Dim(dim) => dim as usize - 1,
        Field::Scalar(which) => 11 + which,
        Field::Transpose(matrix) => 13 + matrix,
        Field::Type(matrix) => 16 + matrix,
        Field::ComputeType => 20,
        _ => return None,
    })
}

impl HipblasltBenchParser<'_> {
    fn has(&self, field: Field) -> bool {
        place_of(field).map_or_else(|| self.others.contains(&field), |place| self.order.has(place))
    }

    fn read(&mut self, command: &mut Command<'_>, slots: &mut Vec<Slot>) -> Ending {
        loop {
            let option = match command.option() {
                Ok(option) => option,
                Err(ending) => return ending,
            };
            self.last = field_named(without_dashes(option));
            let Some((field, name)) = self.last else {
                self.is_edited |= is_never_logged(option);
                let option = without_dashes(option);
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
                    slots.extend(command.slot(field, span.clone()));
                    self.arguments.set(field, name, &command.cursor.text[span])
                }
                // Early versions log a scale without its mode.
                (Field::Option(key), None) if key.is_switch() || key.is_scale() => {
                    self.arguments.set(field, name, b"1")
                }
                (_, None) => Err(Damage::NoValue(name)),
            };
            if let Err(damage) = set {
                self.damage.get_or_insert(damage);
            }
            if let Field::Dim(dim) = field {
                self.sizes.push((dim, self.arguments.dims[dim]));
                self.repeated = self.repeated.or(self.has(field).then_some(name));
            }

            if let Some(place) = place_of(field)
                && !self.has(field)
            {
                self.order.add(place);
            }
            if place_of(field).is_none() && !self.others.contains(&field) {
                self.others.push(field);
            }
        }
    }

    /// The fields that the log always writes, and that the command lacks. It can do without strides.
    fn missing(&self) -> impl Iterator<Item = &'static str> {
        let lacking = (0..LOGGED.len()).filter(|&place| !self.order.has(place));
        lacking.map(|place| LOGGED[place]).filter(|name| !name.starts_with("stride"))
    }

    fn is_hand_written(&self) -> bool {
        self.missing().any(|name| !matches!(name, "alpha" | "beta"))
    }

    /// The damage of a command whose missing options may be in a shell variable, or on the next line.
    fn hidden_options(&self, command: &mut Command<'_>) -> Option<Damage> {
        if !self.is_hand_written() {
            return None;
        } else if let Some(variable) = command.variable {
            return Some(Damage::variable(variable));
        }
        let mut has_new_field = false;
        for option in command.options_of_next_line() {
            match field_named(without_dashes(option)) {
                Some((field, _)) if self.has(field) => return None,
                // This option starts a command of rocblas-bench.
                None if option == b"-f" => return None,
                field => has_new_field |= field.is_some(),
            }
        }
        has_new_field.then_some(Damage::Wrapped)
    }

    fn gap(&self) -> Option<Damage> {
        let gap = self.order.gap((1 << LOGGED.len()) - 1).filter(|gap| gap.divides(&GROUPS))?;
        Some(Damage::Gap(LOGGED[gap.first()]))
    }

    fn finish(mut self, ending: Ending, touches_next_text: bool) -> Result<Outcome, Damage> {
        if ![Dim::M, Dim::N, Dim::K].into_iter().any(|size| self.has(Field::Dim(size))) {
            return Ok(Outcome::TEXT);
        }
        let missing = self.missing().next();
        let cut = ending.damage(missing);
        let repeat = if self.is_grouped { None } else { self.repeated.map(Damage::Repeated) };
        if let Some(damage) = self.damage.take().or(repeat).or(cut) {
            return Err(damage);
        }
        self.arguments.check_sizes()?;
        if missing.is_some()
            && !self.is_edited
            && let Some(gap) = self.gap()
        {
            return Err(gap);
        }
        let is_hand_written = missing.is_some() && self.is_hand_written();
        self.arguments.is_never_doubtful =
            missing.is_some() || self.is_edited || !self.has(Field::Dim(Dim::StrideD));
        let suspect = self.last.filter(|&(field, _)| touches_next_text && self.may_be_cut(field));
        let maybe_cut = suspect.map(|(_, name)| name);
        if let Some(name) = maybe_cut
            && (ending == Ending::OtherText || self.repeated.is_some())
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
