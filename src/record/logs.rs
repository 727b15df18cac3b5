//! Turns the libraries' logs on, so that no two processes tear or overwrite each other's records.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs, io};

use super::fifo::Fifo;
use super::{Environment, Folder, Recorder, Say};
use crate::query::{Diagnostic, Level};

struct LogSwitch {
    name: &'static str,
    /// The variable that turns its log on, and its value.
    switch: [&'static str; 2],
    /// The variable that names the log's file.
    destination: &'static str,
    file: &'static str,
}

/// The first two replace `%i` with the process's id. MKL appends each line whole.
const LIBRARIES: [LogSwitch; 3] = [
    LogSwitch {
        name: "cuBLAS",
        switch: ["CUBLASLT_LOG_LEVEL", "2"],
        destination: "CUBLASLT_LOG_FILE",
        file: "cublaslt.%i.log",
    },
    LogSwitch {
        name: "hipBLASLt",
        switch: ["HIPBLASLT_LOG_MASK", "32"],
        destination: "HIPBLASLT_LOG_FILE",
        file: "hipblaslt.%i.log",
    },
    LogSwitch {
        name: "MKL",
        switch: ["MKL_VERBOSE", "1"],
        destination: "MKL_VERBOSE_OUTPUT_FILE",
        file: "mkl.log",
    },
];
/// rocBLAS empties its file whenever a process opens it, so it is given a [`Fifo`].
const ROCBLAS: LogSwitch = LogSwitch {
    name: "rocBLAS",
    switch: ["ROCBLAS_LAYER", "2"],
    destination: "ROCBLAS_LOG_BENCH_PATH",
    file: "rocblas.log",
};

const ROCBLAS_RECIPE: &str = "to log any number of machines, set ROCBLAS_LAYER=2 and keep each rank's standard error, as srun -o logs/%t.log does";

pub struct Logs {
    folder: PathBuf,
    environment: Environment,
    rocblas: Option<Fifo>,
}

impl Logs {
    pub fn turn_on(folder: &Folder, say: Say<'_>) -> Self {
        let mut logs = Self { folder: folder.path.clone(), environment: Vec::new(), rocblas: None };
        let mut is_off = |&LogSwitch { name, switch: [switch, _], .. }: &LogSwitch| {
            let is_off = env::var_os(switch).is_none_or(|value| value.is_empty() || value == "0");
            if !is_off {
                let words = format!(
                    "{switch} is set, so {name} logs where it would without gemmx, and not for the report"
                );
                say(Diagnostic::new(Level::Warning, words));
            }
            is_off
        };
        for library in LIBRARIES.iter().filter(|it| is_off(it)) {
            logs.add(library, folder.path.join(library.file));
        }
        if is_off(&ROCBLAS) {
            let fifo = match env::var_os("SLURM_JOB_NUM_NODES").is_some_and(|nodes| nodes != "1") {
                true => Err(io::Error::other("the job has several machines")),
                false => Fifo::new(&folder.path.join(ROCBLAS.file)),
            };
            match fifo {
                Ok(fifo) => {
                    logs.add(&ROCBLAS, fifo.path().into());
                    logs.rocblas = Some(fifo);
                }
                Err(error) => say(Diagnostic::new(
                    Level::Note,
                    format!("rocBLAS is not recorded: {error}; {ROCBLAS_RECIPE}"),
                )),
            }
        }
        logs
    }

    fn add(
        &mut self,
        LogSwitch { switch: [switch, value], destination, .. }: &LogSwitch,
        file: PathBuf,
    ) {
        self.environment.extend([(*switch, value.into()), (*destination, file.into())]);
    }
}

impl Recorder for Logs {
    fn environment(&self) -> Environment {
        self.environment.clone()
    }

    fn close(&mut self, say: Say<'_>) -> bool {
        if self.rocblas.take().is_some_and(|fifo| !fifo.close()) {
            say(Diagnostic::new(
                Level::Warning,
                "the log of rocBLAS lacks its end, since its file could not be written",
            ));
        }
        if self.folder.join(ROCBLAS.file).metadata().is_ok_and(|it| it.len() > 0) {
            let words = format!("rocBLAS is recorded only on this machine; {ROCBLAS_RECIPE}");
            say(Diagnostic::new(Level::Note, words));
        }
        // The other libraries say nothing when they cannot write.
        if tempfile::tempfile_in(&self.folder).and_then(|mut probe| probe.write_all(b"\n")).is_err()
        {
            say(Diagnostic::new(
                Level::Warning,
                "the disk is full, so the logs may lack their ends",
            ));
        }
        let mut has_log = false;
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let is_log = file.path().extension().is_some_and(|it| it == "log");
            match file.metadata().is_ok_and(|it| it.len() == 0) {
                true if is_log => _ = fs::remove_file(file.path()),
                _ => has_log |= is_log,
            }
        }
        if !has_log {
            let words = "nothing was recorded: the job made no call of cuBLAS, hipBLASLt, rocBLAS or MKL, or its \
                launcher did not pass the environment on (mpirun needs -x for other machines). OpenBLAS and BLIS have no log, and oneDNN \
                writes only to standard output: ONEDNN_VERBOSE=1 ./app > app.log";
            say(Diagnostic::new(Level::Warning, words));
        }
        has_log
    }
}
