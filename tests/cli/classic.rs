//! The default columns, against the output of the script that gemmx replaces.

use std::fs;

use crate::support::*;

#[test]
fn prints_what_the_original_wrote() {
    for name in ["transformer", "functions"] {
        let log = testdata(&format!("{name}.log"));
        for (flags, ending) in [(&[][..], "csv"), (&["--all"][..], "all.csv")] {
            let expected = fs::read_to_string(testdata(&format!("{name}.{ending}"))).unwrap();
            for got in [run(gemmx(flags).arg(&log)), piped(flags, fs::read(&log).unwrap())] {
                assert_eq!((got.status, &got.out), (Some(0), &expected));
                assert!(!got.err.contains("warning"), "{}", got.err);
            }
        }
    }
}

#[test]
fn reads_the_old_batch_flag_that_the_original_missed() {
    let row = "N,N,gemm_strided_batched,20,30,48,10,20,20,20,10,none,200,0,600,1\n";
    assert_eq!(
        run(&mut gemmx([testdata("old-batch-flag.log")])),
        Run::clean([HEADER, row].concat())
    );
}

#[test]
fn a_stand_in_and_the_value_it_stands_for_are_one_row() {
    let log = line(8) + &line(8).replace('\n', " --ldd 8 --batch_count 1 --stride_a 1\n");
    assert_eq!(piped(&[], log), Run::clean(csv([8])));
}

#[test]
fn the_readme_shows_the_real_output() {
    let expected = fs::read_to_string(testdata("transformer.csv")).unwrap();
    assert!(include_str!("../../README.md").contains(&expected));
}
