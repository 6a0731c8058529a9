//! Parses the times given to `--from` and `--to`. Ambiguous times are rejected.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

const FORMS: &str = "write it as 03:00, \"yesterday 14:00\", -2h, \"2026-12-24 03:00\", \
                     2026-12-24T03:00:00Z or epoch seconds";

/// Why a time or period was rejected.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text matches no supported format, or is out of range.
    #[error("`{0}` is not a time; {FORMS}")]
    Unreadable(String),
    /// The date does not start with a four-digit year, so the order of day and month is ambiguous.
    #[error("`{0}` could have the day or the month first; write the date as YYYY-MM-DD")]
    DateOrder(String),
    /// The text is a number, but not a plausible time in epoch seconds.
    #[error("`{0}` is not a date in epoch seconds (9 or 10 digits); {FORMS}")]
    BareNumber(String),
    /// The text is a duration such as `2h`, and not a time such as `-2h`.
    #[error("`{0}` is a length of time; write -{0} for that long ago")]
    Length(String),
    /// The local time occurred twice because the clocks went back. The strings are its two UTC
    /// offsets.
    #[error("{0} occurred twice, because the clocks went back; write {0}{1} or {0}{2}")]
    Repeated(DateTime, String, String),
    /// The local time did not occur because the clocks went forward.
    #[error(
        "{0} did not occur, because the clocks went forward; name a time before or after the change"
    )]
    Skipped(DateTime),
    /// The start is after the end. The strings are both times, formatted.
    #[error("--from ({0}) is after --to ({1})")]
    Backwards(String, String),
}

/// A period of time that includes both its ends. `None` leaves an end open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    /// The first moment that is included.
    pub from: Option<Timestamp>,
    /// The last moment that is included.
    pub to: Option<Timestamp>,
}

impl Period {
    /// Parses `--from` and `--to`. A date as `to` includes that whole day, and a time of day as
    /// `to` means its first occurrence from `from` onward.
    pub fn parse(
        from: Option<&str>,
        to: Option<&str>,
        now: Timestamp,
        zone: &TimeZone,
    ) -> Result<Self, Error> {
        let from = from.map(|text| parse(text, now, zone)).transpose()?;
        let to = to
            .map(|text| match (read(text, now, zone)?, from) {
                (Typed::Day(date), _) => date
                    .tomorrow()
                    .and_then(|next| zone.to_timestamp(next.to_datetime(Time::MIN)))
                    .and_then(|next| next.checked_sub(Span::new().nanoseconds(1)))
                    .map_err(|_| Error::Unreadable(text.to_owned())),
                (Typed::TimeOfDay(time), Some(from)) => {
                    let start = zone.to_datetime(from);
                    let date = match start.date().tomorrow() {
                        Ok(next) if time < start.time() => next,
                        _ => start.date(),
                    };
                    local(date.to_datetime(time), zone)
                }
                _ => parse(text, now, zone),
            })
            .transpose()?;
        match (from, to) {
            (Some(from), Some(to)) if from > to => {
                Err(Error::Backwards(show(from, zone), show(to, zone)))
            }
            _ => Ok(Self { from, to }),
        }
    }

    /// Whether `time` is within the period or at either end.
    pub fn contains(&self, time: Timestamp) -> bool {
        self.from.is_none_or(|from| from <= time) && self.to.is_none_or(|to| time <= to)
    }

    /// Whether either end was given.
    pub fn is_limited(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }
}

