//! Generated logs, from templates with `#` for each number and `@` for each address.

use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Commands as rocBLAS logs them, from their first option on.
pub const LOGGED: &[&str] = &[
    "-f gemm -r f32_r --transposeA N --transposeB T -m # -n # -k # --alpha 1 --lda # --ldb # \
     --beta 0.# --ldc #",
    "--api 1 -f gemm_batched -r f64_c --transposeA C --transposeB N -m # -n # -k # --alpha 1 \
     --alphai -# --lda # --ldb # --beta # --ldc # --batch_count # --atomics_allowed",
    "-f gemm_strided_batched -r h --transposeA N --transposeB N -m # -n # -k # --alpha 15360 \
     --lda # --bsa # --ldb # --bsb # --beta 0 --ldc # --bsc # --batch #",
    "-f gemm_batched_ex --transposeA T --transposeB N -m # -n # -k # --alpha 1 --a_type i8_r \
     --lda # --b_type i8_r --ldb # --beta 0 --c_type i_r32 --ldc --d_type i_r32 --ldd # \
     --batch_count # --compute_type i_r32 --algo 1 --solution_index # --flags 0 ",
    "-f gemm_strided_batched_ex --transposeA T --transposeB N -m # -n # -k # --alpha 0.125 \
     --a_type bf16_r --lda # --stride_a # --b_type bf16_r --ldb # --stride_b # --beta 1 \
     --c_type bf16_r --ldc # --stride_c # --d_type bf16_r --ldd # --stride_d # --batch_count # \
     --compute_type f32_r --algo 0 --solution_index -# --flags 4",
    "-f gemm_ext2 -m # -n # -k # --alpha 1 --a_type f16_r --row_stride_a # --col_stride_a # \
     --b_type f16_r --row_stride_b # --col_stride_b # --beta 0 --c_type f16_r --row_stride_c 1 \
     --col_stride_c # --d_type f16_r --row_stride_d # --col_stride_d # --compute_type f32_r \
     --algo 0 --solution_index 0 --flags 0",
    "-f gemv -r f32_r --transposeA N -m # -n # --alpha 1 --lda # --incx 1 --beta 0 --incy 1",
];

