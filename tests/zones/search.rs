//! Searches on synthetic fields.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use soil_pq::Error;
use soil_pq::ndarray::{Array2, s};
use soil_pq::soil::zones::{Variant, Zones, ZonesBuilder};
use soil_pq::soil::{Crs, Cube, Grid, Place, Table};

/// Three clouds of 300, 200 and 100 points, in that order and `gap` deviations apart.
fn clouds(columns: usize, gap: f32) -> Array2<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    Array2::from_shape_fn((600, columns), |(row, _)| {
        gap * f32::from(cloud_of(row)) + random.sample::<f32, _>(StandardNormal)
    })
}

fn cloud_of(row: usize) -> u8 {
    u8::from(row >= 300) + u8::from(row >= 500)
}

fn table(values: Array2<f32>) -> Table {
    Table::new((0..values.ncols()).map(|column| format!("ec{column}")), values).unwrap()
}

fn quick<'a>() -> ZonesBuilder<'a> {
    Zones::builder().counts(1..=4).starts(12)
}

#[test]
fn planted_zones_are_found_in_any_number_of_columns() {
    for columns in [1, 2, 3, 7] {
        let zones = quick().search(&table(clouds(columns, 15.0))).unwrap();
        let planted: Vec<_> = (0..600).map(|row| Some(cloud_of(row))).collect();
        assert_eq!(zones.best().labels(), planted, "{columns} columns");
        assert_eq!(zones.most_common().unwrap().count(), 12);
        assert_eq!(zones.tallies().len(), if columns == 1 { 8 } else { 24 });
    }
}

#[test]
fn tallies_account_for_every_start() {
    let zones = quick().counts([1, 3, 9, 21]).search(&table(clouds(3, 2.0))).unwrap();
    for tally in zones.tallies() {
        let counted: usize = tally.common.iter().map(|found| found.count).sum();
        assert_eq!((counted + tally.degenerate, tally.best.len()), (12, tally.common.len()));
        assert!(tally.best.is_sorted_by(|a, b| a.bic >= b.bic));
        assert!(tally.common.is_sorted_by(|a, b| a.count >= b.count));

        let zonings: Vec<_> = tally.best.iter().map(|found| zones.zoning(found).unwrap()).collect();
        for (index, zoning) in zonings.iter().enumerate() {
            assert_eq!(zoning.sizes(), tally.best[index].sizes);
            assert!(zoning.sizes().iter().all(|&size| size >= 30));
            assert!(zonings[..index].iter().all(|other| other.labels() != zoning.labels()));
        }
    }
    let shares = zones.degenerate_shares();
    assert_eq!((shares[0], shares[3]), ((1, 0.0), (21, 1.0)));
    let records = zones.records();
    assert!(records.is_sorted_by(|a, b| a.starts < b.starts && a.bic < b.bic));
    assert_eq!(records.last().unwrap().bic, zones.best().bic());
    assert_eq!(zones.candidates()[0].bic, zones.best().bic());
}

#[test]
fn results_depend_on_the_seed_alone() {
    let survey = table(clouds(3, 1.0));
    let tallies = |threads, builder: ZonesBuilder<'_>| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| builder.search(&survey)).unwrap().tallies().to_vec()
    };
    let all = tallies(1, quick());
    assert_eq!(all, tallies(3, quick()));
    assert_eq!(all[23..], tallies(2, quick().counts([4]).variants([Variant::FullUntied])));
    assert_ne!(all, tallies(1, quick().seed(1)));
}

#[test]
fn new_points_are_labelled_as_the_surveyed_ones_were() {
    let mut values = clouds(3, 2.0);
    values[(5, 1)] = f32::NAN;
    let survey = table(values.clone());
    for variant in Variant::ALL {
        let zones = quick().counts([3]).variants([variant]).search(&survey).unwrap();
        let best = zones.best();
        assert_eq!(best.labels()[5], None);
        assert_eq!(best.label(&survey).unwrap(), best.labels());
        assert_eq!(best.zone_of(&values.row(400).to_vec()).ok(), best.labels()[400]);
        assert!(best.zone_of(&[1.0]).is_err() && best.zone_of(&[1.0, f32::NAN, 1.0]).is_err());
    }
}

