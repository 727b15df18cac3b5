//! The report as text, aligned and within a terminal's width.

use std::fmt::Write;

use super::Report;
use super::grid::{ColumnGroups, Grid, GridCell, GridValue};
use crate::analysis::advice::Finding;
use crate::text::units::{grouped, scaled};

const WIDTH: usize = 100;
const DEFAULT_ROWS: usize = 10;
const BAR_WIDTHS: std::ops::RangeInclusive<usize> = 5..=20;
const MAX_NAME_WIDTH: usize = 12;
const MAX_TEXT_WIDTH: usize = 48;
/// With more operators, the first finding would not be on the first screen.
const OPERATOR_ROWS: usize = 3;

const BOLD: u8 = 1;
const DIM: u8 = 2;
const CYAN: u8 = 36;

struct Screen {
    text: String,
    has_colour: bool,
}

impl Report<'_> {
    pub fn text(&self, has_colour: bool) -> String {
        let mut screen = Screen { text: String::new(), has_colour };
        // Non-ASCII characters may be two columns wide.
        let title = &self.title;
        let room = if title.is_ascii() { WIDTH } else { WIDTH / 2 };
        let title = screen.styled(BOLD, &clipped(title, room));
        _ = writeln!(screen.text, "{title}\n");
        if let Some(traced) = &self.step.traced {
            screen.totals(self.step_totals(traced));
            traced.slow_rank.iter().for_each(|rank| screen.wrapped("", &rank.sentence()));
            screen.grid("", self.class_grid(traced));
            screen.grid("", self.operator_grid(traced, OPERATOR_ROWS));
            self.write_findings(&mut screen);
            if self.problems.is_empty() {
                return screen.text;
            }
            screen.heading(&self.gemms_heading(traced));
        }
        screen.totals(self.totals());
        let sentences = [self.scope().map(String::from), self.concentration(), self.limits()];
        for (index, sentence) in sentences.into_iter().flatten().enumerate() {
            screen.text += if index == 0 { "\n" } else { "" };
            screen.wrapped("", &sentence);
        }
        if self.step.traced.is_none() {
            self.write_findings(&mut screen);
        }
        if self.leads_with_time() {
            self.write_time_list(&mut screen);
            let (shown, all) = self.problems.weight_matrices(self.rows().max(DEFAULT_ROWS));
            let title = heading("Weight matrices, each with all its N", shown.len(), all);
            screen.grid(&title, self.weight_grid(&shown));
            if !self.is_sorted_by_time() {
                self.write_sorted_list(&mut screen);
            }
        } else {
            self.write_sorted_list(&mut screen);
            self.write_time_list(&mut screen);
        }
        self.type_grid().into_iter().for_each(|(heading, grid)| screen.grid(heading, grid));
        screen.text
    }

    fn rows(&self) -> usize {
        self.row_limit.unwrap_or(DEFAULT_ROWS)
    }

    fn write_sorted_list(&self, screen: &mut Screen) {
        let columns = ColumnGroups { work: true, times: false };
        let list =
            self.list(0..self.problems.len().min(self.rows()), columns, |work| self.measure(work));
        let title = format!("Heaviest problems, {}", self.order_label());
        screen.grid(&heading(&title, self.rows(), self.problems.len()), list);
    }

    fn write_time_list(&self, screen: &mut Screen) {
        let timed = self.longest();
        let columns = ColumnGroups { work: false, times: true };
        let list =
            self.list(timed.iter().map(|&(_, rank)| rank).take(self.rows()), columns, |work| {
                work.time()
            });
        screen.grid(&heading("Where the time goes", self.rows(), timed.len()), list);
    }

    fn write_findings(&self, screen: &mut Screen) {
        let Some(analysis) = &self.analysis else { return };
        screen.heading("What to change");
        if analysis.findings.is_empty() {
            screen.wrapped("", &self.without_findings());
        }
        for (number, finding @ Finding { title, evidence, action, command, .. }) in
            (1..).zip(&analysis.findings)
        {
            let title = screen.styled(CYAN, title);
            _ = writeln!(screen.text, "{number}. {title}: {}", finding.worth(&self.step));
            screen.wrapped("   ", evidence);
            screen.wrapped("   ", action);
            // A command is never wrapped or clipped, so that it can be copied.
            command.iter().for_each(|command| _ = writeln!(screen.text, "     {command}"));
        }
    }
}

