use crate::gemm::{Gemm, Scalar, Source, Symbol};
use crate::parse::RecordKind;
use crate::testing::{check_columns, scan, scanner};

const NT: &str = "--transposeA N --transposeB T -m 8 -n 6 -k 4 --alpha 1";
const TAIL: &str = "--algo 0 --solution_index 0 --flags 0";
const GEMM: &str = "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 8 -n 6 -k 4 \
                    --alpha 1 --lda 9 --ldb 7 --beta 0 --ldc 10";
const GEMM_ROW: &str = "N,T,gemm,8,6,1,4,10,10,9,7,none,1,1,1,1\n";

#[track_caller]
fn check(log: impl AsRef<[u8]>, rows: &str, warnings: &[&str]) {
    check_columns("classic", log, rows, warnings);
}

#[track_caller]
fn check_row(arguments: &str, row: &str) {
    check(format!("./rocblas-bench {arguments}\n"), &format!("{row}\n"), &[]);
}

fn call(line: &str) -> Gemm {
    let (calls, _) = scan(&mut scanner().without_shortcuts(), format!("{line}\n").as_bytes());
    assert_eq!(calls.len(), 1, "{line}");
    calls[0]
}

fn ex(function: &str, rest: &str) -> String {
    format!(
        "-f {function} {NT} --a_type f16_r --lda 9 --b_type f16_r --ldb 7 --beta 0 \
         --c_type f16_r --ldc 10 --d_type f16_r --ldd 11 {rest} {TAIL}"
    )
}

mod functions {
    use super::*;

    #[test]
    fn plain_and_batched() {
        check(format!("{GEMM}\n"), GEMM_ROW, &[]);
        let sizes = "--lda 9 --ldb 7 --beta 0 --ldc 10 --batch_count 3";
        let row = "N,T,gemm_batched,8,6,3,4,10,10,9,7,none,1,1,1,1";
        check_row(&format!("-f gemm_batched -r f64_r {NT} {sizes}"), row);
    }

    #[test]
    fn ex_and_ex3() {
        let strided = "--stride_a 0 --stride_b 42 --stride_c 60 --stride_d 66 --batch_count 5 \
                       --composite_compute_type f32";
        for (function, rest, row) in [
            ("gemm_ex", "--compute_type f32_r", "1,4,11,10,9,7,f32_r,1,1,1,1"),
            ("gemm_ex3", "--composite_compute_type f8_bf8_f32", "1,4,11,10,9,7,f8_bf8_f32,1,1,1,1"),
            ("gemm_strided_batched_ex3", strided, "5,4,11,10,9,7,f32,0,42,60,66"),
        ] {
            check_row(&ex(function, rest), &format!("N,T,{function},8,6,{row}"));
        }
    }

    #[test]
    fn ext2_strides_become_transposes_and_leading_dimensions() {
        let ext2 = |strides: [(u8, u8); 4]| {
            let [a, b, c, d] = std::array::from_fn(|i| {
                let (x, (row, column)) = (["a", "b", "c", "d"][i], strides[i]);
                format!("--{x}_type f16_r --row_stride_{x} {row} --col_stride_{x} {column}")
            });
            format!(
                "-f gemm_ext2 -m 8 -n 6 -k 4 --alpha 1 {a} {b} --beta 0 {c} {d} --compute_type s {TAIL}"
            )
        };
        for (strides, row) in [
            ([(1, 9), (7, 1), (1, 10), (1, 11)], "N,T,gemm_ext2,8,6,1,4,11,10,9,7,f32_r,1,1,1,1"),
            ([(2, 16), (1, 4), (10, 1), (2, 20)], ",N,gemm_ext2,8,6,1,4,,10,,4,f32_r,1,1,1,1"),
        ] {
            check_row(&ext2(strides), row);
        }
    }

    #[test]
    fn other_calls_are_skipped_silently() {
        for line in [
            "./rocblas-bench -f gemv -r f32_r --transposeA N -m 8 -n 6 --alpha 1 --lda 8",
            "./rocblas-bench -f trsm -r f32_r --side L --uplo U --transposeA N -m 8 -n 6",
            "./rocblas-bench -f geam -r f32_r --transposeA N --transposeB N -m 8 -n 6",
            "ROCBLAS_API_BENCH -f gemmt -r f32_r --uplo U --transposeA N --transposeB N -n 6 -k 4",
            "./rocblas-bench -f gemmt_strided_batched -r f32_r --uplo U -n 6 -k 4",
            &format!("./rocblas-bench {}", ex("geam_ex", "--compute_type f32_r --geam_ex_op 0")),
            "-- --- --5 -f -m",
            "usage: rocblas-bench -f gemm --help",
        ] {
            check(format!("{line}\n"), "", &[]);
        }
    }

