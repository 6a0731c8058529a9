//! Gives a zone and a year to the dates that lack them.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lltop_lustre::klog::WallTime;

/// Covers a log that was written in another zone, or by a clock that is off.
const TOLERANCE: SignedDuration = SignedDuration::from_hours(48);

/// The dates of one log, read in its order.
#[derive(Debug)]
pub(super) struct Calendar {
    zone: TimeZone,
    /// No line is much later than this.
    latest: DateTime,
    previous: Option<(WallTime, DateTime, Timestamp)>,
}

impl Calendar {
    pub fn new(zone: TimeZone, written: Timestamp) -> Self {
        let latest = zone.to_datetime(written).saturating_add(TOLERANCE);
        Self {
            zone,
            latest,
            previous: None,
        }
    }

    pub fn extend_to(&mut self, written: Timestamp) {
        self.latest = self.zone.to_datetime(written).saturating_add(TOLERANCE);
    }

    pub fn resolve(&mut self, wall: WallTime) -> Option<Timestamp> {
        let clock = match (wall, self.previous) {
            (WallTime::Exact(time), _) => return Some(time),
            (_, Some((same, _, time))) if same == wall => return Some(time),
            (WallTime::Local(clock), _) => clock,
            (WallTime::Yearless { month, day, time }, previous) => {
                let on = |year| Some(Date::new(year, month, day).ok()?.to_datetime(time));
                let next_to_previous = previous.and_then(|(_, before, _)| {
                    on(before.year()).filter(|clock| clock.duration_since(before).abs() < TOLERANCE)
                });
                // Eight years back finds any 29 February.
                let years = (0..=8).map(|back| self.latest.year() - back);
                next_to_previous.or_else(|| years.filter_map(on).find(|at| *at <= self.latest))?
            }
        };
        let candidates = self.zone.to_ambiguous_timestamp(clock);
        let mut time = candidates.compatible().ok()?;
        // When daylight saving time ends, the order of the lines decides which hour is meant.
        if candidates.is_ambiguous()
            && let Some((_, _, before)) = self.previous
            && before.duration_since(time) > SignedDuration::from_mins(5)
        {
            time = candidates.later().ok()?;
        }
        self.previous = Some((wall, clock, time));
        Some(time)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::time;

    use super::*;

    fn resolve(written: &str, stamps: &[(i8, i8, i8, i8)]) -> Vec<String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let mut calendar = Calendar::new(berlin, written.parse().unwrap());
        let resolved = stamps.iter().map(|&(month, day, hour, minute)| {
            let time = time(hour, minute, 0, 0);
            calendar.resolve(WallTime::Yearless { month, day, time })
        });
        resolved.map(|time| time.unwrap().to_string()).collect()
    }

    #[test]
    fn a_log_runs_over_new_year_and_a_leap_day_finds_its_year() {
        assert_eq!(
            resolve(
                "2027-01-05T00:00Z",
                &[(12, 31, 23, 59), (1, 1, 1, 1), (2, 29, 1, 0)]
            ),
            [
                "2026-12-31T22:59:00Z",
                "2027-01-01T00:01:00Z",
                "2024-02-29T00:00:00Z"
            ]
        );
    }

    #[test]
    fn the_repeated_hour_keeps_its_order() {
        assert_eq!(
            resolve("2026-12-01T00:00Z", &[(10, 25, 2, 50), (10, 25, 2, 10)]),
            ["2026-10-25T00:50:00Z", "2026-10-25T01:10:00Z"]
        );
    }
}
