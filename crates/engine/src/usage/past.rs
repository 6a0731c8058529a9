//! `lltop usage` on saved text or a recording: the last reading, and the growth since the first.

use std::path::PathBuf;

use lltop_collect::replay;
use lltop_collect::usage::{Collected, read_saved, read_saved_pool};
use lltop_model::frame::Frame;
use lltop_model::timeline::Timeline;
use lltop_model::usage::{Owner, Report};
use lltop_model::when::Period;

use super::error::UsageError;
use super::request::Request;
use crate::error::Error;
use crate::past::{Recorded, progress_bar};

/// `readings` are files or directories, oldest first.
pub fn of_saved_text(readings: &[PathBuf], request: &Request) -> Result<Report, Error> {
    let nothing = |gaps| UsageError::NoAccounting(request.owner, gaps);
    let (last, before) = readings.split_last().ok_or(nothing(Vec::new()))?;
    let (mut wanted, mut expected) = (request.wanted(None), Vec::new());
    if let Some(pool) = &request.pool {
        let members = read_saved_pool(last, &wanted)?;
        if members.is_empty() {
            return Err(UsageError::UnknownPool(pool.clone(), Vec::new()).into());
        }
        expected.extend(members.iter().cloned());
        wanted = request.wanted(Some(members));
    }
    let earlier = before
        .first()
        .map(|path| read_saved(path, &wanted))
        .transpose()?;
    let earlier = earlier.map(|it| it.reading);
    let mut now = read_saved(last, &wanted)?;
    if let Some(earlier) = &earlier {
        let (first, second) = (&earlier.targets, &now.reading.targets);
        if first.len() + second.len() > 0 && !first.keys().any(|it| second.contains_key(it)) {
            return Err(replay::Error::Unrelated(readings[0].clone(), last.clone()).into());
        }
        if earlier
            .time()
            .zip(now.reading.time())
            .is_some_and(|(first, last)| first > last)
        {
            let (earlier, later) = (readings[0].clone(), last.clone());
            return Err(replay::Error::OutOfOrder { earlier, later }.into());
        }
        expected.extend(earlier.targets.keys().cloned());
    }
    (now.reading.expected).extend(expected.into_iter().filter(|it| (wanted.keeps)(it)));
    Ok(request.report(now, earlier.as_ref())?)
}

/// Compares the first and the last sample of `period`.
pub fn of_recording(paths: &[PathBuf], period: Period, request: &Request) -> Result<Report, Error> {
    if request.pool.is_some() {
        return Err(UsageError::PoolOfRecording.into());
    }
    let mut recorded = Recorded::<Frame>::open(paths, period, false)?;
    let (positions, wanted) = (recorded.positions(), request.wanted(None));
    let progress = progress_bar(positions.len());
    let mut reading_at = |position| {
        progress.inc(1);
        let frame = recorded.load(position).ok()?;
        let reading = frame.usage.as_ref()?.of(request.owner)?;
        Some((
            position,
            reading.narrowed(&*wanted.keeps, request.ids.as_ref()),
        ))
    };
    let last = positions.clone().rev().find_map(&mut reading_at);
    let first =
        (last.as_ref()).and_then(|last| (positions.start..last.0).find_map(&mut reading_at));
    progress.finish_and_clear();
    let (position, now) = last.ok_or(UsageError::NotRecorded(request.owner))?;
    let mut report = request.report(Collected::of(now), first.map(|it| it.1).as_ref())?;
    // The recorder's names come first, since a uid may be someone else's on this machine.
    if request.owner == Owner::User
        && request.directory.is_some()
        && let Ok(frame) = recorded.load(position)
    {
        let name = |uid: u32| Some((uid, frame.names.users.get(&*uid.to_string())?.to_string()));
        (report.names).extend(report.rows.iter().filter_map(|row| name(row.id?)));
    }
    Ok(report)
}