    #[test]
    fn calls_that_cannot_be_read_are_reported() {
        let hidden = "1: a grouped call does not log its sizes";
        check("./rocblas-bench -f gemm_grouped_batched -r f32_r --group_count 3\n", "", &[hidden]);
        check("./rocblas-bench -f gemm_grouped_batched_ex --group_count 3\n", "", &[hidden]);
        let unknown = "1: \"gemm_ex9\" is no GEMM function that gemmx knows";
        check("./rocblas-bench -f gemm_ex9 -m 1 -n 2 -k 3\n", "", &[unknown]);
    }
}

mod quirks {
    use super::*;

    #[test]
    fn old_names_for_the_batch_count_and_strides() {
        for [a, b, c, batch] in
            [["stride_a", "stride_b", "stride_c", "batch_count"], ["bsa", "bsb", "bsc", "batch"]]
        {
            check_row(
                &format!(
                    "-f gemm_strided_batched -r h {NT} --lda 9 --{a} 36 --ldb 7 --{b} 0 --beta 0 \
                     --ldc 10 --{c} 60 --{batch} 48"
                ),
                "N,T,gemm_strided_batched,8,6,48,4,10,10,9,7,none,36,0,60,1",
            );
        }
    }

    #[test]
    fn trailing_options_are_no_part_of_the_problem() {
        for last in [
            " --workspace_size 0",
            " --atomics_allowed",
            " --atomics_not_allowed",
            " ",
            " --new 1 --newer",
        ] {
            check(format!("{GEMM}{last}\n"), GEMM_ROW, &[]);
        }
    }

    #[test]
    fn old_and_misspelt_types() {
        for (logged, name) in [
            ("h", "f16_r"),
            ("s", "f32_r"),
            ("d", "f64_r"),
            ("c", "f32_c"),
            ("z", "f64_c"),
            ("k", "f16_c"),
            ("i8r", "i8_r"),
            ("u8r", "u8_r"),
            ("i32r", "i32_r"),
            ("u32c", "u32_c"),
            ("i_r32", "i32_r"),
            ("a_type_that_no_version_has_had_so_far", "a_type_that_no_version_has_had_so_far"),
        ] {
            let line = ex("gemm_ex", &format!("--compute_type {logged}"));
            check_row(&line, &format!("N,T,gemm_ex,8,6,1,4,11,10,9,7,{name},1,1,1,1"));
        }
    }

    #[test]
    fn a_valueless_ldc_is_empty() {
        let line = ex("gemm_batched_ex", "--batch_count 3 --compute_type f32_r");
        let row = "N,T,gemm_batched_ex,8,6,3,4,11,,9,7,f32_r,1,1,1,1";
        check_row(&line.replace("--ldc 10", "--ldc"), row);
    }

    #[test]
    fn the_type_option_says_which_batched_function_ran() {
        for logged in ["gemm_batched_ex", "gemm_batched_ex3"] {
            for (option, name, api) in [
                ("compute_type", "f32_r", "gemm_batched_ex"),
                ("composite_compute_type", "f8_f8_f32", "gemm_batched_ex3"),
            ] {
                let line = ex(logged, &format!("--batch_count 3 --{option} {name}"));
                check_row(&line, &format!("N,T,{api},8,6,3,4,11,10,9,7,{name},1,1,1,1"));
            }
        }
    }

    #[test]
    fn the_64_bit_api() {
        check_row(
            "--api 1 -f gemm -r f32_r --transposeA N --transposeB T -m 9223372036854775807 \
             -n 4294967296 -k 4294967295 --alpha 1 --lda 9 --ldb 7 --beta 0 --ldc 10 -i 1",
            "N,T,gemm,9223372036854775807,4294967296,1,4294967295,10,10,9,7,none,1,1,1,1",
        );
    }

    #[test]
    fn sizes_are_logged_before_they_are_checked() {
        let log = GEMM.replace("-m 8 -n 6", "-m 0 -n -6") + "\n";
        check(log, &GEMM_ROW.replace("8,6", "0,-6"), &[]);
    }

    #[test]
    fn scalars() {
        for alpha in ["-0.5", "1e-05", "inf", "-inf", "nan", "-nan", "1 --alphai -0.5"] {
            check(GEMM.replace("--alpha 1", &format!("--alpha {alpha}")) + "\n", GEMM_ROW, &[]);
        }
        let alpha = |from, to| call(&GEMM.replace("--alpha 1", from).replace("f32_r", to)).alpha;
        assert_eq!(alpha("--alpha 2 --alphai -0.5", "c"), Scalar::new(2.0, -0.5));
        assert_eq!(alpha("--alpha 15360", "h"), Scalar::new(1.0, 0.0));
        assert_eq!(alpha("--alpha 15360", "s"), Scalar::new(15360.0, 0.0));
        assert_eq!(alpha("", "s"), Scalar::UNKNOWN);
    }

