//! Sample records of each format, and the rows that they must give.

use crate::testing::{check_columns, request};

#[track_caller]
fn check(names: &str, log: &str, rows: &[&str]) {
    let rows: String = rows.iter().map(|row| format!("{row}\n")).collect();
    check_columns(names, format!("{log}\n"), &rows, &[]);
}

#[track_caller]
fn check_damage(log: &str, reason: &str) {
    check_columns("M", format!("{log}\n"), "", &[&format!("1: {reason}")]);
}

#[test]
fn rocblas_trace() {
    let log = "rocblas_zgemm_64,N,T,8,6,4,(1,-0.5),0x7f01,9,0x7f02,7,(0,0),0,10,atomics_allowed\n\
               rocblas_internal,rocblas_gemm_tensile_backend,N,T,8,6,4,1,0x1,9,0x2,7,0,0x3,10,0x3,10\n\
               rocblas_sgemmt,U,N,N,6,4,1,0x1,6,0x2,4,0,0x3,6\nrocblas_sgemm, which is slow\n\
               rocblas_hgemm_strided_batched,T,N,1,2,3,0xa0,0x1,4,5,0x2,6,7,0xb0,0x3,8,9,10\n\
               rocblas_gemm_batched_ex,N,N,1,2,3,1,0x1,f8_r,4,0x2,bf8_r,5,0,0x3,i_r32,6,0x4,f32_r,7,8,\
               f8_bf8_f32,0,-1,fp16_alt_impl,atomics_allowed";
    check(
        "full",
        log,
        &[
            "N,T,gemm,8,6,1,4,10,10,9,7,none,1,1,1,1,f64_c,f64_c,f64_c,f64_c,1-0.5i,0,,rocblas-trace",
            "T,N,gemm_strided_batched,1,2,10,3,8,8,4,6,none,5,7,9,1,f16_r,f16_r,f16_r,f16_r,,,,rocblas-trace",
            "N,N,gemm_batched_ex3,1,2,8,3,7,6,4,5,f8_bf8_f32,1,1,1,1,f8_r,bf8_r,i32_r,f32_r,1,0,flags=4,rocblas-trace",
        ],
    );
    let cut = "rocblas_sgemm,N,T,8,6,4,1,0x1,9";
    check_damage(cut, "the end of the line cuts the record short of an address");
    check_damage("rocblas_sgemm_grouped_batched,0x1,3", "a grouped call does not log its sizes");
}

#[test]
fn rocblas_kernel_lines() {
    let log = "-f gemm_ex -m 1 -n 2 -k 3 # source=tensile parent_api=rocblas_sgemm";
    check("M,source", log, &["1,rocblas-kernel"]);
}

#[test]
fn profiles() {
    let log = "- { rocblas_function: \"rocblas_sgemm_batched\", transA: 'N', transB: 'T', M: 8, N: 6, K: 4, \
               alpha: 2.0, beta: -1.0, batch: 3, call_count: 12 }\n\
               - {K: 3, M:   1, N: 2, a_type: f16_r, function: gemm_ex, }  # by hand\n\
               - { rocblas_function: \"rocblas_sgemmt\", uplo: 'U', --transposeA: 'N', N: 6, K: 4 }\n\
               - { function: matmul, M: 5, N: 6, K: 7, alpha: 2.000000, transA: T, transB: N, scaleB: 0, : , : , \
               bias_vector: false, bias_type: f32_r, a_type: bf16_r, compute_type: c_f32_fast_bf16_r, new: 1, call_count: 9 }\n\
               INFO - {'loss': 0.5}";
    check(
        "shape,api_type,compute_type,alpha,beta,options,source,count",
        log,
        &[
            "N,T,8,6,3,4,f32_r,gemm_batched,none,,-1,,rocblas-profile,12",
            ",,1,2,1,3,f16_r,gemm_ex,,,,,rocblas-profile,1",
            "T,N,5,6,1,7,bf16_r,matmul,f32_bf16_r,2,,,hipblaslt-profile,9",
        ],
    );
    check_damage("- { function: matmul, M: 5, N: 6 }", "K is missing");
    for value in ["[1, 2]", "8..64..8", "*size"] {
        let line = format!("- {{ rocblas_function: rocblas_sgemm, N: 1, K: 1, M: {value} }}");
        check_damage(&line, "lists, ranges and anchors make this a benchmark suite, not a log");
    }
}

