//! What the real benchmarks and tuners were seen to refuse, or to run as another problem.

use std::collections::BTreeSet;
use std::process::Command;

use yaml_rust2::YamlLoader;

use crate::support::*;

fn export(name: &str, flags: &str) -> Run {
    run(gemmx(flags.split(' ')).arg(testdata(&format!("upstream/{name}"))))
}

#[test]
fn a_command_has_what_the_tuners_patterns_need() {
    let ending = " --scale_type f32_r --bias_type f32_r --compute_type f32_r --algo_method heuristic \
        --solution_index 0 --activation_type none\n";
    assert!(export("primus.log", "--to hipblaslt-bench").out.ends_with(ending));
}

#[test]
fn yaml_names_the_bias_type_that_a_command_would_take() {
    assert!(export("bias-type.csv", "--to hipblaslt-yaml").out.contains("bias_type: f16_r,"));
    for (types, bias_type) in [
        ("-r i8_r --compute_type i32_r", "i32_r"),
        ("-r f32_r --compute_type xf32_r", "f32_r"),
        ("-r f8_r --c_type f32_r --d_type f32_r", "bf16_r"),
        ("-r f8_r", "f16_r"),
    ] {
        let got = piped(
            &["--to", "hipblaslt-yaml"],
            format!("hipblaslt-bench -m 8 -n 8 -k 8 --bias_vector {types}\n"),
        );
        assert!(got.out.contains(&format!("bias_type: {bias_type},")), "{types}: {}", got.out);
    }
}

#[test]
fn every_yaml_row_has_every_key() {
    let inputs = ["bias-and-plain.log", "swizzle.log", "scale-cd.log", "../exports/libraries.log"];
    let text = inputs.map(|name| export(name, "--to hipblaslt-yaml").out).concat();
    let rows = YamlLoader::load_from_str(&text).unwrap().remove(0);
    let keys =
        rows.as_vec().unwrap().iter().map(|row| Vec::from_iter(row.as_hash().unwrap().keys()));
    assert_eq!(keys.collect::<BTreeSet<_>>().len(), 1);
    assert_eq!(
        ["swizzleA", "swizzle_a", "swizzle_b"].map(|key| rows[2][key].as_bool()),
        [Some(true), Some(true), Some(false)]
    );
}

#[test]
fn what_a_tool_refuses_is_left_out_or_warned_of() {
    for (name, flags, rows, said) in [
        ("fp8-to-bf16.log", "--to rocblas-bench --fp8 fnuz", 0, "no GEMM of these types"),
        ("mx.log", "--to hipblaslt-bench --fp8 fnuz", 0, "block scales"),
        ("batch-wide.log", "--to hipblaslt-bench", 0, "a batch count of 2^31"),
        ("c-not-d.log", "--to hipblaslt-bench", 1, "D's type for C"),
        ("complex-in-yaml.csv", "--to hipblaslt-yaml", 2, "stops the whole file"),
        ("batch-mode.log", "--to hipblaslt-bench", 1, "an array of pointers"),
        ("bias-stride.log", "--to hipblaslt-bench", 1, "--bias_stride"),
        ("scale-cd.log", "--to hipblaslt-bench", 1, "ROCm 6.4"),
        ("fp8-to-bf16.log", "--to tensile", 13, "only TensileLite"),
        ("tunableop-fp8-export.csv", "--to tunableop", 1, "PyTorch 2.15 on CUDA"),
    ] {
        let got = export(name, flags);
        let is_warned = got.err.lines().any(|line| line.contains("warning") && line.contains(said));
        assert!(is_warned && got.out.lines().count() == rows, "{name}: {got:?}");
    }
    assert!(
        export("c-not-d.log", "--to hipblaslt-bench").out.contains("--c_type f8_r --d_type f8_r")
    );
    assert!(export("batch-mode.log", "--to hipblaslt-bench").out.contains("--stride_d 8192 "));
}

#[test]
fn a_tunableop_key_is_written_back_as_it_was() {
    let file = std::fs::read_to_string(testdata("upstream/tunableop-2.15.csv")).unwrap();
    let cuda = file.lines().next().unwrap();
    let keys = [
        file.lines().take(3).collect::<Vec<_>>().join("\n"),
        cuda.replace("ast_0_bst_0", "ast_1_bst_1")
            .replace("fast_0_bias_None", "fast_1_bias_BFloat16"),
        "GemmAndBiasTunableOp_Half_TN,tn_8_16_32_ld_32_32_8_act_GELU".into(),
        "GemmAndBiasTunableOp_Half_TN,tn_8_16_32_ld_32_32_8_bias_None".into(),
        "GemmTunableOp_Half_TN,tn_8_16_32_ld_40_999999999_8\n".into(),
    ]
    .join("\n");
    assert_eq!(piped(&["--to", "tunableop"], &keys).out, keys);
    let scratch = Scratch::with(&[("keys", &keys)]);
    let part = scratch.run(&["keys", "--shard", "0/1"]).out;
    assert_eq!(piped(&["--to", "tunableop"], part).out, keys);

    let converted = export("tunableop-fp8-export.csv", "--to tunableop --tunableop-keys cuda");
    assert_eq!(converted, Run::clean(format!("{cuda}\n")));
    for refused in [
        cuda.replace("dscale_0", "dscale_1"),
        cuda.replace("ast_0", "ast_1"),
        cuda.replace("st_0_", "st_2_"),
    ] {
        piped(&["--to", "tunableop"], refused + "\n").expect(0, "", "would throw");
    }
}

