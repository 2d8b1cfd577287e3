//! A map of a grid or of scattered points.

use std::path::Path;

use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::Alignment;
use soil_pq::soil::{Layout, Place};

use super::Result;
use super::canvas::Canvas;
use super::colour::{Colour, INK, NO_DATA, PAPER, ramp};
use super::frame::{Axis, Frame, LINE, legend};

/// The most pixels that the ground may take.
const LARGEST: Size = Size::new(1200, 720);
/// Where the ground begins, leaving room for the title and the ticks.
const CORNER: Point = Point::new(72, 36);

/// A map in the making. Later calls draw over earlier ones.
pub struct Map<'a> {
    title: String,
    layout: Layout<'a>,
    degrees: bool,
    frame: Frame,
    ground: Canvas,
    keys: Vec<(Colour, String)>,
    scale: Option<(Axis, String)>,
}

impl<'a> Map<'a> {
    /// An empty map that spans `layout`.
    pub fn new(title: &str, layout: Layout<'a>) -> Result<Self> {
        let (x, y) = match layout {
            Layout::Unplaced => {
                return Err("a map needs coordinates, and the input has none".into());
            }
            Layout::Grid(grid) => {
                let (Place { x, y }, [across, down]) = (grid.origin, grid.cell);
                let east = x + across * grid.width as f64;
                (Axis::linear(x, east), Axis::linear(y - down * grid.height as f64, y))
            }
            Layout::Points(places, _) => {
                let x = Axis::over(places.iter().map(|place| place.x));
                let y = Axis::over(places.iter().map(|place| place.y));
                let margin = (0.03 * x.span().max(y.span())).max(1e-5);
                (x.widened(margin), y.widened(margin))
            }
        };
        // Away from the equator a degree of longitude is the shorter one.
        let degrees = layout.crs().is_some_and(|crs| crs.is_geographic());
        let local = degrees && x.span() < 180.0;
        let across = x.span() * if local { y.low.midpoint(y.high).to_radians().cos() } else { 1.0 };
        let zoom = (f64::from(LARGEST.width) / across).min(f64::from(LARGEST.height) / y.span());
        let size = Size::new((across * zoom).round() as u32, (y.span() * zoom).round() as u32);
        let area = Rectangle::new(Point::zero(), size.component_max(Size::new_equal(16)));

        let mut ground = Canvas::new(area.size);
        ground.fill(area, NO_DATA);
        let (title, frame) = (title.into(), Frame { area, x, y });
        Ok(Self { title, layout, degrees, frame, ground, keys: Vec::new(), scale: None })
    }

    /// Colours each row of the layout, but for those given `None`.
    pub fn paint(&mut self, colour_of: impl Fn(usize) -> Option<Colour>) {
        let Size { width, height } = self.frame.area.size;
        match self.layout {
            Layout::Unplaced => {}
            Layout::Grid(grid) => {
                let cell = |pixel: i32, pixels: u32, cells: usize| {
                    (2 * pixel as usize + 1) * cells / (2 * pixels as usize)
                };
                for at in self.frame.area.points() {
                    let line = cell(at.y, height, grid.height);
                    let row = line * grid.width + cell(at.x, width, grid.width);
                    if let Some(colour) = colour_of(row) {
                        self.ground.set(at, colour);
                    }
                }
            }
            Layout::Points(places, _) => {
                let room = f64::from(width * height) / places.len() as f64;
                let diameter = (0.7 * room.sqrt()).clamp(2.0, 10.0) as u32;
                for (row, place) in places.iter().enumerate() {
                    if let Some(colour) = colour_of(row).filter(|_| (place.x + place.y).is_finite())
                    {
                        self.ground.dot(self.frame.pixel(place.x, place.y), diameter, colour);
                    }
                }
            }
        }
    }

    /// Colours each row by its value, low ones brightest, and adds a colour bar. NaN is left out.
    pub fn shade(&mut self, values: &[f32], label: &str) {
        // The bar ends before the highest tenth, so that outliers do not use up the colours.
        let mut sample: Vec<f32> = values.iter().copied().filter(|v| v.is_finite()).collect();
        let Some(last) = sample.len().checked_sub(1) else { return };
        let (lower, &mut high, _) = sample.select_nth_unstable_by(last - last / 10, f32::total_cmp);
        let low = lower.iter().copied().fold(high, f32::min);
        let axis = Axis::linear(low.into(), if high > low { high } else { low + 1.0 }.into());
        self.paint(|row| {
            let value = *values.get(row).filter(|value| value.is_finite())?;
            Some(ramp(axis.share(value.into()) as f32))
        });
        self.scale = Some((axis, label.into()));
    }

    /// Puts a dot with a label on `place`.
    pub fn mark(&mut self, place: Place, label: &str, colour: Colour) {
        let x = if self.degrees {
            self.frame.x.low + (place.x - self.frame.x.low).rem_euclid(360.0)
        } else {
            place.x
        };
        let at = self.frame.pixel(x, place.y);
        for (diameter, colour) in [(15, PAPER), (13, INK), (9, colour)] {
            self.ground.dot(at, diameter, colour);
        }
        self.ground.text(at + Point::new(10, -6), label, Alignment::Left);
    }

    /// Draws a labelled box. One that crosses the date line shows on both sides.
    pub fn outline(&mut self, [west, south, east, north]: [f64; 4], label: &str, colour: Colour) {
        let east = if self.degrees && east < west { east + 360.0 } else { east };
        let turns: &[f64] = if self.degrees { &[-360.0, 0.0, 360.0] } else { &[0.0] };
        for turn in turns {
            let corner = self.frame.pixel(east + turn, north);
            let area = Rectangle::with_corners(self.frame.pixel(west + turn, south), corner);
            self.ground.border(area, 4, PAPER);
            self.ground.border(area, 2, colour);
            self.ground.text(corner + Point::new(5, -2), label, Alignment::Left);
        }
    }

    /// Adds a line to the legend.
    pub fn key(&mut self, colour: Colour, text: &str) {
        self.keys.push((colour, text.into()));
    }

    /// Writes the map with its title, axes and legend as a PNG file.
    pub fn save(&self, path: &Path) -> Result<()> {
        let Size { width, height } = self.frame.area.size;
        let width = width.max(9 * self.title.chars().count() as u32).max(560);
        let legend = legend(&self.keys, width);
        let bar_top = CORNER.y + height as i32 + 32;
        let legend_top = bar_top + if self.scale.is_some() { 2 * LINE } else { 0 };
        let corner = Size::new(CORNER.x as u32, legend_top as u32);

        let mut canvas = Canvas::new(corner + legend.size() + Size::new(32, 8));
        canvas.title(Point::new(CORNER.x, CORNER.y / 2), &self.title);
        canvas.paste(&self.ground, CORNER);
        Frame { area: self.frame.area.translate(CORNER), ..self.frame }.draw(&mut canvas, None);
        if let Some((axis, label)) = &self.scale {
            colour_bar(&mut canvas, Point::new(CORNER.x, bar_top), *axis, label);
        }
        canvas.paste(&legend, Point::new(CORNER.x, legend_top));
        canvas.save(path)
    }
}

fn colour_bar(canvas: &mut Canvas, at: Point, axis: Axis, label: &str) {
    let area = Rectangle::new(at, Size::new(320, 12));
    for pixel in area.points() {
        canvas.set(pixel, ramp((pixel.x - at.x) as f32 / area.size.width as f32));
    }
    Frame { area, x: axis, y: Axis::linear(0.25, 0.75) }.draw(canvas, None);
    canvas.text(at + Point::new(area.size.width as i32 + 12, 6), label, Alignment::Left);
}
