//! The crate's one error type.

use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is one line that names the cause and, if there is one, the repair.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// The operating system refused to read or write a file.
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },

    /// A file is not in the format that it should have, or uses a part of it that is not read.
    #[error("{}: {reason}", path.display())]
    Format { path: PathBuf, reason: String },

    /// A saved file was cut short or changed.
    #[error("the file is damaged ({reason}); restore it from a copy or build it again")]
    Damaged { reason: String },

    /// A saved file comes from a later release.
    #[error(
        "the file has format version {found}, and this release reads up to {supported}; upgrade soil-pq"
    )]
    NewerFormat { found: u32, supported: u32 },

    /// A saved file is sound but holds something else.
    #[error(
        "the file's content is `{found}`, not `{expected}`; open it with the type that saved it"
    )]
    WrongContent { found: String, expected: &'static str },

    /// There is nothing to learn from.
    #[error("there are no rows; give at least one")]
    NoRows,

    /// A value is NaN, infinite, or so large that squared distances would overflow.
    #[error(
        "row {row}, column {column} is {value:e}; values must be finite and within ±1e15, so drop, fill or rescale it"
    )]
    BadValue { row: usize, column: usize, value: f32 },

    /// A query, row, code or list has the wrong length.
    #[error("expected {expected} {what} but found {found}")]
    Length { what: &'static str, expected: usize, found: usize },

    /// An option has a value that cannot work.
    #[error("`{name}` {reason}")]
    Setting { name: &'static str, reason: String },

    /// The input is past a stated limit.
    #[error("{found} {what} is past the limit of {limit}")]
    Limit { what: &'static str, found: u64, limit: u64 },

    /// A code names a centroid or list that the quantizer lacks.
    #[error(
        "the code in row {row} is not one of this quantizer's; use the quantizer that encoded it"
    )]
    BadCode { row: usize },

    /// Two rows have one id.
    #[error("id {id} is used twice; give each row its own")]
    DuplicateId { id: u64 },

    /// No row has this id.
    #[error("no row has id {id}")]
    UnknownId { id: u64 },

    /// A vector without a direction was given under the cosine metric.
    #[error("row {row} is all zeros and so has no cosine; drop it or use the Euclidean metric")]
    ZeroVector { row: usize },

    /// The index holds codes alone, and the call needs the vectors.
    #[error(
        "{what} needs the vectors, which this index does not keep; build it with `keep_vectors(true)`"
    )]
    NeedsVectors { what: &'static str },

    /// Shards cannot be merged.
    #[error(
        "shard {shard} differs from shard 0 in its {what}; build every shard from one quantizer with the same settings"
    )]
    ShardMismatch { shard: usize, what: &'static str },

    /// The cancellation callback asked to stop.
    #[error("cancelled")]
    Cancelled,

    /// A cell of a table cannot be read. Lines count from 1.
    #[error("line {line}, column {column}: {cell:?} {reason}")]
    Cell { line: u64, column: String, cell: String, reason: String },

    /// A named column cannot be used as asked.
    #[error("column {name} {reason}")]
    Column { name: String, reason: String },

    /// No column has this name.
    #[error("there is no column {name:?}; choose from {}", known.join(", "))]
    UnknownColumn { name: String, known: Vec<String> },

    /// A layer cannot be laid over the others.
    #[error("layer {layer} {reason}")]
    Alignment { layer: String, reason: String },

    /// Cleaning would drop more rows than the recipe's `max_loss` allows.
    #[error("only {kept} of {rows} rows are usable, mostly because of {}; leave out or fill those columns", columns.join(", "))]
    RowsLost { rows: u64, kept: u64, columns: Vec<String> },

    /// A place has no data near it.
    #[error("there is no data at that place; the nearest is {km:.1} km away, at {x},{y}")]
    FarFromData { km: f64, x: f64, y: f64 },

    /// The data is well formed but cannot answer the question.
    #[error("{reason}")]
    Unsuitable { reason: String },
}

impl Error {
    /// Attaches `path` to an I/O error, for use in `map_err`.
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + Copy {
        move |source| Self::Io { path: path.into(), source }
    }

    pub(crate) fn damaged(reason: impl Into<String>) -> Self {
        Self::Damaged { reason: reason.into() }
    }

    pub(crate) fn setting(name: &'static str, reason: impl Into<String>) -> Self {
        Self::Setting { name, reason: reason.into() }
    }
}
