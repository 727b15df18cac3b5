use std::collections::BTreeSet;

use yaml_rust2::{Yaml, YamlLoader};

use crate::records::{product, trace};
use crate::support::*;

const TARGETS: [&str; 6] =
    ["rocblas-bench", "rocblas-yaml", "hipblaslt-bench", "hipblaslt-yaml", "tensile", "tunableop"];

/// The flags that each bench program accepts, as its help lists them.
const ROCBLAS_OPTIONS: &str = "--api -f -r --transposeA --transposeB -m -n -k --alpha --alphai \
    --beta --betai --a_type --b_type --c_type --d_type --lda --ldb --ldc --ldd --stride_a \
    --stride_b --stride_c --stride_d --batch_count --compute_type --composite_compute_type --algo \
    --solution_index --flags --math_mode --any_stride --log_datatype";
const HIPBLASLT_OPTIONS: &str = "--api_method -m -n -k --lda --ldb --ldc --ldd --stride_a \
    --stride_b --stride_c --stride_d --alpha --alphai --beta --betai --transA --transB \
    --batch_count --scaleA --scaleB --scaleC --scaleD --swizzleA --swizzleB --scaleAlpha_vector \
    --gradient --use_e --bias_vector --bias_source --a_type --b_type --c_type --d_type \
    --scale_type --bias_type --compute_type --algo_method --solution_index --activation_type --any_stride";

/// A call or two of each library.
fn libraries() -> String {
    std::fs::read_to_string(testdata("exports/libraries.log")).unwrap()
}

fn export(target: &str, log: &str) -> Run {
    piped(&["--to", target], log)
}

fn matmul(options: &str) -> String {
    format!("hipblaslt-bench -m 64 -n 48 -k 32 --lda 32 --transA T {options}\n")
}

fn load(text: &str) -> Yaml {
    YamlLoader::load_from_str(text).unwrap().remove(0)
}

#[test]
fn each_target_has_its_text_for_each_library() {
    for target in TARGETS {
        let expected = std::fs::read_to_string(testdata(&format!("exports/{target}.txt"))).unwrap();
        assert_eq!(piped(&["-q", "--to", target], libraries()), Run::clean(expected), "{target}");
    }
}

#[test]
fn a_profiles_words_become_what_the_tool_takes() {
    let log = std::fs::read_to_string(testdata("profile-symbolic-flags.log")).unwrap();
    let command = "rocblas-bench -f gemm_ex --transposeA T --transposeB N -m 96 -n 40 -k 72 \
        --alpha 1 --a_type f16_r --lda 72 --b_type f16_r --ldb 72 --beta 0 --c_type f16_r --ldc 96 \
        --d_type f16_r --ldd 96 --compute_type f32_r --algo 0 --solution_index 0 --flags 0 \
        --log_datatype\n";
    assert_eq!(export("rocblas-bench", &log), Run::clean(command));
    let counted = piped(&["-c", "--to", "rocblas-bench"], &log);
    assert_eq!(counted, Run::clean(format!("      9 {command}")));

    let flagged = log.replace("flags: none", "flags: fp16_alt_impl_round");
    assert!(export("rocblas-yaml", &flagged).out.ends_with("flags: 16, call_count: 9 }\n"));
    let mixed = export("rocblas-bench", &log.replace("flags: none", "flags: invalid"));
    mixed.expect(0, command, "wrote 1 problem without options");
    // A profile logs 2.0 for any beta but 0, 1 and -1, so the export must still read C.
    let other = export("rocblas-bench", &log.replace("beta: 0.0", "beta: 2.0"));
    other.expect(0, &command.replace("beta 0", "beta 2"), "usual values");
}

#[test]
fn a_librarys_own_calls_read_back_whole() {
    let columns =
        ["-q", "--columns", "classic,a_type,b_type,c_type,d_type,alpha,beta,options,count"];
    for (library, source) in [("rocblas", "rocblas-bench"), ("hipblaslt", "hipblaslt-bench")] {
        let logged = piped(&[&columns[..], &["--from", source]].concat(), libraries());
        assert!(logged.out.lines().count() > 2);
        for form in ["bench", "yaml"] {
            let text =
                piped(&["-c", "--from", source, "--to", &format!("{library}-{form}")], libraries());
            assert_eq!(piped(&columns, text.out), logged, "{library}-{form}");
        }
    }
}

