//! What a laboratory's report says beside the numbers.

/// The side on which a value lay beyond what could be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Censored {
    /// Below the detection limit.
    Below,
    /// Above the method's range.
    Above,
}

/// How one column was reported, in the column's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Assay {
    /// The detection limit, if any value is below one. Of several limits, the most common.
    pub limit: Option<f32>,
    /// The largest step that every detected value is a multiple of, such as 0.01 or 10.
    /// `None` if values have more digits than an `f32` keeps.
    pub step: Option<f64>,
    /// The cells below a limit.
    pub below: usize,
    /// The cells above the range.
    pub above: usize,
    /// The cells that are not missing, censored ones included.
    pub reported: usize,
}
