//! Decoding gives the same text however the bytes arrive.

use std::io::{self, Read, Write};

use super::{ArchiveDamage, decode};

type Compress = fn(&[u8]) -> Vec<u8>;

const COMPRESSORS: [(&str, Compress); 4] = [
    ("gzip", |text| read_all(flate2::read::GzEncoder::new(text, flate2::Compression::fast()))),
    ("xz", |text| read_all(liblzma::read::XzEncoder::new(text, 0))),
    ("bzip2", |text| read_all(bzip2::read::BzEncoder::new(text, bzip2::Compression::fast()))),
    ("zstd", |text| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(true).and_then(|()| encoder.write_all(text)).unwrap();
        encoder.finish().unwrap()
    }),
];

fn read_all(mut source: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).unwrap();
    bytes
}

fn text(lines: u32) -> Vec<u8> {
    (0..lines).flat_map(|line| format!("line {}\n", line.wrapping_mul(line)).into_bytes()).collect()
}

/// A reader that returns at most the given number of bytes per read.
struct Trickle(io::Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

/// The decoded text, and any error that ended it.
fn decode(bytes: &[u8], read_bytes: usize) -> (Vec<u8>, Option<io::Error>) {
    let (mut source, mut text) = (Trickle(io::Cursor::new(bytes.into()), read_bytes), Vec::new());
    let head = decode::read_head(&mut source).unwrap();
    let end = decode::decoded(head, Box::new(source))
        .and_then(|all| all.into_bytes().read_to_end(&mut text));
    (text, end.err())
}

#[track_caller]
fn assert_decodes(bytes: &[u8], expected: &[u8]) {
    for read_bytes in [1, 7, usize::MAX] {
        let (text, error) = decode(bytes, read_bytes);
        assert!(text == expected && error.is_none(), "{error:?}");
    }
}

fn is_cut(error: &io::Error) -> bool {
    matches!(
        error.get_ref().and_then(|cause| cause.downcast_ref()),
        Some(ArchiveDamage::CutShort(_))
    )
}

#[test]
fn every_member_is_read_and_padding_is_skipped() {
    for (_, compress) in COMPRESSORS {
        let parts = [text(3), text(0), text(30_000)];
        let archive: Vec<_> =
            parts.iter().flat_map(|part| [compress(part), vec![0; 4]].concat()).collect();
        assert_decodes(&archive, &parts.concat());
    }
}

#[test]
fn zstd_may_start_with_a_skippable_frame() {
    let archive = [b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec(), COMPRESSORS[3].1(&text(9))].concat();
    assert_decodes(&archive, &text(9));
}

#[test]
fn a_truncated_archive_gives_a_prefix_of_its_text_and_an_error() {
    for (name, compress) in COMPRESSORS {
        let (first, whole) = (compress(&text(50)), [text(50), text(50)].concat());
        let archive = first.repeat(2);
        for len in (6..archive.len()).filter(|&len| len != first.len()) {
            let (text, error) = decode(&archive[..len], usize::MAX);
            assert!(error.as_ref().is_some_and(is_cut), "{name} at {len}: {error:?}");
            assert!(whole.starts_with(&text), "{name} at {len}");
            assert!(len < first.len() || text.len() >= whole.len() / 2, "{name} at {len}");
        }
    }
}

#[test]
fn a_changed_byte_is_corruption_and_trailing_text_is_damage() {
    for (name, compress) in COMPRESSORS {
        let archive = compress(&text(2000));
        let mut changed = archive.clone();
        changed[archive.len() / 2] ^= 0x10;
        let error = decode(&changed, usize::MAX).1.unwrap().to_string();
        assert!(error.starts_with(&format!("the {name} archive is corrupt")), "{error}");

        let (read, error) = decode(&[archive, text(5)].concat(), usize::MAX);
        assert!(
            read == text(2000) && error.is_some_and(|it| ArchiveDamage::is_cause_of(&it)),
            "{name}"
        );
    }
}

#[test]
fn an_archive_that_asks_for_too_much_memory_is_refused() {
    let zstd_with_a_2_gib_window = b"\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00x".to_vec();
    let mut xz_with_a_3_gib_dictionary = COMPRESSORS[1].1(&text(9));
    let block_header = &mut xz_with_a_3_gib_dictionary[12..24];
    block_header[4] = 39;
    let mut checksum = flate2::Crc::new();
    checksum.update(&block_header[..8]);
    block_header[8..].copy_from_slice(&checksum.sum().to_le_bytes());
    for archive in [zstd_with_a_2_gib_window, xz_with_a_3_gib_dictionary] {
        let error = decode(&archive, usize::MAX).1.unwrap().to_string();
        assert!(error.contains("more than the limit of 256 MiB"), "{error}");
    }
}

#[test]
fn archives_nest_two_deep() {
    let [gzip, xz, bzip2, _] = COMPRESSORS.map(|(_, compress)| compress);
    let twice = gzip(&xz(&text(9)));
    assert_decodes(&twice, &text(9));
    let error = decode(&bzip2(&twice), usize::MAX).1.unwrap();
    assert_eq!(error.to_string(), "archives are nested more than 2 deep");
}

#[test]
fn utf16_is_read_in_both_byte_orders() {
    // The low byte of U+010A is a line feed.
    let text = "a log line\r\n\u{10a} \u{1f600} end\n";
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = ["\u{feff}", text].concat().encode_utf16().flat_map(to_bytes).collect();
        assert_decodes(&bytes, text.as_bytes());
        assert_decodes(&COMPRESSORS[0].1(&bytes), text.as_bytes());
    }
}

#[test]
fn plain_text_passes_unchanged() {
    for text in ["", "x", "BZh9 is only text\n", "\0\0\0\0\0\0\0\0\0\0\0\0\0a", "\u{feff}a"] {
        assert_decodes(text.as_bytes(), text.as_bytes());
    }
}
