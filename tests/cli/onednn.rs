use crate::corpus::{corpus, counts, table};
use crate::support::*;

fn exec(kind: &str, descriptors: &str, attributes: &str, problem: &str) -> String {
    format!(
        "onednn_verbose,v1,primitive,exec,cpu,{kind},{descriptors},{attributes},,{problem},0.25\n"
    )
}

fn matmul([src, wei, dst]: [&str; 3], attributes: &str, problem: &str) -> String {
    let descriptors =
        format!("src:f32::blocked:{src}::f0 wei:f32::blocked:{wei}::f0 dst:f32::blocked:{dst}::f0");
    exec("matmul,ref:any,undef", &descriptors, attributes, problem)
}

fn rows(columns: &str, log: &str) -> Run {
    piped(&["--no-header", "--columns", columns], log)
}

#[test]
fn real_logs_give_the_calls_that_were_made() {
    let Some(truth) = corpus("onednn/cases.truth.csv") else { return };
    let columns = "TransA,TransB,M,N,B,K,lda,ldb,ldc,a_type,b_type,d_type,count";
    for (name, is_old) in [("cases-3.13.log", false), ("cases-2.6-level2-timestamp.log", true)] {
        let expected = table(&truth).into_iter().filter_map(|row| {
            let text = cells(&row, columns).replace(",s8", ",i8").replace(",s32", ",i32");
            match &row["case"][..] {
                "runtime_rows" | "dnnl_sgemm_alpha2_beta1" if is_old => None,
                "padded" if is_old => Some(text.replace("64,40,56", "36,36,52")),
                "dnnl_sgemm_alpha2_beta1" => Some(text.replace(",60,", ",,")),
                _ => Some(text),
            }
        });
        let got = run(gemmx(["--no-header", "--columns", columns]).arg(truth.with_file_name(name)));
        assert_eq!(
            got.out.replace("_r", "").lines().collect::<Vec<_>>(),
            expected.collect::<Vec<_>>()
        );
        assert_eq!((got.err.contains("only at run time"), got.err.is_empty()), (is_old, !is_old));
    }
}

#[test]
fn a_log_and_the_trace_of_its_run_count_each_call_once() {
    let Some(log) = corpus("onednn/pytorch-cpu-mlp.log") else { return };
    let trace = log.with_file_name("cpu-2.13.json.gz");
    let scratch = Scratch::with(&[
        ("both/log", &std::fs::read(&log).unwrap()),
        ("both/trace", &std::fs::read(&trace).unwrap()),
    ]);
    let [logged, traced, both] =
        [log, trace, scratch.path("both")].map(|path| counts(&path, "shape,lda,ldb"));
    assert_eq!((logged.len(), &both), (6, &traced));
    assert!(logged.iter().all(|(problem, &calls)| calls == 3 && traced[problem] == 3));
}

#[test]
fn times_scalars_and_options_are_read() {
    let log = std::fs::read_to_string(testdata("onednn.log")).unwrap();
    let of = |n, columns| {
        piped(&["--no-header", "--columns", columns, "--where", &format!("N={n}")], &log)
    };
    assert_eq!(of(16, "count,time_us,total_us"), Run::clean("3,0.977,4123.047\n"));
    assert_eq!(
        of(27, "alpha,beta,options"),
        Run::clean("1,0.5,activation=relu bias=1 bias_type=f32_r\n")
    );
    assert_eq!(of(11, "alpha,beta,source"), Run::clean("2,1,onednn\n"));
    let strides = "strideA,strideB,strideC";
    assert_eq!([22, 23, 25].map(|n| of(n, strides).out).concat(), "0,836,1188\n,,1265\n,,600\n");

    let attributes = "attr-scales:src0:0:f32+wei:3:f32:32x1 attr-fpmath:tf32 attr-post-ops:sum:1e+06+binary_add:f32:2+eltwise_gelu_erf ";
    let got = rows("compute_type,beta,options", &matmul(["ab"; 3], attributes, "2x3:3x4"));
    assert_eq!(got, Run::clean("xf32_r,1000000,activation=gelu scale_a=block scale_b=1\n"));
}

#[test]
fn old_spatial_and_grouped_forms_are_read() {
    let old = "dnnl_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:abc:f0 wei_f32::blocked:acb:f0 \
        dst_f32::blocked:abc:f0,oscale:0:2;post_ops:'sum;eltwise_relu;';,,b6m17n49k33,1.5e-05\n";
    let spatial = "src:f32::blocked:acdb::f0 wei:f32::blocked:acdb::f0 bia:f32::blocked:a::f0 dst:f32::blocked:ab::f0";
    let grouped =
        "src:bf16::sparse:grouped::f0 wei:bf16::blocked:acb::f0 dst:bf16::sparse:grouped::f0";
    let ragged_k = "src:bf16::sparse:grouped:1:8::f0 wei:bf16::sparse:grouped:0:8::f0 dst:bf16::blocked:abc::f0";
    for (log, row) in [
        (
            exec("matmul,ref,undef", ragged_k, "", "40x64:64x96"),
            "N,T,96,40,1,64,bf16_r,96,1,0,groups=8",
        ),
        (old.into(), "T,N,49,17,6,33,f32_r,33,2,1,activation=relu"),
        (
            exec("inner_product,jit,forward_inference", spatial, "", "mb2ic256ih6iw6oc40"),
            "T,N,40,2,1,9216,f32_r,9216,1,0,bias=1 bias_type=f32_r",
        ),
        (
            exec("matmul,ref,undef", grouped, "", "160x512:4x512x256"),
            "T,N,256,160,1,512,bf16_r,512,1,0,groups=4",
        ),
        (matmul(["bca", "abc", "abc"], "", "2x3x4:2x4x5"), "N,,5,3,2,4,f32_r,5,1,0,"),
    ] {
        assert_eq!(rows("shape,lda,alpha,beta,options", &log), Run::clean(format!("{row}\n")));
    }
}

#[test]
fn only_the_execution_of_a_product_is_a_call() {
    let call = matmul(["ab"; 3], "", "2x3:3x4");
    let others =
        ["create:cache_miss", "exec:check", "exec:external"].map(|it| call.replace("exec", it));
    let log = others.concat()
        + &call.replace("matmul", "reorder")
        + &call.replace("primitive", "graph")
        + &call;
    assert_eq!(rows("M,N,K,count", &log), Run::clean("4,2,3,1\n"));
}

#[test]
fn a_torn_line_is_damage() {
    let call = matmul(["ab"; 3], "", "2x3:3x4");
    for len in call.find("cpu").unwrap()..=call.rfind(',').unwrap() + 1 {
        for next in ["\n", ""] {
            rows("M,N,K,count", &format!("{}{next}{call}", &call[..len])).expect(
                0,
                "4,2,3,1\n",
                "<stdin>:1: ",
            );
        }
    }
    for problem in ["2x3:5x4", "2x2x3:2x3x4", "2x3", "99999999999999999999x3:3x4"] {
        rows("M", &matmul(["ab"; 3], "", problem)).expect(
            0,
            "",
            "the problem takes sizes that fit",
        );
    }
}
