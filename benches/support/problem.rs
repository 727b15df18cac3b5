//! Numbered problems, and how each library logs them.

/// M and K of the weights of some language models.
const WEIGHTS: [(u64, u64); 8] = [
    (4096, 4096),
    (12288, 4096),
    (4096, 11008),
    (22016, 4096),
    (32000, 4096),
    (1024, 4096),
    (8192, 8192),
    (28672, 8192),
];

pub const CSV_HEADER: &str =
    "TransA,TransB,api_type,M,N,B,K,ldd,ldc,lda,ldb,compute_type,strideA,strideB,strideC,strideD";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Sgemm,
    Ex,
    StridedEx,
}

pub struct Problem {
    function: Function,
    transposes: [char; 2],
    sizes: [u64; 3],
    /// The leading dimension and the batch stride of A, B, C and D.
    matrices: [(u64, u64); 4],
}

impl Problem {
    /// The problem with this number. Different numbers give different (M, N, K).
    pub fn numbered(number: u64) -> Self {
        use Function::*;
        let ((m, k), n) =
            (WEIGHTS[number as usize % WEIGHTS.len()], 1 + number / WEIGHTS.len() as u64);
        let (transposes, lda, ldb) =
            [(['T', 'N'], k, k), (['N', 'N'], m, k), (['N', 'T'], m, n)][number as usize % 3];
        let function = [Sgemm, StridedEx, Ex, Ex, Ex][number as usize % 5];
        Self {
            function,
            transposes,
            sizes: [m, n, k],
            matrices: [(lda, m * k), (ldb, n * k), (m, m * n), (m, m * n)],
        }
    }

    pub fn rocblas_bench(&self, alpha: &str) -> String {
        let Self { transposes: [ta, tb], sizes: [m, n, k], .. } = self;
        let sizes =
            format!("--transposeA {ta} --transposeB {tb} -m {m} -n {n} -k {k} --alpha {alpha}");
        let [a, b, c, d] = self.each_matrix(|x, ld, stride| match self.function {
            Function::Sgemm => format!("--ld{x} {ld}"),
            Function::Ex => format!("--{x}_type bf16_r --ld{x} {ld}"),
            Function::StridedEx => format!("--{x}_type bf16_r --ld{x} {ld} --stride_{x} {stride}"),
        });
        let tail = "--compute_type f32_r --algo 0 --solution_index 0 --flags 0";
        match self.function {
            Function::Sgemm => format!("-f gemm -r f32_r {sizes} {a} {b} --beta 0 {c}"),
            Function::Ex => format!("-f gemm_ex {sizes} {a} {b} --beta 0 {c} {d} {tail}"),
            Function::StridedEx => {
                format!(
                    "-f gemm_strided_batched_ex {sizes} {a} {b} --beta 0 {c} {d} --batch_count 32 {tail}"
                )
            }
        }
    }

    pub fn rocblas_trace(&self, [pa, pb, pc]: [String; 3]) -> String {
        let Self { transposes: [ta, tb], sizes: [m, n, k], .. } = self;
        let [a, b, c, d] = self.each_matrix(|_, ld, stride| match self.function {
            Function::Sgemm => format!("{ld}"),
            Function::Ex => format!("bf16_r,{ld}"),
            Function::StridedEx => format!("bf16_r,{ld},{stride}"),
        });
        let head = format!("{ta},{tb},{m},{n},{k},1,{pa},{a},{pb},{b},0,{pc},{c}");
        let tail = "f32_r,0,0,none,atomics_allowed";
        match self.function {
            Function::Sgemm => format!("rocblas_sgemm,{head},atomics_allowed"),
            Function::Ex => format!("rocblas_gemm_ex,{head},{pc},{d},{tail}"),
            Function::StridedEx => {
                format!("rocblas_gemm_strided_batched_ex,{head},{pc},{d},32,{tail}")
            }
        }
    }

    pub fn hipblaslt_bench(&self, solution: u64) -> String {
        let Self { transposes: [ta, tb], sizes: [m, n, k], .. } = self;
        let lds = self.each_matrix(|x, ld, _| format!("--ld{x} {ld}")).join(" ");
        let strides = self.each_matrix(|x, _, _| format!("--stride_{x} 0")).join(" ");
        let types = self.each_matrix(|x, _, _| format!("--{x}_type bf16_r")).join(" ");
        format!(
            "hipblaslt-bench --api_method c -m {m} -n {n} -k {k} {lds}  {strides}  --alpha 1.000000 \
             --beta 0.000000 --transA {ta} --transB {tb} --batch_count 1 --scaleA 0 --scaleB 0  {types} \
             --scale_type f32_r --bias_type f32_r   --compute_type f32_r --algo_method index \
             --solution_index {solution} --activation_type none "
        )
    }

    pub fn cublaslt_trace(&self, pointers: [String; 3]) -> String {
        let [pa, pb, pc] = pointers.map(|pointer| pointer.to_uppercase());
        let [a, b, c, d] = self.each_matrix(|_, ld, size| {
            format!("[type=R_16BF rows={ld} cols={} ld={ld}]", size / ld)
        });
        let transposed = ["transa", "transb"]
            .into_iter()
            .zip(self.transposes)
            .filter(|&(_, letter)| letter == 'T');
        let transposed: String = transposed.map(|(name, _)| format!(" {name}=OP_T")).collect();
        format!(
            "[Trace][cublasLtMatmul] A={pa} Adesc={a} B={pb} Bdesc={b} C={pc} Cdesc={c} D={pc} Ddesc={d} \
             computeDesc=[computeType=COMPUTE_32F scaleType=R_32F{transposed}] algo=[algoId=66 \
             tile=MATMUL_TILE_64x48 stages=MATMUL_STAGES_64xAUTO] workSpace=0X0 workSpaceSizeInBytes=0 \
             beta=0 outOfPlace=0 stream=0X0"
        )
    }

    pub fn mkl(&self, [pa, pb, pc]: [String; 3]) -> String {
        let Self { transposes: [ta, tb], sizes: [m, n, k], .. } = self;
        let [lda, ldb, ldc, _] = self.matrices.map(|(ld, _)| ld);
        format!(
            "MKL_VERBOSE SGEMM({ta},{tb},{m},{n},{k},0x7ffc38063fb8,{pa},{lda},{pb},{ldb},\
             0x7ffc38063fb4,{pc},{ldc})"
        )
    }

    pub fn csv_row(&self) -> String {
        let Self { transposes: [ta, tb], sizes: [m, n, k], .. } = self;
        let [lda, ldb, ldc, ldd] = self.matrices.map(|(ld, _)| ld);
        format!("{ta},{tb},gemm_ex,{m},{n},1,{k},{ldd},{ldc},{lda},{ldb},f32_r,1,1,1,1")
    }

    fn each_matrix(&self, spell: impl Fn(char, u64, u64) -> String) -> [String; 4] {
        std::array::from_fn(|i| {
            spell(['a', 'b', 'c', 'd'][i], self.matrices[i].0, self.matrices[i].1)
        })
    }
}
