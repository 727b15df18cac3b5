//! Parts and tables that released versions wrote must open whole. Never rewrite these files.

use std::fs;

use crate::support::*;

#[track_caller]
fn assert_opens(folder: &str, columns: &str, inputs: &[&str], expected: &str) {
    let got = run(gemmx(["-q", "--columns", columns]).args(inputs).current_dir(testdata(folder)));
    assert_eq!(got, Run::clean(fs::read_to_string(testdata(folder).join(expected)).unwrap()));
}

#[test]
fn parts_of_format_version_1_merge() {
    assert_opens("parts-v1", "full,count,time_us,total_us", &["1.part", "0.part"], "merged.csv");
    assert_opens(
        "stored-0.1.0",
        "full,count,time_us",
        &["2.part", "0.part", "1.part"],
        "table.csv",
    );
    run(&mut gemmx([testdata("parts-v1"), "--top=0".into()])).expect(0, HEADER, "torn.log: byte ");
}

#[test]
fn parts_of_format_version_2_merge() {
    let columns = "full,kernel,count,time_us,total_us";
    assert_opens("parts-v2", columns, &["1.part", "0.part"], "merged.csv");
    let merged = run(&mut gemmx([testdata("parts-v2"), "--top=0".into()]));
    merged.expect(0, HEADER, "no size for 12 GEMM kernels with 41.1 µs");
}

#[test]
fn the_exports_of_earlier_releases_are_skipped_beside_a_log() {
    let [commands, yaml] = ["sh", "yaml"]
        .map(|kind| fs::read(testdata(&format!("stored-0.1.0/export.{kind}"))).unwrap());
    let scratch =
        Scratch::with(&[("logs/app", &line(8)), ("logs/a.sh", &commands), ("logs/a.yaml", &yaml)]);
    scratch.run(&["logs"]).expect(0, &csv([8]), "it is gemmx's own output");
}

#[test]
fn tables_read_back_as_they_were_written() {
    assert_opens("stored-0.1.0", "full,count,time_us", &["table.csv"], "table.csv");
    assert_opens("stored-0.1.0", "full,count,time_us", &["table.tsv"], "table.csv");
    assert_opens("stored-0.1.0", "classic", &["classic.csv"], "classic.csv");
}
