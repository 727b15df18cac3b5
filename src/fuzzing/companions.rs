//! Checks that each companion command gives its output, or an error that is safe to print.

use std::io::{self, Read};

use crate::companions::arguments::ArgumentsReader;
use crate::companions::efficiency::Efficiency;
use crate::companions::error::InputError;
use crate::companions::kernels::{Coverage, DispatchSource, KernelTable};
use crate::companions::tidy::{Tidy, TidyOptions};
use crate::gemm::{Cell, Symbol, Symbols};

/// Reads the input as a whole stream, and then as the records after a valid header.
pub fn arguments(input: &[u8]) {
    check(input, print_records);
    check(&[&crate::companions::arguments::preamble(), input].concat(), print_records);
}

/// Reads the input as each kind of table.
pub fn tables(input: &[u8]) {
    check(input, check_kernels);
    for (best, is_per_resource) in [(None, false), (None, true), (Some(600.0), true)] {
        let efficiency = Efficiency { work: 3000.0, best, is_per_resource };
        check(input, |source| measure_runs(source, &efficiency));
    }
    let efficiency = Efficiency { work: 3000.0, best: Some(600.0), is_per_resource: false };
    check(input, |source| Ok(format!("{:?}", efficiency.per_gpu_files(source)?).into()));

    let plain = TidyOptions { tags: vec!["cold".into(), "warm".into()], ..TidyOptions::default() };
    check(input, |source| tidy_table(source, &plain));
    let [policy, workload] = ["policy", "workload"].map(|name| Some(name.into()));
    let cleaning = TidyOptions { snake_case: true, policy, workload, ..plain };
    check(input, |source| tidy_table(source, &cleaning));
}

/// A command's outcome must not depend on how its input arrives.
fn check(input: &[u8], command: impl Fn(&mut dyn Read) -> Result<Vec<u8>, InputError>) {
    let outcome = |source: &mut dyn Read| command(source).map_err(|error| error.to_string());
    let whole = outcome(&mut &input[..]);
    let step = super::chunks::step_for(input);
    assert_eq!(outcome(&mut Trickle { rest: input, step }), whole);
    if let Err(message) = whole {
        assert!(!message.contains(char::is_control), "{message:?}");
    }
}

struct Trickle<'a> {
    rest: &'a [u8],
    step: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.rest).take(self.step as u64).read(buffer)
    }
}

fn print_records(source: &mut dyn Read) -> Result<Vec<u8>, InputError> {
    let (mut records, mut text) = (ArgumentsReader::open(source)?, Vec::new());
    while let Some(record) = records.next_record()? {
        let line = record.to_string();
        assert!(!line.contains(char::is_control), "{line:?}");
        text.extend(format!("{line} {}\n", record.is_for("90a:xnack-")).bytes());
    }
    Ok(text)
}

fn check_kernels(source: &mut dyn Read) -> Result<Vec<u8>, InputError> {
    let table = KernelTable::read(source)?;
    let findings = table.check();
    assert!(findings.len() < table.kernel_count().max(1), "nothing can hide the first kernel");
    let mut text: Vec<u8> =
        findings.iter().flat_map(|finding| finding.to_string().into_bytes()).collect();
    // Only a GEMM table has these.
    let (chain, mut coverage) = (DispatchSource::new(&table)?, Coverage::new(&table)?);
    text.extend(chain.to_string().bytes());
    for size in [1, 4096, i64::MAX].map(Cell::Int) {
        let [t, n, data_type] = [Symbol::T, Symbol::N, Symbol::F16_R].map(Cell::Symbol);
        let problem = [t, n, size, size, size, size, data_type];
        coverage.write_problem(&problem, &Symbols::default(), &mut text);
    }
    Ok(text)
}

fn measure_runs(source: &mut dyn Read, efficiency: &Efficiency) -> Result<Vec<u8>, InputError> {
    let (mut runs, mut text) = (efficiency.runs(source), Vec::new());
    while let Some(run) = runs.next_run()? {
        let line = efficiency.line(&run)?;
        let is_number = |field: &str| field.parse().is_ok_and(f64::is_finite);
        assert!(line.split_whitespace().all(is_number), "{line:?}");
        text.extend(line.bytes());
    }
    Ok(text)
}

fn tidy_table(source: &mut dyn Read, options: &TidyOptions) -> Result<Vec<u8>, InputError> {
    let (mut tidy, mut text) = (Tidy::open(source, options)?, Vec::new());
    tidy.write_header(&mut text);
    while tidy.write_next(&mut text)? {}
    Ok(text)
}
