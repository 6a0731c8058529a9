//! A server's answers in a row. Neither chunks nor an abandoned answer change anything, and an
//! answer that is repeated gains nothing.

#![no_main]

use lltop_collect::assemble::ServerAssembler;
use lltop_collect::counters::{ParsedResponse, Scope, Selection, ServerCounters, Window};
use lltop_fuzz::{lines, now, parts, show, whole_lines};
use lltop_model::delta::Who;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A spoilt line is damage only if its name is known, so both know all names from the start.
    let new = || {
        let mut counters = ServerCounters::new("oss".into(), Selection::default());
        for answer in parts(input).map(whole_lines) {
            counters.feed(answer);
            counters.abandon();
        }
        counters
    };
    let (mut whole, mut by_line, mut assembler) = (new(), new(), ServerAssembler::new(Some(10.0)));
    let (mut now_s, mut last) = (0.0, None);
    for answer in parts(input).map(whole_lines) {
        now_s += 10.0;
        whole.feed(answer);
        lines(answer).for_each(|line| by_line.feed(line));
        by_line.abandon();
        lines(answer).for_each(|line| by_line.feed(line));
        let (entry, other) = (commit(&mut whole, now_s), commit(&mut by_line, now_s));
        assert_eq!(
            entry.as_ref().map(|it| (&it.clients, &it.jobs)),
            other.as_ref().map(|it| (&it.clients, &it.jobs))
        );
        last = entry.as_ref().map(|_| answer);
        if let Some(entry) = entry {
            assembler.add_exports(&"oss".into(), entry.clients, now_s);
            assembler.add_jobs(&"oss".into(), entry.jobs, now_s);
        }
    }
    show::load(input, &assembler.frame(now_s, Some(now())));

    let Some(answer) = last else { return };
    whole.feed(answer);
    if let Some(entry) = commit(&mut whole, now_s + 10.0) {
        let deltas = entry.clients.deltas.iter().chain(&entry.jobs.deltas);
        for cell in deltas.flat_map(|delta| &delta.cells) {
            // The untagged estimate may still owe something from the answer before.
            assert!(cell.is_idle() || cell.who == Who::Untagged, "{cell:?}");
        }
    }
});

fn commit(counters: &mut ServerCounters, now_s: f64) -> Option<ParsedResponse> {
    let window = Window {
        asked_s: now_s,
        began_s: now_s,
        ended_s: now_s + 0.1,
    };
    counters.commit(Scope::Anything, Some(window)).ok()
}
