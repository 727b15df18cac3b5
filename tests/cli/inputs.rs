//! Archives, encodings, directories, and files that change while they are read.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use flate2::write::GzEncoder;

use crate::support::*;

#[test]
fn archives_are_known_by_their_bytes_in_files_and_pipes() {
    let archive = [gzip(log(1..3)), gzip(log(2..5))].concat();
    let zstd = zstd::encode_all(line(5).as_bytes(), 1).unwrap();
    let scratch = Scratch::with(&[("a.log", &archive), ("b.gz", &zstd), ("c.gz", &line(6))]);
    assert_eq!(scratch.run(&["a.log", "b.gz", "c.gz"]), Run::clean(csv(1..7)));
    assert_eq!(piped(&[], archive), Run::clean(csv(1..5)));
}

#[test]
fn a_cut_archive_is_damage_and_a_corrupt_one_an_error() {
    let archive = gzip(log(1..4));
    let mut corrupt = archive.clone();
    corrupt[archive.len() - 8] ^= 1;
    let cut = &archive[..archive.len() - 8];
    let scratch = Scratch::with(&[("cut.gz", &cut), ("corrupt.gz", &corrupt), ("b", &line(9))]);
    let said = "warning: cut.gz:4: the gzip archive is cut short";
    scratch.run(&["cut.gz", "b"]).expect(0, &csv([1, 2, 3, 9]), said);
    scratch.run(&["cut.gz", "--strict"]).expect(1, &csv(1..4), said);

    let got = scratch.run(&["corrupt.gz", "b"]);
    assert_eq!(got.status, Some(2));
    assert!(
        got.out.ends_with(&row(9))
            && got.err.contains("error: corrupt.gz: the gzip archive is corrupt")
    );
}

#[test]
fn a_live_archive_shows_what_has_been_flushed() {
    let mut child = gemmx(["--no-header"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut next_line = lines_of(child.stdout.take().unwrap());
    let mut encoder = GzEncoder::new(child.stdin.take().unwrap(), flate2::Compression::fast());
    for m in 1..3 {
        encoder.write_all(line(m).as_bytes()).and_then(|()| encoder.flush()).unwrap();
        assert_eq!(next_line(), row(m));
    }
    encoder.finish().unwrap();
    assert_eq!(finish(child), Run::clean(""));
}

#[test]
fn utf16_from_a_windows_shell() {
    assert_eq!(run(&mut gemmx([testdata("utf16.log")])), Run::clean(csv([16])));
}

#[test]
fn a_directory_is_read_in_natural_order_and_each_file_once() {
    let scratch = Scratch::with(&[
        ("logs/rank10.log", &line(4)),
        ("logs/rank2.log", &line(1)),
        ("logs/rank3/b.gz", &gzip(line(3))),
        ("logs/rank3/a.log", &line(2)),
        ("elsewhere/x.log", &line(5)),
    ]);
    for (target, link) in
        [("..", "rank3/loop"), ("rank2.log", "zlatest"), ("../elsewhere", "shared")]
    {
        symlink(target, scratch.path("logs").join(link)).unwrap();
    }
    assert_eq!(scratch.run(&["--all", "logs"]), Run::clean(csv(1..6)));
}

#[test]
fn a_directory_walk_reports_what_it_cannot_read() {
    let scratch = Scratch::with(&[("logs/b.log", &line(1))]);
    let _socket = std::os::unix::net::UnixListener::bind(scratch.path("logs/a.sock")).unwrap();
    scratch.run(&["logs"]).expect(
        0,
        &csv([1]),
        "note: skipped logs/a.sock: it is not a regular file",
    );
    symlink("nowhere", scratch.path("logs/a.log")).unwrap();
    scratch.run(&["logs"]).expect(2, &csv([1]), "error: logs/a.log: No such file");
}

#[test]
fn a_directory_walk_skips_the_file_being_written() {
    let scratch = Scratch::with(&[("logs/a.log", &line(1))]);
    let note = "note: skipped logs/out.csv: it is the file being written";
    let out = File::create(scratch.path("logs/out.csv")).unwrap();
    run(scratch.gemmx(&["logs"]).stdout(out)).expect(0, "", note);
    assert_eq!(scratch.read("logs/out.csv"), csv([1]));
    scratch.run(&["logs", "--no-header", "-o", "logs/out.csv"]).expect(0, "", note);
    assert_eq!(scratch.read("logs/out.csv"), row(1));
}

#[test]
fn ten_thousand_files_need_few_descriptors() {
    let scratch = Scratch::with(&[]);
    (0..10_000).for_each(|m| scratch.write(&format!("d/{}/rank{m}.log", m / 100), line(m)));
    assert!(scratch.run_limited("-n 24", &["-j8", "d"]) == Run::clean(csv(0..10_000)));
}

/// Runs gemmx on a long log and one more, and calls `change` once it has begun to print the first.
/// gemmx blocks near the start of that log until then, because its output is not being read.
fn while_reading(flag: &str, change: impl FnOnce(File)) -> Run {
    let scratch = Scratch::with(&[("a.log", &line(1).repeat(400_000)), ("b.log", &line(2))]);
    let mut child = scratch.gemmx(&["-j2", "--all", flag, "a.log", "b.log"]).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut vec![0; csv([1]).len()]).unwrap();
    change(fs::OpenOptions::new().append(true).open(scratch.path("a.log")).unwrap());
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_file_that_is_truncated_is_one_error() {
    for flag in ["--no-mmap", "--strict"] {
        let got = while_reading(flag, |file| file.set_len(100).unwrap());
        assert_eq!(got.status, Some(2));
        assert_eq!(
            got.err.matches("error: a.log: the file was truncated").count(),
            1,
            "{}",
            got.err
        );
        assert!(got.out.replace(&row(1), "") == row(2));
    }
}

#[test]
fn a_file_that_grows_is_read_as_it_was() {
    for flag in ["--no-mmap", "--strict"] {
        let got =
            while_reading(flag, |mut file| file.write_all(&line(3).as_bytes()[..90]).unwrap());
        assert!(got == Run::clean(row(1).repeat(399_999) + &row(2)), "{}", got.err);
    }
}
