//! The covariance variants and the two scores.

use crate::soil::choice::named_choices;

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

named_choices!(Variant, "variant", {
    SphericalTied: "spherical-tied",
    SphericalUntied: "spherical-untied",
    DiagonalTied: "diagonal-tied",
    DiagonalUntied: "diagonal-untied",
    FullTied: "full-tied",
    FullUntied: "full-untied",
});

/// The likelihood behind the BIC. It prints and parses as `gaussian` or `centaurus`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Score {
    /// The Gaussian likelihood, which sums squared Mahalanobis distances.
    #[default]
    Gaussian,
    /// As Centaurus computes it, with the distances unsquared. Use it to compare with its results.
    Centaurus,
}

named_choices!(Score, "score", { Gaussian: "gaussian", Centaurus: "centaurus" });
