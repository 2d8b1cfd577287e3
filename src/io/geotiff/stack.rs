//! A stack of layers, streamed in chunks of lines.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::StackBuilder;
use super::image::Image;
use super::resample::{Layer, Resampler};
use crate::error::{Error, Result};
use crate::soil::{Cube, Grid, Layout, Survey};

/// GeoTIFF layers aligned by their georeferencing, as a [`Survey`] with a row for each cell.
///
/// A layer is named by its file's stem. A band of a file that has several is named by its
/// description, or else as `stem_1`, `stem_2` and so on. The grid is that of the coarsest layer, cut
/// to the area that all cover.
///
/// Opening reads only headers. Each [`read`](Survey::read) decodes the files anew on the caller's
/// rayon pool, and holds about 12 MB and one row of each file's strips or tiles.
///
/// ```no_run
/// use soil_pq::io::Stack;
///
/// let stack = Stack::builder().columns(["clay*", "phh2o*"]).coarsen(4).open(["soilgrids"])?;
/// println!("{} x {} cells", stack.grid().width, stack.grid().height);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stack {
    pub(super) grid: Grid,
    pub(super) names: Vec<String>,
    pub(super) files: Vec<(Image, Vec<Layer>)>,
    /// Each column's file, and its position among that file's layers.
    pub(super) columns: Vec<(usize, usize)>,
    pub(super) nodata: Option<f64>,
    pub(super) notes: Vec<String>,
}

impl Stack {
    /// Starts on the options.
    pub fn builder() -> StackBuilder {
        StackBuilder::default()
    }

    /// The grid that the layers are laid on.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Reads the whole stack into memory, at four bytes a cell and layer.
    ///
    /// # Errors
    /// If a file is damaged, or the system refuses that much memory.
    pub fn load(&self) -> Result<Cube> {
        let shape = (self.grid.len(), self.names.len());
        let values =
            Array2::from_shape_vec(shape, self.values()?).expect("a value a cell and layer");
        Cube::new(self.grid.clone(), &self.names, values)
    }

    /// Every value, cells by layers.
    pub(super) fn values(&self) -> Result<Vec<f32>> {
        let (mut values, count) = (Vec::new(), self.grid.len().saturating_mul(self.names.len()));
        values.try_reserve_exact(count).map_err(|_| Error::Unsuitable {
            reason: format!(
                "{count} values do not fit in memory; coarsen the layers or stream them"
            ),
        })?;
        self.stream(&mut |chunk| {
            values.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(values)
    }

    /// Visits each chunk while the pool decodes the next.
    fn stream(&self, visit: &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()> {
        let mut readers = Vec::new();
        for (image, layers) in &self.files {
            let resampler = Resampler::open(image, layers, &self.grid, self.nodata)?;
            readers.push((resampler, vec![Vec::new(); layers.len()]));
        }
        let (height, step) = (self.grid.height, self.grid.lines_per_chunk(self.names.len()));
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        self.decode(&mut readers, 0..step, &mut ready)?;
        for start in (step..height).step_by(step) {
            let (lines, mut decoded) = (start..height.min(start + step), Ok(()));
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| decoded = self.decode(&mut readers, lines, &mut next));
                visit(&ready)
            })?;
            decoded?;
            std::mem::swap(&mut ready, &mut next);
        }
        visit(&ready)
    }

    /// Reads `lines` of each file into its planes, then interleaves those into `chunk`.
    fn decode(
        &self,
        readers: &mut [(Resampler<'_>, Vec<Vec<f32>>)],
        lines: Range<usize>,
        chunk: &mut Vec<f32>,
    ) -> Result<()> {
        let results = readers
            .par_iter_mut()
            .with_max_len(1)
            .map(|(file, planes)| file.read(lines.clone(), planes));
        results.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;

        let planes: Vec<&[f32]> =
            self.columns.iter().map(|&(file, at)| &readers[file].1[at][..]).collect();
        let cells = (4096 / planes.len()).max(16); // A run of rows that stays in the cache.
        chunk.resize(planes[0].len() * planes.len(), 0.0);
        chunk.par_chunks_mut(cells * planes.len()).enumerate().for_each(|(run, rows)| {
            for (column, plane) in planes.iter().enumerate() {
                for (row, &value) in rows.chunks_exact_mut(planes.len()).zip(&plane[run * cells..])
                {
                    row[column] = value;
                }
            }
        });
        Ok(())
    }
}

impl Survey for Stack {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn layout(&self) -> Layout<'_> {
        Layout::Grid(&self.grid)
    }

    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
        let columns = self.names.len();
        self.stream(&mut |chunk| {
            visit(
                ArrayView2::from_shape((chunk.len() / columns, columns), chunk)
                    .expect("whole rows"),
            )
        })
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }
}
