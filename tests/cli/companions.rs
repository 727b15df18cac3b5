//! The handling of inputs and outputs that the four companion commands share with the filter.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::*;

/// Each command, with a sample that makes it print.
fn commands() -> [(&'static [&'static str], Vec<u8>); 4] {
    let sample = |name| fs::read(testdata(name)).unwrap();
    [
        (&["arguments"], sample("arguments.bin")),
        (&["kernels"], sample("attention-kernels.csv")),
        (&["efficiency", "--work", "3000"], sample("runs-shared.txt")),
        (&["tidy", "--snake-case"], sample("wide.csv")),
    ]
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_a_pipe_and_an_archive_give_the_same() {
    for (args, sample) in commands() {
        let scratch = Scratch::with(&[("in", &sample)]);
        let expected = run(scratch.gemmx(args).arg("in"));
        assert!(!expected.out.is_empty(), "{}", expected.err);
        assert_eq!(piped(args, &sample), expected);
        assert_eq!(piped(args, gzip(&sample)), expected);
        let written = run(scratch.gemmx(args).args(["in", "-q", "-o", "out"]));
        assert_eq!((written.status, written.out + &written.err), (expected.status, "".into()));
        assert_eq!(scratch.read("out"), expected.out);
    }
}

#[test]
fn bad_input_leaves_the_output_whole() {
    for (args, sample) in commands() {
        let (surplus, archive) = ([&sample[..], b"1\n"].concat(), gzip(&sample));
        let cut = &archive[..archive.len() - 4];
        let scratch = Scratch::with(&[("bad", &surplus), ("cut", &cut), ("out", &"old")]);
        for (name, said) in [
            ("bad", "error: bad: "),
            ("cut", "cut: the gzip archive is cut short"),
            ("missing", "missing: No such file"),
            (".", ".: Is a directory"),
            ("./out", "out is an input, and -o would overwrite it"),
        ] {
            run(scratch.gemmx(args).args([name, "-o", "out"])).expect(2, "", said);
            assert_eq!(scratch.read("out"), "old");
        }
    }
}

#[test]
fn a_closed_pipe_is_no_failure_but_hides_none() {
    for (args, sample) in commands() {
        let (scratch, (_, writer)) = (Scratch::with(&[("in", &sample)]), std::io::pipe().unwrap());
        // Another test's child may hold the reading end for a moment.
        while (&writer).write_all(b"\n").is_ok() {}
        let has_dead_kernels = args == ["kernels"];
        let expected = Run { status: Some(has_dead_kernels.into()), ..Run::clean("") };
        assert_eq!(run(scratch.gemmx(args).arg("in").stdout(writer)), expected);
    }
}

#[test]
fn rows_leave_while_the_input_is_still_open() {
    for (args, sample) in commands().into_iter().filter(|(args, _)| args[0] != "kernels") {
        let mut child = gemmx(args).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(&sample).unwrap();
        let expected = piped(args, &sample).out;
        assert_eq!(watch(child.stdout.take().unwrap())(&expected), expected);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn help_has_an_example_and_stands_in_for_a_keyboard() {
    for (args, _) in commands() {
        let example = format!("Examples:\n  gemmx {} ", args[0]);
        assert!(run(gemmx(args).arg("--help")).out.contains(&example));
        let (_user, keyboard) = terminal();
        finish(gemmx(args).stdin(keyboard).spawn().unwrap()).expect(2, "", &example);
    }
}

#[test]
fn no_control_code_reaches_a_terminal() {
    let scratch = Scratch::with(&[("in", &"name,pad_a\n\x1b[2J,t\n\x1b[2J,t\n")]);
    for args in [&["tidy", "--tags=a", "in"][..], &["kernels", "in"]] {
        let (user, screen) = terminal();
        run(scratch.gemmx(args).stdout(screen.try_clone().unwrap()));
        assert!(!watch(user)("\\x1b[2J").contains('\x1b'));
    }
    assert!(scratch.run(&["tidy", "--tags=a", "in"]).out.contains('\x1b'));
    piped(&["efficiency", "--work=1"], "\x1b[2J 1 1 1 1").expect(2, "", "not \"\\x1b[2J\"");
}
