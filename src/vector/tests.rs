//! Every set of instructions that this processor has must give the same results.

use super::*;

#[test]
fn all_instructions_agree_with_the_portable_code() {
    let mut rng = fastrand::Rng::with_seed(1);
    for simd in Simd::available().flat_map(|simd| [simd; 2000]) {
        let mut block = || std::array::from_fn(|_| rng.u8(..));
        let blocks: [Block; 5] = std::array::from_fn(|_| block());
        for folding in [Folding::None, Folding::HexDigits] {
            let expected = portable::line_checksum(&blocks, folding);
            assert_eq!(simd.line_checksum(&blocks, folding), expected, "{simd:?}");
        }

        let [block, key, ..] = &blocks;
        assert_eq!(simd.pair_products(block, key), portable::pair_products(block, key), "{simd:?}");
        let few_values = block.map(|byte| byte % 2);
        let value = u32::from_ne_bytes(few_values.as_chunks().0[rng.usize(..16)]);
        let expected = portable::equal_lanes(&few_values, value);
        assert_eq!(simd.equal_lanes(&few_values, value), expected, "{simd:?}");

        let bounds = [0, 2].map(|i| Bounds { lowest: blocks[i], tolerance: blocks[i + 1] });
        let mut text = bounds.map(|bounds| bounds.lowest);
        text[rng.usize(..2)][rng.usize(..BLOCK_BYTES)] = rng.u8(..);
        let expected = portable::within_bounds(&text, &bounds, false);
        assert_eq!(simd.within_bounds(&text, &bounds, false), expected, "{simd:?}");
    }
}

#[test]
fn the_end_of_a_json_object_is_found_wherever_the_blocks_divide_it() {
    let object = br#"{"a": "}\\", "b\"": {"c": [{}]},
            "d": "\\\"{"}"#;
    for padding in 0..2 * BLOCK_BYTES {
        let mut text = [b"{", &b" ".repeat(padding)[..], &object[1..], b"\n{\"\n"].concat();
        text.resize(4 * BLOCK_BYTES, b' ');
        let (len, inner) = (object.len() + padding, 20 + padding..30 + padding);
        let expected = Some(JsonObject { len, is_sound: true, line_feeds: 1, inner, objects: 3 });
        let mut portable_quotes = [0; 4];
        portable::json_object(text.as_chunks().0, &mut portable_quotes);
        for simd in Simd::available() {
            let mut quotes = [0; 4];
            assert_eq!(simd.json_object(text.as_chunks().0, &mut quotes), expected, "{simd:?}");
            assert_eq!(quotes, portable_quotes, "{simd:?}");
        }
    }
}

#[test]
fn a_hex_position_accepts_only_hex_digits() {
    for (byte, at) in (0..=u8::MAX).flat_map(|byte| [(byte, 0), (byte, BLOCK_BYTES - 1)]) {
        let mut bounds = Bounds { lowest: [b'0'; _], tolerance: [0; _] };
        let mut text = bounds.lowest;
        (text[at], bounds.tolerance[at]) = (byte, Bounds::HEX_TOLERANCE);
        for simd in Simd::available() {
            let is_accepted = simd.within_bounds(&[text], &[bounds], true);
            assert_eq!(is_accepted, byte.is_ascii_hexdigit(), "{simd:?}");
        }
    }
}

#[test]
fn the_first_of_two_differences_is_found_at_any_index() {
    for (simd, at) in Simd::available().flat_map(|it| (0..BLOCK_BYTES).map(move |at| (it, at))) {
        let (block, mut other) = ([b'a'; _], [b'a'; _]);
        assert_eq!(simd.first_difference(&block, &other), None, "{simd:?}");
        (other[at], other[BLOCK_BYTES - 1]) = (0xe1, b'b');
        assert_eq!(simd.first_difference(&block, &other), Some(at), "{simd:?}");
    }
}

#[test]
fn reads_decimals() {
    let (text, mut words) = (b"? 99999999 12345678 4096 -k 1", DigitWords::default());
    (1..).zip([2..10, 11..19, 20..24]).for_each(|(index, digits)| words.set(index, digits));
    let word_at = |at: usize| u64::from_le_bytes(*text[at..].first_chunk().unwrap());
    for simd in Simd::available() {
        assert_eq!(simd.decimals(&words, word_at), [0, 99_999_999, 12_345_678, 4096], "{simd:?}");
    }
}
