//! `-o`, and writes that fail.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

fn with_old_output() -> Scratch {
    Scratch::with(&[("a.log", &log(0..1000)), ("out.csv", &"old\n")])
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!(scratch.read("out.csv"), "old\n");
    assert_eq!(scratch.names(), ["a.log", "out.csv"]);
}

#[test]
fn replaces_the_file_behind_a_link_and_keeps_its_mode() {
    let scratch = with_old_output();
    fs::set_permissions(scratch.path("out.csv"), Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "out.csv"), ("early-link", "new.csv")] {
        symlink(target, scratch.path(link)).unwrap();
        assert_eq!(scratch.run(&["a.log", "-o", link]), Run::clean(""));
        assert!(scratch.read(target) == csv(0..1000) && scratch.path(link).is_symlink());
    }
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().mode() & 0o777;
    assert_eq!([mode("out.csv"), mode("new.csv")], [0o640, mode("a.log")]);
    assert_eq!(scratch.names(), ["a.log", "early-link", "link", "new.csv", "out.csv"]);
}

#[test]
fn leaves_an_unchanged_file_alone() {
    let scratch =
        Scratch::with(&[("a.log", &line(1)), ("b.log", &line(2)), ("out.csv", &csv([1]))]);
    let out = scratch.path("out.csv");
    File::open(&out).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(scratch.run(&["a.log", "-o", "out.csv"]), Run::clean(""));
    assert_eq!(fs::metadata(&out).unwrap().mtime(), 0);
    assert_eq!(scratch.run(&["b.log", "-o", "out.csv"]), Run::clean(""));
    assert_eq!(scratch.read("out.csv"), csv([2]));
}

#[test]
fn refuses_to_overwrite_an_input_by_any_name() {
    let scratch = Scratch::with(&[("logs/a.log", &line(1))]);
    symlink("logs/a.log", scratch.path("soft")).unwrap();
    fs::hard_link(scratch.path("logs/a.log"), scratch.path("hard")).unwrap();
    for input in ["logs/a.log", "soft", "hard", "-", "logs"] {
        let stdin = File::open(scratch.path("logs/a.log")).unwrap();
        let got = run(scratch.gemmx(&[input, "-o", "./logs/a.log"]).stdin(stdin));
        got.expect(2, "", "is an input, and -o would overwrite it");
        assert_eq!(scratch.read("logs/a.log"), line(1));
    }
}

#[test]
fn an_error_leaves_the_old_file() {
    let scratch = with_old_output();
    scratch.run(&["a.log", "gone.log", "-o", "out.csv"]).expect(2, "", "gone.log");
    scratch.run(&["a.log", "--max-rows", "9", "-o", "out.csv"]).expect(2, "", "--max-rows");
    scratch.run(&["a.log", "-o", "gone/out.csv"]).expect(
        2,
        "",
        "cannot write gone/out.csv: No such",
    );
    let got = scratch.run_limited("-f 8", &["a.log", "-o", "out.csv"]);
    got.expect(2, "", "cannot write out.csv: File too large");
    assert_untouched(&scratch);
}

#[test]
fn a_failed_check_still_writes_the_file() {
    let scratch = Scratch::with(&[("a.log", &(line(1) + "-f gemm -m 1\n"))]);
    scratch.run(&["a.log", "--strict", "-o", "out.csv"]).expect(1, "", "a.log:2");
    assert_eq!(scratch.read("out.csv"), csv([1]));
}

/// Starts gemmx with the default action for `signal`, which a shell's background job would ignore.
fn spawn_interruptible(command: &mut Command, signal: Signal) -> Child {
    // SAFETY: the closure only calls `signal`, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal.as_raw(), libc::SIG_DFL);
            Ok(())
        })
    };
    command.spawn().unwrap()
}

#[track_caller]
fn assert_ended_by(signal: Signal, child: &mut Child) {
    kill_process(Pid::from_child(child), signal).unwrap();
    assert_eq!(wait_or_kill(child).signal(), Some(signal.as_raw()));
}

#[test]
fn a_signal_still_ends_a_command_that_has_replaced_a_file() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let scratch = Scratch::with(&[("a.log", &log(1..5000))]);
        let mut report = scratch.gemmx(&["report", "a.log", "--top=5000", "--html=a.html"]);
        let mut child = spawn_interruptible(&mut report, signal);
        // The text follows the page, and is too long for a pipe that is not read.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_ended_by(signal, &mut child);
        assert_eq!(scratch.names(), ["a.html", "a.log"]);
    }
}

#[test]
fn a_signal_leaves_the_old_file_and_no_other() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let scratch = with_old_output();
        let mut filter = scratch.gemmx(&["-o", "out.csv"]);
        let mut child = spawn_interruptible(filter.stdin(Stdio::piped()), signal);
        // The warning shows that the row before it has been written.
        child.stdin.as_mut().unwrap().write_all((line(1) + "-f gemm -m 1\n").as_bytes()).unwrap();
        assert!(lines_of(child.stderr.take().unwrap())().contains("<stdin>:2"));
        assert_ended_by(signal, &mut child);
        assert_untouched(&scratch);
    }
}

#[test]
fn a_fifo_and_standard_output_are_written_directly() {
    let scratch = Scratch::with(&[("a.log", &line(1)), ("all.csv", &"old\n")]);
    assert!(Command::new("mkfifo").arg(scratch.path("fifo")).status().unwrap().success());
    let child = scratch.gemmx(&["a.log", "-o", "fifo"]).spawn().unwrap();
    assert_eq!(scratch.read("fifo"), csv([1]));
    assert_eq!(finish(child), Run::clean(""));

    for name in ["-", "/dev/stdout"] {
        let appended = File::options().append(true).open(scratch.path("all.csv")).unwrap();
        assert_eq!(run(scratch.gemmx(&["a.log", "-o", name]).stdout(appended)), Run::clean(""));
    }
    assert_eq!(scratch.read("all.csv"), format!("old\n{}", csv([1]).repeat(2)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_status_2_unless_only_messages_are_lost() {
    let scratch = Scratch::with(&[("a.log", &(line(1) + "-f gemm -m 1\n"))]);
    let full = || File::options().write(true).open("/dev/full").unwrap();
    for args in [&["a.log"][..], &["a.log", "--no-header"][..]] {
        run(scratch.gemmx(args).stdout(full())).expect(
            2,
            "",
            "cannot write standard output: No space",
        );
    }
    assert_eq!(run(scratch.gemmx(&["a.log"]).stderr(full())), Run::clean(csv([1])));
}
