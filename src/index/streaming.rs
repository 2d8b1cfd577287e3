//! Building from more rows than memory holds.

use std::path::Path;

use ndarray::Axis;
use rand::RngExt;

use super::encoding::Encoded;
use super::spill::Spill;
use super::{Index, IndexBuilder, MAX_ROWS, Metric};
use crate::cluster;
use crate::error::{Error, Result};
use crate::input::{Contiguous, as_rows, cached_rows, check_length, check_limit};
use crate::quantize::{IvfPq, Quantizer};
use crate::source::Source;

/// The most values that are held for training, and again for encoding: 256 MiB of each.
const HELD: usize = 64 << 20;

impl IndexBuilder<'_> {
    /// Indexes the rows of `source` straight into a file at `path`, for [`Index::mmap`] or
    /// [`Index::load`] to open. Ids come from the source's chunks.
    ///
    /// The source is read twice, or once if a [`quantizer`](Self::quantizer) is given. Memory is some
    /// 600 MB at most, or 4 bytes a row past 100 million rows. Rows wait in nameless files in the
    /// folder of `path`, which needs room for the index twice.
    ///
    /// # Errors
    /// As [`build`](Self::build) and [`Index::save`], and whatever the source fails with. No error
    /// leaves anything behind, or harms a file already at `path`.
    pub fn build_to_file(&self, source: &dyn Source, path: impl AsRef<Path>) -> Result<()> {
        let index = self.build_spooled(source, path.as_ref())?;
        self.monitor.report("saving", 0, 0)?;
        index.save(path)
    }

    /// Builds an index that lies in nameless files next to `beside`.
    pub(crate) fn build_spooled(&self, source: &dyn Source, beside: &Path) -> Result<Index> {
        if self.ids.is_some() {
            return Err(Error::setting(
                "ids",
                "does not apply to a source; give ids with its chunks",
            ));
        }
        // A folder that cannot be written should not cost a whole pass to find.
        crate::store::Spool::<u8>::new(Some(beside))?;
        let (quantizer, total) = match &self.quantizer {
            Some(quantizer) => (quantizer.clone(), 0),
            None => self.train_on(source)?,
        };
        let columns = quantizer.columns();
        let mut spill = Spill::new(quantizer.clone(), self.keep_vectors, Some(beside))?;
        let stage = self.monitor.stage("encoding", total)?;
        let mut flush = |rows: &mut Vec<f32>, ids: &mut Vec<u64>| {
            self.metric.scale(rows, columns);
            let encoded =
                Encoded::new(&quantizer.0, as_rows(rows, columns), Metric::Euclidean, &stage)?;
            for (row, (id, vector)) in ids.drain(..).zip(rows.chunks(columns)).enumerate() {
                spill.push(&encoded, row, id, vector)?;
            }
            rows.clear();
            Ok(())
        };

        let enough = HELD
            .min(2 * rayon::current_num_threads() * quantizer.0.tree.batch() * columns)
            / columns;
        let (mut rows, mut ids) = (Vec::new(), Vec::new());
        self.read_checked(source, Some(columns), |id, row| {
            rows.extend_from_slice(row);
            ids.push(id);
            if ids.len() < enough { Ok(()) } else { flush(&mut rows, &mut ids) }
        })?;
        flush(&mut rows, &mut ids)?;
        drop((rows, ids));
        Index::new(spill.finish(&self.monitor)?, self.settings(), &self.monitor)
    }

    /// Trains on a sample of the whole source, whose rows may come in any order, and counts them.
    fn train_on(&self, source: &dyn Source) -> Result<(IvfPq, usize)> {
        let mut rng = cluster::rng(self.shape.seed, u64::MAX);
        let (mut reservoir, mut seen, mut columns) = (Vec::new(), 0, 1);
        self.read_checked(source, None, |_, row| {
            columns = row.len();
            if seen % 65_536 == 0 {
                self.monitor.report("sampling", seen, 0)?;
            }
            seen += 1;
            if reservoir.len() + columns <= HELD {
                reservoir.extend_from_slice(row);
            } else if let Some(slot) = reservoir.chunks_mut(columns).nth(rng.random_range(0..seen))
            {
                slot.copy_from_slice(row);
            }
            Ok(())
        })?;
        let sample = self.shape_for(seen, columns).sample(as_rows(&reservoir, columns), seen);
        drop(reservoir);
        Ok((self.train(sample, columns, seen)?, seen))
    }

    /// Passes on each row with its id, once it has been checked.
    fn read_checked(
        &self,
        source: &dyn Source,
        mut columns: Option<usize>,
        mut visit: impl FnMut(u64, &[f32]) -> Result<()>,
    ) -> Result<()> {
        let mut seen = 0;
        source.read(&mut |chunk| {
            let (count, width) = chunk.rows.dim();
            self.check(width)?;
            check_length("columns", *columns.get_or_insert(width), width)?;
            check_length("ids", count, chunk.ids.map_or(count, <[u64]>::len))?;
            check_limit("rows", count.saturating_add(seen), MAX_ROWS)?;
            let mut ids = chunk.ids.unwrap_or_default().iter();
            for rows in chunk.rows.axis_chunks_iter(Axis(0), cached_rows(width)) {
                let rows = Contiguous::new(rows, seen);
                self.metric.check(rows.values(), width, seen)?;
                for row in rows.values().chunks(width) {
                    visit(ids.next().copied().unwrap_or(seen as u64), row)?;
                    seen += 1;
                }
            }
            self.monitor.check()
        })
    }
}
