//! A stack of layers, streamed in chunks of lines.

use std::ops::Range;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::StackBuilder;
use super::image::Image;
use super::resample::{Layer, Resampler};
use crate::error::Result;
use crate::input::{as_rows, first_error};
use crate::soil::{Cube, Grid, Layout, Survey};

/// GeoTIFF layers aligned by their georeferencing, as a [`Survey`] with a row for each cell.
///
/// A layer is named by its file's stem. A band of a file that has several is named by its
/// description, or else as `stem_1`, `stem_2` and so on. The grid is that of the coarsest layer, cut
/// to the area that all cover.
///
/// Opening reads only headers. Each [`read`](Survey::read) decodes the files anew on the caller's
/// rayon pool, and holds about 12 MB and one row of each file's tiles.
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

/// An open file, and a plane of values for each of its layers.
type Reader<'a> = (Resampler<'a>, Vec<Vec<f32>>);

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
        Cube::filled(&self.grid, &self.names, |values| self.fill(values))
    }

    /// Writes every value, cells by layers.
    pub(super) fn fill(&self, values: &mut [f32]) -> Result<()> {
        let (mut readers, mut room) = (self.readers()?, values);
        self.chunks().try_for_each(|lines| {
            let chunk = room.split_off_mut(..self.values_in(&lines)).expect("room for all lines");
            self.decode(&mut readers, lines, chunk)
        })
    }

    fn readers(&self) -> Result<Vec<Reader<'_>>> {
        let threads = rayon::current_num_threads().div_ceil(self.files.len());
        let open = self.files.iter().map(|(image, layers)| {
            let resampler = Resampler::open(image, layers, &self.grid, self.nodata, threads)?;
            Ok((resampler, vec![Vec::new(); layers.len()]))
        });
        open.collect()
    }

    /// The lines of each chunk.
    fn chunks(&self) -> impl Iterator<Item = Range<usize>> {
        let (height, step) = (self.grid.height, self.grid.lines_per_chunk(self.names.len()));
        (0..height).step_by(step).map(move |start| start..height.min(start + step))
    }

    fn values_in(&self, lines: &Range<usize>) -> usize {
        lines.len() * self.grid.width * self.names.len()
    }

    /// Reads `lines` of each file into its planes, then interleaves those into `chunk`.
    fn decode(
        &self,
        readers: &mut [Reader<'_>],
        lines: Range<usize>,
        chunk: &mut [f32],
    ) -> Result<()> {
        let results = readers
            .par_iter_mut()
            .with_max_len(1)
            .map(|(file, planes)| file.read(lines.clone(), planes));
        first_error(results)?;

        let planes: Vec<&[f32]> =
            self.columns.iter().map(|&(file, at)| &readers[file].1[at][..]).collect();
        let cells = (4096 / planes.len()).max(16); // A run of rows that stays in the cache.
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
        let (mut readers, mut ready, mut next) = (self.readers()?, Vec::new(), Vec::new());
        let mut pass_on = |chunk: &[f32]| match chunk {
            [] => Ok(()),
            _ => visit(as_rows(chunk, self.names.len())),
        };
        // Each chunk is visited while the pool decodes the next.
        for lines in self.chunks() {
            let mut decoded = Ok(());
            next.resize(self.values_in(&lines), 0.0);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| decoded = self.decode(&mut readers, lines, &mut next));
                pass_on(&ready)
            })?;
            decoded?;
            std::mem::swap(&mut ready, &mut next);
        }
        pass_on(&ready)
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }
}
