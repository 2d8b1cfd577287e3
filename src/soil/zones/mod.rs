//! A field's management zones, by k-means under Mahalanobis distance from very many starts.

mod agreement;
mod assignment;
mod builder;
mod field;
mod model;
mod moments;
mod start;
mod summary;
mod tally;
mod variant;
mod zoning;

pub use agreement::Agreement;
pub use builder::ZonesBuilder;
pub use summary::Zones;
pub use tally::{Candidate, Record, Tally};
pub use variant::{Score, Variant};
pub use zoning::Zoning;