    #[test]
    fn a_kernel_line_is_cut_at_its_comment() {
        let line = ex("gemm_ex", "--compute_type f32_r") + " # source=tensile kernel=Cijk";
        check_row(&line, "N,T,gemm_ex,8,6,1,4,11,10,9,7,f32_r,1,1,1,1");
    }
}

mod commands {
    use super::*;

    #[test]
    fn options_come_in_any_order_and_spelling() {
        for arguments in [
            "--ldc 10 --ldb 7 --lda 9 -k 4 -n 6 -m 8 --transposeB T --transposeA N -r s -f gemm",
            "--function testing_gemm --precision S --sizem 8 --sizen 6 --sizek 4 --transposeA n \
             --transposeB transposed --lda 9 --ldb 7 --ldc 10 -i 20 -z --cold_iters 5",
            "-f 'gemm' -m8 -n6 --sizek=4 --transposeB=T --lda \"9\" --ldb\t7 --ldc 1 --ldc 10",
            "-f gemm \\\n  -m 8 -n 6 \\ \r\n  -k 4 --transposeB T --lda 9 --ldb 7 --ldc \\\n 10",
        ] {
            check_row(arguments, GEMM_ROW.trim_end());
        }
    }

    #[test]
    fn any_prefix_and_program_name() {
        for start in [
            "",
            "${bench} ",
            "# C:\\rocm\\rocblas-bench.exe ",
            "[1]8.0226,./rocblas-bench ",
            "2026-03-14 09:26:53 - INFO - [rank0]: /opt/rocm/bin/rocblas-bench ",
            "mpirun -n 4 ./rocblas-bench ",
            "srun -n 4 --exclusive ./run ",
            "/usr/bin/time -v -f %e rocblas-bench ",
            "\u{feff}./rocblas-bench ",
        ] {
            check(GEMM.replace("./rocblas-bench ", start) + "\n", GEMM_ROW, &[]);
        }
        check([b"\xff\xc0\0", GEMM.as_bytes(), b"\xff\n"].concat(), GEMM_ROW, &[]);
    }

    #[test]
    fn a_command_ends_where_its_writer_ended_it() {
        for end in [
            "\r\n",
            " >> gemm.txt",
            ">out",
            " 2>&1 | tee -a out",
            "; ls -m",
            " && run --lda 1",
            " # -m 5",
            "\x1b[0m",
            "\\n\",\"stream\":\"stderr\"}",
            "\\u001b[0m",
            "\"",
            "')",
        ] {
            let row = "N,N,gemm,8,6,1,4,,,,,none,1,1,1,1\n";
            check(format!("rocblas-bench -f gemm -m 8 -n 6 -k 4{end}"), row, &[]);
        }
    }

    #[test]
    fn hand_written_commands_get_default_transposes_and_types_only() {
        check_row("-f gemm_ex -m 8 -n 6 -k 4", "N,N,gemm_ex,8,6,1,4,,,,,f32_r,1,1,1,1");
        let gemm = call("-f gemm_ex -r H --c_type f32_r -m 8 -n 6 -k 4");
        let types = [Symbol::F16_R, Symbol::F16_R, Symbol::F32_R, Symbol::F16_R];
        assert_eq!(gemm.types, types.map(Some));
        assert_eq!(gemm.compute_type, Some(Symbol::F16_R));
        assert_eq!(call("-f gemm --a_type d -m 8 -n 6 -k 4").types, [Some(Symbol::F64_R); 4]);

        let log = format!("{GEMM}\n-f gemm -m 8 -n 6 -k 4\n");
        let stats = scan(&mut scanner().without_shortcuts(), log.as_bytes()).1;
        assert_eq!(stats.count(RecordKind::logged(Source::RocblasBench)), 1);
        assert_eq!(stats.count(RecordKind::hand_written(Source::RocblasBench)), 1);
    }
}

mod damage {
    use super::*;