/// Parses one moment. A date means the start of that day, and a time of day alone means its latest
/// occurrence up to `now`.
pub fn parse(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Timestamp, Error> {
    match read(text, now, zone)? {
        Typed::Moment(moment) => Ok(moment),
        Typed::Day(date) => zone
            .to_timestamp(date.to_datetime(Time::MIN))
            .map_err(|_| Error::Unreadable(text.to_owned())),
        Typed::TimeOfDay(time) => {
            let now = zone.to_datetime(now);
            let date = match now.date().yesterday() {
                Ok(before) if time > now.time() => before,
                _ => now.date(),
            };
            local(date.to_datetime(time), zone)
        }
    }
}

/// `2026-12-24 03:00:00 CET`: a moment with the zone that it is shown in.
pub fn show(time: Timestamp, zone: &TimeZone) -> String {
    let clock = zone.to_datetime(time).strftime("%Y-%m-%d %H:%M:%S");
    format!("{clock} {}", zone.to_offset_info(time).abbreviation())
}

enum Typed {
    Moment(Timestamp),
    Day(Date),
    TimeOfDay(Time),
}

fn read(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Typed, Error> {
    let unreadable = || Error::Unreadable(text.to_owned());
    let typed = text.trim().to_ascii_lowercase();
    if typed == "now" {
        return Ok(Typed::Moment(now));
    }
    if let Some(length) = typed.strip_prefix('-').or(typed.strip_suffix(" ago")) {
        let length = length.trim().parse::<Span>().ok();
        let then = length
            .filter(|length| !length.is_negative())
            .and_then(|length| now.to_zoned_datetime(zone.clone()).checked_sub(length).ok());
        return Ok(Typed::Moment(then.ok_or_else(unreadable)?.timestamp()));
    }
    if let Some(moment) = epoch(typed.strip_prefix('@').unwrap_or(&typed)) {
        return moment
            .map(Typed::Moment)
            .ok_or_else(|| Error::BareNumber(text.to_owned()));
    }
    if let Ok(moment) = text.trim().parse() {
        return Ok(Typed::Moment(moment));
    }
    if let Some(time) = time_of_day(&typed) {
        return Ok(Typed::TimeOfDay(time));
    }
    if typed.parse::<Span>().is_ok() {
        return Err(Error::Length(text.trim().to_owned()));
    }

    let (typed, zone) = match typed.strip_suffix(" utc") {
        Some(rest) => (rest, &TimeZone::UTC),
        None => (typed.as_str(), zone),
    };
    let starts_with_digit = typed.starts_with(|c: char| c.is_ascii_digit());
    let (day, clock) = typed
        .split_once(|c| c == ' ' || (c == 't' && starts_with_digit))
        .map_or((typed, None), |(day, clock)| (day, Some(clock)));
    let today = zone.to_datetime(now).date();
    let date = match day {
        "today" => today,
        "yesterday" => today.yesterday().map_err(|_| unreadable())?,
        _ => match day.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
            [year, month, day] if year.len() == 4 => {
                Date::strptime("%Y-%m-%d", format!("{year}-{month}-{day}"))
                    .map_err(|_| unreadable())?
            }
            [_, _, _] if starts_with_digit => return Err(Error::DateOrder(text.to_owned())),
            _ => return Err(unreadable()),
        },
    };
    match clock {
        None => Ok(Typed::Day(date)),
        Some(clock) => {
            let time = time_of_day(clock.trim()).ok_or_else(unreadable)?;
            local(date.to_datetime(time), zone).map(Typed::Moment)
        }
    }
}

/// Parses epoch seconds. `None` if the text is not a number; `Some(None)` if it is not a plausible
/// date.
fn epoch(text: &str) -> Option<Option<Timestamp>> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    (digits(whole) && digits(fraction)).then(|| {
        let since_1970 = format!("{text}s").parse().ok()?;
        Timestamp::from_duration(since_1970)
            .ok()
            .filter(|_| matches!(whole.len(), 9 | 10))
    })
}

fn time_of_day(text: &str) -> Option<Time> {
    ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I %p"]
        .iter()
        .find_map(|format| Time::strptime(format, text).ok())
}