#[test]
fn any_librarys_calls_read_back_as_the_same_shapes() {
    let shapes = |log: &str| {
        let args = ["-q", "--columns", "shape,lda,ldb,ldd", "--where", "a_type=f32_r,f64_r,bf16_r"];
        piped(&args, log).out.lines().map(String::from).collect::<BTreeSet<_>>()
    };
    assert_eq!(shapes(&libraries()).len(), 7);
    for target in TARGETS.into_iter().filter(|&target| target != "tensile") {
        assert_eq!(shapes(&export(target, &libraries()).out), shapes(&libraries()), "{target}");
    }
}

#[test]
fn commands_use_only_their_programs_options() {
    let log = libraries() + &std::fs::read_to_string(testdata("functions.log")).unwrap();
    for (target, known) in
        [("rocblas-bench", ROCBLAS_OPTIONS), ("hipblaslt-bench", HIPBLASLT_OPTIONS)]
    {
        let text = export(target, &log).out;
        let is_option = |word: &&str| word.starts_with('-') && word.parse::<f64>().is_err();
        let used: BTreeSet<_> = text.split_whitespace().filter(is_option).collect();
        assert!(used.len() > 20 && used.is_subset(&known.split(' ').collect()), "{used:?}");
    }
}

#[test]
fn yaml_loads_with_numbers_as_numbers() {
    let log = line(8).replace("alpha 1", "alpha 1e+20").replace("beta 0", "beta -1e-07") + &line(9);
    for target in ["rocblas-yaml", "hipblaslt-yaml"] {
        let text = export(target, &log.repeat(3)).out;
        assert!(text.contains("alpha: 1.0e+20,") && text.contains("beta: -1.0e-7,"), "{text}");
        let first = &load(&text)[0];
        assert_eq!((first["alpha"].as_f64(), first["beta"].as_f64()), (Some(1e20), Some(-1e-7)));
        assert_eq!((first["M"].as_i64(), first["call_count"].as_i64()), (Some(8), Some(3)));
        assert_eq!(first["transA"].as_str(), Some("N"));
        assert!(load(&export(target, &libraries()).out).as_vec().unwrap().len() > 6);
    }
}

#[test]
fn tensile_lists_the_sizes_of_each_problem_type() {
    let log = line(8) + &matmul("--batch_count 5 --ldc 65 --ldd 66 --bias_vector") + &line(9);
    let config = load(&export("tensile", &log).out);
    let [plain, biased] = &config["BenchmarkProblems"].as_vec().unwrap()[..] else { panic!() };
    let sizes = |problem: &Yaml| problem[1]["BenchmarkFinalParameters"][0]["ProblemSizes"].clone();
    assert_eq!(sizes(plain), load("- Exact: [8,24,1,32,8,8,8,32]\n- Exact: [9,24,1,32,9,9,9,32]"));
    assert_eq!(sizes(biased), load("- Exact: [64,48,5,32,66,65,32,32]"));
    assert_eq!(
        (plain[0]["TransposeB"].as_bool(), biased[0]["UseBias"].as_i64()),
        (Some(false), Some(1))
    );
    assert_eq!(load(&export("tensile", "").out), load("BenchmarkProblems: []"));
}

#[test]
fn tensile_has_one_problem_type_for_calls_that_took_different_times() {
    let yaml = export("tensile", &trace(&[product(8).taking(3), product(16).taking(5)])).out;
    assert_eq!(["OperationType", "Exact"].map(|key| yaml.matches(key).count()), [1, 2]);
}

#[test]
fn rows_are_distinct_on_what_the_target_can_say() {
    let log = line(8) + &line(8).replace("beta 0", "beta 1") + &line(9).repeat(3);
    assert_eq!(export("rocblas-bench", &log).out.lines().count(), 3);
    let [small, large] =
        [8, 9].map(|m| format!("GemmTunableOp_float_NN,nn_{m}_24_32_ld_{m}_32_{m}\n"));
    export("tunableop", &log).expect(
        0,
        &(small.clone() + &large),
        "1 problem without their scalars",
    );
    assert_eq!(piped(&["--to", "tunableop", "--top", "1", "-q"], &log), Run::clean(large));
    assert_eq!(piped(&["--to", "tunableop", "--where", "beta=1"], &log).out, small);
    assert_eq!(piped(&["--to", "tunableop", "--all"], &log).out.lines().count(), 5);
    piped(&["--to", "tensile", "--columns", "shape"], &log).expect(2, "", "no --columns");
}

