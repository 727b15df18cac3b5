//! The frame of an SVG chart: two labelled axes, and the mapping from values to coordinates.

use maud::{Markup, html};

use crate::text::units::scaled;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 360.0;
const X_RANGE: [f64; 2] = [74.0, WIDTH - 26.0];
const Y_RANGE: [f64; 2] = [HEIGHT - 46.0, 12.0];

pub struct Axis {
    label: &'static str,
    is_logarithmic: bool,
    ends: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis that spans these positive values with a margin, and has ticks at powers of `base`.
    pub fn logarithmic(label: &'static str, base: f64, values: impl Iterator<Item = f64>) -> Self {
        let ends = values.fold([f64::MAX, f64::MIN_POSITIVE], |[low, high], value| {
            [low.min(value), high.max(value)]
        });
        let margin = (ends[1] / ends[0]).powf(0.06).max(2.1);
        let ends = [ends[0] / margin, ends[1] * margin];
        let powers = ends[0].log(base).floor() as i32..=ends[1].log(base).ceil() as i32;
        let step = powers.clone().count().div_ceil(9);
        // Powers alone would give too few ticks over less than three decades.
        let factors: &[f64] =
            if base == 10.0 && ends[1] / ends[0] < 1e3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = powers.filter(|power| power % step as i32 == 0).map(|power| base.powi(power));
        let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * power));
        let ticks = values
            .filter(|value| (ends[0]..=ends[1]).contains(value))
            .map(|value| (value, tick(value, base)));
        Self { label, is_logarithmic: true, ends, ticks: ticks.collect() }
    }

    /// Drops the ticks below 1, for an axis of counts or sizes.
    pub fn without_fractions(mut self) -> Self {
        self.ticks.retain(|&(value, _)| value >= 1.0);
        self
    }

    pub fn percentage(label: &'static str) -> Self {
        let ticks = (0..=4).map(|i| (f64::from(i) / 4.0, format!("{}%", 25 * i))).collect();
        Self { label, is_logarithmic: false, ends: [0.0, 1.03], ticks }
    }

    /// The lowest and the highest value on it.
    pub fn ends(&self) -> [f64; 2] {
        self.ends
    }

    fn coordinate(&self, value: f64, [first, last]: [f64; 2]) -> f64 {
        let [low, high, value] = [self.ends[0], self.ends[1], value]
            .map(|value| if self.is_logarithmic { value.ln() } else { value });
        ((first + (last - first) * (value - low) / (high - low)) * 10.0).round() / 10.0
    }
}

fn tick(value: f64, base: f64) -> String {
    match value {
        _ if value < 1.0 => format!("{value:.0e}").parse().unwrap_or(value).to_string(),
        _ if base == 2.0 && value < 1e6 => value.to_string(),
        _ => scaled(value, "").replace(".00", "").replace(".0 ", " "),
    }
}

pub struct Plot {
    pub x: Axis,
    pub y: Axis,
}

impl Plot {
    pub fn at(&self, x: f64, y: f64) -> (f64, f64) {
        (self.x.coordinate(x, X_RANGE), self.y.coordinate(y, Y_RANGE))
    }

    /// A labelled horizontal line.
    pub fn level(&self, y: f64, label: &str) -> Markup {
        let y = self.y.coordinate(y, Y_RANGE);
        html! {
            line.level x1=(X_RANGE[0]) x2=(X_RANGE[1]) y1=(y) y2=(y) {}
            text x=(X_RANGE[0] + 6.0) y=(y + 14.0) { (label) }
        }
    }

    pub fn draw(&self, marks: Markup) -> Markup {
        let [middle_x, middle_y] = [X_RANGE, Y_RANGE].map(|[first, last]| (first + last) / 2.0);
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={ (self.y.label) " against " (self.x.label) } {
                @for (value, text) in &self.x.ticks {
                    @let x = self.x.coordinate(*value, X_RANGE);
                    line x1=(x) x2=(x) y1=(Y_RANGE[0]) y2=(Y_RANGE[1]) {}
                    text.centred x=(x) y=(Y_RANGE[0] + 16.0) { (text) }
                }
                @for (value, text) in &self.y.ticks {
                    @let y = self.y.coordinate(*value, Y_RANGE);
                    line x1=(X_RANGE[0]) x2=(X_RANGE[1]) y1=(y) y2=(y) {}
                    text.before x=(X_RANGE[0] - 6.0) y=(y + 4.0) { (text) }
                }
                path.frame d={ "M" (X_RANGE[0]) " " (Y_RANGE[1]) "V" (Y_RANGE[0]) "H" (X_RANGE[1]) } {}
                text.label.centred x=(middle_x) y=(HEIGHT - 8.0) { (self.x.label) }
                text.label.centred transform={ "translate(13 " (middle_y) ") rotate(-90)" } { (self.y.label) }
                (marks)
            }
        }
    }
}
