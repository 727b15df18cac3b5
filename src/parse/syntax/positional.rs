//! Reads the comma-separated, positional arguments of a call.

use super::{Arguments, Field, field_named, value};
use crate::parse::cursor::is_value_byte;
use crate::parse::{Cursor, Damage, Role, Slot};

/// Stands for a pointer in a list of argument names. Other names that are not fields are skipped.
pub const ADDRESS: &str = "*";

/// How the GNU C library prints a null pointer.
pub const NULL_POINTER: &[u8] = b"(nil)";

/// Reads one value for each of the space-separated `names`. On error the cursor is restored, since
/// any of the values may contain the opening of another record.
pub fn read(
    cursor: &mut Cursor<'_>,
    names: &'static str,
    arguments: &mut Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<(), Damage> {
    let start = cursor.at;
    let read = names.split_ascii_whitespace().enumerate().try_for_each(|(index, name)| {
        let display_name = if name == ADDRESS { "an address" } else { name };
        if index > 0 && !cursor.eat(b",") {
            return Err(cursor.cut_short(display_name));
        }
        read_value(cursor, name, display_name, arguments, slots)
    });
    read.inspect_err(|_| cursor.at = start)
}

fn read_value(
    cursor: &mut Cursor<'_>,
    name: &'static str,
    display_name: &'static str,
    arguments: &mut Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<(), Damage> {
    const MAX_VALUE_BYTES: usize = 64;
    if name == ADDRESS && cursor.eat(NULL_POINTER) {
        return Ok(());
    }
    let field = field_named(name.as_bytes()).map(|(field, _)| field);
    let start = cursor.at;
    cursor.at += match (field, cursor.peek(0)) {
        (Some(Field::Scalar(_)), Some(b'(')) => {
            let len =
                cursor.run_len(1, MAX_VALUE_BYTES, |byte| is_value_byte(byte) || byte == b',');
            1 + len + usize::from(cursor.peek(1 + len) == Some(b')'))
        }
        // The next record may follow the last number with no separator.
        (Some(Field::Dim(_)), _) => {
            let sign = usize::from(cursor.peek(0) == Some(b'-'));
            sign + cursor.run_len(sign, MAX_VALUE_BYTES, |byte| byte.is_ascii_digit())
        }
        _ => cursor.run_len(0, MAX_VALUE_BYTES, is_value_byte),
    };
    let value_end = cursor.openings.find_in_word(&cursor.text[start..cursor.at]);
    cursor.at = value_end.map_or(cursor.at, |len| start + len);
    let (span, text) = (start..cursor.at, &cursor.text[start..cursor.at]);
    match field {
        _ if text.is_empty() => Err(cursor.cut_short(display_name)),
        // In device pointer mode, early versions of rocBLAS log a scalar's address.
        None | Some(Field::Scalar(_)) if value::is_address(text) => {
            slots.push(Slot { span: start + 2..span.end, role: Role::Address });
            Ok(())
        }
        // Windows prints all the digits of a pointer, and no `0x`.
        None if matches!(text.len(), 8 | 16) && text.iter().all(u8::is_ascii_hexdigit) => {
            slots.push(Slot { span, role: Role::Address });
            Ok(())
        }
        None if name == ADDRESS && !matches!(text, b"0" | b"NULL") => {
            Err(Damage::bad_value("a pointer", text, "an address"))
        }
        None => Ok(()),
        // MKL's mark for a packed operand, which has no transpose.
        Some(Field::Transpose(_)) if text.eq_ignore_ascii_case(b"P") => Ok(()),
        Some(field) => {
            slots.extend(Slot::of(field, span));
            arguments.set(field, name, text)
        }
    }
}
