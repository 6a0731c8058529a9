//! Saved readings of servers or of clients, from the file to the frame. How the bytes arrive
//! changes nothing, and no terminal code is left.

#![no_main]

use std::io::{self, Cursor, Read};

use lltop_collect::counters::Selection;
use lltop_collect::nid_map::NidMap;
use lltop_collect::{clients, replay};
use lltop_fuzz::{parts, pick, scratch_file, show};
use lltop_transport::saved::Reader;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let whole = text(input, usize::MAX);
    assert_eq!(whole, text(input, pick(input, &[1, 7, 64, 501])));
    assert!(!whole.is_some_and(|text| text.contains(&b'\r') || text.contains(&0x1b)));

    let files = (0..).zip(parts(input));
    let files = Vec::from_iter(files.map(|(at, text)| scratch_file(&format!("oss{at}"), text)));
    let of_servers = replay::Replay::new(files.clone(), Selection::default());
    let of_clients = clients::Replay::new(files, Selection::default(), NidMap::default());
    for frame in of_servers.chain(of_clients).flatten() {
        show::load(input, &frame);
    }
});

fn text(input: &[u8], step: usize) -> Option<Vec<u8>> {
    let mut reader = Reader::new(Trickle(Cursor::new(input.to_vec()), step)).ok()?;
    let mut text = Vec::new();
    while let Some(lines) = reader.next_lines().ok()? {
        assert!(lines.ends_with(b"\n"));
        text.extend(lines);
        if text.len() > 1 << 20 {
            return None;
        }
    }
    Some(text)
}

struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}
