//! Stated limits, and the memory that endless lines take.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

#[test]
fn max_rows_stops_the_run_after_that_many() {
    let input = log([1, 2, 1, 3, 2]);
    assert_eq!(piped(&["--max-rows", "3"], &input), Run::clean(csv(1..4)));
    piped(&["--max-rows", "2"], &input).expect(2, &csv(1..3), "limit of 2 rows; raise --max-rows");
    assert_eq!(piped(&["--max-rows", "2", "--all"], &input), Run::clean(csv([1, 2, 1, 3, 2])));
}

#[test]
fn a_whole_log_on_one_line_is_read() {
    let scratch = Scratch::with(&[("a.log", &log(0..80_000).replace('\n', ""))]);
    for flag in ["-j2", "--no-mmap"] {
        assert!(scratch.run(&[flag, "a.log"]) == Run::clean(csv(0..80_000)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_passes_in_bounded_memory() {
    let mut child = gemmx(["-j2", "--no-header"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut next_line = lines_of(child.stdout.take().unwrap());
    let mut stdin = child.stdin.take().unwrap();
    for byte in [b'x', 0] {
        let megabyte = vec![byte; 1 << 20];
        (0..80).for_each(|_| stdin.write_all(&megabyte).unwrap());
    }
    stdin.write_all(line(7).as_bytes()).unwrap();
    assert_eq!(next_line(), row(7));

    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    assert!(peak.unwrap().trim().parse::<u64>().unwrap() < 64 << 10, "{peak:?}");
    drop(stdin);
    assert_eq!(finish(child), Run::clean(""));
}
