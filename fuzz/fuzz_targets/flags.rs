//! Command lines, values of flags, the configuration and job ids. A split id is made of its own
//! pieces, and text that was made printable holds no control character and fits its cells.

#![no_main]

use std::cell::RefCell;
use std::path::Path;

use clap::{Command, CommandFactory, FromArgMatches};
use jiff::tz::TimeZone;
use lltop::{Cli, Config};
use lltop_collect::lookup::Scheduler;
use lltop_fuzz::{now, pick};
use lltop_model::jobid::{self, Format};
use lltop_model::node::{Column, NodeFilter, Subsystem};
use lltop_model::query::{Filter, Key};
use lltop_model::text::{natural_order, printable, shorten, width};
use lltop_model::units;
use lltop_model::when::{self, Period};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match String::from_utf8_lossy(input) {
        text if text.starts_with("lltop ") => command_line(&text),
        text => configuration(&text),
    }

    let text = jobid::to_text(input);
    let (first, second) = text.split_once('\n').unwrap_or((&text, ""));

    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    if let Ok(period) = Period::parse(Some(first), Some(second), now(), &zone) {
        assert!(period.from <= period.to);
    }
    if let Ok(time) = when::parse(first, now(), &zone) {
        when::show(time, &zone);
    }
    if let Ok(length) = units::parse_duration(first) {
        assert!(!length.is_zero());
        units::duration(length.as_secs_f64());
    }
    let _ = (first.parse::<Key>(), first.parse::<Filter>());
    let _ = (first.parse::<Subsystem>(), first.parse::<NodeFilter>());
    let _ = first.parse::<Scheduler>();
    lltop_store::topic_in_name(Path::new(first));
    lltop_model::mount::pod(first);
    let _ = Column::choose(first, &Vec::from_iter(Subsystem::Cpu.columns()));

    let parts = jobid::split(second, &Vec::from_iter(first.parse::<Format>()));
    let fields = [parts.job, parts.uid, parts.program, parts.host];
    assert!(fields.iter().flatten().all(|field| second.contains(field)));
    assert!(parts.uid.is_none_or(|uid| uid.parse::<u32>().is_ok()));

    let (shown, cells) = (printable(&text), pick(input, &[0, 1, 2, 5, 20]));
    assert!(!shown.chars().any(char::is_control));
    assert!(width(&shorten(&shown, cells)) <= cells);
    assert_eq!(natural_order(first, second).is_eq(), first == second);
});

/// Nothing is run, and no file that it names is opened.
fn command_line(text: &str) {
    thread_local! {
        static COMMAND: RefCell<Command> = RefCell::new(Cli::command());
    }
    let matches = COMMAND.with_borrow_mut(|it| it.try_get_matches_from_mut(text.split(' ')));
    let _ = matches.and_then(|matches| Cli::from_arg_matches(&matches));
}

fn configuration(text: &str) {
    if let Ok(config) = Config::parse(text, Path::new("config.toml")) {
        assert!(config.user.is_none_or(|user| !user.0.starts_with('-')));
        let _ = config.doctor.map(|thresholds| thresholds.validate());
    }
}
