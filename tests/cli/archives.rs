//! Tar archives, and the archives that gemmx does not read.

use crate::support::*;

fn tar(members: &[(&str, &dyn AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let (mut header, content) = (tar::Header::new_gnu(), content.as_ref());
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, content).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn a_tar_is_read_like_a_directory() {
    let long_name = "r".repeat(150);
    let archive = tar(&[("out.csv", &csv([8])), ("a.gz", &gzip(line(8))), (&long_name, &line(16))]);
    let scratch = Scratch::with(&[("x.tar", &archive), ("x.tgz", &gzip(&archive))]);
    for name in ["x.tar", "x.tgz"] {
        let rows = format!("M,file,count\n8,{name}/a.gz,1\n16,{name}/{long_name},1\n");
        let got = scratch.run(&[name, "--columns", "M,file,count"]);
        got.expect(0, &rows, &format!("skipped {name}/out.csv: it is gemmx's own output"));
    }
    piped(&[], &archive).expect(0, &csv([8, 16]), "skipped <stdin>/out.csv");
}

#[test]
fn a_tar_of_only_tables_or_only_parts_is_read() {
    let scratch = Scratch::with(&[("a.log", &log([8, 16]))]);
    let [first, second] = ["0/2", "1/2"].map(|shard| scratch.run(&["a.log", "--shard", shard]).out);
    scratch.write("parts.tar", tar(&[("0", &first), ("1", &second)]));
    scratch.write("tables.tar", tar(&[("0.csv", &csv([8])), ("1.csv", &csv([16]))]));
    for name in ["parts.tar", "tables.tar"] {
        assert_eq!(scratch.run(&[name]), Run::clean(csv([8, 16])));
    }
}

#[test]
fn a_tar_that_is_cut_short_keeps_its_rows() {
    let archive = tar(&[("a.log", &log([8, 16]))]);
    let got = piped(&[], &archive[..512 + line(8).len()]);
    got.expect(0, &csv([8]), "<stdin>/a.log:2: the tar archive is cut short");
    assert!(got.err.contains("skipped 1 damaged record"));
}

#[test]
fn an_archive_that_is_not_read_is_named() {
    let after_text = [b"Welcome\n", &gzip(line(16))[..]].concat();
    let before_text = [gzip(line(8)), line(16).into()].concat();
    for (content, said) in [
        (
            &b"PK\x03\x04\x14\0\0\0\x08\0"[..],
            "b:1: gemmx does not read zip files; unpack this one with unzip",
        ),
        (b"7z\xbc\xaf\x27\x1c\0\x04", "b:1: gemmx does not read 7z files"),
        (b"\x04\x22\x4d\x18\x64\x40", "b:1: gemmx does not read lz4 files"),
        (&after_text, "b:2: gzip data follows other text"),
        (&before_text, "b:2: other data follows the end of the gzip archive"),
    ] {
        let scratch = Scratch::with(&[("logs/a.log", &line(8)), ("logs/b", &content)]);
        scratch.run(&["logs"]).expect(0, &csv([8]), said);
    }
}
