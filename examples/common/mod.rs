//! What the examples share: their input, their output and the way that they fail.
#![allow(dead_code, unused_imports, reason = "each example uses a part")]

mod input;
pub mod landscape;
mod output;

use std::error::Error;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
pub use input::{Data, Input, check_atlas_path};
pub use output::{Csv, note, progress, report};

pub type Result<T = (), E = Box<dyn Error>> = std::result::Result<T, E>;

/// Parses the arguments and runs an example. A failure is one line on standard error.
pub fn run<A: Parser>(example: impl FnOnce(A) -> Result) -> ExitCode {
    let args = match A::try_parse() {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().split_whitespace();
            note(format_args!("{}; see --help", cause.collect::<Vec<_>>().join(" ")));
            return ExitCode::from(2);
        }
    };
    match example(args) {
        Err(error) if !is_closed_pipe(&*error) => {
            note(format_args!("error: {}", error.to_string().replace(['\r', '\n'], " ")));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Whether a reader such as `head` has seen enough.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Parses `N` finite numbers with commas between them, as an argument's `value_parser`.
pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let finite = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let all: Option<Vec<f64>> = text.split(',').map(finite).collect();
    let complaint = || format!("expected {N} numbers, with commas between them and decimal points");
    all.and_then(|all| all.try_into().ok()).ok_or_else(complaint)
}
