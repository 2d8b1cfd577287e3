//! What maps and plots share: axes, the frame that they span, and the legend under it.

use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::Alignment;

use super::canvas::{Canvas, LETTER};
use super::colour::{Colour, INK};

/// The height of a line of the legend in pixels.
pub const LINE: i32 = 20;

/// The values along one side of a frame.
#[derive(Clone, Copy)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub logarithmic: bool,
}

impl Axis {
    pub fn linear(low: f64, high: f64) -> Self {
        Self { low, high, logarithmic: false }
    }

    /// The shortest linear axis that holds all finite `values`.
    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        let range = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = range.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self::linear(low, high)
    }

    /// An axis with room around `values`, logarithmic if they are positive and far apart.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let tight = Self::over(values);
        if tight.low > 0.0 && tight.high > 4.0 * tight.low {
            let margin = (tight.high / tight.low).powf(0.12);
            return Self { low: tight.low / margin, high: tight.high * margin, logarithmic: true };
        }
        tight.widened(if tight.span() > 0.0 { 0.08 * tight.span() } else { 1.0 })
    }

    pub fn widened(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin, ..self }
    }

    pub fn span(self) -> f64 {
        self.high - self.low
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(self, value: f64) -> f64 {
        let scale = |value: f64| if self.logarithmic { value.ln() } else { value };
        (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
    }

    /// At most `most` round values with their labels.
    pub fn ticks(self, most: u32) -> Vec<(f64, String)> {
        let label = |value: f64, power: i32| (value, format!("{value:.*}", 0.max(-power) as usize));
        let round = |powers: std::ops::RangeInclusive<i32>| {
            powers.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| (digit * 10f64.powi(power), power)))
        };
        let power_of = |value: f64| value.log10().floor() as i32;
        if self.logarithmic {
            let all = round(power_of(self.low)..=power_of(self.high));
            let within: Vec<_> = all.filter(|(v, _)| (self.low..=self.high).contains(v)).collect();
            let crowded = within.len() > most as usize;
            let kept = within.into_iter().filter(|&(v, power)| !crowded || v == 10f64.powi(power));
            return kept.map(|(value, power)| label(value, power)).collect();
        }
        let least = self.span() / f64::from(most.max(1));
        let mut steps = round(power_of(least)..=power_of(least).saturating_add(1));
        let Some((step, power)) = steps.find(|&(step, _)| step > least) else { return Vec::new() };
        let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        multiples.map(|multiple| label(multiple as f64 * step, power)).collect()
    }
}

/// A rectangle of pixels and the values that it spans.
#[derive(Clone, Copy)]
pub struct Frame {
    pub area: Rectangle,
    pub x: Axis,
    pub y: Axis,
}

impl Frame {
    pub fn pixel(&self, x: f64, y: f64) -> Point {
        let along = |share: f64, pixels: u32| (share.clamp(-1.0, 2.0) * f64::from(pixels)) as i32;
        let Size { width, height } = self.area.size;
        let offset =
            Point::new(along(self.x.share(x), width), along(1.0 - self.y.share(y), height));
        self.area.top_left + offset
    }

    /// Draws the border and the labelled ticks, and rules the inside if given a colour for that.
    pub fn draw(&self, canvas: &mut Canvas, rule: Option<Colour>) {
        let Size { width, height } = self.area.size;
        for (x, label) in self.x.ticks(width / 80) {
            let at = self.pixel(x, self.y.low);
            if let Some(colour) = rule {
                canvas.line(at, self.pixel(x, self.y.high), 1, colour);
            }
            canvas.line(at, at + Point::new(0, 4), 1, INK);
            canvas.text(at + Point::new(0, 13), &label, Alignment::Center);
        }
        for (y, label) in self.y.ticks(height / 36) {
            let at = self.pixel(self.x.low, y);
            if let Some(colour) = rule {
                canvas.line(at, self.pixel(self.x.high, y), 1, colour);
            }
            canvas.line(at, at - Point::new(4, 0), 1, INK);
            canvas.text(at - Point::new(8, 0), &label, Alignment::Right);
        }
        canvas.border(self.area.offset(1), 1, INK);
    }
}

/// Colours with their meanings, in as many columns as fit `width`.
pub fn legend(keys: &[(Colour, String)], width: u32) -> Canvas {
    let letters = keys.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
    let pitch = letters as i32 * LETTER + 36;
    let columns = (width as i32 / pitch).max(1) as usize;
    let mut canvas =
        Canvas::new(Size::new(width, keys.len().div_ceil(columns) as u32 * LINE as u32));
    for (index, (colour, text)) in keys.iter().enumerate() {
        let at = Point::new((index % columns) as i32 * pitch, (index / columns) as i32 * LINE + 2);
        let swatch = Rectangle::new(at, Size::new_equal(14));
        canvas.fill(swatch, *colour);
        canvas.border(swatch, 1, INK);
        canvas.text(at + Point::new(19, 7), text, Alignment::Left);
    }
    canvas
}