#[test]
fn blank_cells_of_a_raster_keep_their_places() {
    let mut values = clouds(2, 15.0);
    values.slice_mut(s![..40, ..]).fill(f32::NAN);
    let (origin, crs) = (Place::new(0.0, 0.0), Crs::projected(None, 1.0));
    let grid = Grid { width: 20, height: 30, origin, cell: [1.0; 2], crs };
    let survey = Cube::new(grid, vec!["a".to_owned(), "b".to_owned()], values).unwrap();
    let zones = quick().search(&survey).unwrap();
    let planted: Vec<_> = (0..600).map(|row| (row >= 40).then(|| cloud_of(row))).collect();
    assert_eq!(zones.best().labels(), planted);
    assert_eq!(zones.best().label(&survey).unwrap(), planted);
}

#[test]
fn zonings_are_compared_whatever_their_numbering() {
    // The first cloud gives 150 points to the second, which thereby becomes zone 0.
    let mut moved = clouds(2, 15.0);
    moved.slice_mut(s![..150, ..]).mapv_inplace(|value| value + 15.0);
    moved.slice_mut(s![..1, ..]).fill(0.0);
    let search = |values| quick().counts([3]).search(&table(values)).unwrap();
    let (first, second) = (search(clouds(2, 15.0)), search(moved));
    let agreement = first.best().compare(second.best()).unwrap();
    assert_eq!(agreement.partners, [Some(1), Some(0), Some(2)]);
    assert_eq!(agreement.differing, Vec::from_iter(1..150));
    assert_eq!(agreement.share, 1.0 - 149.0 / 600.0);

    let shorter = search(clouds(2, 15.0).slice_move(s![..590, ..]));
    assert!(matches!(first.best().compare(shorter.best()), Err(Error::Length { .. })));
    assert!(first.zoning(shorter.candidates()[0]).is_err());
}

#[test]
fn a_zone_on_one_value_of_a_column_is_degenerate() {
    let mut values = clouds(3, 15.0);
    values.slice_mut(s![500.., 2]).fill(30.1);
    let untied = [Variant::DiagonalUntied, Variant::FullUntied];
    let zones = quick().counts([1, 3]).variants(untied).search(&table(values)).unwrap();
    assert_eq!(zones.degenerate_shares(), [(1, 0.0), (3, 1.0)]);
}

#[test]
fn failures_say_what_to_change() {
    let message =
        |builder: ZonesBuilder<'_>, values| builder.search(&table(values)).unwrap_err().to_string();
    let few = clouds(2, 1.0).slice_move(s![..29, ..]);
    assert!(message(quick(), few.clone()).contains("give more points"));
    assert!(quick().min_points(5).search(&table(few)).is_ok());

    let mut values = clouds(2, 1.0);
    values.column_mut(1).fill(7.3);
    assert!(message(quick(), values.clone()).starts_with("column ec1 is the same at every point"));
    values.column_mut(1).assign(&(&clouds(2, 1.0).column(0) * 3.0));
    assert!(message(quick().variants([Variant::FullTied]), values).contains("repeat others"));

    for (builder, option) in [
        (quick().counts([]), "`counts`"),
        (quick().counts(0..3), "`counts`"),
        (quick().counts(1..), "`counts`"),
        (quick().variants([]), "`variants`"),
        (quick().starts(0), "`starts`"),
        (quick().starts(usize::MAX), "`starts`"),
    ] {
        assert!(message(builder, clouds(2, 1.0)).starts_with(option));
    }
    assert!("full".parse::<Variant>().unwrap_err().to_string().contains("full-untied"));
}

#[test]
fn progress_is_reported_and_cancelling_stops() {
    let (survey, last) = (table(clouds(2, 1.0)), Mutex::new(None));
    quick()
        .progress(|at| *last.lock().unwrap() = Some((at.done, at.total)))
        .search(&survey)
        .unwrap();
    assert_eq!(*last.lock().unwrap(), Some((288, 288)));

    let asked = AtomicUsize::new(0);
    let endless = quick().starts(1_000_000_000).cancel(|| asked.fetch_add(1, Relaxed) > 50);
    assert!(matches!(endless.search(&survey), Err(Error::Cancelled)));
}
