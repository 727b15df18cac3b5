//! The time to read and check a table of 100,000 kernels.

#[path = "support/repeat.rs"]
mod repeat;

use std::fmt::Write;

use gemmx::internals::KernelTable;

const KERNELS: usize = 100_000;

fn table(header: &str, rows: impl Iterator<Item = String>) -> String {
    let mut text = format!("name,{header}\n");
    (0..KERNELS).zip(rows).for_each(|(number, row)| _ = writeln!(text, "k{number},{row}"));
    text
}

fn flags(bits: u32, count: u32) -> String {
    let flag = |bit: u32| if bits >> bit & 1 == 1 { "t" } else { "f" };
    (0..count).map(flag).collect::<Vec<_>>().join(",")
}

/// Every kernel in these tables is reachable, so that no search can end early.
fn tables() -> [(&'static str, String); 4] {
    let attention = (0..).map(|row| format!("fp16,{},{}", row / 16, flags(row, 4)));
    let gemm = (0..KERNELS).rev().map(|row| {
        let [m, n, k] = [row / 2500, row / 50 % 50, row % 50].map(|step| 16 * (step + 1));
        format!("fp16,rcr,{m},{n},{k},8,8,8,f,f,f")
    });
    let half_padded = (0_u32..).filter(|bits| bits.count_ones() == 10).map(|bits| flags(bits, 20));
    let twenty_pads: Vec<_> = (0..20).map(|column| format!("pad{column}")).collect();
    [
        ("attention", table("dtype,tile,spad,skpad,dpad,dvpad", attention)),
        (
            "gemm",
            table("dtype,layout,tile_m,tile_n,tile_k,vec_a,vec_b,vec_c,pad_m,pad_n,pad_k", gemm),
        ),
        // The worst cases: every kernel must be compared with every other.
        ("twenty-pads", table(&twenty_pads.join(","), half_padded)),
        ("distinct-pads", table("pad", (1..=KERNELS).rev().map(|pad| (8 * pad).to_string()))),
    ]
}

fn main() {
    for (name, text) in tables().into_iter().filter(|(name, _)| repeat::is_chosen(name)) {
        let seconds = repeat::median_seconds(|| {
            let table = KernelTable::read(text.as_bytes()).unwrap();
            assert_eq!((table.kernel_count(), table.check().len()), (KERNELS, 0));
        });
        println!("{name:14} {seconds:.2} s");
    }
}
