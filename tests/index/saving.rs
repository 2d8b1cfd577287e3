use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use soil_pq::{Error, Index};

use crate::support::*;

fn index_of(rows: usize) -> Index {
    Index::builder().build(clumps(rows as u64, rows, 8).view()).unwrap()
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

/// Runs the current test again in a shell, after `prelude` and with `TARGET` set.
#[cfg(unix)]
fn in_child(prelude: &str, target: &Path) -> std::process::Child {
    let mut shell = std::process::Command::new("sh");
    // Tests for another CPU need their emulator.
    let runner = env::var("SOIL_PQ_RUNNER").unwrap_or_default();
    shell.args(["-c", &format!("{prelude} exec {runner} \"$0\" --exact \"$1\" > /dev/null")]);
    shell.arg(env::current_exe().unwrap()).arg(std::thread::current().name().unwrap());
    shell.env("TARGET_OF_SAVE", target).spawn().unwrap()
}

#[test]
fn a_saved_index_is_the_same_index() {
    let (folder, index) = (tempfile::tempdir().unwrap(), index_of(9000));
    let (path, queries) = (folder.path().join("index"), clumps(1, 50, 8));
    index.save(&path).unwrap();
    for other in [Index::load(&path).unwrap(), mmap(&path).unwrap()] {
        let hits = |index: &Index| index.search(10).recall(0.8).run_batch(queries.view()).unwrap();
        assert_eq!(hits(&other), hits(&index));
        assert_eq!((other.len(), other.columns(), other.format_version()), (9000, 8, 1));
        other.verify().unwrap();
    }
}

#[test]
#[cfg(unix)]
fn saving_over_a_mapped_file_disturbs_no_reader() {
    let (folder, old) = (tempfile::tempdir().unwrap(), index_of(9000));
    let path = folder.path().join("index");
    old.save(&path).unwrap();
    let reader = mmap(&path).unwrap();
    index_of(10).save(&path).unwrap();
    assert_eq!(reader.search(9).run(&[0.0; 8]).unwrap(), old.search(9).run(&[0.0; 8]).unwrap());
    reader.verify().unwrap();
    assert_eq!(mmap(&path).unwrap().len(), 10);
}

#[test]
#[cfg(unix)]
fn a_process_killed_while_saving_leaves_the_old_file_whole() {
    if let Some(path) = env::var_os("TARGET_OF_SAVE") {
        return index_of(20_000).save(path).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    index_of(10).save(&path).unwrap();
    // The system kills the process as it writes past the limit, part of the way through.
    let status = in_child("ulimit -c 0; ulimit -f 200;", &path).wait().unwrap();
    assert_eq!(status.code(), None, "a signal ended it");
    assert_eq!(Index::load(&path).unwrap().len(), 10);
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_an_error_and_leaves_only_the_old_file() {
    if let Some(path) = env::var_os("TARGET_OF_SAVE") {
        assert!(matches!(index_of(20_000).save(&path), Err(Error::Io { .. })));
        let streamed = Index::builder().build_to_file(&clumps(1, 20_000, 8).view(), &path);
        return assert!(matches!(streamed, Err(Error::Io { .. })));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    index_of(10).save(&path).unwrap();
    // With the signal ignored, writes past the limit fail as they do on a full disk.
    assert!(in_child("trap '' XFSZ; ulimit -f 200;", &path).wait().unwrap().success());
    assert_eq!(Index::load(&path).unwrap().len(), 10);
    assert_eq!(names_in(folder.path()), ["index"]);
}

#[test]
#[cfg(unix)]
fn saving_follows_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("index"), folder.path().join("link"));
    index_of(10).save(&path).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&path, &link).unwrap();
    index_of(11).save(&link).unwrap();
    assert_eq!(
        (Index::load(&path).unwrap().len(), path.metadata().unwrap().permissions().mode() & 0o777),
        (11, 0o600)
    );
    assert_fails(index_of(10).save(folder.path()), "not a regular file");
}

#[test]
fn a_build_reports_progress_and_if_cancelled_leaves_nothing() {
    let (rows, folder) = (clumps(1, 6000, 4), tempfile::tempdir().unwrap());
    let (stages, asked) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
    let builder = Index::builder().progress(|progress| {
        assert!(progress.total == 0 || progress.done <= progress.total);
        stages.lock().unwrap().push(progress.stage);
    });
    let counting = builder.cancel(|| asked.fetch_add(1, Relaxed) == usize::MAX);
    counting.build_to_file(&rows.view(), folder.path().join("whole")).unwrap();
    drop(counting);
    let mut stages = stages.into_inner().unwrap();
    stages.dedup();
    assert_eq!(
        stages,
        [
            "sampling",
            "training lists",
            "training codes",
            "encoding",
            "sorting",
            "calibrating",
            "saving"
        ]
    );

    let total = asked.into_inner();
    for patience in [0, 1, 5, 20, 40, 60, 80, 100, total / 2, total - 1] {
        let asked = AtomicUsize::new(0);
        let builder = Index::builder().cancel(|| asked.fetch_add(1, Relaxed) >= patience);
        let result = builder.build_to_file(&rows.view(), folder.path().join("cancelled"));
        assert!(matches!(result, Err(Error::Cancelled)));
        assert_eq!(names_in(folder.path()), ["whole"]);
    }
}
