//! The page's charts. However many problems there are, each draws a bounded number of marks.

use indexmap::IndexMap;
use maud::{Markup, html};

use super::Report;
use super::plot::{Axis, Plot};
use crate::text::counted;
use crate::text::units::{duration, grouped, percent, scaled};

/// Above this many problems, a chart is divided into squares with at most one circle each.
const MAX_UNMERGED_DOTS: usize = 300;
const SQUARE_SIDE: f64 = 13.0;
/// How many of a circle's problems its tooltip names.
const MAX_TOOLTIP_PROBLEMS: usize = 3;
/// The number of type colours in `page.css`, which has one more for all other types.
const COLOURS: usize = 6;

/// A problem on two logarithmic axes, with the weight that gives its area.
pub(super) struct Dot {
    pub rank: usize,
    pub x: f64,
    pub y: f64,
    pub weight: f64,
}

/// The problems drawn at one point of a chart, heaviest first.
pub(super) struct Circle {
    centre: (f64, f64),
    ranks: Vec<usize>,
    weight: f64,
}

impl Report<'_> {
    pub(super) fn charts(&self) -> Markup {
        let heaviest = &self.heaviest[..self.heaviest.partition_point(|&(weight, _)| weight > 0)];
        let types: Vec<_> = self.types().into_iter().map(|(name, _)| name).collect();
        html! {
            @if !heaviest.is_empty() {
                @if self.leads_with_time() { (self.roofline(&types)) }
                (self.running_share(heaviest))
                (self.shape_map(heaviest, &types))
                @if !self.leads_with_time() { (self.roofline(&types)) }
            }
        }
    }

    fn running_share(&self, heaviest: &[(u128, usize)]) -> Markup {
        let ranks = [1.0, heaviest.len() as f64].into_iter();
        let heading = if self.leads_with_time() {
            "Running share of the GEMM time"
        } else {
            "Running share of the work"
        };
        let plot = Plot {
            x: Axis::logarithmic("Problems, heaviest first", 10.0, ranks).without_fractions(),
            y: Axis::percentage(heading),
        };
        let whole = self.weight(&self.total) as f64;
        let (mut running, mut last_rank, mut points) = (0, 0, Vec::new());
        for (rank, &(weight, problem)) in (1_usize..).zip(heaviest) {
            running += weight;
            // Skips ranks that would overlap on the logarithmic axis.
            let is_apart = rank > last_rank + last_rank / 16;
            if is_apart || rank == heaviest.len() || self.covers.contains(&rank) {
                last_rank = rank;
                let point = plot.at(rank as f64, running as f64 / whole);
                points.push((rank, self.problems.get(problem), running as f64, point));
            }
        }
        let line: Vec<_> = points.iter().map(|(.., (x, y))| format!("{x},{y}")).collect();
        let marks = html! {
            polyline.curve points=(line.join(" ")) {}
            @for &(rank, problem, running, (x, y)) in &points {
                circle.step.cover[self.covers.contains(&rank)] cx=(x) cy=(y) r=(if points.len() < 60 { 4 } else { 3 }) {
                    title {
                        (problem.name()) "\nNumber " (grouped(rank as u64)) ", with "
                        (self.weight_share(self.weight(&problem.work))) "\n"
                        (percent(running, whole)) " up to here"
                    }
                }
            }
        };
        let caption = html! { (self.concentration().unwrap_or_default()) };
        figure(heading, plot.draw(marks), caption)
    }

    fn shape_map(&self, heaviest: &[(u128, usize)], types: &[String]) -> Markup {
        let dots = heaviest.iter().filter_map(|&(weight, rank)| {
            // A logarithmic axis has no place for an empty call, which may still have taken time.
            let [m, n, ..] =
                self.problems.get(rank).sizes.map(|size| size.filter(|&size| size > 0));
            Some(Dot { rank, x: m? as f64, y: n? as f64, weight: weight as f64 })
        });
        let dots: Vec<_> = dots.collect();
        if dots.is_empty() {
            return html! {};
        }
        let (ms, ns) = (dots.iter().map(|dot| dot.x), dots.iter().map(|dot| dot.y));
        let plot = Plot {
            x: Axis::logarithmic("M, rows of the output", 2.0, ms).without_fractions(),
            y: Axis::logarithmic("N, columns of the output", 2.0, ns).without_fractions(),
        };
        let circles = merge_dots(&plot, &dots);
        let caption = html! { (self.legend(&circles, types)) (self.explain(&dots, &circles, self.weight_name())) };
        figure("Map of the shapes", plot.draw(self.draw(&circles, types)), caption)
    }

    pub(super) fn draw(&self, circles: &[Circle], types: &[String]) -> Markup {
        let heaviest = circles.first().map_or(1.0, |circle| circle.weight.max(1.0));
        let largest = if circles.len() > MAX_UNMERGED_DOTS / 2 { SQUARE_SIDE } else { 18.0 };
        html! {
            @for Circle { centre: (x, y), ranks, weight } in circles {
                @let first = self.problems.get(ranks[0]);
                @let radius = (largest * (weight / heaviest).sqrt()).max(2.0);
                @let style = if first.work.has_estimate() { " estimated" } else { "" };
                circle class={ (colour(&first.type_name(), types)) (style) } cx=(x) cy=(y) r=(format!("{radius:.1}")) {
                    title { (self.tooltip(ranks)) }
                }
            }
        }
    }

    fn tooltip(&self, ranks: &[usize]) -> String {
        let describe = |&rank: &usize| {
            let problem = self.problems.get(rank);
            let work = problem.work;
            let calls = counted(grouped(work.calls), "call");
            let mut text =
                format!("{}: {calls}, {}", problem.name(), self.weight_share(self.weight(&work)));
            let timed = match self.leads_with_time() {
                true => work.rate().map(|rate| (work.time(), rate)),
                false => problem.best.map(|best| best.nanoseconds as f64).zip(problem.best_rate()),
            };
            if let Some((time, rate)) = timed {
                text += &format!(
                    ", {}, {}",
                    work.marked(duration(time)),
                    work.marked(scaled(rate, "FLOP/s"))
                );
            }
            text
        };
        let (named, others) = ranks.split_at(ranks.len().min(MAX_TOOLTIP_PROBLEMS));
        let weight: u128 =
            others.iter().map(|&rank| self.weight(&self.problems.get(rank).work)).sum();
        let share = percent(weight as f64, self.weight(&self.total) as f64);
        let more = format!("and {} more, with {share}", grouped(others.len() as u64));
        let lines = named.iter().map(describe).chain((!others.is_empty()).then_some(more));
        lines.collect::<Vec<_>>().join("\n")
    }

    pub(super) fn legend(&self, circles: &[Circle], types: &[String]) -> Markup {
        let drawn: Vec<_> =
            circles.iter().map(|circle| self.problems.get(circle.ranks[0]).type_name()).collect();
        let coloured = &types[..types.len().min(COLOURS)];
        html! {
            span.legend {
                @for name in coloured.iter().filter(|name| drawn.contains(name)) {
                    span class=(colour(name, types)) { (name) }
                }
                @if drawn.iter().any(|name| !coloured.contains(name)) { span class=(colour("", types)) { "others" } }
            }
        }
    }

    pub(super) fn explain(&self, dots: &[Dot], circles: &[Circle], measure: &str) -> String {
        let mut text = format!("A circle's area is its {measure}.");
        if self.total.has_estimate() {
            text += " A dashed circle is an estimate.";
        }
        if circles.len() < dots.len() {
            text += " Problems at one place share a circle, in the colour of the heaviest.";
        }
        if let others @ 1.. = self.problems.len() - dots.len() {
            let others = counted(grouped(others as u64), "problem");
            let amount = if self.leads_with_time() { "little or no" } else { "no" };
            text += &format!(" Left out: {others} with {amount} {measure} to show.");
        }
        text
    }
}

/// Merges dots that coincide. The heaviest circles come first, so that they hide no lighter one.
pub(super) fn merge_dots(plot: &Plot, dots: &[Dot]) -> Vec<Circle> {
    let side = if dots.len() > MAX_UNMERGED_DOTS { SQUARE_SIDE } else { 1.0 };
    let mut by_square = IndexMap::new();
    for dot in dots {
        let centre = plot.at(dot.x, dot.y);
        let square = by_square.entry([centre.0, centre.1].map(|at| (at / side) as i32));
        let circle = square.or_insert(Circle { centre, ranks: Vec::new(), weight: 0.0 });
        circle.ranks.push(dot.rank);
        circle.weight += dot.weight;
    }
    let mut circles: Vec<_> = by_square.into_values().collect();
    circles.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    circles
}

pub(super) fn figure(heading: &str, chart: Markup, caption: Markup) -> Markup {
    html! { figure { h2 { (heading) } (chart) figcaption { (caption) } } }
}

fn colour(type_name: &str, types: &[String]) -> String {
    format!("c{}", types.iter().take(COLOURS).position(|name| name == type_name).unwrap_or(COLOURS))
}
