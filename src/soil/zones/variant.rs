//! The covariance variants and the two scores.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// The form of the zones' covariances. Tied zones share one: the unweighted mean of their own.
///
/// It prints and parses as `full-untied`, `spherical-tied` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// One variance for all columns and zones. This is plain k-means.
    SphericalTied,
    /// One variance a zone.
    SphericalUntied,
    /// One variance a column.
    DiagonalTied,
    /// One variance for each column of each zone.
    DiagonalUntied,
    /// One covariance matrix.
    FullTied,
    /// One covariance matrix a zone.
    FullUntied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Spherical,
    Diagonal,
    Full,
}

impl Variant {
    /// All six, simplest first.
    pub const ALL: [Self; 6] = [
        Self::SphericalTied,
        Self::SphericalUntied,
        Self::DiagonalTied,
        Self::DiagonalUntied,
        Self::FullTied,
        Self::FullUntied,
    ];

    pub(super) fn shape(self) -> Shape {
        match self {
            Self::SphericalTied | Self::SphericalUntied => Shape::Spherical,
            Self::DiagonalTied | Self::DiagonalUntied => Shape::Diagonal,
            Self::FullTied | Self::FullUntied => Shape::Full,
        }
    }

    pub(super) fn is_tied(self) -> bool {
        matches!(self, Self::SphericalTied | Self::DiagonalTied | Self::FullTied)
    }

    /// The simplest variant that is the same as this one on so many columns.
    pub(super) fn simplified(self, columns: usize) -> Self {
        match columns {
            1 if self.is_tied() => Self::SphericalTied,
            1 => Self::SphericalUntied,
            _ => self,
        }
    }

    /// The free parameters of a model: shares, centres and covariances.
    pub(super) fn parameters(self, zones: usize, columns: usize) -> usize {
        let covariance = match self.shape() {
            Shape::Spherical => 1,
            Shape::Diagonal => columns,
            Shape::Full => columns * (columns + 1) / 2,
        };
        zones - 1 + zones * columns + covariance * if self.is_tied() { 1 } else { zones }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SphericalTied => "spherical-tied",
            Self::SphericalUntied => "spherical-untied",
            Self::DiagonalTied => "diagonal-tied",
            Self::DiagonalUntied => "diagonal-untied",
            Self::FullTied => "full-tied",
            Self::FullUntied => "full-untied",
        })
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("variant", text, &Self::ALL)
    }
}

/// The likelihood behind the BIC. It prints and parses as `gaussian` or `centaurus`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Score {
    /// The Gaussian likelihood, which sums squared Mahalanobis distances.
    #[default]
    Gaussian,
    /// As Centaurus computes it, with the distances unsquared. Use it to compare with its results.
    Centaurus,
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gaussian => "gaussian",
            Self::Centaurus => "centaurus",
        })
    }
}

impl FromStr for Score {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("score", text, &[Self::Gaussian, Self::Centaurus])
    }
}

/// The choice that prints as `text`.
fn choose<T: Copy + fmt::Display>(name: &'static str, text: &str, choices: &[T]) -> Result<T> {
    let names: Vec<String> = choices.iter().map(T::to_string).collect();
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()));
    found.map(|index| choices[index]).ok_or_else(|| {
        Error::setting(name, format!("cannot be {text:?}; choose from {}", names.join(", ")))
    })
}
