//! Gathering rows into classes, and numbering those.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::axes::Axes;
use super::{Entry, NO_CLASS, Taxonomy, Totals};
use crate::error::Result;
use crate::input::check_length;
use crate::quantize::{ProductQuantizer, Quantizer};
use crate::soil::{Area, Layout, Locations, Prepared, Rows};
use crate::store::{Slab, SlabMut};

/// A taxonomy in the making. Until the end, classes are numbered as they are met.
pub(super) struct Census<'a> {
    prepared: &'a Prepared<'a>,
    layout: Layout<'a>,
    quantizer: ProductQuantizer,
    numbers: HashMap<Box<[u8]>, u32>,
    labels: Vec<u32>,
    entries: Vec<Entry>,
    codes: Vec<u8>,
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
            let (value_sums, level_sums) = sums.split_at_mut(columns);
            for (sums, terms) in
                [(value_sums, &values[i * columns..]), (level_sums, &levels[i * groups..])]
            {
                sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += f64::from(term));
            }
        }
        let squares = |part: &[f32]| part.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
        self.squares +=
            values.par_chunks(1 << 14).map(squares).collect::<Vec<_>>().iter().sum::<f64>();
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

    /// Numbers the classes along the first of `axes`, and builds the inverted index.
    pub fn finish(mut self, axes: &Axes) -> Result<Taxonomy> {
        drop(std::mem::take(&mut self.numbers));
        let recipe = self.prepared.recipe();
        let (classes, columns, size) =
            (self.entries.len(), recipe.columns(), self.quantizer.code_size());
        let (width, error) = (columns + recipe.groups(), self.error()?);
        let mean = |class: usize, rows: u64| -> Vec<f32> {
            self.sums[class * width..][..width]
                .iter()
                .map(|sum| (sum / rows as f64) as f32)
                .collect()
        };
        self.entries.par_iter_mut().enumerate().for_each(|(class, entry)| {
            entry.position = axes.position(&mean(class, entry.rows));
        });
        let mut order: Vec<_> =
            self.entries.iter().map(|entry| entry.position[0]).zip(0..).collect();
        order.par_sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let order: Vec<usize> = order.into_iter().map(|(_, class)| class).collect();

        let mut numbers = vec![0; classes];
        (0..).zip(&order).for_each(|(number, &class)| numbers[class] = number);
        self.labels.par_iter_mut().for_each(|label| {
            *label = numbers.get(*label as usize).map_or(NO_CLASS, |&number| number);
        });
        let rows = self.labels.iter().zip(0_u64..).filter(|&(&class, _)| class != NO_CLASS);
        let (starts, members) =
            group_by_key(classes, rows.map(|(&class, row)| (class as usize, row)));

        let mut entries = SlabMut::zeroed(classes)?;
        let mut codes = SlabMut::zeroed(classes * size)?;
        let mut typical = SlabMut::zeroed(classes * columns)?;
        let parts = (&mut *entries, codes.par_chunks_mut(size), typical.par_chunks_mut(columns));
        (parts, &order, starts).into_par_iter().try_for_each(
            |((entry, code, typical), &class, start)| {
                *entry = Entry { start: start as u64, ..self.entries[class] };
                code.copy_from_slice(&self.codes[class * size..][..size]);
                let mean = mean(class, entry.rows);
                recipe
                    .invert(&mean[..columns], &mean[columns..])
                    .map(|raw| typical.copy_from_slice(&raw))
            },
        )?;
        let mut by_code: Vec<(&[u8], u32)> = codes.chunks(size).zip(0..).collect();
        by_code.par_sort_unstable();
        let by_code: Vec<u32> = by_code.into_iter().map(|(_, class)| class).collect();

        Ok(Taxonomy {
            recipe: recipe.clone(),
            report: Some(self.prepared.report().clone()),
            quantizer: self.quantizer,
            locations: Locations::new(self.layout)?,
            totals: Totals { area: entries.iter().map(|entry| entry.area).sum(), error },
            labels: Slab::new(&self.labels)?,
            members: Slab::new(&members)?,
            entries: entries.freeze()?,
            codes: codes.freeze()?,
            by_code: Slab::new(&by_code)?,
            typical: typical.freeze()?,
            runs: Default::default(),
        })
    }

    /// The mean squared error, from the sums alone: Σ(x - c)² is Σx² - c(2Σx - nc) in each class.
    fn error(&self) -> Result<f64> {
        let (size, width) = (self.quantizer.code_size(), self.sums.len() / self.entries.len());
        let mut classes = self.entries.iter().zip(self.sums.chunks(width));
        let mut total = self.squares;
        for codes in self.codes.chunks(size << 14) {
            let codes =
                ArrayView2::from_shape((codes.len() / size, size), codes).expect("whole codes");
            let centres = self.quantizer.decode(codes)?;
            for (centre, (entry, sums)) in flat(&centres).chunks(centres.ncols()).zip(&mut classes)
            {
                let pairs = centre.iter().map(|&c| f64::from(c)).zip(sums);
                total -= pairs.map(|(c, sum)| c * (2.0 * sum - entry.rows as f64 * c)).sum::<f64>();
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
    let reached = prepared.numbers().last().map_or(0, |last| last as usize + 1);
    check_length("rows", rows, rows.max(reached)).map(|()| rows)
}

fn flat<T>(array: &Array2<T>) -> &[T] {
    array.as_slice().expect("a new array is contiguous")
}

/// Sorts items by their keys, which are under `keys`, and keeps their order within a key.
///
/// It returns where each key's items begin, with the end last, and the items.
pub fn group_by_key<T: Copy + Default>(
    keys: usize,
    items: impl Iterator<Item = (usize, T)> + Clone,
) -> (Vec<usize>, Vec<T>) {
    let mut starts = vec![0; keys + 2];
    items.clone().for_each(|(key, _)| starts[key + 2] += 1);
    (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    // Each key's cursor sits one place on, where it ends as the next key's start.
    let mut sorted = vec![T::default(); starts.pop().unwrap_or(0)];
    for (key, item) in items {
        sorted[starts[key + 1]] = item;
        starts[key + 1] += 1;
    }
    (starts, sorted)
}
