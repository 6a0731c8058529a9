//! The frame around an answer, with `M` for its mark, and what sudo and ssh say. Chunks change
//! nothing.

#![no_main]

use std::time::Duration;

use lltop_fuzz::pick;
use lltop_transport::framing::Decoder;
use lltop_transport::sudo::{SudoFailure, remedy_beyond_rules};
use lltop_transport::{Reply, Sink, ssh};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let whole = read(input, usize::MAX);
    assert_eq!(whole, read(input, pick(input, &[1, 2, 3, 7, 64])));
    for (_, reply) in whole.ended {
        reply.complaint();
        SudoFailure::of(&reply).map(|obstacle| obstacle.to_string());
        remedy_beyond_rules(&reply);
    }
    let stderr = String::from_utf8_lossy(input);
    ssh::was_turned_away(&stderr);
    assert!(ssh::last_words(&stderr).is_none_or(|words| !words.contains('\n')));
});

fn read(input: &[u8], step: usize) -> Heard {
    let (mut decoder, mut heard) = (Decoder::new("M", u64::MAX), Heard::default());
    let mut chunks = input.chunks(step);
    if let Some(reply) = chunks.find_map(|chunk| decoder.push(chunk, &mut heard).unwrap()) {
        heard.section_ended("", reply);
    }
    heard
}

#[derive(Debug, Default, PartialEq)]
struct Heard {
    text: Vec<u8>,
    ended: Vec<(String, Reply)>,
}

impl Sink for Heard {
    fn lines(&mut self, lines: &[u8]) {
        assert!(lines.ends_with(b"\n"));
        self.text.extend(lines);
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        let elapsed = Duration::ZERO;
        self.ended.push((name.into(), Reply { elapsed, ..reply }));
    }
}
