use std::fs;

use crate::corpus::{corpus, table};
use crate::support::*;

#[test]
fn a_summary_is_reshaped_and_its_names_cleaned() {
    let flags = ["tidy", "--snake-case", "--policy", "sc_policy", "--workload", "Workload"];
    let long = "tag,workload,sc_policy,total_gpus,gpu,frag\n\
        init_schedule,openb_pod_list_default,Random,6212,81.50,17.2\n\
        post_eviction,openb_pod_list_default,Random,6212,74.0,21.9\n\
        init_schedule,openb_pod_list_default,06-FGD_self,6212,95.25,4.1\n\
        post_eviction,openb_pod_list_default,06-FGD_self,6212,88.0,\n";
    assert_eq!(run(gemmx(flags).arg(testdata("wide.csv"))), Run::clean(long));
}

#[test]
fn cells_from_a_spreadsheet_keep_their_text() {
    let wide = "\u{feff}id ; ms_a\r\n;\r\n\"é \u{1f600}\r\n\"\"\";1,50\r\n";
    let long = Run::clean("tag,id,ms\na,\"é \u{1f600}\r\n\"\"\",\"1,50\"\n");
    assert_eq!(piped(&["tidy", "--tags", "a"], wide), long);
    let utf16: Vec<_> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(piped(&["tidy", "--tags", "a"], utf16), long);
}

#[test]
fn an_unknown_workload_has_no_gpus_and_one_note() {
    let (wide, long) = ("w\npaib\nopenb\npaib\n", "w,total_gpus\npaib,\nopenb,6212\npaib,\n");
    let note = "2 input rows with an unknown workload, such as \"paib\"\n";
    piped(&["tidy", "--workload", "w"], wide).expect(0, long, note);
    assert_eq!(piped(&["tidy", "--workload", "w", "-q"], wide), Run::clean(long));
}

#[test]
fn a_column_that_is_not_there_is_named() {
    let said = "line 1: there is no column \"policy\"; the header has \"a\", \"b\"";
    piped(&["tidy", "--policy", "policy"], "a,b\n").expect(2, "", said);
    run(gemmx(["tidy"]).arg(testdata("wide.csv"))).expect(2, "", "--snake-case converts names");
}

#[test]
fn every_fgd_case_has_its_stated_outcome() {
    let Some(folder) = corpus("tables/fgd") else { return };
    let cases = table(&folder.join("cases.csv"));
    assert_eq!(cases.len(), 13);
    for case in cases {
        let file = |kind: &str| folder.join(kind).join(&case["case"]).with_extension("csv");
        let tags = case["tags"].replace(' ', ",");
        let tags = (!tags.is_empty()).then(|| format!("--tags={tags}"));
        let got = run(gemmx(["tidy"]).args(tags).arg(file("inputs")));
        match &case["expect"][..] {
            "error" => got.expect(2, "", "column"),
            answers => assert_eq!(got, Run::clean(fs::read_to_string(file(answers)).unwrap())),
        }
    }
}

#[test]
fn every_fgd_name_is_converted_as_stated() {
    let Some(folder) = corpus("tables/fgd/names") else { return };
    for (file, answer, flag) in [
        ("camel_to_snake.csv", "output", "--snake-case"),
        ("policy_abbr.csv", "output", "--policy=name"),
        ("shorten_self.csv", "corrected", "--policy=name"),
        ("total_gpus.csv", "corrected", "--workload=name"),
    ] {
        let cases = table(&folder.join(file));
        assert!(cases.len() >= 5, "{file}");
        for case in cases {
            // --policy also abbreviates, which the expected results for shortening leave out.
            let answer = if case[answer] == "06-FGD" { "FGD" } else { &case[answer] };
            let input = &case["input"];
            let (wide, expected) = match flag {
                "--snake-case" => (format!("{input},id\n"), format!("{answer},id\n")),
                "--policy=name" => {
                    (format!("name,id\n{input},1\n"), format!("name,id\n{answer},1\n"))
                }
                _ => (
                    format!("name\n{input}\n"),
                    format!("name,total_gpus\n{input},{}\n", answer.replace("unknown", "")),
                ),
            };
            assert_eq!(piped(&["tidy", "-q", "--tags=none", flag], wide), Run::clean(expected));
        }
    }
}

#[test]
fn real_results_keep_their_shape() {
    let Some(folder) = corpus("tables/fgd/real") else { return };
    for name in ["analysis_allo_discrete.csv", "analysis_frag_discrete.csv"] {
        let scratch = Scratch::with(&[]);
        let flags = ["tidy", "--policy", "sc_policy", "--workload", "workload", "-o", "out"];
        assert_eq!(run(scratch.gemmx(&flags).arg(folder.join(name))), Run::clean(""));
        let mut expected = table(&folder.join(name));
        for row in &mut expected {
            row.insert("sc_policy".into(), row["sc_policy"][3..].replace("Gpu", ""));
            row.insert("total_gpus".into(), "6212".into());
        }
        assert_eq!((table(&scratch.path("out")), 24), (expected.clone(), expected.len()));
    }
}
