//! Runs gemmx inside a benchmark's own process.

use std::num::NonZeroUsize;
use std::path::Path;

use gemmx::internals::*;

struct Discard;

impl Destination for Discard {
    fn warn(&mut self, warning: Warning) {
        panic!("a benchmark's input is clean: {warning:?}");
    }
}

pub fn options(threads: NonZeroUsize) -> RunOptions {
    RunOptions { threads: Some(threads), maps_files: true, ..Default::default() }
}

/// Runs a request on a file or a directory.
pub fn respond(request: Request, input: &Path) -> Response {
    let listing = list(vec![Origin::from(input).into()], &[], |note| panic!("{note}"));
    request.run(listing, Discard).expect("a benchmark's input is sound").1
}

/// Runs the plain filter.
pub fn filter(log: &Path, options: RunOptions) {
    let mut request = Request::new(Selection::distinct(Column::list("classic")), options);
    request.format = Some(OutputFormat::Table(TableFormat::Csv));
    respond(request, log);
}
