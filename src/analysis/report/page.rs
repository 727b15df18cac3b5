//! The report as a self-contained HTML page. maud escapes everything but `STYLE` and `SCRIPT`.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::grid::{ColumnGroups, Grid, GridValue};
use super::{Report, Totals};
use crate::analysis::advice::Finding;
use crate::analysis::step::TracedStep;
use crate::text::counted;
use crate::text::units::{duration, grouped, percent};
use crate::timeline::Class;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The content security policy, which makes the browser refuse any network request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const MAX_ROWS: usize = 1000;
const OPERATOR_ROWS: usize = 8;
/// A narrower part of the step's bar has no room for its label.
const LEAST_LABELLED_SHARE: f64 = 0.08;

impl Report<'_> {
    pub fn page(&self) -> String {
        let subject = if self.step.traced.is_some() { "A step of " } else { "GEMMs of " };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (subject) (self.title) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { (subject) (self.title) }
                    @if let Some(traced) = &self.step.traced {
                        (self.step_section(traced))
                        (self.advice())
                        @if !self.problems.is_empty() {
                            h2 { (self.gemms_heading(traced)) }
                            (totals(self.totals()))
                            @if let Some(limits) = self.limits() { p { (limits) } }
                        }
                    } @else {
                        (totals(self.totals()))
                        p { (self.scope().unwrap_or_default()) " " (self.limits().unwrap_or_default()) }
                        (self.advice())
                    }
                    .charts { (self.charts()) }
                    @if !self.problems.is_empty() {
                        @if self.leads_with_time() { (self.weight_table()) }
                        (self.problem_table())
                        @if let Some((heading, grid)) = self.type_grid() {
                            section { h2 { (heading) } (table(&grid)) }
                        }
                    }
                    footer.aside { "Made by gemmx " (env!("CARGO_PKG_VERSION")) ". Sizes are column-major, as in BLAS." }
                    #tip hidden {}
                    script { (PreEscaped(SCRIPT)) }
                }
            }
        };
        page.into_string() + "\n"
    }

    fn step_section(&self, traced: &TracedStep) -> Markup {
        let mut parts = self.step_classes(traced);
        let is_idle_unsure = self.step.nanoseconds.is_none();
        if is_idle_unsure {
            parts.push((Class::Idle, traced.class(Class::Idle)));
        }
        let whole: f64 = parts.iter().map(|&(_, time)| time).sum();
        html! {
            section #step {
                (totals(self.step_totals(traced)))
                .parts {
                    @for (class, time) in parts {
                        @let is_unsure = class == Class::Idle && is_idle_unsure;
                        @let figure = if is_unsure { format!("≤ {}", duration(time)) } else { duration(time) };
                        @let share = if is_unsure { "partly the profiler's".into() } else { percent(time, self.step.whole().0) };
                        div .(class.name()) .unsure[is_unsure] style={ "flex-grow:" (format!("{:.1}", 1e3 * time / whole)) }
                            title={ (class.name()) ": " (figure) ", " (share) } {
                            @if time >= LEAST_LABELLED_SHARE * whole { strong { (class.name()) } (figure) }
                        }
                    }
                }
                @if let Some(rank) = &traced.slow_rank { p { (rank.sentence()) } }
                .tables {
                    (table(&self.class_grid(traced)))
                    @if !traced.operators.is_empty() { (table(&self.operator_grid(traced, OPERATOR_ROWS))) }
                }
            }
        }
    }

    fn advice(&self) -> Markup {
        let Some(analysis) = &self.analysis else { return html! {} };
        html! {
            section #advice {
                h2 { "What to change" }
                @if analysis.findings.is_empty() { p { (self.without_findings()) } }
                ol {
                    @for finding @ Finding { title, evidence, action, command, .. } in &analysis.findings {
                        li {
                            h3 { (title) ": " span { (finding.worth(&self.step)) } }
                            p { (evidence) }
                            p { (action) }
                            @if let Some(command) = command { pre { (command) } }
                        }
                    }
                }
            }
        }
    }

    fn weight_table(&self) -> Markup {
        let (matrices, _) = self.problems.weight_matrices(MAX_ROWS);
        html! {
            @if !matrices.is_empty() {
                section #weights {
                    h2 { "Weight matrices, each with all its N" }
                    (table(&self.weight_grid(&matrices)))
                }
            }
        }
    }

    fn problem_table(&self) -> Markup {
        let limit = self.row_limit.unwrap_or(usize::MAX).min(MAX_ROWS);
        let shown = limit.min(self.problems.len());
        let columns = ColumnGroups { work: true, times: self.has_times() };
        let left_out: Totals =
            (shown..self.problems.len()).map(|rank| self.problems.get(rank).work).sum();
        html! {
            section #problems {
                h2 { "Problems, " (self.order_label()) }
                p {
                    input #filter type="search" aria-label="Filter the problems" placeholder="Filter, such as: TN 4096 bf16";
                    span #matches .aside {}
                }
                @if left_out.problems > 0 {
                    p.aside {
                        "The table has the first " (grouped(shown as u64)) ". It leaves out "
                        (counted(grouped(left_out.problems), "problem")) ", with "
                        (self.weight_share(self.weight(&left_out))) "; "
                        code { "gemmx --columns shape,count," (if self.leads_with_time() { "time_share" } else { "share" }) } " lists them all."
                    }
                }
                (table(&self.list(0..shown, columns, |work| self.measure(work))))
            }
        }
    }
}

fn totals(totals: Vec<(&str, String, String)>) -> Markup {
    html! {
        dl.totals {
            @for (name, value, remark) in totals { div { dt { (name) } dd { (value) } dd.aside { (remark) } } }
        }
    }
}

/// A cell whose text is rounded carries its value in `data-value`, for sorting.
fn table(grid: &Grid) -> Markup {
    let longest = grid.largest_share();
    let first_row = grid.rows.first().map(|(row, _)| &row[..]).unwrap_or_default();
    html! {
        .scroller { table {
            thead { tr {
                @for (heading, cell) in grid.headings.iter().zip(first_row) {
                    th.name[cell.is_text()] { button { (heading) } }
                }
                th.bar {}
            } }
            tbody {
                @for (row, share) in &grid.rows {
                    @let class = grid.headings.iter().position(|&it| it == "Class").map(|column| &row[column].text);
                    tr class=[class] {
                        @for cell in row {
                            @let value = if let GridValue::Rounded(value) = cell.kind { Some(format!("{value:.6e}")) } else { None };
                            td.name[cell.is_text()] data-value=[value] title=[(cell.kind == GridValue::Text).then_some(&cell.text)] { (cell.text) }
                        }
                        td.bar { i style={ "width:" ((100.0 * share / longest).round()) "%" } {} }
                    }
                }
            }
        } }
    }
}
