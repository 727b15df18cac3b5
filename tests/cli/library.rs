//! The public Rust items, checked against the command.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use gemmx::{Cell, DiagnosticKind, Error, Input, Query, Record, Rows, Transpose};

use crate::support::*;

fn as_json(cell: Option<Cell>) -> serde_json::Value {
    match cell {
        Some(Cell::Integer(number)) => (number as i64).into(),
        Some(Cell::Time(time)) => (time.as_nanos() as f64 / 1e3).into(),
        Some(Cell::Text(text)) => text.into(),
        _ => serde_json::Value::Null,
    }
}

fn parsed(jsonl: &str) -> Vec<serde_json::Value> {
    jsonl.lines().map(|row| row.parse().unwrap()).collect()
}

#[test]
fn records_and_rows_are_what_the_command_prints() -> Result<(), Error> {
    for name in
        ["exports/libraries.log", "leading-counts.log", "utf16.log", "transformer.csv", "torn.log"]
    {
        let printed = |flags: &[&str]| {
            run(gemmx(["--to=jsonl", "--columns"]).args(flags).arg(testdata(name)))
        };
        let columns = "line,TransA,M,B,options,flops,count";
        let mut records = gemmx::records(testdata(name))?;
        let cells = |record: Result<Record, Error>| -> serde_json::Value {
            let record = record.unwrap();
            columns.split(',').map(|name| (name, as_json(record.cell(name).unwrap()))).collect()
        };
        let expected = parsed(&printed(&[columns, "--all"]).out);
        assert_eq!(records.by_ref().map(cells).collect::<Vec<_>>(), expected);

        let columns = "M,N,a_type,total_flops";
        let (rows, command) = (Query::new(columns)?.run([testdata(name)])?, printed(&[columns]));
        assert_eq!(as_jsonl(&rows), parsed(&command.out));
        for damage in [records.damage(), rows.damage()] {
            assert_eq!(
                (damage.count(), damage.diagnostics().len()),
                if name == "torn.log" { (2, 2) } else { (0, 0) }
            );
            assert!(damage.diagnostics().iter().all(|it| command.err.contains(&it.to_string())));
        }
    }
    Ok(())
}

#[test]
fn a_long_log_keeps_its_line_numbers() -> Result<(), Error> {
    let scratch = Scratch::with(&[("log", &log([1, 2]).repeat(5000))]);
    let lines = gemmx::records(scratch.path("log"))?.map(|it| it.unwrap().cell("line").unwrap());
    assert!(lines.eq((1..=10_000).map(|line| Some(Cell::Integer(line)))));
    Ok(())
}

#[test]
fn what_cannot_be_read_is_an_error() -> Result<(), Error> {
    let not_found = gemmx::ErrorKind::Io(ErrorKind::NotFound);
    assert_eq!(gemmx::records("missing").unwrap_err().kind(), not_found);
    assert_eq!(Query::new("M")?.run(["missing"]).unwrap_err().kind(), not_found);
    let part = testdata("parts-v1/0.part");
    assert!(gemmx::records(&part).unwrap_err().to_string().contains("partial result"));
    assert_eq!(Query::new("M")?.run([part]).unwrap_err().to_string(), "part 1/2 is missing");
    Ok(())
}

#[test]
fn the_readers_after_a_damaged_one_are_read() -> Result<(), Error> {
    let unread_zip = Cursor::new(b"PK\x03\x04\x14\0\0\0\x08\0").chain(io::repeat(7));
    let log = line(8);
    let inputs = [Input::reader("zip", unread_zip), Input::reader("log", log.as_bytes())];
    let rows = Query::new("M")?.run(inputs)?;
    assert_eq!((rows.len(), rows.damage().count()), (1, 1));
    Ok(())
}

fn as_jsonl(rows: &Rows) -> Vec<serde_json::Value> {
    let object = |row: gemmx::Row| row.cells().map(|(name, cell)| (name, as_json(cell))).collect();
    rows.iter().map(object).collect()
}

#[test]
fn a_query_gives_what_the_same_flags_give() -> Result<(), Error> {
    let (log, results) = (testdata("transformer.log"), testdata("transformer.before.txt"));
    let columns = "shape,strideA,count,total_us";
    let query = Query::new(columns)?.sources("rocblas-bench")?.filter("K<=768")?;
    let query =
        query.filter("a_type=F16_R")?.timings([&results])?.sort("total_us")?.cover(90.0)?.top(4);
    let rows = query.threads(NonZeroUsize::new(9).unwrap()).run([&log])?;

    let flags = "--from=rocblas-bench --where=K<=768 --where=a_type=F16_R --sort=total_us --cover=90 --top=4";
    let mut command =
        gemmx(flags.split(' ').chain(["--to=jsonl", "--columns", columns, "--timings"]));
    let printed = run(command.args([results, log])).out;
    assert_eq!((as_jsonl(&rows), rows.len()), (parsed(&printed), 4));
    assert_eq!(rows.columns().join(","), "TransA,TransB,M,N,B,K,a_type,strideA,count,total_us");
    Ok(())
}