#[test]
fn what_a_target_cannot_take_is_counted_by_reason() {
    let log = [
        line(0),
        matmul("-r i8_r --c_type i32_r --d_type i32_r"),
        matmul("-r e3m4_r"),
        matmul("-r f32_c --transB C"),
        matmul("-r f8_r --c_type f16_r --d_type f16_r"),
    ];
    let run = export("tunableop", &log.concat().repeat(2));
    run.expect(0, "", "left out 2 problems: the target has no GEMM of these types");
    for reason in ["a size is zero", "PyTorch's reader would throw", "FP8 of unknown flavour"] {
        assert!(run.err.contains(&format!("left out 1 problem: {reason}")), "{}", run.err);
    }
    export("rocblas-bench", &csv([8, 9])).expect(0, "", "left out 2 problems: no type");
}

#[test]
fn fp8_takes_the_flavour_given_or_logged() {
    let log = matmul("-r f8_r --c_type bf16_r --d_type bf16_r --scaleA 2 --scaleB 2");
    let scaled = |name| {
        format!(
            "ScaledGemmTunableOp_{name}_{name}_BFloat16_TN,tn_64_48_32_ld_32_32_64_rw_1_bias_None\n"
        )
    };
    let with = |flavour, target, log: &str| piped(&["--fp8", flavour, "--to", target], log).out;
    assert_eq!(with("ocp", "tunableop", &log), scaled("Float8_e4m3fn"));
    assert_eq!(with("fnuz", "tunableop", &scaled("Float8_e4m3fn")), scaled("Float8_e4m3fnuz"));
    assert_eq!(
        export("tunableop", &scaled("Float8_e4m3fnuz")),
        Run::clean(scaled("Float8_e4m3fnuz"))
    );
    assert!(with("fnuz", "hipblaslt-bench", &log).contains("--a_type f8_fnuz_r"));
    assert!(export("hipblaslt-yaml", &scaled("Float8_e4m3fnuz")).out.contains("a_type: f8_fnuz_r"));
    assert!(with("ocp", "hipblaslt-bench", &log).contains("--a_type f8_r"));
    assert!(with("fnuz", "tensile", &log).contains(" DataType: F8N\n"));
    assert!(with("fnuz", "rocblas-bench", &log.replace("bf16_r", "f16_r")).contains("-f gemm_ex3"));
    assert_eq!(with("ocp", "rocblas-bench", &log), "");
}

/// PyTorch 2.11 was seen to throw an exception on each of these problems.
#[test]
fn no_line_makes_pytorch_throw() {
    let fp8 = "-r f8_r --c_type f16_r --d_type f16_r";
    for (options, ending) in [
        ("--transB T --bias_vector".into(), "GemmTunableOp_Half_TT,tt_64_48_32_ld_32_48_64\n"),
        ("--ldb 99999999".into(), "GemmTunableOp_Half_TN,tn_64_48_32_ld_32_32_64\n"),
        (format!("{fp8} --ldb 80"), "_TN,tn_64_48_32_ld_32_32_64_rw_0_bias_None\n"),
        (format!("{fp8} --transB T"), ""),
        ("-r bf8_r --c_type f16_r --d_type f16_r".into(), ""),
        ("-r f8_r --c_type bf8_r --d_type bf8_r".into(), ""),
    ] {
        let run = piped(&["--fp8", "ocp", "--to", "tunableop"], matmul(&options));
        assert!(run.out.ends_with(ending) && run.out.is_empty() == ending.is_empty(), "{run:?}");
        assert!(run.err.contains("warning"), "{options}");
    }
}

#[test]
fn padding_that_equals_a_size_is_kept_with_the_version_that_it_needs() {
    let line = "GemmTunableOp_BFloat16_TN,tn_256_64_128_ld_256_128_256\n";
    export("tunableop", line).expect(0, line, "which PyTorch keeps only from 2.14 on");
}

#[test]
fn shared_matrices_keep_their_stride() {
    let log = matmul("--batch_count 4 --stride_a 0");
    let command = export("hipblaslt-bench", &log).out;
    assert!(
        command.contains("--stride_a 0 --stride_b 1536") && command.ends_with(" --any_stride\n")
    );
    assert!(export("hipblaslt-yaml", &log).err.contains("run the file with --any_stride"));
}

#[test]
fn no_word_of_a_log_is_written_unchecked() {
    let log = "M,N,K,TransA,TransB,a_type,api_type,compute_type,options,source\n\
               8,8,8,N,N,f16_r,hostile,hostile,activation=hostile bias=1 bias_source=hostile \
               bias_type=hostile flags=hostile scale_a=hostile,hostile\n\
               9,8,8,N,N,hostile,gemm,,,\n";
    for target in TARGETS.into_iter().chain(["torch-bench"]) {
        let run = export(target, log);
        assert!(run.out.contains('8') && !run.out.contains("hostile"), "{run:?}");
    }
}
