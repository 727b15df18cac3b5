//! Asks for the rows of some logs, as the command's flags do.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fmt, io, panic, thread};

use super::error::{Error, ErrorKind};
use super::input::{Feeder, Input};
use super::rows::Rows;
use crate::gemm::{AbsentStyle, Column, Sources, Symbols};
use crate::input::Origin;
use crate::pipeline::RunOptions;
use crate::query::{self, Diagnostic, Request, Response};
use crate::tally::{Percentage, Selection};

/// Which rows to make of some logs. Each method does what the flag that it names does.
///
/// An absent value is `None`, like `null` in JSON Lines, where CSV has a stand-in such as `1`.
/// A query can be run any number of times. It never maps a file, and installs no signal handler.
///
/// ```
/// use gemmx::{Cell, Input, Query};
///
/// let log = "./rocblas-bench -f gemm -r f32_r -m 64 -n 8 -k 32\n".repeat(3);
/// let query = Query::new("M,N,K,count")?.filter("M>=64")?.sort("count")?.top(10);
/// let rows = query.run([Input::reader("job", log.as_bytes())])?;
/// for row in &rows {
///     assert_eq!(row.cell("count")?, Some(Cell::Integer(3)));
/// }
/// assert_eq!(rows.len(), 1);
/// # Ok::<(), gemmx::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Query {
    request: Request,
    sort: Option<&'static Column>,
    cover: Option<Percentage>,
    top: Option<usize>,
    sizes_from: Vec<PathBuf>,
    /// The diagnostics from reading the timings, which each run repeats.
    diagnostics: Vec<Diagnostic>,
}

impl Query {
    /// `--columns`: the distinct rows of these columns and presets, such as `"shape,count"`.
    pub fn new(columns: &str) -> Result<Self, Error> {
        let lists: Result<Vec<_>, _> = columns.split(',').map(query::columns).collect();
        let mut selection =
            Selection::distinct(query::distinct_columns(&lists.map_err(Error::of)?));
        selection.absent = AbsentStyle::AsEmpty;
        let request = Request::new(selection, RunOptions::default());
        Ok(Self {
            request,
            sort: None,
            cover: None,
            top: None,
            sizes_from: Vec::new(),
            diagnostics: Vec::new(),
        })
    }

    /// `--all`: a row for every record, repeats included.
    pub fn all_records(mut self) -> Self {
        self.request.selection.all_records = true;
        self
    }

    /// `--from`: reads only these sources, such as `"rocblas-bench,mkl"`.
    pub fn sources(mut self, names: &str) -> Result<Self, Error> {
        let names: Result<Vec<_>, _> = names.split(',').map(query::sources).collect();
        self.request.options.parse.sources = Sources::named(&names.map_err(Error::of)?.concat());
        Ok(self)
    }

    /// `--where`: keeps what matches a condition, such as `"M>=1024"`. All conditions must hold.
    pub fn filter(mut self, condition: &str) -> Result<Self, Error> {
        self.own_symbols();
        self.request.filter(condition).map_err(Error::of)?;
        Ok(self)
    }

    /// `--bucket`: rounds a size up before calls are grouped, by a rule such as `"N=pow2"`.
    pub fn bucket(mut self, rule: &str) -> Result<Self, Error> {
        let bucket = rule.parse().map_err(|reason| Error::new(ErrorKind::InvalidQuery, reason))?;
        self.request.selection.buckets.add(bucket);
        Ok(self)
    }

    /// `--row-major`: reads tables as aiter writes them. It applies to later [`Query::timings`] too.
    pub fn row_major(mut self) -> Self {
        self.request.options.parse.is_row_major = true;
        self
    }

    /// `--sort`: puts the rows with the largest value in this column first.
    pub fn sort(self, column: &str) -> Result<Self, Error> {
        Ok(Self { sort: Some(query::column(column).map_err(Error::of)?), ..self })
    }

    /// `--top`: keeps the first `rows` rows.
    pub fn top(self, rows: usize) -> Self {
        Self { top: Some(rows), ..self }
    }

