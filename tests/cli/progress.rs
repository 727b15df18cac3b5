//! The progress bar, on a terminal that rows and warnings share with it.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

/// The lines that remain on a screen that `sent` was written to.
fn screen(sent: &str) -> Vec<&str> {
    const CLEAR_LINE: &str = "\r\x1b[2K";
    sent.split("\r\n").filter_map(|line| line.rsplit(CLEAR_LINE).next()).collect()
}

#[test]
fn the_bar_comes_and_goes_without_a_trace() {
    let (user, program) = terminal();
    let mut child = gemmx(["--no-header"])
        .env("TERM", "xterm")
        .stdin(Stdio::piped())
        .stdout(program.try_clone().unwrap())
        .stderr(program)
        .spawn()
        .unwrap();
    let (mut stdin, mut until, mut sent) =
        (child.stdin.take().unwrap(), watch(user), String::new());
    for input in [line(1), "-f gemm -m 1 -n 2\n".into(), line(2)] {
        stdin.write_all(input.as_bytes()).unwrap();
        sent += &(until("\n") + &until("B/s"));
    }
    drop(stdin);
    sent += &until("record\r\n");
    assert_eq!(finish(child), Run::clean(""));

    let (first, second) = (row(1), row(2));
    let warnings = ["<stdin>:2: -k is missing", "skipped 1 damaged record"];
    let [damage, total] = warnings.map(|warning| format!("gemmx: warning: {warning}"));
    let expected = [first.trim_end(), &damage, second.trim_end(), &total, ""];
    assert_eq!(screen(&sent), expected);
}

#[test]
fn there_is_no_bar_when_quiet_or_off_a_terminal() {
    let (mut user, program) = terminal();
    let children = [(&["-q"][..], program.into()), (&[], Stdio::piped())].map(|(args, stderr)| {
        gemmx(args).env("TERM", "xterm").stdin(Stdio::piped()).stderr(stderr).spawn().unwrap()
    });
    std::thread::sleep(Duration::from_secs(1));
    for mut child in children {
        child.stdin.take().unwrap().write_all(line(1).as_bytes()).unwrap();
        assert_eq!(finish(child), Run::clean(csv([1])));
    }
    // Linux reports the end of a terminal as an error.
    assert_eq!(user.read(&mut [0]).unwrap_or(0), 0);
}
