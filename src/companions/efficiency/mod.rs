//! Throughput and efficiency of two concurrent runs, which either share all workers or have a
//! scheduling context each.

mod runs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::Read;

pub use runs::{Run, Runs};

use super::error::InputError;

/// The indices of `gpu1` and `ncpus1` in [`Run::counts`]. `gpu2` and `ncpus2` follow them.
const GPU1: usize = 1;
const NCPUS1: usize = 3;

#[derive(Clone, Copy)]
pub struct Efficiency {
    /// The work of both runs together.
    pub work: f64,
    /// The best throughput without contexts. It is set exactly when the runs have contexts.
    pub best: Option<f64>,
    pub is_per_resource: bool,
}

impl Efficiency {
    pub fn runs<R: Read>(&self, source: R) -> Runs<R> {
        Runs::new(source, self.best.is_some())
    }

    /// The line of output for one run.
    pub fn line(&self, run: &Run) -> Result<String, InputError> {
        if self.is_per_resource && run.resources == 0.0 {
            let name = if self.best.is_some() { "the sum of the GPUs and CPUs" } else { "nres" };
            return Err(run.error(format!("{name} is 0, so it cannot divide")));
        }
        let throughput = self.work / run.seconds;
        let per_resource = self.is_per_resource.then(|| throughput / run.resources);
        let of_best = self.best.map(|best| throughput / best);
        let first_count = if self.is_per_resource && self.best.is_some() { NCPUS1 } else { 0 };
        let mut line = run.counts[first_count..].join(" ");
        for figure in [Some(throughput), per_resource, of_best].into_iter().flatten() {
            if !figure.is_finite() {
                return Err(run.error("the result is too large for a 64-bit float"));
            }
            line += &format!(" {figure:.2}");
        }
        Ok(line + "\n")
    }

    /// Whether the lines belong in one file for each split of the GPUs.
    pub fn is_per_gpu(&self) -> bool {
        self.best.is_some() && !self.is_per_resource
    }

    /// The text of each per-split file, keyed by its name's suffix: `gpu1` and `gpu2` concatenated.
    pub fn per_gpu_files(&self, source: impl Read) -> Result<BTreeMap<String, String>, InputError> {
        let (mut runs, mut files) = (Runs::new(source, true), BTreeMap::new());
        let gpus = |run: &Run| [GPU1, GPU1 + 1].map(|at| run.counts[at].clone());
        while let Some(run) = runs.next_run()? {
            let (split, suffix) = (gpus(&run), gpus(&run).concat());
            let (first_split, first_line, text) = files
                .entry(suffix.clone())
                .or_insert_with(|| (split.clone(), run.line, String::new()));
            if *first_split != split {
                let (here, there) = (split.join(" and "), first_split.join(" and "));
                return Err(run.error(format!(
                    "gpu1 and gpu2 are {here} here, and {there} on line {first_line}: both \
                     would go to the file that ends in {suffix}; leave out -o to print them"
                )));
            }
            *text += &self.line(&run)?;
        }
        Ok(files.into_iter().map(|(suffix, (.., text))| (suffix, text)).collect())
    }
}