#[test]
fn hipblaslt_commands() {
    for (flags, options) in [
        (
            "--scaleA 0 --bias_type f32_r --bias_source d --activation_type none --any_stride --iters 0",
            "",
        ),
        (
            "--scaleA --scaleB v --scaleC 1001 --scaleD s",
            "scale_a=1 scale_b=2 scale_c=1001 scale_d=1",
        ),
        (
            "--swizzleB --use_e --gradient --bias_vector --bias_source a --bias_type h --scaleAlpha_vector --activation_type gelu",
            "activation=gelu alpha_vector=1 aux=1 bias=1 bias_source=a bias_type=f16_r gradient=1 swizzle_b=1",
        ),
    ] {
        let log = format!("hipblaslt-bench -m 1 -n 2 -k 3 {flags}");
        check("M,options", &log, &[&format!("1,{options}")]);
    }
    check(
        "full",
        "/opt/rocm/bin/hipblaslt-bench --sizem 1 -n 2 -k 3 -f matmul --c_type f32_r",
        &["N,N,matmul,1,2,1,3,,,,,f32_r,1,1,1,1,f16_r,f16_r,f32_r,f16_r,,,,hipblaslt-bench"],
    );
    let grouped = "hipblaslt-bench -m 64 -n 8 -k 32 --lda 70 -m 65 -n 24 --lda 80 --transA T";
    let rows = ["T,N,64,8,1,32,f16_r,70", "T,N,65,24,1,32,f16_r,80"];
    check("shape,lda", &format!("{grouped} --grouped_gemm"), &rows);
    check_damage(grouped, "M is repeated, as if two records were mixed");
}

#[test]
fn lt_traces() {
    let line = |[a, b, d]: [&str; 3], compute: &str| {
        format!(
            "[Trace][cublasLtMatmul] A=0X1 Adesc=[type=R_16F {a}] B=0X2 Bdesc=[type=R_8F_E4M3 {b}] C=0X3 \
             Cdesc=[type=R_32F {d}] D=0X3 Ddesc=[type=R_32F {d}] computeDesc=[computeType=COMPUTE_32F{compute}] \
             beta=? stream=0X0"
        )
    };
    let [a, b, d] = ["rows=2 cols=4 ld=5", "rows=4 cols=3 ld=6", "rows=2 cols=3 ld=7"];
    let [row_a, row_b, row_d] = [a, b, d].map(|matrix| format!("{matrix} order=ORDER_ROW"));
    for (matrices, row) in [
        ([a, b, d], "N,N,2,3,1,4,f16_r,5,6,7"),
        ([&row_a, b, d], "T,N,2,3,1,4,f16_r,5,6,7"),
        ([&row_a, &row_b, &row_d], "N,N,3,2,1,4,f8_r,6,5,7"),
        ([a, &row_b, &row_d], "N,T,3,2,1,4,f8_r,6,5,7"),
    ] {
        check("shape,lda,ldb,ldc", &line(matrices, ""), &[row]);
    }
    let batched = line(
        [&format!("{a} batchCount=9"), b, &format!("{d} batchCount=9 stridedBatchOffset=21")],
        " transa=OP_T",
    );
    check("shape,strideA,strideB,strideD,beta", &batched, &["T,N,2,3,9,2,f16_r,0,1,21,"]);
    let biased =
        line([a, b, d], " epilogue=EPILOGUE_GELU_AUX_BIAS bScalePointer=0x7f00 aScalePointer=0x0");
    check("M,options", &biased, &["2,activation=gelu aux=1 bias=1 scale_b=1"]);
    check("source", &biased.replace("cublasLtMatmul", "rocblaslt_matmul"), &["hipblaslt-trace"]);
    check("M", &biased.replace("[Trace]", "[Api]"), &[]);
    check("M", &biased.replace("Matmul", "MatmulAlgoGetHeuristic"), &[]);
}

#[test]
fn mkl() {
    let log = "50%... MKL_VERBOSE ZGEMM3M_64(c,N,1,2,3,0x1,0x2,4,0x3,5,0x4,0x5,6) 11.68ms CNR:AVX2,STRICT\n\
               MKL_VERBOSE GEMM_S8U8S32(N,T,F,1,2,3,0x1,0x2,4,0x3,0x4,5,0x5,0x6,0x7,6,0x8) 950ns\n\
               MKL_VERBOSE SGEMM_COMPUTE(P,T,1,2,3,0x1,4,0x2,5,0x3,0x4,6) 1.50s\n\
               MKL_VERBOSE DGEMMT(U,N,N,38,63,0x1,0x2,38,0x3,66,0x4,0x5,38) 50.22us\n\
               MKL_VERBOSE SGEMM_BATCH({T,N},{N,T},{1,2},{3,4},{5,6},0x1,0x2,{7,8},0x3,{9,9},0x4,0x5,{9,9},2,{2,1}) 9.00us";
    check(
        "shape,api_type,lda,total_us",
        log,
        &[
            "C,N,1,2,1,3,f64_c,gemm,4,11680",
            "N,T,1,2,1,3,i8_r,gemm_ex,4,0.95",
            ",T,1,2,1,3,f32_r,gemm,,1500000",
            "T,N,1,3,2,5,f32_r,gemm_batched,7,",
            "N,T,2,4,1,6,f32_r,gemm_batched,8,",
        ],
    );
    let grouped = "MKL_VERBOSE SGEMM_BATCH(T,N,0x1,0x2,0x3";
    check_damage(grouped, "a grouped call does not log its sizes");
}

