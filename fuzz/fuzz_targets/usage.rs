//! Two readings of the quota accounting. The fast way to read a table agrees with the slow one.

#![no_main]

use std::sync::Arc;

use lltop_collect::usage::{Wanted, read_saved};
use lltop_fuzz::show::{assert_harmless, assert_json_line, printed};
use lltop_fuzz::{lines, parts, pick, scratch_file};
use lltop_lustre::accounting::Table;
use lltop_model::usage::{Grouping, Order, Owner, Report};
use lltop_output::usage::{data, page};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_both_ways_agree(input);
    let wanted = Wanted {
        owner: Owner::User,
        keeps: Arc::new(|_| true),
        ids: None,
        ids_per_target: pick(input, &[1, 100]),
        pool: None,
    };
    let read = |text| read_saved(&scratch_file("oss1.txt", text), &wanted).ok();
    let mut readings = Vec::from_iter(parts(input).filter_map(read));
    let Some(now) = readings.pop() else { return };
    let groupings = [Grouping::Owner, Grouping::Target, Grouping::OwnerAndTarget];
    let earlier = readings.first().map(|it| &it.reading);
    let mut report = Report::new(&now.reading, earlier, pick(input, &groupings));
    (report.gaps, report.quotas) = (now.all_gaps(), now.quotas);
    report.rank(Order::Bytes, 20);
    assert_harmless(&printed(|out| page::write(out, &report, true)));
    assert_json_line(&printed(|out| data::write_json(out, &report)));
});

fn assert_both_ways_agree(text: &[u8]) {
    let (mut slow, mut fast) = (Table::default(), Table::default());
    lines(text).for_each(|line| slow.line(line));
    let mut rest = fast.take_aligned(text);
    while let Some(line) = lines(rest).next() {
        fast.line(line);
        rest = fast.take_aligned(&rest[line.len()..]);
    }
    // Only the filter on the server writes the compact form, which the slow way refuses.
    if let Ok(records) = slow.finish() {
        assert_eq!(fast.finish(), Ok(records));
    }
}