/// A table of problems of many types, layouts and options.
fn grid() -> String {
    let mut table = "TransA,TransB,M,N,B,K,lda,ldb,ldc,strideA,strideB,strideC,a_type,b_type,c_type,compute_type,alpha,beta,options\n".to_owned();
    let real = [
        "f16_r,f16_r,f16_r,f32_r",
        "f16_r,f16_r,f32_r,f32_r",
        "bf16_r,bf16_r,bf16_r,f32_r",
        "f32_r,f32_r,f32_r,f32_r",
        "f64_r,f64_r,f64_r,f64_r",
        "i8_r,i8_r,i32_r,i32_r",
        "f32_c,f32_c,f32_c,f32_c",
    ];
    for types in real {
        for (i, transposes) in ["N,N", "N,T", "T,N", "T,T"].into_iter().enumerate() {
            let layout = [
                "1,32,64,64,64,1,1,1",
                "3,32,72,80,88,8192,8192,8192",
                "2,32,64,64,64,0,4096,3072",
            ][i % 3];
            table += &format!("{transposes},64,48,{layout},{types},{},{},\n", 1 + i / 2, i % 2);
        }
    }
    for options in [
        "bias=1",
        "bias=1 bias_type=f32_r",
        "activation=gelu bias=1",
        "activation=relu",
        "alpha_vector=1",
        "bias=1 bias_source=b gradient=1",
    ] {
        table += &format!("N,T,64,40,1,32,64,64,64,1,1,1,{},1,0,{options}\n", real[0]);
    }
    for [a, b] in [["f8_r"; 2], ["f8_r", "bf8_r"], ["bf8_r", "f8_r"], ["bf8_r"; 2]] {
        for c in ["f32_r", "f16_r", "bf16_r", "f8_r", "bf8_r"] {
            table += &format!("T,N,64,48,1,32,32,32,64,1,1,1,{a},{b},{c},f32_r,1,0,\n");
        }
    }
    table
}

/// Runs each exported command, and returns how many logged back the same problem and how many found no kernel.
fn replay(target: &str, flags: &[&str], logging: [&str; 2]) -> [usize; 2] {
    let problem = |log: &str| {
        let columns = "classic,a_type,b_type,c_type,d_type,alpha,beta,options";
        piped(&["-q", "--from", target, "--columns", columns], log).out
    };
    let mut counts = [0; 2];
    for command in piped(&[&["--to", target], flags].concat(), grid()).out.lines() {
        let words: Vec<_> = command.split(' ').collect();
        let ran = run(Command::new(words[0])
            .args(&words[1..])
            .args(["-i", "1", "-j", "0"])
            .env(logging[0], logging[1]));
        let has_no_kernel = (ran.out.clone() + &ran.err).contains("NO solution found");
        // rocBLAS logs no FP8 call on a GPU without FP8, but the program's result still names the problem.
        if command.contains("_ex3") && !ran.err.contains("_ex3") {
            let shape = |text: &str| {
                piped(&["-q", "--columns", "shape,lda,ldb,ldc,b_type,d_type"], text).out
            };
            assert_eq!(shape(&ran.out), shape(&format!("{command}\n")), "{command}\n{ran:?}");
        } else if !has_no_kernel {
            assert_eq!(problem(&ran.err), problem(&format!("{command}\n")), "{command}\n{ran:?}");
        }
        counts[usize::from(has_no_kernel)] += 1;
    }
    println!("{target}: {} logged back the same, and {} had no kernel", counts[0], counts[1]);
    counts
}

#[test]
#[ignore = "needs rocblas-bench on the PATH"]
fn the_real_rocblas_bench_logs_back_the_same_problems() {
    let [same, without_kernel] =
        replay("rocblas-bench", &["--fp8", "fnuz"], ["ROCBLAS_LAYER", "2"]);
    assert!(same > 40 && without_kernel == 0);
}

#[test]
#[ignore = "needs hipblaslt-bench on the PATH"]
fn the_real_hipblaslt_bench_logs_back_the_same_problems() {
    let [same, _] =
        replay("hipblaslt-bench", &["--where", "a_type!=f32_c"], ["HIPBLASLT_LOG_MASK", "32"]);
    assert!(same > 20);
}
