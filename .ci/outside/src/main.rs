//! A user's program: `save PATH` builds an atlas of synthetic sites, and `find PATH` maps it.

use soil_pq::ndarray::Array2;
use soil_pq::soil::{Atlas, Crs, Place, Query, Table};

fn main() -> soil_pq::Result<()> {
    let words: Vec<String> = std::env::args().collect();
    if words[1] == "save" {
        // Each site has the soil of the one 100 degrees east or west of it.
        let values = Array2::from_shape_fn((200, 2), |(site, column)| (site % 100 + column) as f32);
        let places = (0..200).map(|site| Place::new(f64::from(site) - 100.0, 10.0)).collect();
        let table = Table::new(["clay", "silt"], values)?.with_places(places, Crs::WGS84)?;
        return Atlas::builder().build(&table)?.save(&words[2]);
    }
    // SAFETY: the process that wrote the file has ended.
    let atlas = unsafe { Atlas::mmap(&words[2])? };
    let found = atlas.analogs(1).run(Query::Place(Place::new(-70.0, 10.0)))?;
    assert_eq!(found.hits[0].place, Some(Place::new(30.0, 10.0)));
    println!("found the analog at {:?}", found.hits[0].place);
    Ok(())
}
