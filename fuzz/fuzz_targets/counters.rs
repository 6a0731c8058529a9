//! `stats` and `job_stats`: the short cut for padded lines agrees with the general reader.

#![no_main]

use lltop_fuzz::lines;
use lltop_lustre::jobstats;
use lltop_lustre::stats::{Record, Scanner};

type Scan = for<'a> fn(&mut Scanner, &'a [u8], &mut Record) -> &'a [u8];

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // No line that is indented so far is taken for a padded one.
    let indented = Vec::from_iter(lines(input).map(|line| [&[b' '; 32], line].concat())).concat();
    for scan in [Scanner::scan as Scan, Scanner::scan_job] {
        assert_eq!(records(scan, input), records(scan, &indented));
    }
    lines(input).for_each(|line| drop(jobstats::job_id(line)));
});

/// Reads the text twice, since the short cut takes only names that it has met.
fn records(scan: Scan, text: &[u8]) -> Vec<Record> {
    let (mut scanner, mut records) = (Scanner::default(), Vec::new());
    for mut rest in [text, text] {
        while !rest.is_empty() {
            let mut record = Record::default();
            rest = scan(&mut scanner, rest, &mut record);
            rest = &rest[lines(rest).next().map_or(0, <[u8]>::len)..];
            records.push(record);
        }
    }
    records
}
