//! What the survey called its rows.

use crate::error::{Error, Result};
use crate::soil::Survey;
use crate::store::{Reader, Slab, Writer};

/// A label for every row, or none at all.
#[derive(Clone, Debug)]
pub struct Labels {
    /// The labels, end to end.
    text: Slab<u8>,
    /// Where each starts, and where the last ends.
    bounds: Slab<u64>,
}

impl Labels {
    pub fn new(survey: &dyn Survey, rows: usize) -> Result<Self> {
        let (mut text, mut bounds) = (String::new(), vec![0]);
        if (0..rows).any(|row| survey.label(row).is_some()) {
            for row in 0..rows {
                text += survey.label(row).unwrap_or_default();
                bounds.push(text.len() as u64);
            }
        }
        Ok(Self { text: Slab::new(text.as_bytes())?, bounds: Slab::new(&bounds)? })
    }

    pub fn get(&self, row: usize) -> Result<Option<&str>> {
        if row >= self.bounds.len().saturating_sub(1) {
            return Ok(None);
        }
        let bytes =
            self.text.get(self.bounds.at(row)? as usize..self.bounds.at(row + 1)? as usize)?;
        str::from_utf8(bytes).map(Some).map_err(|_| Error::damaged("a label is not UTF-8"))
    }

    /// Checks every label against its file's checksums.
    pub fn verify(&self) -> Result<()> {
        self.text.all().and(self.bounds.all()).map(drop)
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) -> Result<()> {
        writer.array("text", self.text.all()?);
        writer.array("bounds", self.bounds.all()?);
        Ok(())
    }

    pub fn read(reader: &Reader) -> Result<Self> {
        Ok(Self { text: reader.slab("text")?, bounds: reader.slab("bounds")? })
    }
}
