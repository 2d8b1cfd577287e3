//! Centaurus's published results, on its surveys of three fields.

use std::collections::HashSet;
use std::path::Path;

use soil_pq::io::CsvReader;
use soil_pq::soil::Table;
use soil_pq::soil::zones::Variant::{DiagonalTied, FullUntied, SphericalTied};
use soil_pq::soil::zones::{Score, Zones};

fn farm(name: &str) -> Table {
    let data = std::env::var("SOIL_PQ_DATA").expect("SOIL_PQ_DATA names the data folder");
    let path = Path::new(&data).join(format!("farms/{name}_no_outliers.csv"));
    CsvReader::builder().read(path).unwrap()
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_best_zonings_are_reproduced() {
    let cases: [(_, &[usize], _, _); 5] = [
        ("CalPoly", &[2103, 500, 473, 156], Score::Centaurus, "-8918.35"),
        ("CalPoly", &[2103, 500, 473, 156], Score::Gaussian, "-11178.93"),
        ("CalPoly", &[1860, 833, 288, 251], Score::Centaurus, "-8837.73"),
        ("Sedgwick", &[1111, 996, 568], Score::Centaurus, "-7468.00"),
        ("Sedgwick", &[1111, 996, 568], Score::Gaussian, "-9331.03"),
    ];
    for (name, sizes, score, bic) in cases {
        let builder = Zones::builder().variants([FullUntied]).counts([sizes.len()]);
        // Hardly any start ends in the third case, and this seed has one early.
        let zones = builder.score(score).seed(1).starts(3000).search(&farm(name)).unwrap();
        let mut best = zones.tallies()[0].best.iter();
        let found = best.any(|found| found.sizes == sizes && format!("{:.2}", found.bic) == bic);
        assert!(found, "{name} {sizes:?} {bic}");
    }
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_most_common_zonings_are_reproduced() {
    for (name, variant, sizes, bics) in [
        ("CalPoly", DiagonalTied, [2169, 1063], ["-10169.7", "-12276.2"]),
        ("Sedgwick", SphericalTied, [2220, 455], ["-9123.9", "-10505.3"]),
        ("UNL", DiagonalTied, [3919, 1878], ["-17655.8", "-22010.5"]),
    ] {
        for (score, bic) in [Score::Centaurus, Score::Gaussian].into_iter().zip(bics) {
            let builder = Zones::builder().variants([variant]).counts([2]).score(score);
            let zones = builder.starts(2000).search(&farm(name)).unwrap();
            // Centaurus counts one start of each ten, so its most common is only among ours.
            let mut common = zones.tallies()[0].common.iter().take(6);
            let found =
                common.any(|found| found.sizes == sizes && format!("{:.1}", found.bic) == bic);
            assert!(found, "{name} {sizes:?} {bic}");
        }
    }
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn no_zone_on_a_single_elevation_wins() {
    let survey = farm("UNL");
    for score in [Score::Centaurus, Score::Gaussian] {
        let zones = Zones::builder().score(score).starts(50).search(&survey).unwrap();
        for winner in zones.tallies().iter().filter_map(|tally| tally.best.first()) {
            let mut elevations = vec![HashSet::new(); winner.sizes.len()];
            let zoning = zones.zoning(winner).unwrap();
            for (zone, elevation) in zoning.labels().iter().zip(survey.values().column(2)) {
                elevations[usize::from(zone.unwrap())].insert(elevation.to_bits());
            }
            assert!(elevations.iter().all(|values| values.len() > 1), "{winner:?}");
        }
    }
}