    /// `--cover`: keeps the fewest rows that hold this percentage of the sort column.
    pub fn cover(self, percent: f64) -> Result<Self, Error> {
        let error =
            || Error::new(ErrorKind::InvalidQuery, "a percentage must be above 0 and at most 100");
        Ok(Self { cover: Some(Percentage::new(percent).ok_or_else(error)?), ..self })
    }

    /// `--timings`: reads benchmark results now, for every run to take its times from. They replace
    /// any that were given before.
    pub fn timings<'a>(
        mut self,
        results: impl IntoIterator<Item = impl Into<Input<'a>>>,
    ) -> Result<Self, Error> {
        self.own_symbols();
        let (mut response, diagnostics) =
            respond(self.request.for_timings(), results, &self.sizes_from)?;
        let no_times = self.request.use_timings(&mut response, &Origin::Path("the results".into()));
        self.diagnostics = diagnostics.into_iter().chain(no_times).collect();
        Ok(self)
    }

    /// `--sizes-from`: gives replayed graphs the sizes of a trace, or of those in a directory. Each run
    /// reads them. It may be repeated.
    pub fn sizes_from(mut self, traces: impl Into<PathBuf>) -> Self {
        self.sizes_from.push(traces.into());
        self
    }

    /// `--gpu`: estimates times for a GPU, such as `"h100"`, and ranks by time.
    pub fn gpu(mut self, name: &str) -> Result<Self, Error> {
        let gpu = name.parse().map_err(|reason| Error::new(ErrorKind::UnknownName, reason))?;
        self.request.selection.gpu = Some(gpu);
        Ok(self)
    }

    /// `--threads`. The default is one for each core that the process may use.
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.request.options.threads = Some(threads);
        self
    }

    /// `--max-rows`: fails rather than hold more rows than this. The default is 50 million.
    pub fn max_rows(mut self, rows: u64) -> Self {
        self.request.options.max_rows = Some(rows);
        self
    }

    /// Makes a run fail at its next chunk of input, once another thread has set `flag`.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.request.options.is_cancelled = flag;
        self
    }

    /// Reads the inputs in order, as one log. It fails if any of them cannot be read.
    pub fn run<'a>(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input<'a>>>,
    ) -> Result<Rows, Error> {
        let mut query = self.clone();
        query.own_symbols();
        query.request.rank(self.sort, self.cover, self.top).map_err(Error::of)?;
        let (response, diagnostics) = respond(query.request, inputs, &self.sizes_from)?;
        Ok(Rows::new(response, query.diagnostics, diagnostics))
    }

    /// Unshares the symbol table, so that new symbols are freed with this query or its rows.
    fn own_symbols(&mut self) {
        Arc::<Symbols>::make_mut(&mut self.request.selection.symbols);
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query")
            .field("columns", &self.request.selection.column_names())
            .finish_non_exhaustive()
    }
}

/// Runs a request, while this thread feeds it the bytes of any readers.
fn respond<'a>(
    request: Request,
    inputs: impl IntoIterator<Item = impl Into<Input<'a>>>,
    sizes_from: &[PathBuf],
) -> Result<(Response, Vec<Diagnostic>), Error> {
    request.check().map_err(Error::of)?;
    let (inputs, feeders): (Vec<_>, Vec<_>) =
        inputs.into_iter().map(|it| it.into().split()).unzip();
    let mut diagnostics = Vec::new();
    let lenders = sizes_from.iter().map(|path| Origin::Path(path.clone()).into()).collect();
    let listing =
        query::list_with_lenders(inputs, lenders, &[], |diagnostic| diagnostics.push(diagnostic));
    diagnostics.iter().try_for_each(Error::check)?;
    let outcome = thread::scope(|scope| {
        let run =
            thread::Builder::new().spawn_scoped(scope, || request.run(listing, diagnostics))?;
        // After a reader's error the later ones are dropped unread, and the run finds them empty.
        _ = feeders.into_iter().flatten().try_for_each(Feeder::feed);
        io::Result::Ok(run.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    });
    let outcome = outcome.map_err(|cause| Error::new(ErrorKind::Io(cause.kind()), cause))?;
    let (mut diagnostics, response) = outcome.map_err(Error::of)?;
    diagnostics.iter().try_for_each(Error::check)?;
    diagnostics.extend(response.diagnostics());
    Ok((response, diagnostics))
}