/// A record of each other format, without its last line end.
pub const RECORDS: &[&str] = &[
    "rocblas_zgemm,N,T,#,#,#,(1,-0.5),@,#,@,#,(0,0),@,#,atomics_allowed",
    "rocblas_sgemm_batched_64,T,N,#,#,#,@,@,#,0,#,@,@,#,#",
    "rocblas_gemm_ex,T,N,#,#,#,1,@,bf16_r,#,@,bf16_r,#,0,@,bf16_r,#,@,bf16_r,#,f32_r,0,#,fp16_alt_impl,atomics_allowed",
    "- { rocblas_function: \"rocblas_dgemm\", transA: 'N', transB: 'T', M: #, N: #, K: #, \
     alpha: 2.0, lda: #, ldb: #, beta: 0.0, ldc: #, call_count: # }",
    "hipblaslt-bench --api_method c -m # -n # -k # --lda # --ldb # --ldc # --ldd #  --alpha 1.0 \
     --beta 0.0 --transA T --transB N --batch_count # --scaleA --scaleB 2 --a_type f8_r \
     --b_type f8_r --c_type f16_r --d_type f16_r --solution_index # --compute_type f32_r ",
    "hipblaslt-bench --grouped_gemm -m # -n # -k # --lda # --ldb # --ldc # --ldd # -m # -n # -k # \
     --lda # --ldb # --ldc # --ldd # --alpha 1 --beta 0 --transA N --transB N --batch_count 1 \
     --a_type f16_r --b_type f16_r --c_type f16_r --d_type f16_r --compute_type f32_r",
    "- { function: matmul, M: #, N: #, K: #, lda: #, transA: T, transB: N, scaleB: 0, : , : , \
     bias_vector: true, a_type: f16_r, compute_type: c_f32_r, iters: #, call_count: # }",
    "[2026-03-14 09:26:#][cublasLt][#][Trace][cublasLtMatmul] A=@ Adesc=[type=R_16F rows=# cols=# \
     ld=# order=ORDER_ROW] B=@ Bdesc=[type=R_16F rows=# cols=# ld=#] C=@ Cdesc=[type=R_16F rows=# \
     cols=# ld=#] D=@ Ddesc=[type=R_16F rows=# cols=# ld=# order=ORDER_ROW batchCount=# \
     stridedBatchOffset=#] computeDesc=[computeType=COMPUTE_32F transa=OP_T aScalePointer=@] \
     algo=[algoId=# tile=MATMUL_TILE_#x#] beta=0.5 outOfPlace=0 stream=@",
    "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(int) called:\n\
     i!  transa: type=cublasOperation_t; val=CUBLAS_OP_N(0)\n\
     i!  transb: type=cublasOperation_t; val=CUBLAS_OP_T(1)\n\
     i!  m: type=int; val=#\ni!  n: type=int; val=#\ni!  k: type=int; val=#\n\
     i!  lda: type=int; val=#\ni!  ldb: type=int; val=#\ni!  ldc: type=int; val=#\n\
     i! Time: 2026\ni!Process=#; MathMode=CUBLAS_DEFAULT_MATH",
    "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSetStream_v2(cublasHandle_t) called:\n\
     i!  handle: type=cublasHandle_t; val=POINTER (IN HEX:0x@)\n\
     i! Time: 2026-03-14T09:26:# elapsed from start 0.# minutes\ni!Process=#; MathMode=CUBLAS_TF32_TENSOR_OP_MATH",
    "rocblas_hgemm,N,T,#,#,#,#.#,@,#,@,#,-0.#e-07,@,#,atomics_allowed",
    "MKL_VERBOSE SGEMM(N,t,#,#,#,@,@,#,@,#,@,@,#) 1#.25us CNR:OFF Dyn:1",
    "MKL_VERBOSE DGEMM_BATCH({N,T},{N,N},{#,#},{#,#},{#,#},@,@,{#,#},@,{#,#},@,@,{7#,7#},2,{#,#}) 2.#ms",
    "GemmAndBiasTunableOp_Half_TN,tn_#_#_#_ld_#_#_#",
    "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_TN,tn_32_#_64_ld_64_64_32_rw_1_bias_Half_swz_1_0",
    "[aiter] shape is M:#, N:#, K:# dtype='torch.bfloat16' otype='torch.float32' bias=True, scaleAB=False, \
     bpreshuffle=False, not found tuned config in /tmp/bf16_tuned_gemm.csv, will use default config! using \
     torch solution:0",
    "[aiter] shape is M:#, N:#, K:#, found padded_M: #, N:#, K:# is tuned on cu_num = 256 in \
     /opt/a-m/a4w4_blockscale_tuned_gemm.csv , kernel name is f4gemm_#x128!",
    "[aiter] shape M:#, N:#, K:# q_dtype_w:torch.int8, found padded_M: #, N:#, K:# is tuned, in a.csv! libtype is ck!",
    "[aiter] shape is B:#, M:#, N:#, K:# dtype is bf16, not found tuned config in CKGEMM, will use default config!",
    "[aiter] using torch solution:0 for M=# N=# K=# dtype='torch.float16' bias=False, scaleAB=False",
    "onednn_verbose,v1,#.#,primitive,exec,cpu,matmul,brg:avx2,undef,src:bf16::blocked:ba::f0 \
     wei:bf16::blocked:ab::f0 dst:f32::blocked:ab::f0,attr-post-ops:sum:0.5+eltwise_relu,,#x32:32x#,0.#",
    "dnnl_verbose,exec,cpu,matmul,ref:any,undef,src_f32::blocked:ab:f0 wei_f32::blocked:ba:f0 \
     dst_f32::blocked:ba:f0,,,#x7:7x#:#x#,1.#e-05",
    "onednn_verbose,v1,primitive,exec,gpu:0,matmul,jit,undef,src:f16::blocked:acbd::f0 \
     wei:f16::blocked:abcd:#x#x#x1:f0 dst:f16::blocked:abcd::f0,,,2x4x#x16:1x4x16x#,#",
    "onednn_verbose,exec,cpu,inner_product,jit,backward_weights,src_f32::blocked:ab:f0 wei_f32::blocked:ab:f0 \
     bia_f32::blocked:a:f0 dst_f32::blocked:ab:f0,,,mb#ic#oc#,0.#",
    "onednn_verbose,exec,cpu,gemm_api,,undef,src_f32::blocked:ab:f0 wei_f32::blocked:ba:f0 \
     dst_f32::blocked:ab:f0,lda:# attr-oscale:common:2 ,#x9:9x#:#x#,2.#",
    "GemmStridedBatchedTunableOp_float_NN,nn_#_#_#_B_#_ld_#_#_#,Gemm_Rocblas_-#,0.#",
    "transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\nN,T,#,#,#,(1: 0),#,0,#,#, 9.5, 0.#",
];

