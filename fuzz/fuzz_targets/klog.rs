//! Kernel logs of any form, up to the verdicts. Chunks change nothing.

#![no_main]

use jiff::tz::TimeZone;
use lltop_analyze::logs::{Origin, Tally};
use lltop_fuzz::{lines, now, parts};
use lltop_lustre::klog::{self, Line, Reader};
use lltop_model::when::Period;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut tally = Tally::new(Period::default(), TimeZone::UTC, true);
    for text in parts(input) {
        let mut log = tally.open(Origin {
            name: "log".into(),
            node: None,
            written: now(),
            boot_s: text.len().is_multiple_of(2).then_some(1_799_000_000),
        });
        let (mut whole, mut by_line) = (Vec::new(), Vec::new());
        read([text], |line| {
            whole.push(format!("{line:?}"));
            tally.add(&mut log, line);
        });
        read(lines(text), |line| by_line.push(format!("{line:?}")));
        // A message that is past its limit is not held for more lines.
        if text.len() < 4096 {
            assert_eq!(whole, by_line);
        }
        tally.settle(&mut log);
        klog::events(text);
    }
    tally.summary(60);
});

fn read<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, mut take: impl FnMut(&Line<'_>)) {
    let mut reader = Reader::default();
    for chunk in chunks {
        reader.push(chunk, &mut take);
    }
    reader.flush(&mut take);
}
