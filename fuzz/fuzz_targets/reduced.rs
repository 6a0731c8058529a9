//! What the filter on a server prints, answer after answer. Chunks change nothing.

#![no_main]

use lltop_collect::counters::{ExportSample, JobSample};
use lltop_collect::counters::{Scope, Selection, ServerCounters};
use lltop_collect::reduce::Decoder;
use lltop_fuzz::{lines, parts, whole_lines};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for scope in [Scope::Clients, Scope::Jobs] {
        let whole = read(input, scope, |answer| vec![answer]);
        assert_eq!(whole, read(input, scope, |answer| lines(answer).collect()));
    }
});

fn read(
    input: &[u8],
    scope: Scope,
    split: fn(&[u8]) -> Vec<&[u8]>,
) -> Vec<(ExportSample, JobSample)> {
    let mut counters = ServerCounters::new("oss".into(), Selection::default());
    let (mut decoder, mut taken) = (Decoder::default(), Vec::new());
    for answer in parts(input).map(whole_lines) {
        decoder.begin(scope, !taken.is_empty(), &mut counters);
        for chunk in split(answer) {
            decoder.feed(chunk, &mut counters);
        }
        if decoder.total().is_some()
            && let Ok(entry) = counters.commit(scope, None)
        {
            decoder.accept();
            taken.push((entry.clients, entry.jobs));
        }
        counters.abandon();
    }
    taken
}
