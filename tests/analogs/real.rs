//! Published global layers. The reference analogs were found with NumPy.

use std::path::PathBuf;

use soil_pq::Error;
use soil_pq::io::Stack;
use soil_pq::soil::{Atlas, Place, Query, Recipe};

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_world_has_its_reference_analogs() {
    let data = PathBuf::from(std::env::var_os("SOIL_PQ_DATA").expect("SOIL_PQ_DATA is set"));
    let (stack, folder) =
        (Stack::builder().open([data.join("world")]).unwrap(), tempfile::tempdir().unwrap());
    let builder = Atlas::builder().recipe(Recipe::builder().ph(["PhCaCL_5min"]));
    builder.build_to_file(&stack, folder.path().join("world.spq")).unwrap();
    for atlas in
        [builder.build(&stack).unwrap(), Atlas::load(folder.path().join("world.spq")).unwrap()]
    {
        for (place, beyond, expected) in [
            (Place::new(-93.6, 42.03), 0.0, "-96.542 43.292 0.19757"),
            (Place::new(-93.6, 42.03), 500.0, "-88.625 39.458 0.33758"),
            (Place::new(-60.6, -33.9), 0.0, "-59.208 -35.292 0.04524"),
            (Place::new(-60.6, -33.9), 500.0, "149.708 -35.042 0.41827"),
        ] {
            let search = atlas.analogs(10).beyond(beyond);
            for search in [search, search.exact(), search.spacing(250.0)] {
                let best = &search.run(Query::Place(place)).unwrap().hits[0];
                let Place { x, y } = best.place.unwrap();
                assert_eq!(format!("{x:.3} {y:.3} {:.5}", best.distance), expected);
            }
        }
        let pacific = atlas.analogs(1).run(Query::Place(Place::new(-140.0, 35.0)));
        assert!(matches!(pacific, Err(Error::FarFromData { km: 1000.0..2000.0, .. })));
    }
}
