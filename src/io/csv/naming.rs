//! What a column's name says of its purpose.

use super::row::is_among;
use crate::soil::name_words;

/// A column that is no soil property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// Both a thing and its number: `Sample ID`. This and the next two can name a row, best first.
    SampleId,
    /// Any other number: `LabID`, `code`.
    Id,
    /// A thing alone: `Site`.
    Sample,
    /// Dates, remarks and the like.
    Remark,
    /// Longitude (0) or latitude (1).
    Degrees(usize),
    /// Easting (0) or northing (1).
    Plane(usize),
    /// `X` (0) or `Y` (1). It is a coordinate only beside the other, since Y is also yttrium.
    Letter(usize),
}

const SAMPLES: &str = "sample site plot station profile pedon point core hole location name \
    probe muestra amostra échantillon campione";
const NUMBERS: &str = "id no nr num number nummer code key ref";
const IDS: &str = "fid gid oid uid objectid index idx row rownames unnamed0 ogcfid";
const REMARKS: &str = "date time datetime timestamp year month day batch lab field farm block \
    rep replicate comment comments note notes remarks epsg";
const DEGREES: [&str; 2] = [
    "lon long lng longitude longitud longitudine längengrad",
    "lat latitude latitud latitudine breitengrad",
];
const PLANE: [&str; 2] =
    ["easting eastings east rechtswert utme", "northing northings north hochwert utmn"];
/// Words that may stand beside a coordinate's name, each before any that it contains.
const QUALIFIERS: &str = "coordinates coordinate coords coord decimal degrees degree deg dec dd \
    wgs nad gda etrs epsg utm gps point site sample location centroid geo std";

impl Purpose {
    pub fn of(name: &str) -> Option<Self> {
        // A unit in brackets says nothing of the purpose, but that Y is no coordinate.
        let (bare, unit) = name.split_at(name.find(['(', '[']).unwrap_or(name.len()));
        let words = name_words(bare);
        let is_amount = unit.contains(['/', '%']) || unit.contains("pp");
        Self::coordinate(&words).filter(|_| !is_amount).or_else(|| Self::other(bare.trim(), &words))
    }

    fn coordinate(words: &[String]) -> Option<Self> {
        let joined = match words.split_last()? {
            (unit, rest) if is_among(unit, "m ft e n w s") && rest != ["utm"] => rest.concat(),
            _ => words.concat(),
        };
        let axis =
            |lists: [&str; 2], name: &str| lists.iter().position(|list| is_among(name, list));
        let core = QUALIFIERS.split(' ').fold(joined.clone(), |name, word| name.replace(word, ""));
        let core = core.trim_matches(|c: char| c.is_ascii_digit());
        let letter = axis(["x", "y"], core);
        if joined.len() == 1 {
            return letter.map(Self::Letter);
        }
        // `x1` is a variable, and `x_coord` a coordinate.
        let letter = letter.filter(|_| joined.chars().filter(|c| c.is_alphabetic()).count() > 1);
        let plane = axis(PLANE, core).or(axis(PLANE, &joined)).or(letter);
        let has_word = |lists| words.iter().find_map(|word| axis(lists, word));
        let degrees = axis(DEGREES, core).or_else(|| has_word(["lon longitude", "lat latitude"]));
        let plane = plane.or_else(|| has_word(["easting", "northing"]));
        degrees.map(Self::Degrees).or(plane.map(Self::Plane))
    }

    fn other(name: &str, words: &[String]) -> Option<Self> {
        let (first, last, joined) = (
            words.first().map_or("", |word| word),
            words.last().map_or("", |word| word),
            words.concat(),
        );
        let is_numbered = |things: &str| {
            let mut rests = things.split(' ').filter_map(|thing| joined.strip_prefix(thing));
            rests.any(|rest| is_among(rest, NUMBERS) || rest == "name")
        };
        // `LabID` ends in a word of its own, and `ACID` does not.
        let ends_in = |word| {
            name.strip_suffix(word).is_some_and(|rest: &str| rest.ends_with(char::is_lowercase))
        };
        let is_id = ends_in("ID")
            || ends_in("Id")
            || name.ends_with(['#', '№'])
            || first == "id"
            || is_among(last, NUMBERS)
            || is_among(&joined, IDS)
            || is_numbered(REMARKS);
        let is_date = ends_in("Date") || last == "date" || last == "year" && words.len() == 2;
        if is_numbered(SAMPLES) || is_id && is_among(first, SAMPLES) {
            Some(Self::SampleId)
        } else if is_id {
            Some(Self::Id)
        } else if is_among(&joined, SAMPLES) {
            Some(Self::Sample)
        } else {
            (is_date || is_among(&joined, REMARKS)).then_some(Self::Remark)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Purpose::{self, *};

    #[test]
    fn usual_spellings_are_known() {
        for (purpose, names) in [
            (Some(Degrees(0)), "LON|Long.|decimalLongitude|Longitude (°E)|lon_wgs84|GPS Long"),
            (Some(Degrees(1)), "lat|LAT_DD|Latitude [deg]|site_latitude|Lat N|lat_start"),
            (Some(Plane(0)), "Easting (m)|POINT_X|x_coord|UTM_E|X_WGS84"),
            (Some(Letter(1)), "Y|y (m)"),
            (Some(SampleId), "Sample ID|SiteID|sampleno|SAMPLE_ANALYSIS_NO|Sample #"),
            (Some(Id), "id|Top5_LabID|OBJECTID|Unnamed: 0|soil code|labid"),
            (Some(Remark), "Year|CollDate|sampling_date"),
            (None, "ACID|Y (ppm)|Y_ppm|Top5_Y|x1|NO3|N|P index|Field capacity|Elevation|La"),
        ] {
            names.split('|').for_each(|name| assert_eq!(Purpose::of(name), purpose, "{name}"));
        }
    }
}
