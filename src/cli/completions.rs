//! Completion scripts.
//!
//! clap_complete's zsh and fish scripts take the first non-flag word for a subcommand, but here it
//! may be a file. These scripts recognise a subcommand only as the very first word.

use clap::Command;
use clap_complete::Shell;

/// A zsh function for each command, and one that dispatches to them.
pub fn zsh(cli: &Command, filter: Command) -> String {
    let commands = cli.get_subcommands().cloned().chain([filter]);
    let functions: String = commands
        .map(|command| script(Shell::Zsh, command.clone(), &format!("gemmx-{command}")))
        .collect();
    // After `*::`, zsh would complete no flag's value once a file has been named.
    let (functions, names) = (functions.replace("\n'*::", "\n'*:"), subcommand_names(cli));
    format!(
        r#"#compdef gemmx

{functions}
_gemmx() {{
    local -a names=({names})
    if (( CURRENT > 2 && $names[(Ie)$words[2]] )); then
        shift words
        (( CURRENT-- ))
        _gemmx-$words[1] "$@"
    else
        local ret=1
        (( CURRENT == 2 )) && _describe command names && ret=0
        _gemmx-filter "$@" || return ret
    fi
}}

if [ "$funcstack[1]" = _gemmx ]; then _gemmx "$@"; else compdef _gemmx gemmx; fi
"#
    )
}

/// clap_complete's script, with the two functions that its conditions call redefined.
pub fn fish(cli: &Command) -> String {
    let (script, names) = (script(Shell::Fish, cli.clone(), "gemmx"), subcommand_names(cli));
    format!(
        r#"{script}
function __fish_gemmx_using_subcommand
	set -l words (commandline -opc)
	contains -- "$words[2]" $argv
end

function __fish_gemmx_needs_command
	not __fish_gemmx_using_subcommand {names}
end
"#
    )
}

fn subcommand_names(cli: &Command) -> String {
    cli.get_subcommands().map(Command::get_name).collect::<Vec<_>>().join(" ")
}

/// Generates into memory, since clap_complete panics if a write fails.
pub fn script(shell: Shell, mut command: Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    String::from_utf8_lossy(&script).into()
}
