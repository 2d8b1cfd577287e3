//! Timing calls, and printing `operation,microseconds`.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::fmt::Display;
use std::hint::black_box;
use std::time::Instant;

use soil_pq::Result;

pub fn report(operation: impl Display, seconds: f64) {
    println!("{operation},{:.3}", 1e6 * seconds);
}

/// The seconds that one call takes, and its result.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = black_box(work()?);
    Ok((start.elapsed().as_secs_f64(), result))
}

/// Reports the time of one call.
pub fn once<T>(operation: impl Display, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (seconds, result) = timed(work)?;
    report(operation, seconds);
    Ok(result)
}

/// Reports the mean time of so many `calls`, each of which is given its number.
pub fn each<T>(
    operation: impl Display,
    calls: usize,
    mut call: impl FnMut(usize) -> Result<T>,
) -> Result<()> {
    let all = || (0..calls).try_for_each(|number| black_box(call(number)).map(drop));
    timed(all).map(|(seconds, ())| report(operation, seconds / calls as f64))
}

/// The mean seconds of as many calls as take a tenth of a second, and the last result.
pub fn mean<T>(mut call: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let (start, mut calls) = (Instant::now(), 1);
    loop {
        for _ in 1..calls {
            black_box(call()?);
        }
        let (result, seconds) = (call()?, start.elapsed().as_secs_f64());
        if seconds > 0.1 {
            return Ok((seconds / f64::from(2 * calls - 1), result));
        }
        calls *= 2;
    }
}

/// Reports the [`mean`] time of a call.
pub fn often<T>(operation: impl Display, call: impl FnMut() -> Result<T>) -> Result<T> {
    let (seconds, result) = mean(call)?;
    report(operation, seconds);
    Ok(result)
}
