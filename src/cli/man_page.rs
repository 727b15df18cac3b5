//! One man page for the filter and every subcommand, where clap_mangen would write a page for each.

use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

pub fn render(mut filter: Command) -> io::Result<String> {
    filter.build();
    // With an empty date, roff would take the version for the date.
    let (man, mut head) = (Man::new(filter.clone()).date(" "), Vec::new());
    man.render_title(&mut head)?;
    man.render_name_section(&mut head)?;
    let mut page = String::from_utf8_lossy(&head).into_owned() + &sections(&filter)?;
    for command in filter.get_subcommands() {
        let title = format!("{filter} {command}").to_uppercase();
        page += &Roff::new().control("SH", [title.as_str()]).to_roff();
        page += &sections(command)?.replace("\n.SH ", "\n.SS ");
    }
    Ok(page)
}

fn sections(command: &Command) -> io::Result<String> {
    // clap_mangen would give no text for the flags that `-h` leaves out.
    let with_all_help = command.clone().mut_args(|flag| flag.hide_short_help(false));
    let (man, mut flags) = (Man::new(with_all_help), Vec::new());
    man.render_description_section(&mut flags)?;
    man.render_options_section(&mut flags)?;

    let usage = command.clone().render_usage().to_string();
    let usage: Vec<_> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
    let notes = command.get_after_long_help().or(command.get_after_help());
    let notes = notes.map(|notes| verbatim("NOTES", &notes.to_string())).unwrap_or_default();
    Ok(verbatim("SYNOPSIS", &usage.join("\n")) + &String::from_utf8_lossy(&flags) + &notes)
}

/// A section that keeps its line breaks.
fn verbatim(title: &str, text: &str) -> String {
    let mut roff = Roff::new();
    roff.control("SH", [title]).control("nf", []).text([roman(text)]).control("fi", []).render()
}
