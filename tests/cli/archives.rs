//! Tar archives, and the archives that gemmx does not read.

use crate::support::*;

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
fn a_tar_that_lacks_its_end_or_has_text_after_it_gets_a_warning() {
    let archive = tar(&[("a.log", &log([8, 16]))]);
    let without_end = &archive[..archive.len() - 1024];
    piped(&["--strict"], without_end).expect(1, &csv([8, 16]), "the tar archive is cut short");
    let with_text = [&archive[..], b"tar: done\n"].concat();
    piped(&[], with_text).expect(0, &csv([8, 16]), "other data follows the end of the tar archive");
    assert_eq!(piped(&[], archive.repeat(2)), Run::clean(csv([8, 16])));
}

#[test]
fn a_link_that_leads_out_of_a_tar_gets_a_warning() {
    let with_link = |target| {
        let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        archive.append_link(&mut header, "logs/link", target).unwrap();
        piped(&[], [archive.get_ref(), &tar(&[("logs/a.log", &line(8))])[..]].concat())
    };
    assert_eq!(with_link("a.log"), Run::clean(csv([8])));
    for target in ["/scratch/b.log", "../../b.log"] {
        with_link(target).expect(0, &csv([8]), "warning: <stdin>/logs/link");
    }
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
