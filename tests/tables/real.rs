//! Published tables, found through `SOIL_PQ_DATA`.

use soil_pq::Result;
use soil_pq::io::CsvReader;
use soil_pq::soil::{PreparedRows, Preset, Recipe, Survey, Table};

fn read(name: &str) -> Result<Table> {
    let folder = std::env::var("SOIL_PQ_DATA").expect("SOIL_PQ_DATA names the data folder");
    CsvReader::builder().read(format!("{folder}/{name}.csv"))
}

fn geochem(table: &Table) -> PreparedRows {
    Recipe::builder().preset(Preset::Geochem).prepare(table).unwrap().collect().unwrap()
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn every_form_gives_the_rows_of_the_clean_one() {
    let clean = read("forms/clean").unwrap();
    assert_eq!(geochem(&clean).values.dim(), (22, 4));
    for form in
        "german-excel marks negative-limits sep-line title-and-units typed unicode-text".split(' ')
    {
        let table = read(&format!("forms/{form}")).unwrap();
        assert_eq!(geochem(&table), geochem(&clean), "{form}");
        assert!(
            (0..24).all(|row| table.layout().place(row) == clean.layout().place(row)),
            "{form}"
        );
        assert_eq!(table.text("site").unwrap().get(1), "Peña Alta", "{form}");
    }
    let refusal = |name| read(name).unwrap_err().to_string();
    assert!(refusal("forms/refuse-typo").starts_with("line 9, column Zn: \"4O\""));
    assert!(refusal("forms/refuse-short-row").starts_with("line 13, column Mn: \"0.84\" ends"));
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_usgs_survey_keeps_its_censored_rows() {
    let table = read("usgs/Top5_soil").unwrap();
    let assays = || (0..table.names().len()).map(|column| table.assay(column).unwrap());
    let below: usize = assays().map(|assay| assay.below).sum();
    let reported: usize = assays().map(|assay| assay.reported).sum();
    assert_eq!((reported - below, below, 44 * table.len() - reported), (193_298, 19_706, 704));

    let prepared = Recipe::builder().preset(Preset::Geochem).prepare(&table).unwrap();
    let report = prepared.report();
    assert_eq!(
        (report.rows, report.kept, report.features.len(), report.empty.len()),
        (4857, 4841, 44, 29)
    );
    assert!(report.to_string().contains("Top5_Ag (99.7%)"));

    let rows = geochem(&table);
    let distances = (&rows.values - &rows.values.row(0)).pow2().sum_axis(soil_pq::ndarray::Axis(1));
    let mut order: Vec<_> = (0..rows.numbers.len()).collect();
    order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    let sites = order[..4].iter().map(|&at| table.label(rows.numbers[at] as usize).unwrap());
    assert_eq!(sites.collect::<Vec<_>>(), ["96", "6732", "11996", "6688"]);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_other_tables_load_as_they_are() {
    let horizon = read("usgs/Ahorizon_soil").unwrap();
    assert_eq!((horizon.values().dim(), geochem(&horizon).values.ncols()), ((4857, 73), 73));
    for (farm, rows) in [("CalPoly", 3350), ("Sedgwick", 2697), ("UNL", 5823)] {
        assert_eq!(read(&format!("farms/{farm}")).unwrap().values().dim(), (rows, 3));
        assert_eq!(
            read(&format!("farms/{farm}_no_outliers")).unwrap().names(),
            ["EC1", "EC2", "Elevation"]
        );
    }
}
