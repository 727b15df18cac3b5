//! What every benchmark shares: the choice of cases, and the median of a case's runs.

/// Whether the command line names this case, or none.
pub fn is_chosen(case: &str) -> bool {
    let mut chosen = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).peekable();
    chosen.peek().is_none() || chosen.any(|arg| arg == case)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
