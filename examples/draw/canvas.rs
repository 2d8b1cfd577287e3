//! Pixels, the shapes and text drawn on them, and the PNG file.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::Path;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_8X13, FONT_9X18_BOLD};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};

use super::Result;
use super::colour::{Colour, INK, PAPER};

/// The width of a letter in pixels.
pub const LETTER: i32 = 8;

/// A picture in the making. Whatever falls outside it is left out.
pub struct Canvas {
    size: Size,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(size: Size) -> Self {
        Self { size, pixels: vec![PAPER; (size.width * size.height) as usize] }
    }

    pub fn set(&mut self, at: Point, colour: Colour) {
        if self.bounding_box().contains(at) {
            self.pixels[(at.y * self.size.width as i32 + at.x) as usize] = colour;
        }
    }

    /// Copies `other` here, with its top left corner `at`.
    pub fn paste(&mut self, other: &Self, at: Point) {
        for (point, &colour) in other.bounding_box().points().zip(&other.pixels) {
            self.set(at + point, colour);
        }
    }

    pub fn fill(&mut self, area: Rectangle, colour: Colour) {
        let Ok(()) = self.fill_solid(&area, rgb(colour));
    }

    pub fn border(&mut self, area: Rectangle, width: u32, colour: Colour) {
        let Ok(()) = area.into_styled(PrimitiveStyle::with_stroke(rgb(colour), width)).draw(self);
    }

    pub fn line(&mut self, from: Point, to: Point, width: u32, colour: Colour) {
        let style = PrimitiveStyle::with_stroke(rgb(colour), width);
        let Ok(()) = Line::new(from, to).into_styled(style).draw(self);
    }

    pub fn dot(&mut self, centre: Point, diameter: u32, colour: Colour) {
        let style = PrimitiveStyle::with_fill(rgb(colour));
        let Ok(()) = Circle::with_center(centre, diameter).into_styled(style).draw(self);
    }

    pub fn title(&mut self, at: Point, text: &str) {
        let font = MonoTextStyle::new(&FONT_9X18_BOLD, rgb(INK));
        let Ok(_) = Text::with_baseline(text, at, font, Baseline::Middle).draw(self);
    }

    /// Writes `text` level with `at`, with a halo so that it can be read on any ground.
    pub fn text(&mut self, at: Point, text: &str, alignment: Alignment) {
        let style = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Middle).build();
        let halo = Rectangle::with_center(at, Size::new_equal(3));
        for (at, colour) in halo.points().map(|near| (near, PAPER)).chain([(at, INK)]) {
            let font = MonoTextStyle::new(&FONT_8X13, rgb(colour));
            let Ok(_) = Text::with_text_style(text, at, font, style).draw(self);
        }
    }

    /// Writes a PNG file, with a palette if 256 colours are enough.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut colours = BTreeSet::new();
        colours.extend(self.pixels.chunk_by(PartialEq::eq).map(|run| run[0]));
        let palette = Vec::from_iter(colours);

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size.width, self.size.height);
        let data = if palette.len() <= 256 {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(palette.as_flattened());
            encoder.set_filter(png::Filter::NoFilter);
            self.pixels.iter().map(|pixel| palette.partition_point(|c| c < pixel) as u8).collect()
        } else {
            encoder.set_color(png::ColorType::Rgb);
            self.pixels.concat()
        };
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&data)?;
        writer.finish()?;
        Ok(std::fs::write(path, file).map_err(|error| format!("{}: {error}", path.display()))?)
    }
}

fn rgb([red, green, blue]: Colour) -> Rgb888 {
    Rgb888::new(red, green, blue)
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> std::result::Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Rgb888>>,
    {
        for Pixel(at, colour) in pixels {
            self.set(at, [colour.r(), colour.g(), colour.b()]);
        }
        Ok(())
    }
}