const HAND_WRITTEN: &[&str] = &[
    "-m # -k# --sizen=# --function gemm_ex -r 'h' -i # --lda # --lda #",
    "hipblaslt-bench -m # -n # -k # --alpha 0.# --beta #.5 --alpha 1.# --betai 0.# ",
    "-f gemm \\\n  -m # -n # \\\r\n  -k # --ldc #",
    "-f gemm -m # -n # -k #\n   --transposeA T $MORE",
    "- {K: #, M: #, N: #,\n  call_count: #, function: matmul}",
    "transA,transB,M,N,K,rocblas-Gflops,us\n\nN,T,#,#,#,9.5,#\nT,T,#,#,#,9.5,#",
];

/// What launchers, shells and programs put before a record.
pub const PREFIXES: &[&str] = &[
    "./rocblas-bench ",
    "${bench} ",
    "[1,#]<stderr>:./rocblas-bench ",
    "2026-03-14T09:26:#Z [rank#]: /opt/rocm/bin/rocblas-bench\t",
    "loss # - step #\n\x1b[32m./rocblas-bench ",
    " #%|\u{2588}\u{2588}  | -----\r./rocblas-bench ",
    "mpirun -n # --bind-to core rocblas-bench.exe ",
    "{\"log\":\"./rocblas-bench ",
    "\0\0\0./rocblas-bench ",
    "\x1b[1;33m[#]\x1b[0m ./rocblas-bench ",
    "<stderr>: ./rocblas-bench ",
    "\n   # ./rocblas-bench ",
    "rocblas_sgemv,N,#,#\nhipblaslt-bench --help\n./rocblas-bench ",
];

/// What ends a record on purpose.
pub const SUFFIXES: &[&str] = &[
    "\n",
    "\r\n",
    " >> gemm.txt\n",
    " 2>&1 | tee -a out\n",
    "\\n\",\"time\":#}\n",
    "\x1b[0m\n",
    ";",
];

const FRAGMENTS: &[&str] = &[
    " ",
    "\n",
    "\r",
    "\\",
    "\\\n",
    "-",
    "--",
    " -f ",
    " -m 7 ",
    "0",
    "1",
    "2>",
    "\"",
    "x",
    "./",
    "/",
    ":",
    "=",
    "bench",
    ",",
    "]",
    "}",
    "g",
    "MKL_VERBOSE",
    "\u{e9}",
    "\0",
];

/// Replaces `#` with numbers and `@` with addresses. Equal `lengths` seeds give equal layouts.
pub fn fill(template: &str, lengths: u64, digits: u64) -> String {
    let [mut lengths, mut digits] = [lengths, digits].map(fastrand::Rng::with_seed);
    let mut parts = template.split('#');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let len = lengths.choice([1, 1, 1, 2, 3, 4, 4, 5, 7, 8, 9, 12, 16, 17]).unwrap();
        text.extend((0..len).map(|_| digits.digit(if len == 1 { 3 } else { 10 })));
        text.push_str(part);
    }
    let mut address = || format!("0x{:0len$x}", digits.u32(..0x1000), len = lengths.usize(3..13));
    let parts = text.split('@').map(String::from);
    parts.reduce(|text, part| text + &address() + &part).unwrap_or_default()
}

