//! `--generate`, with the real shells and the real `man`.

use std::process::Command;

use crate::support::*;

/// What is typed before the tab key, and the one word that it completes to.
const COMPLETIONS: [(&str, &str); 7] = [
    ("gemmx --gen", "--generate"),
    ("gemmx --generate fi", "fish"),
    ("gemmx ker", "kernels"),
    ("gemmx kernels --dis", "--dispatch"),
    ("gemmx tidy app.log --sn", "--snake-case"),
    ("gemmx app.log --cou", "--count"),
    ("gemmx app.log app.log --to jso", "jsonl"),
];

/// bash offers files by itself, when a script offers nothing.
const FILE_COMPLETIONS: [(&str, &str); 3] =
    [("gemmx app", "app.log"), ("gemmx -c app.log app", "app.log"), ("gemmx tidy app", "app.log")];

/// Each script loads the file `_gemmx`, and prints the completion of its argument.
const BASH: &str = r#"
    source _gemmx
    COMP_WORDS=($1) && COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _gemmx gemmx "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    echo "${COMPREPLY[@]}""#;

const FISH: &str = "source _gemmx; complete -C $argv[2] | cut -f1";

/// zsh completes only on a terminal.
const ZSH: &str = r#"
    zmodload zsh/zpty && zpty shell zsh -fi
    zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
    zpty -w shell 'gemmx() { print -r -- $@[-1] >word; exit }'
    zpty -w shell "$1"$'\t'
    zpty -r shell >/dev/null
    cat word"#;

fn generated(kind: &str) -> Scratch {
    let scratch = Scratch::with(&[("app.log", &"")]);
    assert_eq!(scratch.run(&["--generate", kind, "-o", "_gemmx"]), Run::clean(""));
    scratch
}

fn check_completions(shell: &str, script: &str, cases: &[(&str, &str)]) {
    if !has_tool(shell) {
        return;
    }
    let scratch = generated(shell);
    for (typed, word) in cases {
        let mut command = Command::new("timeout");
        command.args(["60", shell, "-c", script, shell, typed]);
        let got = run(command.env("HOME", scratch.path("")).current_dir(scratch.path("")));
        assert_eq!(got, Run::clean(format!("{word}\n")), "{typed}");
    }
}

#[test]
fn bash_completes_flags_values_and_commands() {
    check_completions("bash", BASH, &COMPLETIONS);
}

#[test]
fn zsh_completes_those_and_files() {
    check_completions("zsh", ZSH, &[&COMPLETIONS[..], &FILE_COMPLETIONS].concat());
}

#[test]
fn fish_completes_those_and_files() {
    check_completions("fish", FISH, &[&COMPLETIONS[..], &FILE_COMPLETIONS].concat());
}

#[test]
fn the_man_page_has_every_command_and_flag_of_the_help() {
    if !has_tool("man") {
        return;
    }
    let mut man = Command::new("man");
    let scratch = generated("man");
    let page = run(man.arg(scratch.path("_gemmx")).env("LC_ALL", "C").env("MANWIDTH", "200"));
    assert_eq!((page.status, page.err.as_str()), (Some(0), ""));

    let help = scratch.run(&["--help"]).out;
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let mut sections = page.out.split("\nGEMMX ");
    let commands = listed.map(|line| line.split_whitespace().next());
    for command in [None].into_iter().chain(commands) {
        let section = sections.next().unwrap();
        let help = run(&mut gemmx(command.into_iter().chain(["--help"]))).out;
        for flag in help.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(section.contains(flag), "{command:?} {flag}");
        }
    }
    assert_eq!(sections.next(), None);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for kind in ["bash", "zsh", "fish", "man"] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(run(gemmx(["--generate", kind]).stdout(writer)), Run::clean(""));
    }
}

#[test]
fn logs_and_their_flags_are_refused() {
    for other in
        ["app.log", "--count", "--to=tsv", "--top=1", "--strict", "--timings=a", "--shard=0/1"]
    {
        run(&mut gemmx(["--generate", "man", other])).expect(2, "", "cannot be used with");
    }
}
