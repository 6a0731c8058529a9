//! What a recording shows of the same time in earlier weeks.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use lltop_analyze::load::Analyzer;
use lltop_model::frame::Frame;
use lltop_model::observation::ObservationKind;
use lltop_model::timeline::Timeline;
use lltop_model::when::Period;
use lltop_store::{Reading, Recording};

const WEEKS: i64 = 4;

/// The frames within this time of the same moment are used, and at most so many of each week.
const AROUND: SignedDuration = SignedDuration::from_mins(15);
const MAX_FRAMES: usize = 12;

/// Teaches `analyzer` the usual latencies at the time of the week of `now`. A week that was not
/// recorded is left out.
pub(super) fn learn(analyzer: &mut Analyzer, paths: &[PathBuf], now: Timestamp) {
    let zone = TimeZone::system();
    for weeks in 1..=WEEKS {
        let Ok(then) = now
            .to_zoned_datetime(zone.clone())
            .checked_sub(weeks.weeks())
        else {
            continue;
        };
        let reading = Reading {
            period: Period {
                from: then.timestamp().checked_sub(AROUND).ok(),
                to: then.timestamp().checked_add(AROUND).ok(),
            },
            follow: false,
            zone: zone.clone(),
        };
        let Ok(mut recording) = Recording::<Frame>::open(paths, reading, |_, _| {}) else {
            continue;
        };
        let step = recording.positions().len().div_ceil(MAX_FRAMES).max(1);
        for position in recording.positions().step_by(step) {
            let frame = recording.load(position).ok().filter(|frame| {
                let mut kinds = frame.results.findings.iter().map(|it| it.kind);
                !kinds.any(|kind| kind == ObservationKind::SlowTarget)
            });
            frame.inspect(|frame| analyzer.add_earlier_week(frame));
        }
    }
}
