//! The kernel logs that were saved beside a server's counters.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lltop_lustre::klog::{self, WallTime};
use lltop_model::log_event::{LogEvent, LogEvents};
use lltop_transport::saved;

use crate::log_event::event;

/// A file is taken for a kernel log if its name starts with one of these.
const LOG_NAMES: [&str; 5] = ["dmesg", "kmsg", "kern", "messages", "journal"];
const MAX_LOG_BYTES: usize = 64 << 20;

/// A log is saved a little before or after the counters.
const SAVING_TIME: SignedDuration = SignedDuration::from_secs(60);

fn named<'a>(files: &'a [PathBuf], names: &'a [&str]) -> impl Iterator<Item = &'a Path> {
    let has_name = |file: &&Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        names.iter().any(|start| name.starts_with(start))
    };
    files.iter().map(PathBuf::as_path).filter(has_name)
}

/// The events of the last few minutes before `now` that came after `seen`. They are from the first
/// of a server's files that has any, because the others may hold the same log in another form.
pub(super) fn recent_events(
    server: &Arc<str>,
    files: &[PathBuf],
    now: Timestamp,
    seen: Option<Timestamp>,
) -> Vec<LogEvent> {
    let uptime_s = named(files, &["uptime"]).find_map(|file| {
        let text = saved::read_text(file, 1 << 10).ok()?;
        text.split_whitespace().next()?.parse::<f64>().ok()
    });
    let zone = TimeZone::system();
    let recent = |message: klog::Event| {
        let time = match message.stamp.wall {
            Some(WallTime::Exact(time)) => time,
            Some(WallTime::Local(time)) => zone.to_timestamp(time).ok()?,
            _ => {
                let age_s = uptime_s? - message.stamp.uptime_us? as f64 / 1e6;
                (now.checked_sub(SignedDuration::try_from_secs_f64(age_s).ok()?)).ok()?
            }
        };
        let is_recent = (-SAVING_TIME..LogEvents::RECENT).contains(&now.duration_since(time));
        event(message, server, time).filter(|_| is_recent && seen.is_none_or(|seen| time > seen))
    };
    let events = |file: &Path| {
        let text = saved::read_text(file, MAX_LOG_BYTES).ok()?;
        let messages = klog::events(text.as_bytes()).into_iter();
        Some(Vec::from_iter(messages.filter_map(recent))).filter(|it| !it.is_empty())
    };
    (named(files, &LOG_NAMES).find_map(events)).unwrap_or_default()
}
