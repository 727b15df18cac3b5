use std::fs;
use std::process::Command;

use crate::support::*;

const COLUMNS: &str = "TransA,TransB,M,N,B,K,a_type,count,total_flops,kernel,padding_waste\n";
const GEMM_HEADER: &str =
    "name,dtype,layout,tile_m,tile_n,tile_k,vec_a,vec_b,vec_c,pad_m,pad_n,pad_k\n";

/// A row-major problem: its type, layout, M, N and K.
type Problem = (&'static str, &'static str, [u64; 3]);

/// The first kernel of `kernels.csv` that takes each problem.
const CASES: [(Problem, &str); 13] = [
    (("fp16", "rcr", [4096, 4096, 4096]), "h_256x256"),
    (("fp16", "rcr", [384, 4096, 4096]), "h_128x128"),
    (("fp16", "rcr", [100, 4096, 4096]), "h_128x128_pm"),
    (("fp16", "rcr", [512, 1000, 4096]), "h_128x128_pmnk"),
    (("fp16", "rcr", [512, 1002, 770]), "h_32x64_v2"),
    (("fp16", "rcr", [7, 50257, 768]), "h_16x16_v1"),
    (("bf16", "rcr", [8192, 28672, 4096]), "b_256x224"),
    (("bf16", "rcr", [8, 4096, 4096]), "b_16x128_pm"),
    (("bf16", "rcr", [1, 18992, 5120]), "b_64x64_pmnk"),
    (("bf16", "rcr", [512, 50257, 768]), ""),
    (("bf16", "rrr", [4000, 1280, 5120]), "b_128x128_rrr_pmnk"),
    (("bf16", "crr", [4096, 4096, 4096]), ""),
    (("fp8", "rcr", [256, 5120, 2880]), "q_128x128_pmnk"),
];

/// The column-major call that a library logs for a problem.
fn logged(&(dtype, layout, [m, n, k]): &Problem) -> String {
    let (a, b) = match layout {
        "rrr" => ('N', 'N'),
        "rcr" => ('T', 'N'),
        "crr" => ('N', 'T'),
        _ => ('T', 'T'),
    };
    let dtype = dtype.replace("fp", "f");
    format!(
        "./rocblas-bench -f gemm -r {dtype}_r --transposeA {a} --transposeB {b} -m {n} -n {m} \
         -k {k} --alpha 1 --lda 99999 --ldb 99999 --beta 0 --ldc 99999\n"
    )
}

fn with_sample(log: &str) -> Scratch {
    Scratch::with(&[("table", &fs::read(testdata("kernels.csv")).unwrap()), ("log", &log)])
}

fn kernels_of(run: &Run) -> Vec<&str> {
    run.out.lines().skip(1).map(|row| row.rsplit(',').nth(1).unwrap()).collect()
}

#[test]
fn kernels_that_can_never_run_fail_the_check() {
    let findings = "line 4 (fwd_64_d8) is unreachable: hidden by line 3 (fwd_64_s)\n\
                    line 6 (fwd_128_again) is a duplicate of line 5 (fwd_128)\n";
    let check = |name| run(gemmx(["kernels"]).arg(testdata(name)));
    check("attention-kernels.csv").expect(1, findings, "2 of 6 kernels can never run");
    check("kernels.csv").expect(0, "", "0 of 15 kernels");
}

#[test]
fn each_problem_gets_the_first_kernel_that_takes_it() {
    let log: String = CASES.iter().map(|(problem, _)| logged(problem)).collect();
    let got = with_sample(&log).run(&["kernels", "table", "log"]);
    assert_eq!((got.status, kernels_of(&got)), (Some(0), CASES.map(|(_, kernel)| kernel).into()));
    let idle = "kernels that serve nothing: h_256x128, b_128x128, b_128x256_rrr, q_256x256\n";
    assert!(got.err.contains(idle), "{}", got.err);
}

#[test]
fn waste_and_the_unserved_share_are_percentages() {
    let [padded, unserved] = [("fp16", "rcr", [96, 64, 64]), ("fp32", "rcr", [64, 64, 64])];
    let rows = "T,N,64,96,1,64,f16_r,2,1572864,h_128x128_pmnk,62.5\n\
                T,N,64,64,1,64,f32_r,1,524288,,\n\
                T,N,64,0,1,64,f16_r,1,0,,\n";
    let log = [padded, unserved, padded, ("fp16", "rcr", [0, 64, 64])].map(|gemm| logged(&gemm));
    let got = with_sample(&log.concat()).run(&["kernels", "table", "log"]);
    got.expect(0, &[COLUMNS, rows].concat(), "no kernel serves 2 of 3 problems, with 25% of the");
}

#[test]
fn with_logs_the_findings_are_errors() {
    let table = format!("{GEMM_HEADER}{}", "=a,f16_r,rcr,8,8,8,1,1,1,t,t,t\n".repeat(2));
    let scratch = Scratch::with(&[("table", &table), ("log", &logged(&("fp16", "rcr", [8; 3])))]);
    let rows = format!("{COLUMNS}T,N,8,8,1,8,f16_r,1,1024,'=a,0\n");
    let said = "table: line 3 (=a) is a duplicate of line 2 (=a)";
    scratch.run(&["kernels", "-q", "table", "log"]).expect(1, &rows, said);
}

