//! The doctor's readers and checks. Each part of the input is a line that picks commands by a piece
//! of their text, then what those print in place of the simulator's answer.

#![no_main]

use lltop_fuzz::show::{assert_harmless, assert_json_line, printed};
use lltop_fuzz::{checkup, lines, parts};
use lltop_output::checkup::{nagios, prometheus, table, write_csv, write_json};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = input.to_vec();
    let checkup = checkup::run(move |script, stdout| {
        for part in parts(&input) {
            let piece = lines(part).next().unwrap_or_default();
            if script.contains(&*String::from_utf8_lossy(piece.trim_ascii())) {
                *stdout = part[piece.len()..].to_vec();
            }
        }
    });
    assert_harmless(&printed(|out| table::write(out, &checkup, true)));
    assert_harmless(&printed(|out| nagios::write(out, &checkup)));
    assert_harmless(&printed(|out| prometheus::write(out, &checkup)));
    assert_harmless(&printed(|out| write_csv(out, &checkup, true)));
    assert_json_line(&printed(|out| write_json(out, &checkup)));
});