#[test]
fn tunableop() {
    let log = "Validator,PT_VERSION,2.3.0\nGemmTunableOp_tf32_TN,tn_1_2_3\n\
               GemmStridedBatchedTunableOp_c10::complex<float>_NN,nn_1_2_3_B_12_ld_4_5_6,Default,0.0213\n\
               GemmTunableOp_Half_NT,nt_1_2_3,Default,inf\n\
               GemmAndBiasTunableOp_Half_TN,tn_1_2_3_ld_4_5_6,BLAS_PARAMS: - { function: matmul, M: 1, N: 2, K: 3 }\n\
               ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2_BFloat16_TN,tn_1_2_3_ld_4_5_6_rw_1_bias_None\n\
               GemmTunableOp_Float32,taT_m98_n768_k3072_bias1_dev0";
    check(
        "shape,c_type,ldd,strideA,compute_type,options,count,time_us",
        log,
        &[
            "T,N,1,2,1,3,f32_r,f32_r,,1,xf32_r,,1,",
            "N,N,1,2,12,3,f32_c,f32_c,6,,,,0,21.3",
            "N,T,1,2,1,3,f16_r,f16_r,,1,,,0,",
            "T,N,1,2,1,3,f16_r,f16_r,6,1,,bias=1,1,",
            "T,N,1,2,1,3,f8_r,bf16_r,6,1,,scale_a=2 scale_b=2,1,",
        ],
    );
}

#[test]
fn a_tunableop_file_that_a_spreadsheet_has_changed_is_reported() {
    let log = "GemmTunableOp_Half_TN;tn_1_2_3";
    check_damage(log, "the operator takes a comma and its sizes, not \";tn_\"");
    check("M", "finding fastest for GemmTunableOp_Half_TN(tn_1_2_3) out of 9 candidates", &[]);
}

#[test]
fn bench_results() {
    let log = "transA,transB,M,N,K,alpha,lda,ldb,beta,ldc,Batch_Count,rocblas-Gflops,us,CPU-Gflops,us\n\
               N,T,8,6,4,(1,2),9,7,0,10,3, 0.048, 8,1,99\n\
               function,transA,transB,M,N,K,rocblas-Gflops,us\ngeam_ex,N,N,1,2,3,1,1\n\
               [0]:transA,transB,grouped_gemm,m,n,k,a_type,bias_type,hipblaslt-Gflops,us\n\
               T,N,2,(64,65),(8,24),32,f16_r,non-supported type,1.1e+06,10";
    check(
        "shape,api_type,alpha,source,time_us",
        log,
        &[
            "N,T,8,6,3,4,,gemm_batched,1+2i,rocblas-result,8",
            "T,N,64,8,1,32,f16_r,matmul,,hipblaslt-result,",
            "T,N,65,24,1,32,f16_r,matmul,,hipblaslt-result,",
        ],
    );
    let cut = "transA,transB,M,N,K,rocblas-Gflops,us\nAborted";
    check_damage(cut, "the end of the line cuts the record short of its line of values");
}

#[test]
fn a_result_may_have_thousands_of_groups() {
    let sizes: Vec<_> = (1..=3000).map(|m| m.to_string()).collect();
    let log = format!("transA,transB,m,n,k,hipblaslt-Gflops\nT,N,({}),(7,8),9,1", sizes.join(","));
    let rows = sizes.iter().map(|m| format!("{m},{},9\n", if m == "1" { 7 } else { 8 }));
    check_columns("M,N,K", log + "\n", &rows.collect::<String>(), &[]);
}

