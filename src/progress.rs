//! Progress reports and cancellation for long work.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};

/// How far long work has come, as given to a builder's `progress` callback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in a word or two for display.
    pub stage: &'static str,
    /// Units of this stage's work that are finished.
    pub done: u64,
    /// Units in this stage, or 0 while that is unknown.
    pub total: u64,
}

/// The caller's callbacks.
#[derive(Clone, Default)]
pub(crate) struct Monitor<'a> {
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync + 'a>>,
    pub cancel: Option<Arc<dyn Fn() -> bool + Send + Sync + 'a>>,
}

impl Monitor<'_> {
    /// Reports progress, then fails if the caller has cancelled.
    pub fn report(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done: done as u64, total: total as u64 });
        }
        self.check()
    }

    /// Starts a stage of `total` units, which many threads may advance.
    pub fn stage(&self, name: &'static str, total: usize) -> Result<Stage<'_>> {
        self.report(name, 0, total)?;
        Ok(Stage { monitor: self, name, total, done: Mutex::new(0) })
    }

    /// For a step whose own stages would only confuse.
    pub fn without_progress(&self) -> Self {
        Self { progress: None, cancel: self.cancel.clone() }
    }

    /// Fails if the caller has cancelled.
    pub fn check(&self) -> Result<()> {
        match &self.cancel {
            Some(cancel) if cancel() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

pub(crate) struct Stage<'a> {
    monitor: &'a Monitor<'a>,
    name: &'static str,
    total: usize,
    /// Held while reporting, so that counts arrive in order.
    done: Mutex<usize>,
}

impl Stage<'_> {
    /// Reports `units` more as done, then fails if the caller has cancelled.
    pub fn advance(&self, units: usize) -> Result<()> {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += units;
        self.monitor.report(self.name, *done, self.total)
    }
}

impl fmt::Debug for Monitor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}

/// Gives a builder with a field `monitor: Monitor<'a>` its `progress` and `cancel` options.
macro_rules! monitor_options {
    ($a:lifetime) => {
        /// Calls `report` as the work advances, from any thread of the pool.
        pub fn progress(mut self, report: impl Fn($crate::Progress) + Send + Sync + $a) -> Self {
            self.monitor.progress = Some(std::sync::Arc::new(report));
            self
        }

        /// Asks `stop` between steps, and ends with [`Error::Cancelled`](crate::Error::Cancelled)
        /// once it says yes.
        pub fn cancel(mut self, stop: impl Fn() -> bool + Send + Sync + $a) -> Self {
            self.monitor.cancel = Some(std::sync::Arc::new(stop));
            self
        }
    };
}
pub(crate) use monitor_options;