fn local(clock: DateTime, zone: &TimeZone) -> Result<Timestamp, Error> {
    let candidates = zone.to_ambiguous_timestamp(clock);
    match candidates.offset() {
        AmbiguousOffset::Gap { .. } => Err(Error::Skipped(clock)),
        AmbiguousOffset::Fold { before, after } => Err(Error::Repeated(
            clock,
            before.to_string(),
            after.to_string(),
        )),
        AmbiguousOffset::Unambiguous { .. } => candidates
            .compatible()
            .map_err(|_| Error::Unreadable(clock.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn berlin() -> TimeZone {
        TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap()
    }

    /// 10:30 in Berlin.
    fn now() -> Timestamp {
        "2026-12-25T09:30:00Z".parse().unwrap()
    }

    fn period(from: &str, to: &str) -> Result<[String; 2], Error> {
        let period = Period::parse(Some(from), Some(to), now(), &berlin())?;
        Ok([period.from, period.to].map(|end| show(end.unwrap(), &berlin())))
    }

    #[test]
    fn reads_what_people_type() {
        for (typed, expected) in [
            ("03:00", "2026-12-25T02:00:00Z"),
            ("3:00:05", "2026-12-25T02:00:05Z"),
            ("23:00", "2026-12-24T22:00:00Z"),
            ("3pm", "2026-12-24T14:00:00Z"),
            ("Yesterday 14:00", "2026-12-24T13:00:00Z"),
            ("today", "2026-12-24T23:00:00Z"),
            ("today 9:15", "2026-12-25T08:15:00Z"),
            ("now", "2026-12-25T09:30:00Z"),
            ("-2h", "2026-12-25T07:30:00Z"),
            ("-1h30m", "2026-12-25T08:00:00Z"),
            ("2h ago", "2026-12-25T07:30:00Z"),
            ("1 week ago", "2026-12-18T09:30:00Z"),
            ("2026-12-24 03:00", "2026-12-24T02:00:00Z"),
            ("2026-07-01T03:00:00", "2026-07-01T01:00:00Z"),
            ("2026/12/24 03:00 UTC", "2026-12-24T03:00:00Z"),
            ("2026-12-24", "2026-12-23T23:00:00Z"),
            ("2026-12-24T03:00:00-05:00", "2026-12-24T08:00:00Z"),
            ("2026-10-25T02:30:00+02", "2026-10-25T00:30:00Z"),
            ("1798175133", "2026-12-25T05:05:33Z"),
            ("@1798175133.5", "2026-12-25T05:05:33.5Z"),
        ] {
            let read = parse(typed, now(), &berlin()).map(|time| time.to_string());
            assert_eq!(read.as_deref(), Ok(expected), "{typed}");
        }
    }

    #[test]
    fn refuses_with_the_cause() {
        for (typed, cause) in [
            ("01/02/2026", "day or the month first"),
            ("24.12.2026 03:00", "day or the month first"),
            ("0300", "epoch seconds (9 or 10"),
            ("20261224", "epoch seconds (9 or 10"),
            ("1798175133000", "epoch seconds (9 or 10"),
            ("2h", "write -2h"),
            ("2026-10-25 02:30", "occurred twice"),
            ("2026-03-29 02:30", "did not occur"),
            ("2026-02-30", "not a time"),
            ("25:00", "not a time"),
            ("-99999999y", "not a time"),
            ("--2h", "not a time"),
            ("", "not a time"),
        ] {
            let error = parse(typed, now(), &berlin()).unwrap_err().to_string();
            assert!(error.contains(cause), "{typed}: {error}");
        }
    }

    #[test]
    fn the_end_follows_the_start() {
        assert_eq!(
            period("yesterday 03:00", "04:00").unwrap(),
            ["2026-12-24 03:00:00 CET", "2026-12-24 04:00:00 CET"]
        );
        assert_eq!(
            period("23:00", "01:00").unwrap(),
            ["2026-12-24 23:00:00 CET", "2026-12-25 01:00:00 CET"]
        );
        assert_eq!(
            period("yesterday", "yesterday").unwrap(),
            ["2026-12-24 00:00:00 CET", "2026-12-24 23:59:59 CET"]
        );
        assert!(matches!(period("-1h", "-2h"), Err(Error::Backwards(..))));
    }
}