/// A log that repeats a few templates as a job does, with varying numbers and random corruption.
pub fn noisy_log() -> impl Strategy<Value = Vec<u8>> {
    let suffix = prop_oneof![4 => select(SUFFIXES), 1 => select(&["", " ", "\r", ">x\n"][..])];
    let command = prop_oneof![4 => select(LOGGED), 1 => select(HAND_WRITTEN), 8 => select(RECORDS)];
    let template = (select(PREFIXES), command, suffix).prop_map(|(a, b, c)| format!("{a}{b}{c}"));
    let corruption = prop::option::weighted(0.15, (any::<Index>(), 0..3_usize, select(FRAGMENTS)));
    let digits = prop_oneof![3 => Just(0), 1 => any::<u64>()];
    let lines = prop::collection::vec((any::<Index>(), 0..2_u64, digits, corruption), 0..150);
    (prop::collection::vec(template, 1..5), any::<u64>(), any::<bool>(), lines).prop_map(
        |(templates, seed, in_order, lines)| {
            let mut log = Vec::new();
            for (number, (choice, lengths, digits, corruption)) in lines.into_iter().enumerate() {
                let (template, lengths) = match in_order {
                    true => (&templates[number % templates.len()], seed),
                    false => (choice.get(&templates), seed ^ lengths),
                };
                let mut line = fill(template, lengths, digits).into_bytes();
                if let Some((position, extent, fragment)) = corruption {
                    let start = position.index(line.len());
                    let end = [start, start + 1, line.len()][extent];
                    line.splice(start..end, fragment.bytes());
                }
                log.append(&mut line);
            }
            log
        },
    )
}

/// A log of nested loops over a few lines, as of the layers within a step. Each step ends anywhere
/// in its last loop, and some bytes of the whole are then changed.
pub fn looping_log() -> impl Strategy<Value = Vec<u8>> {
    // Most calls in a noisy log are doubtful, and no shortcut repeats those.
    let sound_line = (select(PREFIXES), 1..9_u8, select(SUFFIXES))
        .prop_map(|(prefix, m, suffix)| format!("{prefix}-f gemm -m {m} -n 2 -k 3{suffix}"));
    let sound_log = prop::collection::vec(sound_line, 1..20).prop_map(|it| it.concat().into());
    let loops = prop::collection::vec((any::<Index>(), 1..6_usize, 1..9_usize), 1..4);
    let changes = prop::collection::vec((any::<Index>(), select(FRAGMENTS)), 0..3);
    (prop_oneof![noisy_log(), sound_log], loops, 0..400_usize, 1..6_usize, changes).prop_map(
        |(source, loops, cut_bytes, steps, changes)| {
            let lines: Vec<_> = source.split_inclusive(|&byte| byte == b'\n').collect();
            let mut step = Vec::new();
            for (first, len, copies) in loops {
                let period = lines.iter().skip(first.index(lines.len() + 1)).take(len);
                step.extend(period.copied().collect::<Vec<_>>().concat().repeat(copies));
            }
            step.truncate(step.len().saturating_sub(cut_bytes));
            let mut log = step.repeat(steps);
            for (position, fragment) in changes {
                let at = position.index(log.len() + 1);
                log.splice(at..log.len().min(at + 1), fragment.bytes());
            }
            log
        },
    )
}

/// A log in which each shape is logged by rocBLAS's trace, its bench log, or both in a fixed order.
/// Also gives the number of calls, and of duplicate records, of which there is at least one.
pub fn log_of_two_layers() -> impl Strategy<Value = (Vec<u8>, u64, u64)> {
    prop::collection::vec((1..13_usize, 0..2_usize, 20..23_u8), 0..90).prop_map(|mut calls| {
        calls.push((3, 0, 20));
        let layers = |&(m, data_type, ld): &(usize, usize, u8)| {
            let letter = ["s", "d"][data_type];
            let trace =
                format!("rocblas_{letter}gemm,N,N,{m},2,3,1,0x1,{ld},0x2,{ld},0,0x3,{ld}\n");
            let bench = format!("-f gemm -r {letter} -m {m} -n 2 -k 3 --lda {ld}\n");
            [[&*trace, ""], [&bench, ""], [&trace, &bench], [&bench, &trace]][(m + data_type) % 4]
                .concat()
        };
        let log: String = calls.iter().map(layers).collect();
        let repeats = log.lines().count() - calls.len();
        (log.into(), calls.len() as u64, repeats as u64)
    })
}
