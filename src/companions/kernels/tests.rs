use super::*;

const GEMM_HEADER: &str = "dtype,layout,tile_m,tile_n,tile_k,vec_a,vec_b,vec_c,pad_m,pad_n,pad_k";

const FINE: &[&str] = &[];
const HIDDEN: &[&str] = &["line 3 is unreachable: hidden by line 2"];
const DUPLICATE: &[&str] = &["line 3 is a duplicate of line 2"];

fn findings(text: &str) -> Vec<String> {
    KernelTable::read(text.as_bytes()).unwrap().check().iter().map(ToString::to_string).collect()
}

#[test]
fn pads_are_compared_by_value_and_divisibility() {
    for (earlier, later, expected) in [
        ("f,f", "t,f", FINE),
        ("t,f", "f,f", HIDDEN),
        ("t,f", "f,t", FINE),
        ("0,8", "1,1", FINE),
        ("8,8", "0,0", HIDDEN),
        ("1,8", "8,8", HIDDEN),
        ("3,1", "8,1", FINE),
        ("3,1", "9,1", HIDDEN),
        ("false,f", "f,f", DUPLICATE),
        ("true,f", "t,f", DUPLICATE),
        ("1,0", "True,FALSE", DUPLICATE),
        ("f,f", "1000000,f", FINE),
    ] {
        let table = format!("spad,kPadM\n{earlier}\n{later}");
        assert_eq!(findings(&table), expected, "{earlier} {later}");
    }
}

#[test]
fn only_kernels_that_agree_on_the_other_fields_are_compared() {
    assert_eq!(findings("a,b,pad\nx,yz,t\nxy,z,f\n"), FINE);
    assert_eq!(findings("a,b,pad\nx,y,t\n x , y ,f\n"), HIDDEN);
    assert_eq!(findings("a,b\nx,y\nx,y\n"), DUPLICATE);
}

#[test]
fn every_finding_names_the_first_hiding_kernel() {
    assert_eq!(
        findings("Name,mask,pad\na,0,4\nb,1,2\n\nc,0,2\nd,1,2\ne,0,8\nf,0,8\n"),
        [
            "line 6 (d) is a duplicate of line 3 (b)",
            "line 7 (e) is unreachable: hidden by line 2 (a)",
            "line 8 (f) is a duplicate of line 7 (e)",
        ]
    );
}

#[test]
fn gemm_kernels_are_compared_across_tiles() {
    for (earlier, later, expected) in [
        ("fp16,rcr,64,64,64,8,8,8,f,f,f", "fp16,rcr,128,64,64,8,8,8,f,f,f", HIDDEN),
        ("fp16,rcr,64,64,64,8,8,8,t,f,f", "fp16,rcr,96,64,64,8,8,8,t,f,f", HIDDEN),
        ("fp16,rcr,64,64,64,8,8,8,f,f,f", "fp16,rcr,96,64,64,8,8,8,f,f,f", FINE),
        ("fp16,rcr,64,64,64,8,8,8,t,t,t", "fp16,rcr,64,64,64,8,8,4,t,t,t", FINE),
        ("fp16,rcr,64,64,64,8,8,8,3,f,f", "fp16,rcr,64,64,64,8,8,8,f,f,f", FINE),
        ("fp16,rcr,64,64,64,8,8,8,t,t,t", "fp16,rrr,64,64,64,8,8,8,f,f,f", FINE),
        ("fp16,rcr,64,64,64,8,8,8,t,t,t", "F16_R,RCR,64.0,64,64,8,8,8,1,1,1", DUPLICATE),
    ] {
        assert_eq!(findings(&format!("{GEMM_HEADER}\n{earlier}\n{later}")), expected, "{later}");
    }
}

#[test]
fn a_vector_width_constrains_the_contiguous_dimension() {
    for (layout, multiples) in [("rrr", [1, 15, 2]), ("rcr", [1, 5, 6]), ("ccc", [10, 1, 3])] {
        let text = format!("{GEMM_HEADER}\nfp8,{layout},16,16,16,2,3,5,t,t,t");
        let table = KernelTable::read(text.as_bytes()).unwrap();
        assert_eq!(table.gemms().unwrap()[0].multiples, multiples, "{layout}");
    }
}

#[test]
fn a_bad_cell_is_named() {
    for (row, message) in [
        ("fp16,rcr,64,64,64,8,8,8,yes,f,f", "column \"pad_m\" takes t, f, true, false or a number"),
        ("fp16,rcr,64,64,64,8,8,8,f,-8,f", "column \"pad_n\" takes"),
        ("fp16,rcr,64,64,64,8,8,8,f,f,", "column \"pad_k\" takes"),
        ("fp16,rcr,0,64,64,8,8,8,f,f,f", "column \"tile_m\" takes a whole number from 1"),
        ("fp16,rcr,64,64,64,8,99999999,8,f,f,f", "column \"vec_b\" takes"),
        ("fp16,TN,64,64,64,8,8,8,f,f,f", "column \"layout\" takes r or c"),
        ("a\"||true||\"b,rcr,64,64,64,8,8,8,f,f,f", "column \"dtype\" takes the name of a type"),
        ("fp16,rcr,64,64,65536,65537,8,8,f,f,f", "the kernel takes no K"),
    ] {
        let error = KernelTable::read(format!("{GEMM_HEADER}\n{row}").as_bytes()).err().unwrap();
        assert!(error.to_string().starts_with(&format!("line 2: {message}")), "{error}");
    }
    let error = KernelTable::read(&b",pad\n0,t\n1,t\n"[..]).err().unwrap();
    assert!(error.to_string().starts_with("line 1: column 1 has values but no name"), "{error}");
}
