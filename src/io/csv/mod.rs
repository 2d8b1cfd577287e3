//! Tables as laboratories and spreadsheets write them.
//!
//! The start of a file gives its [`Frame`] and a first plan for its columns. Reading the whole body
//! takes a census of the cells, and in the rare case that this changes the plan, it is read again.

mod blocks;
mod body;
mod cell;
mod census;
mod frame;
mod naming;
mod places;
mod plan;
mod row;

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use ndarray::Array2;

use self::blocks::Blocks;
use self::body::Body;
use self::census::Census;
use self::frame::Frame;
use self::plan::{Planner, Usage};
use crate::error::{Error, Result};
use crate::progress::{Monitor, monitor_options};
use crate::soil::{Crs, Table, owned_names};

/// Reads a CSV file into a [`Table`].
///
/// It finds the encoding, separator, decimal sign, header and coordinates, and knows the marks for
/// censored and missing values. Ids, dates, coordinates and text do not become features.
/// `docs/input.md` lists the forms and limits.
///
/// ```
/// use soil_pq::io::CsvReader;
/// use soil_pq::soil::{Censored, Survey};
///
/// let text = "Sample ID;Lon;Lat;Mn;Mo\n101;8,47;46,10;1.808,7;<0,5\n102;9,09;46,28;655,1;1,89\n";
/// let table = CsvReader::builder().parse(text.as_bytes())?;
/// assert_eq!(table.names(), ["Mn", "Mo"]);
/// assert_eq!(table.values().row(0).to_vec(), [1808.7, 0.25]);
/// assert_eq!(table.censored(0, 1), Some(Censored::Below));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CsvReader<'a> {
    columns: Vec<String>,
    include: Vec<String>,
    text: Vec<String>,
    coordinates: Option<[String; 2]>,
    crs: Option<Crs>,
    decimal: Option<char>,
    monitor: Monitor<'a>,
}

impl<'a> CsvReader<'a> {
    /// A reader that works everything out from the file.
    pub fn builder() -> Self {
        Self::default()
    }

    /// The features, which keep the file's order. Other numeric columns are then left out, and
    /// may hold anything. Case and spacing do not matter, and `*` stands for any letters.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns.extend(owned_names(names));
        self
    }

    /// Columns to read in any case, as numbers or text according to what they hold.
    pub fn include(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.include.extend(owned_names(names));
        self
    }

    /// Columns to keep as text whatever they hold, such as class codes.
    pub fn text(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.text.extend(owned_names(names));
        self
    }

    /// The columns of longitude and latitude, or of easting and northing.
    ///
    /// A file without a header has the columns `1`, `2` and so on.
    pub fn coordinates(mut self, x: &str, y: &str) -> Self {
        self.coordinates = Some([x.into(), y.into()]);
        self
    }

    /// The coordinates' system. The default is degrees if they could be, and otherwise metres.
    pub fn crs(mut self, crs: Crs) -> Self {
        self.crs = Some(crs);
        self
    }

    /// The decimal sign, `'.'` or `','`, for a file whose numbers do not show it.
    pub fn decimal(mut self, sign: char) -> Self {
        self.decimal = Some(sign);
        self
    }

    monitor_options!('a);

    /// Reads a file, in parallel, with a few megabytes a thread beside the table itself.
    ///
    /// # Errors
    /// If the file cannot be read or holds no table, or a name is unknown. A stray word in a
    /// numeric column, a row of the wrong length or an ambiguous number is an [`Error::Cell`].
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let (path, failed) = (path.as_ref(), Error::io(path.as_ref()));
        let mut file = File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if metadata.is_file() {
            return self.read_from(file, metadata.len() as usize, path);
        }
        // A pipe can be read only once.
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        self.parse(&bytes)
    }

    /// As [`read`](Self::read), for a file's bytes.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn parse(&self, bytes: &[u8]) -> Result<Table> {
        self.read_from(Cursor::new(bytes), bytes.len(), Path::new("CSV"))
    }

    fn read_from(
        &self,
        mut input: impl Read + Seek + Send,
        size: usize,
        path: &Path,
    ) -> Result<Table> {
        let encoding = blocks::encoding_of(&mut input).map_err(Error::io(path))?;
        let mut start = Blocks::new(&mut input, encoding, path)?;
        let frame = Frame::find(start.peek()?)?;
        let planner = Planner::new(self, &frame)?;
        let mut plan = planner.plan(&vec![Census::default(); frame.names.len()]);
        if let Some(block) = start.next(frame.separator)? {
            plan = planner.plan(&Body::parse(block, &frame, &plan)?.seen);
        }
        drop(start);

        let mut read = |plan: &[Usage]| {
            Body::read(Blocks::new(&mut input, encoding, path)?, &frame, plan, &self.monitor, size)
        };
        let mut body = read(&plan)?;
        let settled = planner.plan(&body.seen);
        let notes = planner.check(&settled, &body.seen)?;
        if settled != plan {
            drop(body);
            body = read(&settled)?;
        }
        self.assemble(body, &frame, &planner, &settled, [frame.notes.clone(), notes].concat())
    }

    fn assemble(
        &self,
        mut body: Body,
        frame: &Frame,
        planner: &Planner<'_>,
        plan: &[Usage],
        mut notes: Vec<String>,
    ) -> Result<Table> {
        if body.rows == 0 {
            return Err(Error::NoRows);
        }
        if body.footer > 0 {
            notes.push(format!(
                "rows of totals or remarks skipped below the table: {}",
                body.footer
            ));
        }
        if !frame.has_header && planner.axes.is_none() {
            notes.push(format!(
                "there is no header, so the columns are named 1 to {}; which two, if any, are \
                 coordinates? Name them with `coordinates`",
                plan.len()
            ));
        }
        let crs = planner.axes.map(|axes| {
            let names = axes.map(|column| &*frame.names[column]);
            places::settle(
                &mut body.places,
                names,
                self.crs.as_ref(),
                planner.in_degrees(),
                &mut notes,
            )
        });

        // A nameless column without cells is only a separator at the end of each row.
        let is_kept = |at: usize| {
            plan[at].text && !(frame.unnamed[at] && body.texts[at].iter().all(str::is_empty))
        };
        let kept: Vec<_> = (0..plan.len()).map(is_kept).collect();
        let label = planner.label(plan).filter(|&at| kept[at]);
        let label = label.map(|column| kept[..column].iter().filter(|&&kept| kept).count());
        let texts =
            body.texts.into_iter().zip(kept).filter_map(|(text, kept)| kept.then_some(text));
        let texts: Vec<_> = texts.collect();
        if !texts.is_empty() {
            let names: Vec<_> = texts.iter().map(|text| text.name()).collect();
            notes.push(format!(
                "ids and text, not features ({}): {}",
                names.len(),
                names.join(", ")
            ));
        }

        let names = frame.names.iter().zip(plan).filter(|(_, usage)| usage.feature);
        let names = owned_names(names.map(|(name, _)| name));
        body.values.shrink_to_fit();
        let values = Array2::from_shape_vec((body.rows, names.len()), body.values);
        let table = Table::new(names, values.expect("each row has one value a feature"))?;
        let table = table.annotated(texts, label, body.lab, notes);
        match crs {
            Some(crs) => table.with_places(body.places, crs?),
            None => Ok(table),
        }
    }
}
