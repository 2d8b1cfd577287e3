//! Making one index of many pieces.

use std::path::Path;

use super::encoding::Encoded;
use super::handle::Settings;
use super::spill::Spill;
use super::{Index, IndexBuilder, MAX_ROWS, Metric};
use crate::error::{Error, Result};
use crate::input::{as_rows, check_limit};
use crate::progress::Monitor;

/// An added row joins a list if it fits no worse than this many times the list's worst row.
const TOLERANCE: f32 = 1.5;

impl Index {
    /// Drops removed rows for good and brings added ones in, so that searches are as fast as after a
    /// build. It costs about as much as one, in memory. Ids do not change.
    ///
    /// An index with kept vectors trains its model again. One without them, or with a given
    /// quantizer, keeps its model and codes, and the added rows that the model fits badly stay apart.
    ///
    /// # Errors
    /// If a mapped file is damaged. Then the index is unchanged.
    pub fn compact(&mut self) -> Result<()> {
        let Settings { shape, given_quantizer, .. } = self.settings;
        if self.main.positions() == self.main.len() && self.main.len() == self.len() {
            self.added = Default::default();
        } else if given_quantizer || self.main.kept.is_none() || self.is_empty() {
            *self = Self::combine(std::slice::from_ref(self), None)?;
        } else {
            let (mut ids, mut rows) = self.added.rows_from(0)?;
            self.main.append_rows(&mut ids, &mut rows)?;
            let builder = IndexBuilder { shape, ..Self::builder() }.ids(&ids);
            *self = Self::new(
                builder.part(as_rows(&rows, self.columns()))?,
                self.settings,
                &builder.monitor,
            )?;
        }
        Ok(())
    }

    /// Writes one index with the rows of all `shards` to `path`, in bounded memory if they are mapped.
    ///
    /// The shards must have been built with one [`quantizer`](IndexBuilder::quantizer), so that their
    /// codes are copied as they are. Recall is calibrated again for the whole.
    ///
    /// # Errors
    /// If there are no shards, they differ in model, metric or keeping vectors, two share an id, or
    /// a file is damaged or cannot be written.
    pub fn merge(shards: &[Self], path: impl AsRef<Path>) -> Result<()> {
        let first = shards.first().ok_or(Error::NoRows)?;
        for (shard, other) in shards.iter().enumerate().skip(1) {
            let checks = [
                (other.quantizer().is_same(first.quantizer()), "model"),
                (other.metric() == first.metric(), "metric"),
                (other.distances() == first.distances(), "keeping of vectors"),
            ];
            if let Some(&(_, what)) = checks.iter().find(|(same, _)| !same) {
                return Err(Error::ShardMismatch { shard, what });
            }
        }
        Self::combine(shards, Some(path.as_ref()))?.save(path)
    }

    /// Joins indexes of one model, in nameless files next to `beside` or else in memory.
    fn combine(shards: &[Self], beside: Option<&Path>) -> Result<Self> {
        check_limit("rows", shards.iter().map(Self::len).sum(), MAX_ROWS)?;
        let (first, monitor) = (&shards[0], Monitor::default());
        let (quantizer, columns) = (first.quantizer(), first.columns());
        let mut spill = Spill::new(quantizer.clone(), first.main.kept.is_some(), beside)?;
        for shard in shards {
            spill.push_part(&shard.main);
        }

        let lists = spill.lists();
        // With no rows to compare with, the model is taken on trust, as in a build.
        let trusted = lists.iter().all(|list| list.len == 0) && first.settings.given_quantizer;
        let (mut stray_ids, mut strays) = (Vec::new(), Vec::new());
        for shard in shards {
            let (ids, rows) = shard.added.rows_from(0)?;
            let stage = monitor.stage("encoding", ids.len())?;
            let encoded =
                Encoded::new(&quantizer.0, as_rows(&rows, columns), Metric::Euclidean, &stage)?;
            for (row, (&id, vector)) in ids.iter().zip(rows.chunks(columns)).enumerate() {
                let placed = encoded.placements[row];
                let list = lists[placed.list as usize];
                if trusted
                    || placed.radius <= TOLERANCE * list.radius
                        && placed.error <= TOLERANCE * list.worst_error
                {
                    spill.push(&encoded, row, id, vector)?;
                } else {
                    stray_ids.push(id);
                    strays.extend(vector);
                }
            }
        }
        let mut index = Self::new(spill.finish(&monitor)?, first.settings, &monitor)?;
        index.insert(&strays, &stray_ids)?;
        Ok(index)
    }
}
