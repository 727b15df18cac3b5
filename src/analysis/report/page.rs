//! The report as a self-contained HTML page. maud escapes everything but `STYLE` and `SCRIPT`.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::grid::{ColumnGroups, Grid, GridValue};
use super::{Report, Work};
use crate::text::counted;
use crate::text::units::{grouped, percent};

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
                    .charts { (self.charts()) }
                    @if !self.problems.is_empty() {
                        (self.problem_table())
                        .splits {
                            @for (name, groups) in self.splits() {
                                section { h2 { "Work by " (name.to_lowercase()) } (table(&self.split_grid(name, groups))) }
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

    fn problem_table(&self) -> Markup {
        let limit = self.row_limit.unwrap_or(usize::MAX).min(MAX_ROWS);
        let (shown, others) = self.problems.split_at(limit.min(self.problems.len()));
        let columns = ColumnGroups { work: true, times: self.has_times() };
        let left_out = Work::of(others);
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
                        (percent(left_out.flops as f64, self.total.flops as f64)) " of the work; "
                        code { "gemmx --columns shape,count,share" } " lists them all."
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
