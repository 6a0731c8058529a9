//! Kernel logs of any form, up to the verdicts: as text, as files, and as a node's responses in a row.
//! Chunks change nothing.

#![no_main]

use jiff::tz::TimeZone;
use lltop_analyze::logs::{LogCounter, LogOrigin};
use lltop_collect::sources::kernel_log::LogPosition;
use lltop_engine::logs::counts::{LogStream, SharedCounts};
use lltop_engine::logs::files;
use lltop_fuzz::{lines, now, parts, pick, scratch_file, whole_lines};
use lltop_lustre::klog::{self, Line, Reader};
use lltop_model::when::Period;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let counter = LogCounter::new(Period::default(), TimeZone::UTC, true);
    pick(input, &[as_text, as_text, as_files, as_responses])(input, counter);
});

fn origin(boot_s: Option<i64>) -> LogOrigin {
    LogOrigin {
        name: "log".into(),
        node: None,
        written: now(),
        boot_s,
    }
}

fn as_files(input: &[u8], counter: LogCounter) {
    let counts = SharedCounts::new(counter);
    for text in parts(input) {
        let _ = files::read(&scratch_file("log", text), &counts);
    }
    counts.lock().counter.summary(60);
}

fn as_responses(input: &[u8], counter: LogCounter) {
    let counts = SharedCounts::new(counter);
    let (mut stream, mut position) = (
        LogStream::open(&counts, origin(None)),
        LogPosition::default(),
    );
    for response in parts(input) {
        position.begin_read();
        position.take_uptime(response);
        stream.push(&position.take_lines(whole_lines(response)));
        stream.pause();
    }
    counts.lock().counter.summary(60);
}

fn as_text(input: &[u8], mut counter: LogCounter) {
    for text in parts(input) {
        let boot_s = text.len().is_multiple_of(3).then_some(1_799_000_000);
        let mut log = counter.open(origin(boot_s));
        let (mut whole, mut by_line) = (Vec::new(), Vec::new());
        read([text], |line| {
            whole.push(format!("{line:?}"));
            counter.add(&mut log, line);
        });
        read(lines(text), |line| by_line.push(format!("{line:?}")));
        // A message that is past its limit is not held for more lines.
        if text.len() < 4096 {
            assert_eq!(whole, by_line);
        }
        counter.settle(&mut log);
        klog::events(text);
    }
    counter.summary(60);
}

fn read<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, mut take: impl FnMut(&Line<'_>)) {
    let mut reader = Reader::default();
    for chunk in chunks {
        reader.push(chunk, &mut take);
    }
    reader.flush(&mut take);
}
