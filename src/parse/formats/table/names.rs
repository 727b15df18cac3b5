//! What the columns of a table mean, by the names that gemmx, other tools and people give them.

use crate::gemm::{Column, Dim};
use crate::parse::syntax::{Field, field_named};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnRole {
    Field(Field),
    /// The type of both C and D.
    OutputType,
    Api,
    Options,
    Label,
    Kernel,
    /// The device that timed the row, which the results of `torch-bench` name.
    Device,
    Time,
    TotalTime,
}

/// A column's role, and the name that a message about its cells uses.
pub type NamedRole = (ColumnRole, &'static str);

/// The role of each column. The names are in lower case, with `_` between their words.
pub fn roles_of(names: &[String]) -> Vec<Option<NamedRole>> {
    let mut roles: Vec<_> = names.iter().map(|name| exact_role(name)).collect();
    for (column, name) in names.iter().enumerate() {
        let is_free =
            |(role, _): &NamedRole| roles.iter().flatten().all(|(taken, _)| taken != role);
        roles[column] = roles[column].or_else(|| likely_role(name, names).filter(is_free));
    }
    roles
}

/// Whether a column that has no role is known not to describe the problem.
pub fn is_passed_over_safely(name: &str) -> bool {
    let is_label = matches!(
        name.trim_end_matches('s'),
        "" | "note" | "memo" | "comment" | "name" | "id" | "layer"
    );
    let is_measurement =
        ["time", "runtime", "gflop", "tflop"].iter().any(|start| name.starts_with(start))
            && name != "times";
    is_label
        || is_measurement
        || name == "solution_index"
        || Column::find(name).is_some_and(|_| name != "b")
}

fn field(name: &str) -> Option<NamedRole> {
    field_named(name.as_bytes()).map(|(field, name)| (ColumnRole::Field(field), name))
}

fn exact_role(name: &str) -> Option<NamedRole> {
    match name {
        "api_type" => Some((ColumnRole::Api, "api_type")),
        "options" => Some((ColumnRole::Options, "options")),
        "source" => Some((ColumnRole::Label, "source")),
        "time_us" => Some((ColumnRole::Time, "time_us")),
        "total_us" => Some((ColumnRole::TotalTime, "total_us")),
        "kernel" => Some((ColumnRole::Kernel, "kernel")),
        "timed_on" => Some((ColumnRole::Device, "timed_on")),
        "count" | "counts" => Some((ColumnRole::Field(Field::Count), "count")),
        "input_type" => field("precision"),
        "output_type" => Some((ColumnRole::OutputType, "output_type")),
        "r" | "solution_index" => None,
        _ => {
            let joined = name.replace('_', "");
            field(name).or_else(|| field(&joined)).or_else(|| field(Column::find(&joined)?.name))
        }
    }
}

/// The role of a name that can also mean something else, and so yields to a column with an exact one.
fn likely_role(name: &str, all: &[String]) -> Option<NamedRole> {
    let has = |wanted: &str| all.iter().any(|name| name == wanted);
    match &name.replace('_', "")[..] {
        // Beside A and C, as in cutlass_profiler's table, B is a matrix.
        "b" if !(has("a") && has("c")) => field("batch_count"),
        "batchsize" | "batchcount" | "batches" | "numbatches" => {
            Some((ColumnRole::Field(Field::Dim(Dim::Batch)), "batch_count"))
        }
        "dtype" | "datatype" | "indtype" | "inputdtype" => field("precision"),
        "outdtype" | "outputdtype" => Some((ColumnRole::OutputType, "output_type")),
        "transposea" | "opa" => field("transA"),
        "transposeb" | "opb" => field("transB"),
        "calls" | "ncalls" | "numcalls" | "callcount" | "occurrences" => {
            Some((ColumnRole::Field(Field::Count), "count"))
        }
        "us" if all.iter().any(|name| name.ends_with("_gflops")) => Some((ColumnRole::Time, "us")),
        _ => None,
    }
}
