//! Soil samples in memory: named numeric columns, with places and text beside them.

mod lab;
mod step;
mod text;

use ndarray::{Array2, ArrayView2};

pub use lab::Censored;
pub(crate) use lab::Lab;
pub use text::TextColumn;

use super::{Assay, Crs, Layout, Place, Survey, find_column, owned_names, require_distinct};
use crate::error::Result;
use crate::input::check_length;

/// Samples by numeric properties, in their original units.
///
/// A missing value is NaN. A value below a detection limit is half that limit, and one above the
/// range is the range's end; [`censored`](Self::censored) tells them from measured ones.
///
/// ```
/// use soil_pq::ndarray::array;
/// use soil_pq::soil::Table;
///
/// let table = Table::new(["clay", "pH"], array![[21.0, 6.4], [35.0, 7.9]])?
///     .with_text("site", ["Low paddock", "Ridge"])?;
/// assert_eq!(table.values()[[1, table.column("ph")?]], 7.9);
/// assert_eq!(table.text("Site")?.get(1), "Ridge");
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    names: Vec<String>,
    values: Array2<f32>,
    places: Option<(Vec<Place>, Crs)>,
    texts: Vec<TextColumn>,
    /// The text column that names the rows.
    label: Option<usize>,
    lab: Lab,
    notes: Vec<String>,
}

impl Table {
    /// A table of `values`, rows by columns, with one name a column.
    ///
    /// # Errors
    /// If the names are not as many as the columns, or one is used twice.
    pub fn new(
        names: impl IntoIterator<Item = impl AsRef<str>>,
        values: Array2<f32>,
    ) -> Result<Self> {
        let names = owned_names(names);
        check_length("column names", values.ncols(), names.len())?;
        require_distinct(&names)?;
        let (texts, notes) = (Vec::new(), Vec::new());
        Ok(Self { names, values, places: None, texts, label: None, lab: Lab::default(), notes })
    }

    /// Gives each row a place, which is NaN if unknown.
    ///
    /// # Errors
    /// If the places are not as many as the rows.
    pub fn with_places(mut self, places: Vec<Place>, crs: Crs) -> Result<Self> {
        check_length("places", self.len(), places.len())?;
        self.places = Some((places, crs));
        Ok(self)
    }

    /// Adds a column of text, such as ids or class labels. It never becomes a feature.
    ///
    /// # Errors
    /// If the cells are not as many as the rows.
    pub fn with_text(
        mut self,
        name: &str,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let mut text = TextColumn::new(name);
        cells.into_iter().for_each(|cell| text.push(cell.as_ref()));
        check_length("cells of text", self.len(), text.len())?;
        self.texts.push(text);
        Ok(self)
    }

    /// Adds what a reader found beside the numbers.
    #[cfg(feature = "csv")]
    pub(crate) fn annotated(
        mut self,
        texts: Vec<TextColumn>,
        label: Option<usize>,
        mut lab: Lab,
        notes: Vec<String>,
    ) -> Self {
        let values = self.values.as_slice_mut().expect("a reader's values lie row by row");
        lab.settle(values, self.names.len());
        Self { texts, label, lab, notes, ..self }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.nrows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers, rows by columns.
    pub fn values(&self) -> ArrayView2<'_, f32> {
        self.values.view()
    }

    /// The position of a numeric column, whatever the case and spacing of `name`.
    ///
    /// # Errors
    /// If no column has the name, or several do.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(&self.names, name)
    }

    /// The columns that are not features: ids, dates and other text.
    pub fn texts(&self) -> &[TextColumn] {
        &self.texts
    }

    /// One of [`texts`](Self::texts), whatever the case and spacing of `name`.
    ///
    /// # Errors
    /// If no text column has the name, or several do.
    pub fn text(&self, name: &str) -> Result<&TextColumn> {
        let names = owned_names(self.texts.iter().map(TextColumn::name));
        Ok(&self.texts[find_column(&names, name)?])
    }

    /// Whether a cell was reported as beyond what the laboratory could measure.
    pub fn censored(&self, row: usize, column: usize) -> Option<Censored> {
        let inside = row < self.len() && column < self.names.len();
        let cell = inside.then(|| row * self.names.len() + column)?;
        let below = self.lab.below.contains(cell).then_some(Censored::Below);
        below.or(self.lab.above.contains(cell).then_some(Censored::Above))
    }

    /// A column's reporting step: the largest that its measured values are all multiples of, such
    /// as 0.01 or 10. It takes a pass over the column for each decimal.
    ///
    /// `None` if there are no such values, or they have more digits than an `f32` keeps.
    pub fn step(&self, column: usize) -> Option<f64> {
        let values = (column < self.names.len()).then(|| self.values.column(column))?;
        step::reporting_step(values, |row| self.censored(row, column).is_none())
    }
}

impl Survey for Table {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn layout(&self) -> Layout<'_> {
        self.places.as_ref().map_or(Layout::Unplaced, |(places, crs)| Layout::Points(places, crs))
    }

    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
        visit(self.values.view())
    }

    fn label(&self, row: usize) -> Option<&str> {
        Some(self.texts[self.label?].get(row))
    }

    fn assay(&self, column: usize) -> Option<Assay> {
        self.lab.assays.get(column).copied()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }
}
