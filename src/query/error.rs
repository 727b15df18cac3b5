//! Why a request gives no rows.

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("no {what} is named '{name}'; did you mean '{nearest}'? --help lists them all")]
    UnknownName { what: &'static str, name: String, nearest: &'static str },
    /// A malformed condition, or choices that do not go together.
    #[error("{0}")]
    Invalid(String),
}
