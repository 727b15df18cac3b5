//! A job's totals are the same whatever the columns, the order of its files and their packaging.

use fastrand::Rng;

use crate::records::*;
use crate::support::*;

const JOBS: u64 = 48;

struct File {
    name: String,
    text: String,
    is_table: bool,
}

/// The products come from so few values that the files of a job often share them.
fn random_product(rng: &mut Rng) -> Product {
    Product {
        m: 8 * rng.u64(1..=2),
        is_a_transposed: rng.u8(..4) > 0,
        is_f16: rng.u8(..3) == 0,
        padding: if rng.u8(..5) == 0 { 8 } else { 0 },
        microseconds: (rng.u8(..3) > 0).then(|| rng.u64(1..1000)),
    }
}

fn random_file(rng: &mut Rng, index: usize) -> File {
    let products: Vec<_> = (0..rng.usize(1..8)).map(|_| random_product(rng)).collect();
    let lines = |record: fn(Product) -> String| products.iter().copied().map(record).collect();
    let (kind, text): (_, String) = match rng.u8(..11) {
        0 => ("bench", lines(Product::rocblas_bench)),
        1 => ("layer", lines(Product::rocblas_trace)),
        2 => ("hipblaslt", lines(Product::hipblaslt_bench)),
        3 => ("mkl", lines(Product::mkl)),
        4 => ("aiter", lines(Product::aiter_miss)),
        5 => ("look-ups", lines(|it| Product { microseconds: None, ..it }.tunableop())),
        6 => ("results", lines(|it| it.taking(it.microseconds.unwrap_or(7)).tunableop())),
        7 => ("table", TABLE_HEADER.to_owned() + &lines(Product::table_row)),
        _ => ("trace", trace_on(if rng.u8(..4) > 0 { H100 } else { "Abacus" }, &products)),
    };
    // The first letter shuffles the files in their directory.
    File { name: format!("job/{}{index}-{kind}", rng.lowercase()), text, is_table: kind == "table" }
}

/// The sums of `count`, `total_flops` and `total_us`, the last in nanoseconds.
#[track_caller]
fn totals(scratch: &Scratch, columns: &str, args: &[&str]) -> [i64; 3] {
    let columns = format!("--columns={columns}count,total_flops,total_us");
    let got = scratch.run(&[&[&columns[..], "--strict"], args].concat());
    assert_eq!(got.status, Some(0), "{args:?}: {}", got.err);
    let rows = rows_of(&got.out);
    [("count", 1.0), ("total_flops", 1.0), ("total_us", 1e3)]
        .map(|(column, scale)| (scale * sum(&rows, column)).round() as i64)
}

#[test]
fn totals_do_not_depend_on_columns_order_or_packaging() {
    for seed in 0..JOBS {
        let mut rng = Rng::with_seed(seed);
        let files: Vec<_> = (0..rng.usize(1..7)).map(|it| random_file(&mut rng, it)).collect();
        let results: String =
            (0..3).map(|it| random_product(&mut rng).taking(it + 1).tunableop()).collect();
        let scratch = Scratch::with(&[("results.csv", &results)]);
        files.iter().for_each(|file| scratch.write(&file.name, &file.text));
        let flags = [&[][..], &[], &["--gpu=mi300x"], &["--timings=results.csv"]][rng.usize(..4)];
        let of = |columns, inputs: &[&str]| totals(&scratch, columns, &[flags, inputs].concat());
        let mut names: Vec<_> = files.iter().map(|file| &file.name[..]).collect();
        let job = format!("seed {seed}, {flags:?}, {names:?}");

        let expected = of("", &names);
        assert!(expected[0] > 0, "{job}");
        for columns in ["shape,", "classic,", "full,kernel,", "TransA,", "file,source,"] {
            rng.shuffle(&mut names);
            assert_eq!(of(columns, &names), expected, "{job}: {columns} of {names:?}");
        }
        for shard in 0..3 {
            let part = scratch.run(&[&names[..], &["--shard", &format!("{shard}/3")]].concat());
            scratch.write(&format!("parts/{shard}"), part.out);
        }
        assert_eq!(of("shape,", &["parts"]), expected, "{job}: shards");

        // A directory skips its tables if it has anything else.
        let has_only_tables = files.iter().all(|file| file.is_table);
        let read = files.iter().filter(|file| has_only_tables || !file.is_table);
        let expected = of("", &read.map(|file| &file.name[..]).collect::<Vec<_>>());
        let members: Vec<_> = files.iter().map(|it| (&it.name[..], &it.text as _)).collect();
        scratch.write("job.tar", tar(&members));
        for packaging in ["job", "job.tar"] {
            assert_eq!(of("M,", &[packaging]), expected, "{job}: {packaging}");
        }
    }
}