    #[test]
    fn a_bad_field_is_named_and_its_neighbours_are_kept() {
        for (from, to, reason) in [
            (" -k 4", "", "-k is missing"),
            ("-k 4", "-k 4 -n 6", "-n is repeated, as if two records were mixed"),
            (
                "--beta 0",
                "--beta 0 --lda 3 --ldb 3 --beta 0",
                "--ldb is repeated, as if two records were mixed",
            ),
            ("-m 8", "-m 8x", "-m takes a 64-bit whole number, not \"8x\""),
            ("-m 8", "-m $M", "-m takes a 64-bit whole number, not \"$M\""),
            ("-m 8", "-m 8.0", "-m takes a 64-bit whole number, not \"8.0\""),
            (
                "-m 8",
                "-m 9223372036854775808",
                "-m takes a 64-bit whole number, not \"9223372036854775808\"",
            ),
            ("--lda 9", "--lda", "--lda has no value"),
            ("--ldc 10", "--ldc", "--ldc has no value"),
            ("--transposeA N", "--transposeA  ", "--transposeA has no value"),
            ("--transposeA N", "--transposeA X", "--transposeA takes N, T or C, not \"X\""),
            ("--alpha 1", "--alpha one", "--alpha takes a number, not \"one\""),
            ("f32_r", "=1+1", "-r takes the name of a type, not \"=1+1\""),
            ("--ldc 10", "--ld", "the end of the line cuts the record short of --ldc"),
            (
                "--ldb 7",
                "loss 0.3 --ldb 7",
                "another record or other text cuts the record short of --ldb",
            ),
        ] {
            let log = format!("{GEMM}\n{}\n{GEMM}\n", GEMM.replace(from, to));
            check(log, &GEMM_ROW.repeat(2), &[&format!("2: {reason}")]);
        }
    }

    #[test]
    fn a_cut_record_is_not_completed_by_the_next() {
        let cut = &GEMM[..GEMM.find(" --ldb").unwrap()];
        let warning = "1: another record or other text cuts the record short of --ldb";
        for program in [
            "./rocblas-bench ",
            "rocblas-bench --api 1 ",
            "${bench} ",
            " run ",
            " ",
            " --l./rocblas-bench ",
        ] {
            let next = GEMM.replace("./rocblas-bench ", program);
            check(format!("{cut}{next}\n"), GEMM_ROW, &[warning]);
        }
        let warning = "1: a carriage return cuts the record short of --ldb";
        check(format!("{cut}\r{GEMM}\r"), GEMM_ROW, &[warning]);
        let warning = "1: the end of the input, with no newline, cuts the record short of --ldb";
        check(cut, "", &[warning]);
    }

    #[test]
    fn a_last_value_that_touches_the_next_record_may_be_cut() {
        let may_be_cut = |name| {
            format!(
                "1: the input ends in {name} with no newline; its value was kept but may be cut"
            )
        };
        check(GEMM.repeat(3), &GEMM_ROW.repeat(3), &[]);

        let low_ldc = &GEMM[..GEMM.len() - 1];
        let low_row = GEMM_ROW.replace("10", "1");
        let doubtful =
            "1: the call is doubtful: ldc is 1, which is too small for its matrix of 8 rows";
        let warning = "1: --ldc runs into the text after it and may have lost digits";
        check(format!("{low_ldc}{GEMM}\n"), GEMM_ROW, &[warning]);
        check(format!("{low_ldc} {GEMM}\n"), &format!("{low_row}{GEMM_ROW}"), &[doubtful]);
        check(low_ldc, &low_row, &[&may_be_cut("--ldc"), doubtful]);

        let batched = GEMM.replace("gemm", "gemm_batched") + " --batch_count 32";
        let row = "N,T,gemm_batched,8,6,32,4,10,10,9,7,none,1,1,1,1\n";
        let warning = "1: --batch_count runs into the text after it and may have lost digits";
        check(batched.repeat(2), row, &[warning, &may_be_cut("--batch_count")]);
        check(format!("{batched}\r{batched}\r"), &row.repeat(2), &[]);
    }

    #[test]
    fn a_record_may_be_64_kib_long() {
        let padded = |len: usize| {
            let padding =
                "x".repeat(len - (GEMM.len() - "./rocblas-bench ".len()) - " --note ".len());
            format!("{}\n{GEMM}\n", GEMM.replace(" --lda", &format!(" --note {padding} --lda")))
        };
        check(padded(64 << 10), &GEMM_ROW.repeat(2), &[]);
        for len in [(64 << 10) + 1, 1 << 20] {
            check(padded(len), GEMM_ROW, &["1: the record is longer than 64 KiB"]);
        }
    }

    #[test]
    fn the_first_five_and_the_last_are_reported_with_their_lines() {
        let log = "-f gemm \\\n -m 1 -n 2\r\nprogress\rprogress\n".repeat(9);
        let warnings = [1, 4, 7, 10, 13, 25].map(|line| format!("{line}: -k is missing"));
        check(log, "", &warnings.each_ref().map(String::as_str));
    }
}
