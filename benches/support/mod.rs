//! Generates the logs that the benchmarks read.

mod problem;

use std::io::{self, Write};

use fastrand::Rng;
use problem::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    /// A training loop: 300 problems in repeating blocks, and a few calls that are no GEMM.
    Train,
    /// That loop as a launcher saves it, with a time stamp and rank on every line.
    Stamped,
    /// Eight labelled ranks of that loop, each at its own position, interleaved at random.
    Ranks,
    /// Inference: up to 200,000 problems, skewed towards a few, in random order.
    Serve,
    /// Every line a new problem.
    Unique,
    /// The training loop with `ROCBLAS_LAYER=3`: a trace line with changing pointers, then the command.
    Layer3,
    /// The training loop as a hipBLASLt bench log.
    Hipblaslt,
    /// The training loop as a cuBLASLt trace, with changing times and pointers.
    Cublaslt,
    /// The training loop as a rocBLAS trace alone.
    Layer1,
    /// The training loop as an MKL log, with changing times and pointers.
    Mkl,
    /// The training loop with another alpha on every line, as in a solver.
    Scalars,
    /// The inference log as a CSV with a row for each call.
    Table,
}

impl Workload {
    pub const ALL: [Self; 12] = [
        Self::Train,
        Self::Stamped,
        Self::Ranks,
        Self::Serve,
        Self::Unique,
        Self::Layer3,
        Self::Hipblaslt,
        Self::Cublaslt,
        Self::Layer1,
        Self::Mkl,
        Self::Scalars,
        Self::Table,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Stamped => "stamped",
            Self::Ranks => "ranks",
            Self::Serve => "serve",
            Self::Unique => "unique",
            Self::Layer3 => "layer3",
            Self::Hipblaslt => "hipblaslt",
            Self::Cublaslt => "cublaslt",
            Self::Layer1 => "layer1",
            Self::Mkl => "mkl",
            Self::Scalars => "scalars",
            Self::Table => "table",
        }
    }

    /// Writes a log of at least `bytes`, and returns how many distinct problems it has.
    pub fn write(self, bytes: usize, seed: u64, out: &mut dyn Write) -> io::Result<usize> {
        let mut rng = Rng::with_seed(seed);
        let step = training_step(&mut rng);
        let mut places: [usize; 8] = std::array::from_fn(|_| rng.usize(..step.len()));
        let (mut seen, mut text) = (Vec::new(), Vec::new());
        let (mut calls, mut written) = (0, 0);
        if self == Self::Table {
            writeln!(out, "{}", problem::CSV_HEADER)?;
        }
        while written < bytes {
            let rank = if matches!(self, Self::Ranks) { rng.usize(..places.len()) } else { 0 };
            places[rank] += 1;
            let problem = match self {
                Self::Serve | Self::Table => (200_000.0 * rng.f64().powi(4)) as u64,
                Self::Unique => calls,
                _ => step[places[rank] % step.len()],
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
        let call = Problem::numbered(problem);
        let mut pointers = || [(); 3].map(|()| format!("0x7f{:07x}000", rng.u32(..1 << 28)));
        match self {
            Self::Hipblaslt => return writeln!(out, "{}", call.hipblaslt_bench(problem % 977)),
            Self::Cublaslt => {
                let record = call.cublaslt_trace(pointers());
                return writeln!(
                    out,
                    "[2026-03-14 09:26:{:02}][cublasLt][692]{record}",
                    rng.u8(..60)
                );
            }
            Self::Layer1 => return writeln!(out, "{}", call.rocblas_trace(pointers())),
            Self::Layer3 => writeln!(out, "{}", call.rocblas_trace(pointers()))?,
            Self::Mkl => {
                let (call, time) = (call.mkl(pointers()), 1.0 + 998.0 * rng.f64());
                let unit = ["us", "us", "ms"][rng.usize(..3)];
                return writeln!(
                    out,
                    "{call} {time:.2}{unit} CNR:OFF Dyn:1 FastMM:1 TID:0  NThr:56"
                );
            }
            Self::Table => return writeln!(out, "{}", call.csv_row()),
            _ => {}
        }
        let label = match self {
            Self::Stamped => {
                format!("2026-03-14T09:26:{:09.6}Z [rank{}]: ", rng.f64() * 59.0, rng.u8(..8))
            }
            Self::Ranks => format!("[1,{rank}]<stderr>:"),
            _ => String::new(),
        };
        let alpha = if self == Self::Scalars {
            format!("{:.5}", 4.0 * rng.f64() - 2.0)
        } else {
            "1".into()
        };
        writeln!(out, "{label}./rocblas-bench {}", call.rocblas_bench(&alpha))?;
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
