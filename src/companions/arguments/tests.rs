use super::fields::{FIELDS, FieldType, StructField};
use super::signature::{HEADER, TRAILER, pattern};
use super::*;

const ALL_DEFAULTS: &str =
    r#"{ function: "", name: "", category: "", known_bug_platforms: "", gpu_arch: "" }"#;

/// The preamble of a stream whose fields have these sizes.
fn preamble(sizes: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let mut bytes = HEADER.to_vec();
    for (field, size) in sizes.into_iter().enumerate() {
        bytes.resize(bytes.len().next_multiple_of(size.min(8)), 0);
        bytes.extend(pattern(field).take(size));
    }
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    [&bytes, TRAILER].concat()
}

fn sizes() -> Vec<usize> {
    FIELDS.iter().map(|field| field.range().len()).collect()
}

fn error_message(stream: &[u8]) -> String {
    ArgumentsReader::open(stream).err().unwrap().to_string()
}

/// A record with `changes` applied to the defaults.
fn record(changes: &[(&str, &[u8])]) -> ArgumentsRecord {
    let mut bytes = [0; RECORD_BYTES];
    for field in FIELDS {
        let default = match field.kind {
            FieldType::Text(_) => continue,
            FieldType::Letter(letter) => letter.into(),
            FieldType::Real(real) => real.to_bits(),
            FieldType::Signed(_, int) | FieldType::Size(int) => int as u64,
            FieldType::Unsigned(_, int) | FieldType::Named(_, int) => int,
            FieldType::Flag(flag) => flag.into(),
        };
        bytes[field.range()].copy_from_slice(&default.to_le_bytes()[..field.range().len()]);
    }
    for (name, value) in changes {
        bytes[StructField::named(name).unwrap().range()][..value.len()].copy_from_slice(value);
    }
    ArgumentsRecord::new(bytes)
}

#[test]
fn the_table_gives_rocblas_offsets() {
    assert_eq!((FIELDS.len(), RECORD_BYTES), (71, 576));
    let names = ["M", "a_type", "gpu_arch", "flush_batch_count", "transA", "use_hipblaslt"];
    let offsets = names.map(|name| StructField::named(name).unwrap().range().start);
    assert_eq!(offsets, [344, 472, 508, 528, 553, 568]);
}

#[test]
fn every_byte_of_the_preamble_but_padding_is_checked() {
    let valid = preamble(sizes());
    for at in 0..valid.len() {
        let mut stream = valid.clone();
        stream[at] ^= 0x40;
        let field = FIELDS.iter().find(|field| field.range().contains(&at.wrapping_sub(8)));
        let expected = match (at, field) {
            (..8, _) => "the header".into(),
            (584.., _) => "the trailer".into(),
            (_, Some(field)) => format!("field {} ", field.name),
            (_, None) => {
                assert!(ArgumentsReader::open(&stream[..]).is_ok(), "{at}");
                continue;
            }
        };
        let message = error_message(&stream);
        assert!(message.contains(&expected), "{at}: {message}");
    }
}

#[test]
fn truncation_is_reported_except_between_records() {
    let stream = [preamble(sizes()), vec![0; 2 * RECORD_BYTES]].concat();
    for len in 0..=stream.len() {
        let count = ArgumentsReader::open(&stream[..len]).and_then(|mut records| {
            while records.next_record()?.is_some() {}
            Ok(records.count)
        });
        let whole = [(0, 0), (592, 0), (1168, 1), (1744, 2)].into_iter().find(|end| end.0 == len);
        assert_eq!(count.ok(), whole.map(|(_, count)| count), "{len}");
    }
}

#[test]
fn another_layout_is_refused_at_its_first_difference() {
    assert!(error_message(&preamble(sizes().into_iter().take(70))).contains("field cleanup"));
    assert!(error_message(&preamble(sizes().into_iter().chain([64]))).contains("trailer"));
}

#[test]
fn defaults_are_omitted_but_strings_never() {
    assert_eq!(record(&[]).to_string(), ALL_DEFAULTS);
    assert_eq!(record(&[("beta", &(-0.0_f64).to_le_bytes())]).to_string(), ALL_DEFAULTS);
}

#[test]
fn each_kind_is_printed_in_its_own_way() {
    let cases: &[(&str, &[u8], &str)] = &[
        ("name", b"a\"b\\c\x1b\xff\0d", r#""a\"b\\c\x1b\xff""#),
        ("transA", b"'", r"'\''"),
        ("transA", b"\0", "''"),
        ("timing", b"\xff", "-1"),
        ("devices", b"\xff", "255"),
        ("flush_memory_size", &[0xff; 8], "18446744073709551615"),
        ("HMM", b"\x02", "true"),
        ("flags", b"\x06", "invalid"),
        ("c_type", &[162], "i_r32"),
    ];
    for &(name, bytes, value) in cases {
        let printed = record(&[(name, bytes)]).to_string().replace(" }", ",");
        assert!(printed.contains(&format!(" {name}: {value},")), "{printed}");
    }
}

#[test]
fn a_full_text_does_not_run_into_the_next_field() {
    let printed = record(&[("gpu_arch", b"1100"), ("api", b"\x01")]).to_string();
    assert!(printed.ends_with("gpu_arch: \"1100\", api: 1 }"), "{printed}");
}

#[test]
fn reals_are_formatted_as_in_c() {
    for (value, text) in [
        (0.0, "0.0"),
        (-0.0, "-0.0"),
        (200.0, "200.0"),
        (0.1, "0.10000000000000001"),
        (-2.25, "-2.25"),
        (1e-4, "0.0001"),
        (1e-5, "1.0000000000000001e-05"),
        (1e16, "10000000000000000.0"),
        (1e17, "1e+17"),
        (5e-324, "4.9406564584124654e-324"),
        (f64::NAN, ".nan"),
        (f64::INFINITY, ".inf"),
        (f64::NEG_INFINITY, "-.inf"),
    ] {
        assert_eq!(record::real(value), text);
    }
}

#[test]
fn a_scan_fills_marked_sizes_only() {
    let (mark, scan) = ((-999_i64).to_le_bytes(), 40_i64.to_le_bytes());
    let printed = record(&[("M", &mark), ("iters", &mark[..4]), ("scan", &scan)]).to_string();
    assert!(printed.contains("M: 40, scan: 40, iters: -999,"), "{printed}");
    assert!(record(&[("M", &mark)]).to_string().contains("M: -999,"));
}

#[test]
fn gpu_arch_is_a_prefix_with_wildcards() {
    for (pattern, device, matches) in [
        ("", "942", true),
        ("90", "90a:xnack-", true),
        ("90a?", "90a", true),
        ("9?2", "942", true),
        ("1100", "110", false),
        ("90a", "908", false),
    ] {
        let record = record(&[("gpu_arch", pattern.as_bytes())]);
        assert_eq!(record.is_for(device), matches, "{pattern} {device}");
    }
}
