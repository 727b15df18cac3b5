//! Stated limits, and the memory that endless lines take.

use std::io::{BufWriter, Write};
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
fn max_rows_bounds_the_timings_but_not_what_merges_in_a_row() {
    let alphas: String =
        (2..9).map(|alpha| line(8).replace("--alpha 1", &format!("--alpha {alpha}"))).collect();
    let times: String =
        (1..9).fold("M,N,K,time_us\n".into(), |csv, m| csv + &format!("{m},24,32,5\n"));
    let scratch = Scratch::with(&[("a.log", &alphas), ("t.csv", &times)]);
    let run = |flag| scratch.run(&["a.log", "--max-rows=5", "--columns=count,total_us", flag]);
    run("--gpu=h100").expect(0, "count,total_us\n7,24.507\n", "is an estimate");
    run("--timings=t.csv").expect(2, "", "limit of 5 rows");
}

#[cfg(target_os = "linux")]
#[test]
fn little_address_space_gives_fewer_threads_or_a_message() {
    let scratch = Scratch::with(&[("a.log", &log(1..40_000))]);
    let limited = |mebibytes: u32| {
        scratch.run_limited(&format!("-v {}", mebibytes << 10), &["-j64", "a.log"])
    };
    for got in (20..100).step_by(4).map(limited) {
        let has_message = got.status == Some(2) && got.err.starts_with("gemmx: error: ");
        assert!(
            has_message || got.status == Some(127) || got == Run::clean(csv(1..40_000)),
            "{}",
            got.err
        );
    }
    assert!(limited(500) == Run::clean(csv(1..40_000)));
}

#[test]
fn non_blocking_pipes_are_waited_for() {
    use rustix::fs::{OFlags, fcntl_setfl};

    let ((input, mut writer), (reader, output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    fcntl_setfl(&input, OFlags::NONBLOCK)
        .and_then(|()| fcntl_setfl(&output, OFlags::NONBLOCK))
        .unwrap();
    let child = gemmx(["-j2"]).stdin(input).stdout(output).spawn().unwrap();
    // The input is empty at first, and the rows are more than the output holds.
    std::thread::sleep(std::time::Duration::from_millis(100));
    let writing = std::thread::spawn(move || writer.write_all(log(1..9000).as_bytes()).unwrap());
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert!(std::io::read_to_string(reader).unwrap() == csv(1..9000));
    writing.join().unwrap();
    assert_eq!(finish(child), Run::clean(""));
}

#[test]
fn a_whole_log_on_one_line_is_read() {
    let scratch = Scratch::with(&[("a.log", &log(0..80_000).replace('\n', ""))]);
    for flag in ["-j2", "--no-mmap"] {
        assert!(scratch.run(&[flag, "a.log"]) == Run::clean(csv(0..80_000)));
    }
}

/// Pipes `input` through gemmx, and checks its peak memory once the row of `line(7)` shows that it
/// has read everything. Returns what it printed before that row, and its messages.
#[cfg(target_os = "linux")]
fn in_bounded_memory(input: impl Iterator<Item = Vec<u8>>) -> (String, String) {
    let mut child = gemmx(["-j2", "--no-header"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut until = watch(child.stdout.take().unwrap());
    let mut stdin = BufWriter::new(child.stdin.take().unwrap());
    input.chain([line(7).into()]).for_each(|text| stdin.write_all(&text).unwrap());
    stdin.flush().unwrap();
    let rows = until(&row(7)).replace(&row(7), "");

    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    assert!(peak.unwrap().trim().parse::<u64>().unwrap() < 64 << 10, "{peak:?}");
    drop(stdin);
    (rows, finish(child).err)
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_passes_in_bounded_memory() {
    let megabytes = [b'x', 0].into_iter().flat_map(|byte| vec![vec![byte; 1 << 20]; 80]);
    let (rows, messages) = in_bounded_memory(megabytes);
    assert!(rows.is_empty() && messages.contains("<stdin>:1: a run of NUL bytes"), "{messages}");
}

#[cfg(target_os = "linux")]
#[test]
fn ever_new_options_and_names_pass_in_bounded_memory() {
    for (option, said) in [
        ("--flags ", "read 500001"),
        ("--flags x", "<stdin>:500001: the input has passed the limit of 65000 unknown names"),
    ] {
        let lines =
            (0..=500_000).map(|n| format!("-f gemm_ex -m 8 -n 8 -k 8 {option}{n}\n").into());
        let (rows, messages) = in_bounded_memory(lines);
        assert_eq!(rows, "N,N,gemm_ex,8,8,1,8,,,,,f32_r,1,1,1,1\n");
        assert!(messages.contains(said), "{messages}");
    }
}
