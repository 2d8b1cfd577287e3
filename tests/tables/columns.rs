//! What becomes of each column and mark.

use soil_pq::io::CsvReader;
use soil_pq::soil::{Censored, Recipe, Survey};

use crate::parse;

#[test]
fn marks_leave_limits_and_steps_behind() {
    let table =
        parse("P,Mo,Ag,Au\n<50,n.d.,<1,<LOD\n120,0.35,bdl,<LOD\n>900,1.2,<1,\n70,N.S.,<2,\n");
    assert_eq!(table.values().column(0).to_vec(), [25.0, 120.0, 900.0, 70.0]);
    assert_eq!(table.values().row(0).to_vec()[1..3], [0.175, 0.5]);
    let limits = [0, 1, 2, 3].map(|column| table.assay(column).unwrap().limit);
    assert_eq!(limits, [Some(50.0), Some(0.35), Some(1.0), None]);
    assert_eq!([0, 1, 2, 4].map(|column| table.step(column)), [Some(10.0), Some(0.05), None, None]);
    let censored = [0, 1, 2, 4].map(|row| table.censored(row, 0));
    assert_eq!(censored, [Some(Censored::Below), None, Some(Censored::Above), None]);

    let report = Recipe::builder().prepare(&table).unwrap().report().clone();
    assert_eq!((report.kept, report.empty), (3, vec!["Au".into()]));
    assert_eq!(report.censored, [("Ag".into(), 1.0)]);
}

#[test]
fn minus_99_is_a_value_among_other_negatives() {
    let table = parse("Eh,Cu\n-99,-99\n-40,3\n");
    assert!(table.values()[[0, 0]] == -99.0 && table.values()[[0, 1]].is_nan());
}

#[test]
fn ids_dates_and_coordinates_are_features_only_on_request() {
    let text = ",SiteID,Year,Easting,Northing,depth,Y,Zn\n0,96,2009,500100,4100000,0-5,4.2,15\n";
    let table = parse(text);
    assert_eq!(table.names(), ["Y", "Zn"]);
    assert_eq!(table.label(0), Some("96"));
    assert!(!table.layout().crs().unwrap().is_geographic());

    let reader = CsvReader::builder().columns(["northing", "year"]).include(["depth", "zn"]);
    let table = reader.parse(text.as_bytes()).unwrap();
    assert_eq!(table.names(), ["Year", "Northing", "Zn"]);
    assert_eq!(table.layout().place(0).unwrap().y, 4_100_000.0);

    let counted: String = (1..20).map(|row| format!("{row},{}\n", row * row)).collect();
    assert_eq!(parse(&format!("Lfd,Cu\n{counted}")).names(), ["Cu"]);
}

#[test]
fn a_file_without_a_header_asks_for_its_coordinates() {
    let text = "-96.49, 41.16, 12.9\n-96.48, 41.17, 12.7\n41.16, -96.49, 11.5\n";
    let table = parse(text);
    assert_eq!((table.len(), table.names().join(" ")), (3, "1 2 3".into()));
    assert!(table.notes()[0].contains("which two, if any, are coordinates?"));

    let table = CsvReader::builder().coordinates("1", "2").parse(text.as_bytes()).unwrap();
    assert_eq!(table.names(), ["3"]);
    assert!(table.layout().place(1).is_some() && table.layout().place(2).is_none());
}

#[test]
fn what_looks_like_coordinates_is_no_feature_without_a_header() {
    let rows = "-96.4986, 41.1651, 12.9\n-96.4987, 41.1652, 12.7\n";
    for title in ["", "Survey,,\n,,\n", "# Exported by the logger\n"] {
        let table = parse(&format!("{title}{rows}"));
        assert_eq!((table.len(), table.names().join(" ")), (2, "3".into()), "{title}");
    }
    assert_eq!(parse("0.1234,0.2345,0.3456\n").names().len(), 3);
}

#[test]
fn headers_may_be_numbers_or_repeat() {
    assert_eq!(parse("sample,350,351\nA,0.1,0.2\n").names(), ["350", "351"]);
    assert_eq!(parse("Cu,Cu\n1,2\n").names(), ["Cu", "Cu (2)"]);
    assert_eq!(parse("Na\n1\n").names(), ["Na"]);
    assert_eq!(parse("total organic carbon\n1\n").names(), ["total organic carbon"]);
    assert_eq!(parse("Cu,depth\n-,-\n1,10 cm\n").values().dim(), (1, 1));
    assert_eq!(parse("clay %,C/N\n%,g/g\n1,2\n").names(), ["clay %", "C/N"]);
}

#[test]
fn rows_that_only_look_like_trimmings_are_data() {
    assert_eq!(parse("fraction,Cu\nTotal,9\nSoluble,2\nTotal,8\n").len(), 3);
    assert_eq!(parse("state,Cu\nAL,9\nND,2\nSD,8\n").len(), 3);
    assert_eq!(parse("owner,Cu\nAnn,9\nMax,8\n").len(), 2);
    assert_eq!(parse("site,Cu,Zn\nDL,9,1\nEK,2,5\n").len(), 2);
    assert_eq!(parse("site,Cu,Zn\nA,n.d.,NA\nB,2,5\n").len(), 2);
}

#[test]
fn a_mostly_worded_column_is_text_and_says_so() {
    let table = parse("Cu,Hg\n1,trace\n2,trace\n3,0.2\n");
    assert_eq!(table.names(), ["Cu"]);
    assert!(table.notes()[0].contains("Hg") && table.notes()[0].contains("\"trace\" on line 2"));
}
