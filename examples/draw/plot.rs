//! Line plots, side by side.

use std::path::Path;

use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::Alignment;

use super::Result;
use super::canvas::{Canvas, LETTER};
use super::colour::{Colour, RULE};
use super::frame::{Axis, Frame, legend};

/// The room for one plot, without its legend.
const PANEL: Size = Size::new(440, 410);
/// The part of a panel inside the axes.
const INSIDE: Rectangle = Rectangle::new(Point::new(64, 56), Size::new(360, 300));

/// One panel. An axis is logarithmic where the values call for it.
pub struct Plot<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub series: Vec<Series>,
}

/// Points of one colour, each an x, a y and a label that may be empty.
pub struct Series {
    pub name: String,
    pub colour: Colour,
    pub joined: bool,
    pub points: Vec<(f64, f64, String)>,
}

/// Writes `plots` from left to right as one PNG file.
pub fn save_plots(plots: &[Plot<'_>], path: &Path) -> Result<()> {
    let panels: Vec<Canvas> = plots.iter().map(Plot::draw).collect();
    let height = panels.iter().map(|panel| panel.size().height).max().unwrap_or(0);
    let mut canvas = Canvas::new(Size::new(PANEL.width * panels.len() as u32, height));
    for (index, panel) in panels.iter().enumerate() {
        canvas.paste(panel, Point::new(PANEL.width as i32 * index as i32, 0));
    }
    canvas.save(path)
}

impl Plot<'_> {
    fn draw(&self) -> Canvas {
        let keys: Vec<_> = self.series.iter().map(|s| (s.colour, s.name.clone())).collect();
        let legend = legend(&keys, INSIDE.size.width);
        let mut canvas = Canvas::new(PANEL + legend.size().y_axis() + Size::new(0, 8));
        let (left, bottom) = (INSIDE.top_left.x, PANEL.height as i32);
        canvas.paste(&legend, Point::new(left, bottom));
        canvas.title(Point::new(left, 18), self.title);
        canvas.text(Point::new(left, 44), self.y_label, Alignment::Left);
        canvas.text(Point::new(INSIDE.center().x, bottom - 22), self.x_label, Alignment::Center);

        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = Axis::around(points().map(|point| point.0));
        let frame = Frame { area: INSIDE, x, y: Axis::around(points().map(|point| point.1)) };
        frame.draw(&mut canvas, Some(RULE));
        for series in &self.series {
            let pixels: Vec<_> = series.points.iter().map(|&(x, y, _)| frame.pixel(x, y)).collect();
            for pair in pixels.windows(2).filter(|_| series.joined) {
                canvas.line(pair[0], pair[1], 2, series.colour);
            }
            for &pixel in &pixels {
                canvas.dot(pixel, 9, series.colour);
            }
        }
        let mut written: Vec<Point> = Vec::new();
        for (x, y, label) in points().filter(|(.., label)| !label.is_empty()) {
            let at = frame.pixel(*x, *y) + Point::new(-6, 8);
            let crowds =
                |other: &Point| (at.x - other.x).abs() < 7 * LETTER && (at.y - other.y).abs() < 13;
            if !written.iter().any(crowds) {
                canvas.text(at, label, Alignment::Right);
                written.push(at);
            }
        }
        canvas
    }
}
