//! Pipes, terminals and redirected files.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::process::Stdio;

use crate::support::*;

#[test]
fn a_live_log_shows_each_new_problem_at_once() {
    for threads in ["-j1", "-j4"] {
        let mut child = gemmx([threads]).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let mut next_line = lines_of(child.stdout.take().unwrap());
        assert_eq!(next_line(), HEADER);
        let second = line(2);
        let (head, tail) = second.split_at(70);
        stdin.write_all((line(1) + head).as_bytes()).unwrap();
        assert_eq!(next_line(), row(1));
        stdin.write_all(tail.as_bytes()).unwrap();
        assert_eq!(next_line(), row(2));
        drop(stdin);
        assert_eq!(finish(child), Run::clean(""));
    }
}

#[test]
fn a_closed_output_pipe_ends_the_run_quietly_while_input_is_still_open() {
    let mut child = gemmx(["-j4"]).stdin(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; HEADER.len()]).unwrap();
    // Another test's child may hold the pipe for a moment, between its fork and its exec.
    let stdin = child.stdin.as_mut().unwrap();
    for m in 0..100 {
        _ = stdin.write_all(line(m).as_bytes());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert_eq!(finish(child), Run::clean(""));
}

#[test]
fn a_closed_output_pipe_does_not_hide_damage_from_strict() {
    let scratch = Scratch::with(&[("log", &(line(8)[..100].to_owned() + "\n" + &log(1..20_000)))]);
    let mut child = scratch.gemmx(&["log", "--strict"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; HEADER.len() + 1]).unwrap();
    finish(child).expect(1, "", "warning: log:1");
}

#[test]
fn redirected_input_is_read_from_its_offset_to_its_end() {
    for last in [5, 100_000] {
        let scratch = Scratch::with(&[("a.log", &log(1..=last))]);
        let mut file = File::open(scratch.path("a.log")).unwrap();
        file.seek(SeekFrom::Start(log(1..=2).len() as u64)).unwrap();
        let got = run(scratch.gemmx(&[]).stdin(file.try_clone().unwrap()));
        assert!(got == Run::clean(csv(3..=last)));
        assert_eq!(file.stream_position().unwrap(), file.metadata().unwrap().len());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_reports_no_size_is_read() {
    let got = run(gemmx(["/proc/self/environ"]).env_clear().env("LOG", format!("\n{}", line(7))));
    assert_eq!(got, Run::clean(csv([7])));
}

#[test]
fn a_terminal_as_the_only_input_gets_the_usage() {
    let (_user, program) = terminal();
    for args in [&[][..], &["--all", "-"][..]] {
        let got = finish(gemmx(args).stdin(program.try_clone().unwrap()).spawn().unwrap());
        assert_eq!((got.status, got.out.as_str()), (Some(2), ""));
        assert!(got.err.contains("Usage: gemmx [OPTIONS] [FILE]..."), "{}", got.err);
    }
    let got = finish(gemmx([testdata("old-batch-flag.log")]).stdin(program).spawn().unwrap());
    assert_eq!(got.status, Some(0));
}
