//! Gathering rows into classes.

use ndarray::Array2;
use rayon::prelude::*;

use super::register::Register;
use super::sums::Sums;
use super::{Entry, NO_CLASS};
use crate::error::Result;
use crate::input::as_rows;
use crate::quantize::{ProductQuantizer, Quantizer};
use crate::soil::{Area, Layout, Prepared, PreparedRows};

/// The values that are squared, and the codes that are decoded, at a time.
const SQUARED: usize = 1 << 14;
const DECODED: usize = 512;

/// A taxonomy in the making. Until the end, classes are numbered as they are met.
pub(super) struct Census<'a> {
    pub prepared: &'a Prepared<'a>,
    pub layout: Layout<'a>,
    pub quantizer: ProductQuantizer,
    pub labels: Vec<u32>,
    pub entries: Vec<Entry>,
    pub register: Register,
    /// Of prepared values, and then of log-ratio levels.
    sums: Sums,
    /// The sum of the squares of all prepared values.
    squares: f64,
}

impl<'a> Census<'a> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        layout: Layout<'a>,
        quantizer: ProductQuantizer,
    ) -> Result<Self> {
        let labels = vec![NO_CLASS; prepared.survey_rows()?];
        let sums = Sums::new(prepared.recipe().columns() + prepared.recipe().groups());
        let (register, entries, squares) = Default::default();
        Ok(Self { prepared, layout, quantizer, labels, entries, register, sums, squares })
    }

    pub fn add(&mut self, rows: &PreparedRows) -> Result<()> {
        let codes = self.quantizer.encode(rows.values.view())?;
        let (columns, groups) = (rows.values.ncols(), rows.levels.ncols());
        let [values, levels] = [&rows.values, &rows.levels].map(flat);
        let mut ground = Ground::new(self.layout);
        let mut classes = Vec::with_capacity(codes.nrows());
        let mut last: (&[u8], usize) = (&[], 0);
        for code in flat(&codes).chunks_exact(codes.ncols()) {
            if code != last.0 {
                last = (code, self.register.number(code));
            }
            classes.push(last.1);
        }
        self.entries.resize(self.register.codes.len() / codes.ncols(), Entry::default());

        for (i, (class, &row)) in classes.into_iter().zip(&rows.numbers).enumerate() {
            self.labels[row as usize] = class as u32;
            let (entry, (area, half)) = (&mut self.entries[class], ground.under(row as usize));
            entry.rows += 1;
            entry.area += area;
            half.inspect(|&half| entry.halves[half] += area);
            self.sums
                .add(class, [&values[i * columns..][..columns], &levels[i * groups..][..groups]]);
        }
        let squares = |part: &[f32]| part.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
        let parts: Vec<f64> = values.par_chunks(SQUARED).map(squares).collect();
        self.squares += parts.iter().sum::<f64>();
        Ok(())
    }

    /// Makes `mean` that of a class's prepared values and then of its log-ratio levels.
    pub fn mean(&self, class: usize, mean: &mut Vec<f32>) {
        let rows = self.entries[class].rows as f64;
        mean.clear();
        mean.extend(self.sums.of(class).map(|sum| (sum / rows) as f32));
    }

    /// The mean squared error, from the sums alone: Σ(x - c)² is Σx² - c(2Σx - nc) in each class.
    pub fn error(&self) -> Result<f64> {
        let (size, columns) = (self.quantizer.code_size(), self.quantizer.columns());
        let explained =
            self.register.codes.par_chunks(DECODED * size).enumerate().map(|(chunk, codes)| {
                let centres = self.quantizer.decode(as_rows(codes, size))?;
                let of_class = |(centre, class): (&[f32], usize)| {
                    let rows = self.entries[class].rows as f64;
                    let pairs = centre.iter().map(|&c| f64::from(c)).zip(self.sums.of(class));
                    pairs.map(|(c, sum)| c * (2.0 * sum - rows * c)).sum::<f64>()
                };
                Ok(flat(&centres).chunks(columns).zip(chunk * DECODED..).map(of_class).sum())
            });
        let explained: f64 = explained.collect::<Result<Vec<f64>>>()?.iter().sum();
        Ok((self.squares - explained).max(0.0) / self.prepared.len() as f64)
    }
}

/// The area and hemisphere of rows. On a grid they change only from line to line.
struct Ground<'a> {
    layout: Layout<'a>,
    known_until: usize,
    known: (f64, Option<usize>),
}

impl<'a> Ground<'a> {
    fn new(layout: Layout<'a>) -> Self {
        Self { layout, known_until: 0, known: (0.0, None) }
    }

    /// Rows must come in order.
    fn under(&mut self, row: usize) -> (f64, Option<usize>) {
        if row >= self.known_until {
            let layout = self.layout;
            let on_globe = layout.place(row).zip(layout.crs().filter(|crs| crs.is_geographic()));
            let half = on_globe.map(|(place, crs)| Area::south().contains(place, crs).into());
            self.known = (layout.weight(row), half);
            self.known_until =
                (row + 1).next_multiple_of(layout.grid().map_or(1, |grid| grid.width));
        }
        self.known
    }
}

fn flat<T>(array: &Array2<T>) -> &[T] {
    array.as_slice().expect("a new array is contiguous")
}
