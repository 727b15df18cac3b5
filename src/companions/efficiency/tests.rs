use super::*;

const PLAIN: Efficiency = Efficiency { work: 3000.0, best: None, is_per_resource: false };
const PER_RESOURCE: Efficiency = Efficiency { is_per_resource: true, ..PLAIN };
const CONTEXTS: Efficiency = Efficiency { best: Some(600.0), ..PLAIN };

fn lines(efficiency: Efficiency, text: &str) -> Result<String, InputError> {
    let (mut runs, mut lines) = (efficiency.runs(text.as_bytes()), String::new());
    while let Some(run) = runs.next_run()? {
        lines += &efficiency.line(&run)?;
    }
    Ok(lines)
}

#[test]
fn each_mode_has_its_own_line() {
    let (shared, split) = ("04 1 1 10 7 11", "1 0 2 3 6 1 1 7 10");
    assert_eq!(lines(PLAIN, shared).unwrap(), "04 300.00\n");
    assert_eq!(lines(PER_RESOURCE, shared).unwrap(), "04 300.00 75.00\n");
    assert_eq!(lines(CONTEXTS, split).unwrap(), "1 0 2 3 6 300.00 0.50\n");
    let both = Efficiency { is_per_resource: true, ..CONTEXTS };
    assert_eq!(lines(both, split).unwrap(), "3 6 300.00 25.00 0.50\n");
}

#[test]
fn every_way_of_saving_gives_the_same_line() {
    for text in [
        "\u{feff}  4\t1  1 7.5 0\r\n",
        "# nres, rates; times\n\n4 1 1 0.75E1 2 9 a,b;c",
        "Nres,gflops1,gflops2,t1,t2,total\r4, 1, 1, \"7.5\", 2\r,,,,\r",
        "sep=;\n4 ; ; ; 7,5 ; 2\n",
    ] {
        assert_eq!(lines(PLAIN, text).unwrap(), "4 400.00\n", "{text:?}");
    }
}

#[test]
fn a_bad_line_is_named_with_its_field() {
    for (text, message) in [
        ("4 1 1 7", "t2 is missing; a line holds nres gflops1 gflops2 t1 t2"),
        ("4 1 1 n/a 2", "t1 takes seconds, such as 12.5, not \"n/a\""),
        ("4 1 1 2 inf", "t2 takes seconds"),
        ("4 1 1 2 nan", "t2 takes seconds"),
        ("4 1 1 -9 2", "t1 takes seconds"),
        ("4 1 1 1,234 2", "t1 takes seconds"),
        ("4,1,1,,2,3", "t1 takes seconds"),
        ("4 1 1 0 -0.0", "t1 and t2 are both 0"),
        ("../x 1 1 2 2", "nres takes a whole number"),
        ("nres,t1,t2,gflops1,gflops2", "nres takes a whole number"),
        ("0 1 1 2 2", "nres is 0"),
        ("1 1 1 1e-320 0", "the result is too large"),
    ] {
        let error = lines(PER_RESOURCE, &format!("1 1 1 1 1\n\n{text}\n")).unwrap_err();
        assert!(error.to_string().starts_with(&format!("line 3: {message}")), "{error}");
    }
    assert_eq!(lines(PLAIN, "0 1 1 2 2").unwrap(), "0 1500.00\n");
}

#[test]
fn two_splits_may_not_share_a_file() {
    let text = "0 1 12 4 4 1 1 5 5\n0 2 1 4 4 1 1 5 5\n0 1 12 2 6 1 1 10 5\n";
    let files = CONTEXTS.per_gpu_files(text.as_bytes()).unwrap();
    assert_eq!(files.keys().collect::<Vec<_>>(), ["112", "21"]);
    assert_eq!(files["112"], "0 1 12 4 4 600.00 1.00\n0 1 12 2 6 300.00 0.50\n");
    let error = CONTEXTS.per_gpu_files(format!("{text}0 11 2 4 4 1 1 5 5").as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("line 4: gpu1 and gpu2 are 11 and 2 here, and 1 and 12"));
}
