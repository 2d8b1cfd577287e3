//! Results on standard output; notes and progress on standard error.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use soil_pq::Progress;
use soil_pq::soil::Report;

use super::Result;

/// Tells the user something. It does no harm if nobody is listening.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Tells the user which columns and rows a recipe kept.
pub fn report(report: &Report) {
    // The survey's notes came out on loading, since they may explain a failure to get this far.
    let mut report = report.clone();
    report.notes.clear();
    note(report);
}

/// A callback that draws a bar on a terminal. The bar is cleared when the callback is dropped.
pub fn progress() -> impl Fn(Progress) + Send + Sync {
    let style = ProgressStyle::with_template("{msg:24} {wide_bar} {percent:>3}%");
    let bar = ProgressBar::no_length().with_style(style.expect("a sound template"));
    let bar = Mutex::new(bar.with_finish(ProgressFinish::AndClear));
    move |progress| {
        // A thread that finds another drawing has nothing to add.
        if let Ok(bar) = bar.try_lock() {
            bar.set_length(progress.total.max(progress.done));
            bar.set_position(progress.done);
            if bar.message() != progress.stage {
                bar.set_message(progress.stage);
            }
        }
    }
}

/// A table of results, in which no text can be taken for a spreadsheet's formula.
pub struct Csv(csv::Writer<Box<dyn Write>>);

impl Csv {
    /// Starts a table on standard output.
    pub fn new(header: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Self::start(Box::new(io::stdout()), header)
    }

    /// Starts a table in a file.
    pub fn create(
        path: impl AsRef<Path>,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let file = File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
        Self::start(Box::new(file), header)
    }

    fn start(
        out: Box<dyn Write>,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let mut table = Self(csv::Writer::from_writer(out));
        table.row(header).map(|()| table)
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result {
        for cell in cells {
            self.0.write_field(&*defuse(cell.as_ref())).map_err(unwrap_io)?;
        }
        self.0.write_record(None::<&str>).map_err(unwrap_io)
    }

    pub fn finish(mut self) -> Result {
        Ok(self.0.flush()?)
    }
}

/// Puts an apostrophe before text that starts as a formula does.
fn defuse(cell: &str) -> Cow<'_, str> {
    let formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    if formula && !cell.parse().is_ok_and(f64::is_finite) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

/// Lays bare an I/O error, so that a closed pipe can be known.
fn unwrap_io(error: csv::Error) -> Box<dyn std::error::Error> {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error.to_string()).into(),
        _ => error.into(),
    }
}