#[test]
fn directories_and_readers_are_read_in_order() -> Result<(), Error> {
    let scratch =
        Scratch::with(&[("d/r10", &line(2)), ("d/r2", &line(1)), ("d/old.csv", &csv([9]))]);
    let (directory, text) = (scratch.path("d"), log(4..40_000) + "-f gemm -m 1\n");
    let archive = zstd::encode_all(line(3).as_bytes(), 1).unwrap();
    // A slice borrows, and an `Rc` cannot change threads.
    let shared: std::rc::Rc<[u8]> = archive.into();
    let readers =
        [Input::reader("zstd", Cursor::new(shared)), Input::reader("text", text.as_bytes())];
    let rows = Query::new("M")?.run([Input::from(&directory)].into_iter().chain(readers))?;

    let said: Vec<_> =
        rows.diagnostics().iter().map(|it| (it.kind(), it.path(), it.line())).collect();
    assert_eq!(said[0], (DiagnosticKind::Skipped, Some(&*scratch.path("d/old.csv")), None));
    assert_eq!(said[1], (DiagnosticKind::Damaged, Some(Path::new("text")), Some(39_997)));
    assert_eq!(rows.damage().diagnostics()[0].reason(), "-n is missing");
    let sizes = rows.into_iter().map(|row| row.cell("m").unwrap());
    assert!(sizes.eq((1..40_000).map(|m| Some(Cell::Integer(m)))));
    assert!(gemmx::records(&directory).unwrap().map(|record| record.unwrap().m()).eq([1, 2]));
    Ok(())
}

#[test]
fn a_record_has_typed_cells() -> Result<(), Error> {
    let record =
        gemmx::records(testdata("exports/libraries.log")).unwrap().next().unwrap().unwrap();
    assert_eq!((record.m(), record.n(), record.k()), (8, 6, 4));
    assert_eq!((record.trans_a(), record.trans_b()), (Some(Transpose::C), Some(Transpose::N)));
    assert_eq!(record.a_type().as_deref(), Some("f64_c"));
    assert_eq!(record.cell("alpha")?, Some(Cell::Complex(1.0, -0.5)));
    assert_eq!(record.cell("strideA")?, None);
    assert_eq!(record.cell("B")?, record.cell("count")?);
    for name in ["nothing", "share"] {
        assert_eq!(record.cell(name).unwrap_err().kind(), gemmx::ErrorKind::UnknownName);
    }
    Ok(())
}

#[test]
fn errors_have_kinds_and_end_an_endless_reader() {
    use gemmx::ErrorKind::*;
    let query = |columns| Query::new(columns).unwrap();
    let endless = |text: &str| {
        [Input::reader("endless", Cursor::new(text.to_owned()).chain(io::repeat(b'\n')))]
    };
    let huge = format!("-f gemm -m {0} -n {0} -k {0}\n", i64::MAX);
    for (error, kind) in [
        (Query::new("shap").err(), UnknownName),
        (query("M").filter("M~1").err(), InvalidQuery),
        (query("M").cover(0.0).err(), InvalidQuery),
        (query("line").run(endless("")).err(), InvalidQuery),
        (query("M").max_rows(1).run(endless(&log(1..3))).err(), TooManyRows),
        (query("flops").run(endless(&huge)).err(), Overflow),
        (query("M").cancel_on(Arc::new(true.into())).run(endless("")).err(), Cancelled),
        (query("M").run([testdata("parts-v1/0.part")]).err(), Parts),
        (
            query("M").run([Input::reader("d", File::open("/").unwrap())]).err(),
            Io(ErrorKind::IsADirectory),
        ),
    ] {
        assert_eq!(error.map(|error| error.kind()), Some(kind));
    }
    assert_eq!(query("M").run(["missing"]).unwrap_err().path(), Some(Path::new("missing")));
}

#[test]
fn each_run_has_its_own_room_for_unknown_names() -> Result<(), Error> {
    let query = Query::new("a_type")?.filter("a_type!=t0_0")?;
    for (run, rows) in [(0, 39_999), (1, 40_000)] {
        let log: String =
            (0..40_000).map(|n| format!("-f gemm -r t{run}_{n} -m 1 -n 1 -k 1\n")).collect();
        assert_eq!(query.run([Input::reader("log", log.as_bytes())])?.len(), rows);
    }
    Ok(())
}

/// A program may rely on these bounds, so they are part of the released interface.
const _: fn() = || {
    fn shared<T: Send + Sync + 'static>() {}
    fn plain<T: Clone + Send + Sync + std::panic::UnwindSafe + 'static>() {}
    fn sent<T: Send + 'static>() {}
    _ = (shared::<Rows>, shared::<Query>, shared::<Error>, sent::<gemmx::Records>);
    _ = (plain::<gemmx::Row>, plain::<gemmx::Record>, plain::<gemmx::Damage>);
};

#[test]
fn no_reader_is_read_after_one_has_failed() -> Result<(), Error> {
    let (directory, later) = (std::fs::File::open(testdata("")).unwrap(), line(1));
    let mut later = Cursor::new(later);
    let readers = [Input::reader("first", directory), Input::reader("later", &mut later)];
    let error = Query::new("M")?.run(readers).unwrap_err();
    assert_eq!((error.path(), later.position()), (Some(Path::new("first")), 0));
    Ok(())
}