#[test]
fn tables_as_spreadsheets_save_them() {
    for table in [
        "TransA,M,N,K,alpha,count,time_us\nT,1,2,3,0.5,7,1.25",
        "\u{feff}My GEMMs;;\r\n;;\r\n\"TRANSA\";\" m\";n;k;Alpha;note;Counts;Time_us\r\n;;;;\r\nt;\"1\";2;3;0,5;\"a;b\";7;1,25",
        "transa\tM\tN\tK\talpha\tcount\ttime_us\t\n\nT\t1.0\t 2\t3\t0.5\t7\t1.25\t",
        "Trans A,M,N,K,alpha,count,Time us\nT,1,2,3,0.5,7,1.25\nTotal,1,2,3,0.5,7,1.25",
        "K,N,M\nTransA,M,N,K,alpha,count,time_us\nT,1,2,3,0.5,7,1.25",
    ] {
        check("TransA,M,N,K,alpha,source,count,time_us", table, &["T,1,2,3,0.5,csv,7,1.25"]);
    }
    check_columns(
        "M",
        "M,N,K\n1,2\n\"1,024\",2,3\n1,2,3,4\n5,6,7",
        "5\n",
        &[
            "2: the end of the line cuts the record short of K",
            "3: M takes a 64-bit whole number, not \"1,024\"",
            "4: the row has more cells than its header",
        ],
    );
}

#[test]
fn a_quoted_cell_may_span_lines_and_chunks() {
    let open = |line| format!("{line}: a cell opens a quote that is never closed");
    for (table, rows, warnings) in [
        ("M,N,K,note\n1,2,3,\"was\n5,5,5,before\"\n7,8,9,\"a\" b\n", "1,2\n7,4\n", vec![]),
        ("note;M;N;K\r\n\"a\r\nM;N;K\r\n\"\"b\"\"\";1;2;3\r\n;7;8;9", "1,2\n7,5\n", vec![]),
        ("M,N,K,\"time\n(us)\",note\n1,2,3,4,\"\n-f gemm -m 5 -n 5 -k 5\n\"\n", "1,3\n", vec![]),
        ("M,N,K,note\n1,2,3,\"stray\n7,8,9,\n", "7,3\n", vec![open(2)]),
        ("M,N,K,note\n1,2,3,\"stray\n7,8,9,\n4,5,6,\"a\n5,5,5\"\n", "7,3\n4,4\n", vec![open(2)]),
        ("M,N,K\n\"loss\n-f gemm -m 7 -n 8 -k 9\n", "7,3\n", vec![open(2)]),
        ("M,N,K,note,memo\n1,2,3,\"a\" b,\"c\nd\"\n7,8,9,x,y\n", "1,2\n7,4\n", vec![]),
        // Line breaks and stray quotes in a header shift no column.
        (&"op,\"run\nno\",M,N,K,note\nfc,9,1,2,3,\n".repeat(2), "1,3\n1,6\n", vec![]),
        ("title\r\nM;\"a\r\nb\r\nc\";N;K;\"d\r\ne\"\r\n1;x;2;3;y", "1,6\n", vec![]),
        ("\"stray title\nM,N,K\n1,2,3\n", "1,3\n", vec![]),
        ("a,\"stray title\n\"op\",M,N,K,note\n9,1,2,3,4\n", "1,3\n", vec![]),
        ("M,N,K,\"note\n1,2,3,a\n7,8,9,b\n", "1,2\n7,3\n", vec![open(1)]),
    ] {
        for bytes in [1, 7, 1000] {
            let mut got =
                request("M,line").with_all_records(true).in_chunks(bytes, 2).on_log(table);
            got.warnings.retain(|warning| !warning.contains("passed over the unknown columns"));
            assert_eq!((got.text(), &got.warnings), (rows, &warnings), "{table}");
        }
    }
    let long = format!("M,N,K,note\n1,2,3,\"stray\n{}4,5,6,inch\"\n", "7,8,9,\n".repeat(10_000));
    check_columns("M", long, &("7\n".repeat(10_000) + "4\n"), &[&open(2)]);
}

#[test]
fn a_log_after_a_header_is_still_a_log() {
    let log = "m, n, k\n1,2,3\n\n-f gemm -m 9 -n 9 -k 9\n4,5,6\n-f gemm -m 8 -n 9 -k 9";
    check("M,line", log, &["1,2", "9,4", "8,6"]);
}

#[test]
fn a_header_counts_only_early_and_before_any_record() {
    let said = "a table that follows other records, or 64 KiB of text, is not read; give it as a file of its own";
    check_columns("M", "-f gemm -m 9 -n 9 -k 9\nM,N,K\n1,2,3", "9\n", &[&format!("2: {said}")]);
    check_columns("M", "noise\n".repeat(11_000) + "M,N,K\n1,2,3", "", &[&format!("11001: {said}")]);
    check("M", &("noise\n".repeat(10_000) + "M,N,K\n1,2,3"), &["1"]);
}
