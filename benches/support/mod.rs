//! Generates the logs that the benchmarks read.

use std::io::{self, Write};

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    /// A training loop: 300 problems in repeating blocks, and a few calls that are no GEMM.
    Train,
    /// That loop as a launcher saves it, with a time stamp and rank on every line.
    Stamped,
    /// Eight labelled ranks of that loop, each at its own place in it, interleaved at random.
    Ranks,
    /// Inference: up to 200,000 problems, skewed towards a few, in random order.
    Serve,
    /// Every line a new problem.
    Unique,
}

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

impl Workload {
    pub const ALL: [Self; 5] = [Self::Train, Self::Stamped, Self::Ranks, Self::Serve, Self::Unique];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Stamped => "stamped",
            Self::Ranks => "ranks",
            Self::Serve => "serve",
            Self::Unique => "unique",
        }
    }

    /// Writes a log of at least `bytes`, and returns how many distinct problems it has.
    pub fn write(self, bytes: usize, seed: u64, out: &mut impl Write) -> io::Result<usize> {
        let mut rng = Rng::with_seed(seed);
        let step = training_step(&mut rng);
        let mut places: [usize; 8] = std::array::from_fn(|_| rng.usize(..step.len()));
        let (mut seen, mut text) = (Vec::new(), Vec::new());
        let (mut calls, mut written) = (0, 0);
        while written < bytes {
            let rank = if matches!(self, Self::Ranks) { rng.usize(..places.len()) } else { 0 };
            places[rank] += 1;
            let problem = match self {
                Self::Train | Self::Stamped | Self::Ranks => step[places[rank] % step.len()],
                Self::Serve => (200_000.0 * rng.f64().powi(4)) as u64,
                Self::Unique => calls,
            };
            text.clear();
            self.write_lines(problem, rank, &mut rng, &mut text)?;
            out.write_all(&text)?;
            (calls, written) = (calls + 1, written + text.len());
            seen.resize(seen.len().max(problem as usize + 1), false);
            seen[problem as usize] = true;
        }
        Ok(seen.into_iter().filter(|&is_seen| is_seen).count())
    }

    fn write_lines(
        self,
        problem: u64,
        rank: usize,
        rng: &mut Rng,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let label = match self {
            Self::Stamped => {
                format!("2026-03-14T09:26:{:09.6}Z [rank{}]: ", rng.f64() * 59.0, rng.u8(..8))
            }
            Self::Ranks => format!("[1,{rank}]<stderr>:"),
            _ => String::new(),
        };
        writeln!(out, "{label}./rocblas-bench {}", arguments(problem))?;
        match self {
            Self::Train if problem.is_multiple_of(20) => {
                writeln!(
                    out,
                    "./rocblas-bench -f axpy -r f32_r -n 4096 --alpha 1 --incx 1 --incy 1"
                )
            }
            Self::Stamped if problem % 2 == 1 => {
                let (loss, rate) = (rng.f64(), rng.u32(9000..12000));
                writeln!(out, "{label}loss {loss:.5} | lr 3.0e-04 | tokens/s {rate}")
            }
            _ => Ok(()),
        }
    }
}

/// Twenty phases, each of which repeats its fifteen problems once a layer.
fn training_step(rng: &mut Rng) -> Vec<u64> {
    let mut problems: Vec<u64> = (0..65_536).collect();
    rng.shuffle(&mut problems);
    problems[..300].chunks(15).flat_map(|phase| phase.repeat(rng.usize(2..=32))).collect()
}

/// No two problems share M, N and K.
fn arguments(problem: u64) -> String {
    let ((m, k), n) =
        (WEIGHTS[problem as usize % WEIGHTS.len()], 1 + problem / WEIGHTS.len() as u64);
    let (trans_a, trans_b, lda, ldb) =
        [('T', 'N', k, k), ('N', 'N', m, k), ('N', 'T', m, n)][problem as usize % 3];
    let sizes =
        format!("--transposeA {trans_a} --transposeB {trans_b} -m {m} -n {n} -k {k} --alpha 1");
    if problem.is_multiple_of(5) {
        return format!("-f gemm -r f32_r {sizes} --lda {lda} --ldb {ldb} --beta 0 --ldc {m}");
    }
    let is_batched = problem % 5 == 1;
    let [a, b, c, d] = [('a', lda, m * k), ('b', ldb, n * k), ('c', m, m * n), ('d', m, m * n)]
        .map(|(x, ld, stride)| match is_batched {
            true => format!("--{x}_type bf16_r --ld{x} {ld} --stride_{x} {stride}"),
            false => format!("--{x}_type bf16_r --ld{x} {ld}"),
        });
    let (function, batch) =
        if is_batched { ("gemm_strided_batched_ex", " --batch_count 32") } else { ("gemm_ex", "") };
    format!(
        "-f {function} {sizes} {a} {b} --beta 0 {c} {d}{batch} \
         --compute_type f32_r --algo 0 --solution_index 0 --flags 0"
    )
}
