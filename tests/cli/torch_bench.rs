//! Runs the script of `--to torch-bench` on the CPU.

use crate::support::*;

fn scratch_with_script(log: &str) -> Scratch {
    let scratch = Scratch::with(&[("log", &log)]);
    assert_eq!(scratch.run(&["log", "--to", "torch-bench", "-o", "bench.py"]).status, Some(0));
    scratch
}

fn call(options: &str) -> String {
    format!("hipblaslt-bench -m 24 -n 16 -k 8 -r f32_r {options}\n")
}

#[test]
fn the_script_times_what_it_can_and_names_the_rest() {
    let Some(mut python) = python_with("torch") else { return };
    let too_large = "hipblaslt-bench -m 4000000 -n 4000000 -k 8 -r f32_r\n";
    let log = [
        &call("--lda 24 --bias_vector --activation_type relu"),
        too_large,
        &call("--transA T --lda 8 --beta 1"),
        &line(8),
    ]
    .concat();
    let scratch = scratch_with_script(&log);
    let timed = run(python
        .args(["bench.py", "--device", "cpu", "--rounds", "1"])
        .current_dir(scratch.path("")));
    assert!(
        timed
            .err
            .contains("skipped NN M=4000000 N=4000000 B=1 K=8 f32_r: its 59,604.9 GiB do not fit"),
        "{timed:?}"
    );
    assert!(
        timed.status == Some(0) && timed.err.ends_with("timed 3 of 4 problems on cpu\n"),
        "{timed:?}"
    );

    scratch.write("results.csv", timed.out);
    let joined = scratch.run(&["log", "--timings", "results.csv", "--columns", "shape,time_us"]);
    assert!(joined.err.contains("--timings: of 4 rows, 1 left without a time\n"), "{}", joined.err);
    let is_timed = |row: &Row| row["time_us"].parse::<f64>().is_ok_and(|time| time > 0.0);
    assert_eq!(
        rows_of(&joined.out).iter().map(is_timed).collect::<Vec<_>>(),
        [true, false, true, true]
    );
}

#[test]
fn the_script_runs_each_problem_as_it_was_laid_out() {
    let Some(mut python) = python_with("torch") else { return };
    let log = [
        call("--lda 30 --ldb 9 --ldc 40 --ldd 40"),
        call("--transA T --transB T --lda 10 --ldb 17 --bias_vector"),
        call("--transA C -r f32_c --alpha 2 --alphai -1 --beta 1"),
        call(
            "--transA T --batch_count 3 --lda 24 --stride_a 8 --stride_b 0 --stride_c 400 --stride_d 400",
        ),
    ];
    let check = "import bench, torch
for line in bench.PROBLEMS.splitlines():
    problem = dict(zip(bench.COLUMNS, line.split(',')))
    x, w, out = (bench.layout_of(problem, it, torch.device('cpu')).copies(2, 'cpu')[1] for it in 'BAD')
    expected = bench.scalar(problem['alpha']) * (x @ w) + float(problem['beta']) * out + ('bias' in line)
    bench.call_of(problem, x, w, out)()
    print(x.stride(), w.stride(), out.stride(), w.is_conj(), torch.allclose(out, expected, atol=1e-5))";
    let scratch = scratch_with_script(&log.concat());
    let strides = "(9, 1) (30, 1) (40, 1) False True\n(1, 17) (1, 10) (24, 1) False True\n\
        (8, 1) (1, 8) (24, 1) True True\n(0, 8, 1) (8, 1, 24) (400, 24, 1) False True\n";
    assert_eq!(run(python.args(["-c", check]).current_dir(scratch.path(""))), Run::clean(strides));
}

#[test]
fn the_script_goes_on_after_a_crash() {
    let Some(mut python) = python_with("torch") else { return };
    let scratch = scratch_with_script(&log([8, 9, 10]));
    let crashing = "import bench, os, sys
timer = bench.microseconds
bench.microseconds = lambda problem, *rest: os.kill(os.getpid(), 9) if problem['M'] == '9' else timer(problem, *rest)
sys.exit(bench.main())";
    let got = run(python
        .args(["-c", crashing, "--device", "cpu", "--rounds", "1"])
        .current_dir(scratch.path("")));
    assert!(
        got.err
            .starts_with("skipped NN M=9 N=24 B=1 K=32 f32_r: its process died with status -9\n"),
        "{got:?}"
    );
    assert_eq!(rows_of(&got.out).iter().map(|row| &row["M"][..]).collect::<Vec<_>>(), ["8", "10"]);
}
