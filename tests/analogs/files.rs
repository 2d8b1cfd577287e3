use std::fs;

use soil_pq::soil::{Analogs, Atlas, Place, Preset, Query, Recipe};
use soil_pq::{Error, Result};

use crate::{GLOBE, globe, samples};

fn ask(atlas: &Atlas) -> Result<Analogs> {
    atlas.analogs(5).beyond(10.0).spacing(5.0).run(Query::Place(Place::new(0.2, 0.3)))
}

#[allow(unsafe_code)]
fn map(path: &std::path::Path) -> Result<Atlas> {
    // SAFETY: each test drops the atlas before it changes the file.
    unsafe { Atlas::mmap(path) }
}

#[test]
fn loaded_and_mapped_atlases_answer_as_the_built_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("globe.spq");
    GLOBE.save(&path).unwrap();
    for atlas in [Atlas::load(&path).unwrap(), map(&path).unwrap()] {
        assert_eq!(ask(&atlas).unwrap(), ask(&GLOBE).unwrap());
        assert!(atlas.verify().is_ok() && atlas.report().is_none());
    }
    GLOBE.index().save(&path).unwrap();
    assert!(matches!(Atlas::load(&path), Err(Error::WrongContent { .. })));
}

#[test]
fn the_file_is_the_same_at_any_thread_count() {
    let (globe, folder) = (globe(), tempfile::tempdir().unwrap());
    let [one, three] = [1, 3].map(|threads| {
        let path = folder.path().join("globe.spq");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Atlas::builder().seed(9).build_to_file(&globe, &path)).unwrap();
        fs::read(path).unwrap()
    });
    assert!(one == three);
}

#[cfg(feature = "csv")]
#[test]
fn labels_are_saved() {
    let text = "Sample ID,clay,sand\nRübe 1,20,30\nB-2,21,31\nC-3,50,5\n";
    let table = soil_pq::io::CsvReader::builder().parse(text.as_bytes()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    Atlas::builder().build_to_file(&table, folder.path().join("a")).unwrap();
    let found =
        Atlas::load(folder.path().join("a")).unwrap().analogs(1).run(Query::Row(1)).unwrap();
    assert_eq!(found.hits[0].label.as_deref(), Some("Rübe 1"));
}

#[test]
fn damage_is_an_error_and_nonsense_under_sound_checksums_is_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("small.spq");
    let builder = Atlas::builder().recipe(Recipe::builder().preset(Preset::Geochem));
    let answer = ask(&builder.build_to_file(&samples(24), &path).unwrap()).unwrap();
    let whole = fs::read(&path).unwrap();
    let body = whole.len() - 4 * whole.len().div_ceil(4096 + 4);
    for at in (0..body).filter(|at| at % 4 == 0 || at % 8 == 7) {
        let mut bytes = whole.clone();
        bytes[at] ^= if at % 4 == 0 { 0x03 } else { 0x7f };
        fs::write(&path, &bytes).unwrap();
        assert!(map(&path).and_then(|atlas| ask(&atlas)).ok().is_none_or(|found| found == answer));

        let sums: Vec<u32> = bytes[..body].chunks(4096).map(crc32fast::hash).collect();
        bytes[body..].copy_from_slice(bytemuck::cast_slice(&sums));
        fs::write(&path, &bytes).unwrap();
        if let Ok(atlas) = Atlas::load(&path) {
            let _ = (ask(&atlas), atlas.distances(Query::Row(0)));
        }
    }
}
