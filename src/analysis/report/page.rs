//! The report as a self-contained HTML page. maud escapes everything but `STYLE` and `SCRIPT`.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::grid::{ColumnGroups, Grid, GridValue};
use super::{Report, Totals};
use crate::analysis::advice::Finding;
use crate::text::counted;
use crate::text::units::grouped;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The content security policy, which makes the browser refuse any network request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const MAX_ROWS: usize = 1000;

impl Report {
    pub fn page(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { "GEMMs of " (self.title()) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { "GEMMs of " (self.title()) }
                    dl.totals {
                        @for (name, value, remark) in self.totals() {
                            div { dt { (name) } dd { (value) } dd.aside { (remark) } }
                        }
                    }
                    @if let Some(limits) = self.limits() { p { (limits) } }
                    (self.advice())
                    .charts { (self.charts()) }
                    @if !self.problems.is_empty() {
                        @if self.leads_with_time() { (self.weight_table()) }
                        (self.problem_table())
                        .splits {
                            @for (heading, grid) in self.splits() {
                                section { h2 { (heading) } (table(&grid)) }
                            }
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

    fn advice(&self) -> Markup {
        let Some(analysis) = &self.analysis else { return html! {} };
        html! {
            section #advice {
                h2 { "What to change" }
                @if analysis.findings.is_empty() { p { (self.without_findings()) } }
                ol {
                    @for finding @ Finding { title, evidence, next_step, command, .. } in &analysis.findings {
                        li {
                            h3 { (title) ": " span { (self.worth(finding)) } }
                            p { (evidence) }
                            p { (next_step) }
                            @if let Some(command) = command { pre { (command) } }
                        }
                    }
                }
            }
        }
    }

    fn weight_table(&self) -> Markup {
        let matrices = self.weight_matrices();
        html! {
            @if !matrices.is_empty() {
                section #weights {
                    h2 { "Weight matrices, each with all its N" }
                    (table(&self.weight_grid(&matrices[..matrices.len().min(MAX_ROWS)])))
                }
            }
        }
    }

    fn problem_table(&self) -> Markup {
        let limit = self.row_limit.unwrap_or(usize::MAX).min(MAX_ROWS);
        let (shown, others) = self.problems.split_at(limit.min(self.problems.len()));
        let columns = ColumnGroups { work: true, times: self.has_times() };
        let left_out = Totals::of(others);
        html! {
            section #problems {
                h2 { "Problems, " (self.order_label()) }
                p {
                    input #filter type="search" aria-label="Filter the problems" placeholder="Filter, such as: TN 4096 bf16";
                    span #matches .aside {}
                }
                @if !others.is_empty() {
                    p.aside {
                        "The table has the first " (grouped(shown.len() as u64)) ". It leaves out "
                        (counted(grouped(left_out.problems), "problem")) ", with "
                        (self.weight_share(self.weight(&left_out))) "; "
                        code { "gemmx --columns shape,count," (if self.leads_with_time() { "time_share" } else { "share" }) } " lists them all."
                    }
                }
                (table(&self.list(shown.iter(), columns, |work| self.measure(work))))
            }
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
                    th.name[cell.kind == GridValue::Name] { button { (heading) } }
                }
                th.bar {}
            } }
            tbody {
                @for (row, share) in &grid.rows {
                    tr {
                        @for cell in row {
                            @let value = if let GridValue::Rounded(value) = cell.kind { Some(format!("{value:.6e}")) } else { None };
                            td.name[cell.kind == GridValue::Name] data-value=[value] { (cell.text) }
                        }
                        td.bar { i style={ "width:" ((100.0 * share / longest).round()) "%" } {} }
                    }
                }
            }
        } }
    }
}
