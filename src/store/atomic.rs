//! Replacing a file all at once.

use std::fs::{self, File};
use std::path::Path;

use crate::error::{Error, Result};

/// Has `write` fill a temporary file, then syncs it and renames it to `path`.
///
/// Until the rename the old file is untouched, and those who have it open keep reading it
/// afterwards. A link is followed, and the old file's permissions carry over.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = Error::io(path);
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(failed(std::io::Error::other("not a regular file; choose another path")));
    }
    let mut temporary = tempfile::Builder::new()
        .prefix(".soil-pq-")
        .make_in(folder_of(&target), |path| File::create_new(path))
        .map_err(failed)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    write(temporary.as_file_mut())?;
    temporary.as_file().sync_all().map_err(failed)?;
    temporary.persist(&target).map_err(|error| failed(error.error))?;
    #[cfg(unix)]
    File::open(folder_of(&target)).and_then(|folder| folder.sync_all()).map_err(failed)?;
    Ok(())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
