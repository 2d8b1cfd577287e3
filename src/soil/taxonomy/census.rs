//! Gathering rows into classes.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::{Entry, NO_CLASS};
use crate::error::Result;
use crate::input::check_length;
use crate::quantize::{ProductQuantizer, Quantizer};
use crate::soil::{Area, Layout, Prepared, Rows};

/// The values that are squared, or the codes that are decoded, at a time.
const CHUNK: usize = 1 << 14;

/// A taxonomy in the making. Until the end, classes are numbered as they are met.
pub(super) struct Census<'a> {
    pub prepared: &'a Prepared<'a>,
    pub layout: Layout<'a>,
    pub quantizer: ProductQuantizer,
    pub labels: Vec<u32>,
    pub entries: Vec<Entry>,
    pub codes: Vec<u8>,
    numbers: HashMap<Box<[u8]>, u32>,
    /// For each class, the sums of its prepared values and then of its log-ratio levels.
    sums: Vec<f64>,
    /// The sum of the squares of all prepared values.
    squares: f64,
}

impl<'a> Census<'a> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        layout: Layout<'a>,
        quantizer: ProductQuantizer,
    ) -> Result<Self> {
        let labels = vec![NO_CLASS; survey_rows(prepared, layout)?];
        let (numbers, entries, codes, sums, squares) = Default::default();
        Ok(Self { prepared, layout, quantizer, numbers, labels, entries, codes, sums, squares })
    }

    pub fn add(&mut self, rows: &Rows) -> Result<()> {
        let codes = self.quantizer.encode(rows.values.view())?;
        let (columns, groups) = (rows.values.ncols(), rows.levels.ncols());
        let [values, levels] = [&rows.values, &rows.levels].map(flat);
        let mut ground = Ground::new(self.layout);
        let mut last: (&[u8], usize) = (&[], 0);
        for (i, code) in flat(&codes).chunks_exact(codes.ncols()).enumerate() {
            if code != last.0 {
                last = (code, self.number(code, columns + groups));
            }
            let (class, row) = (last.1, rows.numbers[i] as usize);
            self.labels[row] = class as u32;
            let (entry, (area, half)) = (&mut self.entries[class], ground.under(row));
            entry.rows += 1;
            entry.area += area;
            half.inspect(|&half| entry.halves[half] += area);

            let sums = &mut self.sums[class * (columns + groups)..][..columns + groups];
            add(&mut sums[..columns], &values[i * columns..]);
            add(&mut sums[columns..], &levels[i * groups..]);
        }
        let squares = |part: &[f32]| part.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
        let parts: Vec<f64> = values.par_chunks(CHUNK).map(squares).collect();
        self.squares += parts.iter().sum::<f64>();
        Ok(())
    }

    /// The number of the class with this code, which is added if new.
    fn number(&mut self, code: &[u8], sums: usize) -> usize {
        if let Some(&class) = self.numbers.get(code) {
            return class as usize;
        }
        self.numbers.insert(code.into(), self.entries.len() as u32);
        self.entries.push(Entry::default());
        self.codes.extend(code);
        self.sums.resize(self.sums.len() + sums, 0.0);
        self.entries.len() - 1
    }

    /// The means of a class's prepared values and then of its log-ratio levels.
    pub fn mean(&self, class: usize) -> Vec<f32> {
        let rows = self.entries[class].rows as f64;
        self.sums_of(class).iter().map(|sum| (sum / rows) as f32).collect()
    }

    fn sums_of(&self, class: usize) -> &[f64] {
        let width = self.sums.len() / self.entries.len();
        &self.sums[class * width..][..width]
    }

    /// The mean squared error, from the sums alone: Σ(x - c)² is Σx² - c(2Σx - nc) in each class.
    pub fn error(&self) -> Result<f64> {
        let shape = (self.entries.len(), self.quantizer.code_size());
        let codes = ArrayView2::from_shape(shape, &self.codes).expect("a code for each class");
        let (mut total, mut class) = (self.squares, 0);
        for codes in codes.axis_chunks_iter(Axis(0), CHUNK) {
            for centre in flat(&self.quantizer.decode(codes)?).chunks(self.quantizer.columns()) {
                let rows = self.entries[class].rows as f64;
                let pairs = centre.iter().map(|&c| f64::from(c)).zip(self.sums_of(class));
                total -= pairs.map(|(c, sum)| c * (2.0 * sum - rows * c)).sum::<f64>();
                class += 1;
            }
        }
        Ok(total.max(0.0) / self.prepared.len() as f64)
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

/// The number of rows in a prepared survey, dropped and blank ones too, if its layout has as many.
pub fn survey_rows(prepared: &Prepared<'_>, layout: Layout<'_>) -> Result<usize> {
    let rows = layout.grid().map_or(prepared.report().rows, |grid| grid.len());
    if let Layout::Points(places, _) = layout {
        check_length("places", rows, places.len())?;
    }
    let reached = prepared.numbers().next_back().map_or(0, |last| last as usize + 1);
    check_length("rows", rows, rows.max(reached)).map(|()| rows)
}

fn add(sums: &mut [f64], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += f64::from(term));
}

fn flat<T>(array: &Array2<T>) -> &[T] {
    array.as_slice().expect("a new array is contiguous")
}
