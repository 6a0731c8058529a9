//! Saved text gives the same lines however it was saved and however it is split into chunks.

use std::io::{self, Cursor, Read};

use lltop_transport::saved::{Headings, Reader, split_host_prefix};
use proptest::prelude::*;

/// Returns a limited number of bytes on each read, as a pipe might.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn read(bytes: &[u8], step: usize) -> io::Result<(Vec<u8>, bool)> {
    let mut reader = Reader::new(Trickle(Cursor::new(bytes.to_vec()), step))?;
    let mut text = Vec::new();
    while let Some(lines) = reader.next_lines()? {
        assert!(lines.ends_with(b"\n"));
        text.extend_from_slice(lines);
    }
    Ok((text, reader.unterminated()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn colours_and_line_ends_fall_away_in_any_chunks(
        lines in prop::collection::vec(prop::collection::vec(prop::sample::select(&b"a1 \t[m\x9b\xc3"[..]), 0..12), 0..12),
        end in prop::sample::select(&["\n", "\r\n", "\r\r\n", "\x1b[0m\x1b[K\r\n"][..]),
        start in prop::sample::select(&["", "\x1b[01;34m", "\x1b]0;root@oss1:~\x07", "\x1b(B"][..]),
        mark in prop::sample::select(&["", "\u{feff}"][..]),
        step in 1..40_usize,
    ) {
        let (mut saved, mut clean) = (mark.as_bytes().to_vec(), Vec::new());
        for line in &lines {
            saved.extend([start.as_bytes(), line, end.as_bytes()].concat());
            clean.extend([line, &b"\n"[..]].concat());
        }
        prop_assert_eq!(read(&saved, step).unwrap(), (clean, false));
    }
}

#[test]
fn compressed_and_utf16_files_read_as_plain_ones() {
    let plain: String = (0..40_000).map(|n| format!("line {n}\n")).collect();
    let utf16: Vec<u8> = format!("\u{feff}{plain}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(read(&utf16, usize::MAX).unwrap().0 == plain.as_bytes());
    let text = plain.as_bytes();
    let encoders: [(_, Box<dyn Read>); 4] = [
        (
            "gzip",
            Box::new(flate2::read::GzEncoder::new(
                text,
                flate2::Compression::fast(),
            )),
        ),
        (
            "bzip2",
            Box::new(bzip2::read::BzEncoder::new(
                text,
                bzip2::Compression::fast(),
            )),
        ),
        ("xz", Box::new(liblzma::read::XzEncoder::new(text, 1))),
        (
            "zstd",
            Box::new(zstd::stream::read::Encoder::new(text, 1).unwrap()),
        ),
    ];
    for (format, mut encoder) in encoders {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        assert!(
            read(&packed, 1).unwrap().0 == text,
            "{format:?} a byte at a time"
        );
        assert!(
            read(&packed, usize::MAX).unwrap().0 == plain.as_bytes(),
            "{format:?}"
        );
        assert!(
            read(&packed[..packed.len() / 2], usize::MAX).is_err(),
            "{format:?} cut short"
        );
        let twice = read(&packed.repeat(2), usize::MAX).unwrap().0;
        assert!(
            twice == plain.repeat(2).as_bytes(),
            "{format:?} appended to"
        );
    }
}

#[test]
fn a_truncated_last_line_is_reported_and_an_endless_one_is_rejected() {
    assert_eq!(read(b"a\n12", 9).unwrap(), (b"a\n12\n".to_vec(), true));
    assert_eq!(read(b"", 9).unwrap(), (Vec::new(), false));
    assert_eq!(read(b"a\n\x1b[0m", 9).unwrap(), (b"a\n".to_vec(), false));
    assert!(
        read(&vec![b'a'; 2 << 20], usize::MAX)
            .unwrap_err()
            .to_string()
            .contains("1 MiB")
    );
}

#[test]
fn prefixes_and_headings_name_their_hosts() {
    assert_eq!(
        split_host_prefix(b"oss1:   open: 1"),
        Some(("oss1", &b"  open: 1"[..]))
    );
    assert_eq!(
        split_host_prefix(b"2001:db8::1:"),
        Some(("2001:db8::1", &b""[..]))
    );
    for line in ["  open: 1", "- job_id: 1", "a=b: c", "snapshot_time 1"] {
        assert_eq!(split_host_prefix(line.as_bytes()), None, "{line}");
    }
    let mut headings = Headings::default();
    let text = "---------------\noss[1-3] (3)\n---------------\nhealthy\n----------------\nmds1\n----------------\n";
    let hosts: Vec<_> = text
        .lines()
        .filter_map(|line| headings.feed(line.as_bytes()))
        .collect();
    assert_eq!(hosts, ["oss[1-3]", "mds1"]);
}
