use std::fs;

use crate::corpus::corpus;
use crate::support::*;

const PLAIN: &str = "{ function: \"gemm\", name: \"plain\", category: \"\", \
    known_bug_platforms: \"\", alpha: 0.10000000000000001, M: 64, gpu_arch: \"\", transA: 'T', \
    transB: 'N' }\n";
const SCANNED: &str = "{ function: \"gemm\", name: \"scanned\", category: \"\", \
    known_bug_platforms: \"\", M: 32, N: 32, scan: 32, gpu_arch: \"94?\" }\n";
const HALF: &str = "{ function: \"gemm_ex\", name: \"half\", category: \"\", \
    known_bug_platforms: \"\", a_type: f16_r, b_type: f16_r, gpu_arch: \"90a\" }\n";

fn sample() -> Vec<u8> {
    fs::read(testdata("arguments.bin")).unwrap()
}

#[test]
fn records_are_printed_from_a_file_or_a_pipe() {
    let expected = Run::clean([PLAIN, SCANNED, HALF].concat());
    assert_eq!(run(gemmx(["arguments"]).arg(testdata("arguments.bin"))), expected);
    assert_eq!(piped(&["arguments", "-"], sample()), expected);
}

#[test]
fn arch_keeps_the_records_for_one_device() {
    let on = |device| piped(&["arguments", "--arch", device], sample());
    on("gfx942").expect(0, &[PLAIN, SCANNED].concat(), "left out 1 record ");
    on("gfx90a:xnack-").expect(0, &[PLAIN, HALF].concat(), "left out 1 record ");
    on("gfx1100").expect(0, PLAIN, "left out 2 records");
    on("90a").expect(2, "", "such as gfx90a");
}

#[test]
fn a_cut_record_is_an_error_after_the_whole_ones() {
    let sample = sample();
    let got = piped(&["arguments"], &sample[..sample.len() - 76]);
    got.expect(2, &[PLAIN, SCANNED].concat(), "record 3 is cut short: 500 of its 576 bytes");
}

#[test]
fn the_first_part_that_fails_is_named() {
    let mut stream = sample();
    for (at, part) in
        [(8 + 352, "field N "), (8 + 344, "field M "), (584, "trailer"), (0, "header")]
    {
        stream[at] ^= 1;
        piped(&["arguments"], &stream).expect(2, "", part);
    }
}

#[test]
fn an_empty_stream_holds_no_tests() {
    piped(&["arguments"], "").expect(0, "", "<stdin> holds no record");
}

#[test]
fn records_are_printed_as_rocblas_prints_them() {
    let Some(folder) = corpus("rocblas-binary") else { return };
    for (name, records) in [("basic-rocm-6.4dev", 14), ("scan-rocm-6.4dev", 10)] {
        let answers = fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap();
        let printed = |line: &str| {
            let text = line.split_once("\"_printed\": \"").unwrap().1.strip_suffix("\"}").unwrap();
            let parts: Vec<_> = text.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect();
            parts.join("\\") + "\n"
        };
        let got = run(gemmx(["arguments"]).arg(folder.join(format!("{name}.bin"))));
        assert_eq!(got.out.lines().count(), records);
        assert_eq!(got, Run::clean(answers.lines().map(printed).collect::<String>()));
    }
}

#[test]
fn another_layout_is_refused() {
    let Some(folder) = corpus("rocblas-binary") else { return };
    for (version, part) in [("4.0", "trailer"), ("5.5", "trailer"), ("7.x", "field cold_iters")] {
        let stream = fs::read(folder.join(format!("basic-rocm-{version}.bin"))).unwrap();
        let got = piped(&["arguments"], stream);
        got.expect(2, "", part);
    }
}
