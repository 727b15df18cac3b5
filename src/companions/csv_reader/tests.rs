use super::lines::MAX_ROW_BYTES;
use super::*;
use crate::text::write_csv_row;

/// The header and the rows.
fn read(text: impl Read) -> Result<Vec<Vec<Vec<u8>>>, InputError> {
    let mut reader = CsvReader::open(text)?;
    let mut rows = vec![reader.header.names.clone()];
    while let Some((row, _)) = reader.next_row()? {
        rows.push((0..rows[0].len()).map(|column| row.cell(column).into()).collect());
    }
    Ok(rows)
}

fn error_message(text: &str) -> String {
    read(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let plain = read(&b"a,b\n1,2\n3,4\n"[..]).unwrap();
    assert_eq!(plain, [[b"a", b"b"], [b"1", b"2"], [b"3", b"4"]]);
    for text in [
        "a,b\r\n1,2\r\n3,4",
        "a,b\r1,2\r3,4\r",
        "\u{feff}\"a\";\"b\"\n\"1\";2\n3;\"4\"\n",
        "\n\n a \t b \n1\t2\n\t\n   \n3\t4\n",
        ";;\na;b;\n1;2;\n3;4\n;;\n",
        "sep=|\r\na|b\n1|2\n3|4\n",
        "a, \"b\"\n1, \"2\" \n\u{feff}a,b\n3,4\n",
    ] {
        assert_eq!(read(text.as_bytes()).unwrap(), plain, "{text:?}");
    }
}

#[test]
fn a_separator_in_quotes_does_not_count() {
    let rows = read(&b"\"a,b,c\";d\n1,5;2\n"[..]).unwrap();
    assert_eq!(rows, [[&b"a,b,c"[..], b"d"], [b"1,5", b"2"]]);
}

#[test]
fn an_error_names_its_line() {
    for (text, message) in [
        ("", "the table is empty"),
        (
            "a,b\r\n\r\n\"x\ny\",2\n1\n",
            "line 5: the row ends at column 1, and the header on line 1",
        ),
        ("a,b\r1,2,3\r", "line 2: the row ends at column 3"),
        ("Results\na,b\n", "remove any title"),
        ("a,b\n1,\"2\n3,4\n", "line 2: column 2 opens a quote that is never closed"),
        ("a,b\n\"1,2\n\"3\",4\n", "line 2: column 1 has text after its closing quote"),
        ("PK\x03\x04", "save the table as CSV"),
    ] {
        assert!(error_message(text).contains(message), "{text:?}: {}", error_message(text));
    }
}

#[test]
fn an_endless_row_is_refused() {
    let error = read(std::io::repeat(0)).unwrap_err();
    assert_eq!(error.to_string(), "line 1: the line is over 16 MiB");
    let lines = format!("{}\n", "x".repeat(1023)).repeat(MAX_ROW_BYTES / 1024 + 1);
    assert!(error_message(&format!("a\n\"{lines}\"\n")).contains("never closed"));
}

#[test]
fn what_is_written_reads_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut cell = || -> Vec<u8> {
            (0..random.usize(..5)).map(|_| *random.choice(b"x,;\t\"\r\n \xff").unwrap()).collect()
        };
        let header = ["a", "b", "c"].map(Vec::from).to_vec();
        let table = [header, vec![cell(), b"1".into(), cell()], vec![cell(), cell(), b"2".into()]];
        let mut text = Vec::new();
        table.iter().for_each(|row| write_csv_row(row, &mut text));
        assert_eq!(read(&text[..]).unwrap(), table, "{}", text.escape_ascii());
    }
}
