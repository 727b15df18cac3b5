//! The roofline chart: each problem's rate against its intensity, under the limits of the GPU.

use maud::{Markup, html};

use super::Report;
use super::charts::{Dot, figure, merge_dots};
use super::plot::{Axis, Plot};
use crate::gemm::{Gpu, Precision};
use crate::text::units::scaled;

/// More roofs than this would crowd the chart.
const MAX_ROOFS: usize = 3;

impl Report<'_> {
    /// Without a GPU there is no roof, and the chart shows only the rates.
    pub(super) fn roofline(&self, types: &[String]) -> Markup {
        let longest = self.longest();
        // The last 1% of the time is in tiny calls, whose rates would stretch the axes.
        let most = if self.leads_with_time() { self.covers.last().copied() } else { None };
        let dots = longest.iter().take(most.unwrap_or(usize::MAX)).filter_map(|&(_, rank)| {
            let problem = self.problems.get(rank);
            let y = if self.leads_with_time() { problem.work.rate() } else { problem.best_rate() }?;
            let x = problem.intensity()?;
            (x > 0.0 && y > 0.0).then_some(Dot { rank, x, y, weight: problem.work.time() })
        });
        let dots: Vec<_> = dots.collect();
        if dots.is_empty() {
            return html! {
                @if self.has_times() { p.aside { "Throughput is not charted: no timed problem has a known type." } }
            };
        }
        let roofs = self.roofs();
        let ridges = roofs.iter().map(|roof| roof.ridge());
        let intensities =
            dots.iter().map(|dot| dot.x).chain(ridges.flat_map(|x| [x / 10.0, x * 5.0]));
        let rates =
            dots.iter().map(|dot| dot.y).chain(self.peak).chain(roofs.iter().map(|roof| roof.peak));
        let plot = Plot {
            x: Axis::logarithmic("Arithmetic intensity, FLOP per byte", 10.0, intensities),
            y: Axis::logarithmic("Throughput, FLOP/s", 10.0, rates),
        };
        let circles = merge_dots(&plot, &dots);
        let marks = html! {
            @if let Some(peak) = self.peak { (plot.level(peak, &format!("Peak, {}", scaled(peak, "FLOP/s")))) }
            @for roof in &roofs { (roof.draw(&plot)) }
            (self.draw(&circles, types))
        };
        let caption = html! {
            (self.legend(&circles, types))
            @if let Some(Roof { gpu, .. }) = roofs.first() {
                "The line is the GPU's peak: memory (" (scaled(gpu.bytes_per_second(), "B/s"))
                ") is the limit under its slope, and compute under its flat part. "
            }
            (self.explain(&dots, &circles, "time"))
        };
        let heading = self
            .gpu()
            .map_or("Throughput against intensity".into(), |gpu| format!("Roofline of {gpu}"));
        figure(&heading, plot.draw(marks), caption)
    }

    fn roofs(&self) -> Vec<Roof> {
        let Some((gpu, analysis)) = self.gpu().zip(self.analysis.as_ref()) else {
            return Vec::new();
        };
        let mut roofs: Vec<_> = analysis
            .precisions
            .iter()
            .take(MAX_ROOFS)
            .filter_map(|&precision| {
                Some(Roof { gpu, precision, peak: gpu.peak_flops(precision)? })
            })
            .collect();
        roofs.sort_by(|a, b| a.peak.total_cmp(&b.peak));
        roofs.dedup_by(|a, b| a.peak == b.peak);
        roofs
    }
}

/// The highest rate that each intensity allows, in one precision.
struct Roof {
    gpu: Gpu,
    precision: Precision,
    peak: f64,
}

impl Roof {
    /// The intensity from which compute is the limit, not memory.
    fn ridge(&self) -> f64 {
        self.peak / self.gpu.bytes_per_second()
    }

    fn draw(&self, plot: &Plot) -> Markup {
        let (bandwidth, [left, right]) = (self.gpu.bytes_per_second(), plot.x.ends());
        let start = left.max(plot.y.ends()[0] / bandwidth);
        let corners =
            [start, self.ridge(), right].map(|x| plot.at(x, self.peak.min(x * bandwidth)));
        let (x, y) = corners[2];
        html! {
            polyline.roof points=(corners.map(|(x, y)| format!("{x},{y}")).join(" ")) {}
            text.before x=(x) y=(y - 8.0) { (self.precision.name()) ", " (scaled(self.peak, "FLOP/s")) }
        }
    }
}