#[test]
fn logs_and_dispatch_need_a_gemm_table() {
    let scratch = Scratch::with(&[("table", &GEMM_HEADER.replace(",vec_b", "")), ("log", &"")]);
    for flag in ["log", "--dispatch=out"] {
        scratch.run(&["kernels", "table", flag]).expect(2, "", "no GEMM table: it lacks vec_b\n");
    }
    assert_eq!(scratch.names(), ["log", "table"]);
}

#[test]
fn a_column_that_no_call_has_is_pointed_out() {
    let row = |arch| format!("{arch},a,fp16,rcr,8,8,8,1,1,1,t,t,t\n");
    let table = format!("arch,{GEMM_HEADER}{}{}", row("gfx90a"), row("gfx942"));
    let got = Scratch::with(&[("table", &table)]).run(&["kernels", "table", "--dispatch=out"]);
    got.expect(0, "", "the kernels differ in \"arch\", which plays no part");
}

#[test]
fn dispatch_is_written_only_when_it_changes() {
    let scratch = with_sample("");
    let write = || scratch.run(&["kernels", "-q", "table", "--dispatch", "out"]);
    assert_eq!(write(), Run::clean(""));
    let file = || fs::File::open(scratch.path("out")).unwrap();
    let modified = || file().metadata().unwrap().modified().unwrap();
    file().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!((write(), modified()), (Run::clean(""), std::time::UNIX_EPOCH));
    let printed = scratch.run(&["kernels", "-q", "table", "--dispatch", "-"]);
    assert_eq!(printed, Run::clean(scratch.read("out")));

    scratch.write("table", GEMM_HEADER);
    scratch
        .run(&["kernels", "table", "missing", "--dispatch", "out"])
        .expect(2, COLUMNS, "missing");
    assert_eq!(scratch.read("out"), printed.out);
    assert_eq!(write(), Run::clean(""));
    assert!(!scratch.read("out").contains("fp16"));
}

#[test]
fn dispatch_overwrites_no_other_file_of_the_run() {
    let scratch = with_sample(&line(8));
    for (flags, said) in [
        ("table --dispatch ./table", "table is an input, and --dispatch would"),
        ("table . --dispatch log", "log is an input"),
        ("table --dispatch out -o ./out", "a file each"),
        ("table log --dispatch -", "a file each"),
        ("- -", "both the table and a log"),
    ] {
        run(scratch.gemmx(&["kernels"]).args(flags.split(' '))).expect(2, "", said);
    }
    assert_eq!((scratch.names().len(), scratch.read("log")), (2, line(8)));
}

const DRIVER: &str = r#"#include "dispatch.cpp"
#include <fstream>
#include <iostream>
int main() {
    std::ifstream problems("problems");
    std::string dtype, layout;
    for (int64_t m, n, k; problems >> dtype >> layout >> m >> n >> k;)
        std::cout << gemm_dispatch(dtype, layout, m, n, k) << '\n';
}
"#;

#[test]
fn the_compiled_chain_picks_the_same_kernels() {
    if !has_tool("g++") {
        return;
    }
    // Each would break the source, or change it, if it were copied there.
    let hostile = [r"a\", "b??/", "\"c\nreturn 99;\"", "*/ d\u{2028}"];
    let names_shown = [r"a\", "b??/", r"c\x0areturn 99;", "*/ d\u{2028}"];
    let kernels = [
        "bf16,ccr,64,32,32,4,2,1,f,f,f",
        "fp16,ccr,16,16,16,2,2,2,t,f,8",
        "bf16_r,ccr,32,32,32,1,1,1,3,t,t",
        "bf16,ccr,32,32,32,1,1,1,t,t,t",
    ];
    let scratch = with_sample("");
    let sample = scratch.read("table");
    let rows = hostile.iter().zip(kernels).map(|(name, kernel)| format!("{name},{kernel}\n"));
    scratch.write("table", sample.clone() + &rows.collect::<String>());
    let names = sample.lines().skip(1).map(|row| row.split(',').next().unwrap());
    let names: Vec<_> = names.chain(names_shown).collect();

    let mut random = fastrand::Rng::with_seed(1);
    let mut problems: Vec<_> = CASES.iter().map(|&(problem, _)| problem).collect();
    problems.extend((0..3000).map(|_| {
        let sizes = [(); 3].map(|()| random.u64(0..8) << random.u32(0..11));
        let dtype = random.choice(["fp16", "bf16", "fp8", "fp32"]).unwrap();
        (dtype, random.choice(["rcr", "rrr", "crr", "ccr"]).unwrap(), sizes)
    }));
    problems.sort();
    problems.dedup();
    scratch.write("log", problems.iter().map(logged).collect::<String>());
    let served = scratch.run(&["kernels", "table", "log", "--dispatch", "dispatch.cpp"]);
    served.expect(0, &served.out, "every kernel serves some problem");

    let line = |(dtype, layout, [m, n, k]): &Problem| format!("{dtype} {layout} {m} {n} {k}\n");
    scratch.write("problems", problems.iter().map(line).collect::<String>());
    scratch.write("driver.cpp", DRIVER);
    let flags = ["-std=c++17", "-trigraphs", "-Wall", "-Wextra", "-Werror", "driver.cpp"];
    let in_scratch = |command: &mut Command| run(command.current_dir(scratch.path("")));
    assert_eq!(in_scratch(Command::new("g++").args(flags)), Run::clean(""));
    let picked = in_scratch(&mut Command::new(scratch.path("a.out"))).out;
    let name = |row: &str| if row == "-1" { "" } else { names[row.parse::<usize>().unwrap()] };
    assert_eq!(picked.lines().map(name).collect::<Vec<_>>(), kernels_of(&served));
}
