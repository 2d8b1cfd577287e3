//! Colours and the schemes that choose them.

/// Red, green and blue in sRGB.
pub type Colour = [u8; 3];

pub const PAPER: Colour = [255, 255, 255];
pub const INK: Colour = [30, 30, 30];
pub const RULE: Colour = [225, 225, 225];
pub const NO_DATA: Colour = [244, 247, 250];
pub const LAND: Colour = [200, 195, 180];
pub const QUERY: Colour = [0, 200, 255];
pub const HIT: Colour = [230, 30, 50];

/// The `index`-th of a series of colours that are easy to tell apart.
pub fn distinct(index: usize) -> Colour {
    // Each is a lightness and a hue. Past the tenth they come round again, turned a little.
    let (lightness, hue) = [
        (0.52, 4.4),
        (0.76, 1.1),
        (0.62, 2.6),
        (0.55, 0.4),
        (0.42, 5.4),
        (0.80, 3.7),
        (0.78, 6.0),
        (0.88, 1.9),
        (0.38, 1.2),
        (0.36, 3.1),
    ][index % 10];
    let hue = hue + 0.8 * (index / 10) as f32;
    oklab(lightness, 0.15 * hue.cos(), 0.15 * hue.sin())
}

/// Bright yellow at 0, through green, to dark blue at 1, in 64 steps.
pub fn ramp(share: f32) -> Colour {
    let share = (share.clamp(0.0, 1.0) * 63.0).round() / 63.0;
    let (hue, chroma) = (1.75 + 3.1 * share, 0.17 - 0.11 * share.sqrt());
    oklab(0.94 - 0.64 * share, chroma * hue.cos(), chroma * hue.sin())
}

/// A colour for each position, such that near positions look alike.
///
/// The first axis runs from light to dark, the second from yellow to blue, the third from green
/// to red.
pub fn similar(positions: &[[f32; 3]]) -> Vec<Colour> {
    let spread: [f32; 3] = std::array::from_fn(|axis| {
        let squares: f32 = positions.iter().map(|position| position[axis].powi(2)).sum();
        (squares / positions.len() as f32).sqrt().max(f32::MIN_POSITIVE)
    });
    let colour = |position: &[f32; 3]| {
        // Squashing keeps a few extreme classes from leaving all others grey.
        let [dark, blue, red] = std::array::from_fn(|i| (0.8 * position[i] / spread[i]).tanh());
        oklab(0.58 - 0.27 * dark, 0.01 + 0.11 * red, 0.035 - 0.11 * blue)
    };
    positions.iter().map(colour).collect()
}

/// `colour` as a background for marks.
pub fn faded(colour: Colour) -> Colour {
    colour.map(|part| part.midpoint(235))
}

/// Converts from Oklab, in which equal steps look equally large.
fn oklab(lightness: f32, a: f32, b: f32) -> Colour {
    let [l, m, s] = [[0.3963, 0.2158], [-0.1056, -0.0639], [-0.0895, -1.2915]]
        .map(|[x, y]| (lightness + x * a + y * b).powi(3));
    [[4.0767, -3.3077, 0.2310], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]]
        .map(|[x, y, z]| (x * l + y * m + z * s).clamp(0.0, 1.0))
        .map(|linear| (255.0 * linear.powf(1.0 / 2.2)).round() as u8)
}
