//! The public Rust items, beside the command that they must agree with.

use std::io::ErrorKind;

use gemmx::Value;

use crate::support::*;

fn csv_line(columns: &str, get: impl Fn(&str) -> Option<Value>) -> String {
    let cell = |name| get(name).map_or(String::new(), |value| value.to_string());
    columns.split(',').map(cell).collect::<Vec<_>>().join(",") + "\n"
}

#[test]
fn records_and_rows_are_what_the_command_prints() {
    for name in
        ["exports/libraries.log", "leading-counts.log", "utf16.log", "transformer.csv", "torn.log"]
    {
        let printed = |flags: &[&str]| {
            run(gemmx(["--no-header", "--columns"]).args(flags).arg(testdata(name)))
        };
        let columns = "line,TransA,M,B,alpha,options,flops,count,time_us";
        let mut records = gemmx::records(testdata(name)).unwrap();
        let lines = records
            .by_ref()
            .map(|record| record.map(|record| csv_line(columns, |name| record.get(name))));
        assert_eq!(lines.collect::<Result<String, _>>().unwrap(), printed(&[columns, "--all"]).out);

        let columns = "M,N,a_type,share";
        let (rows, command) =
            (gemmx::rows([testdata(name)], columns).unwrap(), printed(&[columns]));
        assert_eq!(
            rows.iter().map(|row| csv_line(columns, |name| row.get(name))).collect::<String>(),
            command.out
        );
        for damage in [records.damage(), rows.damage()] {
            assert_eq!(
                (damage.count(), damage.messages().len()),
                if name == "torn.log" { (2, 2) } else { (0, 0) }
            );
            assert!(damage.messages().iter().all(|message| command.err.contains(message)));
        }
    }
}

#[test]
fn a_long_log_keeps_its_line_numbers() {
    let scratch = Scratch::with(&[("log", &log([1, 2]).repeat(5000))]);
    let lines = gemmx::records(scratch.path("log"))
        .unwrap()
        .map(|record| record.unwrap().get("line")?.as_integer());
    assert!(lines.eq((1..=10_000).map(Some)));
}

#[test]
fn a_value_is_only_what_it_is() {
    let record =
        gemmx::records(testdata("exports/libraries.log")).unwrap().next().unwrap().unwrap();
    let [m, alpha, beta, a_type] =
        ["m", "alpha", "beta", "a_type"].map(|name| record.get(name).unwrap());
    assert_eq!((m.as_integer(), m.as_real(), m.as_str()), (Some(8), Some(8.0), None));
    assert_eq!(
        (alpha.as_real(), beta.as_real(), a_type.as_str()),
        (None, Some(0.0), Some("f64_c"))
    );
    assert_eq!([record.get("options"), record.get("share"), record.get("nothing")], [None; 3]);
}

#[test]
fn what_cannot_be_read_is_an_error() {
    assert_eq!(gemmx::records("missing").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(gemmx::rows(["missing"], "M").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(gemmx::rows(["missing"], "M,line").unwrap_err().kind(), ErrorKind::InvalidInput);
    let part = testdata("parts-v1/0.part");
    assert!(gemmx::records(&part).unwrap_err().to_string().contains("partial result"));
    assert_eq!(gemmx::rows([part], "M").unwrap_err().to_string(), "part 1/2 is missing");
}