fn heading(title: &str, rows: usize, all: usize) -> String {
    match rows < all {
        true => format!("{title} ({} of {})", grouped(rows as u64), grouped(all as u64)),
        false => title.into(),
    }
}

impl Screen {
    fn heading(&mut self, heading: &str) {
        let heading = self.styled(BOLD, heading);
        _ = writeln!(self.text, "\n{heading}");
    }

    /// Writes each name, value and remark on a line.
    fn totals(&mut self, totals: Vec<(&str, String, String)>) {
        let width = totals.iter().map(|(_, value, _)| value.chars().count()).max().unwrap_or(0);
        for (name, value, remark) in totals {
            self.wrapped(&format!("{name:10}{value:width$}  "), &remark);
        }
    }

    /// Writes text after `start`, on as many lines as it needs. The later ones are indented as far.
    fn wrapped(&mut self, start: &str, text: &str) {
        let (mut line, indent) = (String::from(start), " ".repeat(start.chars().count()));
        for word in text.split(' ') {
            if line.chars().count() + word.chars().count() > WIDTH {
                self.line(&std::mem::replace(&mut line, indent.clone()));
            }
            line.extend([word, " "]);
        }
        self.line(&line);
    }

    fn line(&mut self, text: &str) {
        _ = writeln!(self.text, "{}", clipped(text.trim_end(), WIDTH));
    }

    fn styled(&self, code: u8, text: &str) -> String {
        if self.has_colour && !text.is_empty() {
            format!("\x1b[{code}m{text}\x1b[0m")
        } else {
            text.into()
        }
    }

    /// Writes a table, with a bar for each row that is scaled to the largest share. If `heading` is
    /// empty, the names of the columns stand for it.
    fn grid(&mut self, heading: &str, grid: Grid) {
        if grid.rows.is_empty() {
            return;
        }
        let fits = |lines: &Vec<String>| lines[0].chars().count() + 2 + BAR_WIDTHS.start() <= WIDTH;
        let mut layouts = [2, 1].into_iter().map(|gap| align(&grid, gap, false));
        let lines = layouts.find(fits).unwrap_or_else(|| align(&grid, 1, true));
        let room = WIDTH.saturating_sub(lines[0].chars().count() + 2).min(*BAR_WIDTHS.end());
        let longest = grid.largest_share();
        let names = clipped(&lines[0], WIDTH);
        self.heading(if heading.is_empty() { &names } else { heading });
        if !heading.is_empty() {
            let names = self.styled(DIM, &names);
            _ = writeln!(self.text, "{names}");
        }
        for (line, (_, share)) in lines[1..].iter().zip(&grid.rows) {
            let bar = self.styled(CYAN, &bar(share / longest * room as f64));
            _ = writeln!(self.text, "{}", format!("{}  {bar}", clipped(line, WIDTH)).trim_end());
        }
    }
}

/// Lays out the headings and rows as lines of equal length. `rounds` abbreviates long numbers.
fn align(grid: &Grid, gap: usize, rounds: bool) -> Vec<String> {
    let to_text = |GridCell { text, kind }: &GridCell| match *kind {
        GridValue::Name => clipped(text, MAX_NAME_WIDTH),
        GridValue::Text => clipped(text, MAX_TEXT_WIDTH),
        GridValue::Exact(number) if rounds && text.len() > 6 => scaled(number, ""),
        _ => text.clone(),
    };
    let mut rows: Vec<Vec<_>> = vec![grid.headings.iter().map(ToString::to_string).collect()];
    rows.extend(grid.rows.iter().map(|(row, _)| row.iter().map(to_text).collect()));
    let mut lines = vec![String::new(); rows.len()];
    for (column, cell) in grid.rows[0].0.iter().enumerate() {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let gap = " ".repeat(if column == 0 { 0 } else { gap });
        for (line, row) in lines.iter_mut().zip(&rows) {
            _ = match cell.is_text() {
                true => write!(line, "{gap}{:<width$}", row[column]),
                false => write!(line, "{gap}{:>width$}", row[column]),
            };
        }
    }
    lines
}

fn bar(columns: f64) -> String {
    let eighths = (columns * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn clipped(text: &str, width: usize) -> String {
    match text.chars().count() > width {
        true => text.chars().take(width - 1).chain(['…']).collect(),
        false => text.into(),
    }
}
