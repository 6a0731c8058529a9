//! Goes through the saved readings of servers or clients, in their order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use lltop_lustre::stats::is_date;
use lltop_model::frame::Frame;
use lltop_model::notice;
use lltop_model::observation::{CollectionEvidence, Observation};

use super::error::Error;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::Remedy;

const MAX_NOTICES: usize = 8;

/// The baselines of one kind of host.
pub trait Hosts {
    /// Reads the reading at `place`, and gives what has changed since the one before.
    fn take(&mut self, place: &mut ReadingPosition) -> Result<Frame, Error>;
}

/// The first reading is only a baseline, unless it is alone: then it gives lifetime totals.
/// An error ends the series.
pub struct ReadingSequence<H> {
    hosts: H,
    place: ReadingPosition,
}

/// The current reading, and what the earlier ones have shown.
pub struct ReadingPosition {
    readings: Vec<PathBuf>,
    next: usize,
    /// Each host's clock at its last reading.
    clocks: BTreeMap<Arc<str>, Option<u64>>,
    /// For the next frame. Files are read in parallel.
    notices: Mutex<BTreeSet<CollectionEvidence>>,
}

impl<H: Hosts> ReadingSequence<H> {
    pub(crate) fn of(hosts: H, readings: Vec<PathBuf>) -> Self {
        let place = ReadingPosition {
            readings,
            next: 0,
            clocks: BTreeMap::new(),
            notices: Mutex::default(),
        };
        Self { hosts, place }
    }
}

impl<H: Hosts> Iterator for ReadingSequence<H> {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let place = &mut self.place;
        while place.next < place.readings.len() {
            let is_baseline = place.is_first() && !place.is_alone();
            let frame = self.hosts.take(place);
            if is_baseline
                && frame
                    .as_ref()
                    .ok()
                    .and_then(notice::skipped_lines)
                    .is_some()
            {
                let path = place.path().display().to_string();
                place.note(CollectionEvidence::BaselineDamaged { path });
            }
            place.next = match frame {
                Ok(_) => place.next + 1,
                Err(_) => place.readings.len(),
            };
            if !is_baseline || frame.is_err() {
                let notices = place
                    .notices
                    .get_mut()
                    .unwrap_or_else(PoisonError::into_inner);
                return Some(frame.map(|mut frame| {
                    let notices = std::mem::take(notices).into_iter();
                    frame.notices.extend(notices.map(Observation::collection));
                    frame
                }));
            }
        }
        None
    }
}

impl ReadingPosition {
    pub(crate) fn path(&self) -> &Path {
        &self.readings[self.next]
    }

    pub(crate) fn note(&self, notice: CollectionEvidence) {
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        if notices.len() < MAX_NOTICES {
            notices.insert(notice);
        }
    }

    /// The current reading's number, from 1.
    pub(crate) fn number(&self) -> usize {
        self.next + 1
    }

    pub(crate) fn is_first(&self) -> bool {
        self.next == 0
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.readings.len() == 1
    }

    pub(crate) fn knows(&self, host: &str) -> bool {
        self.clocks.contains_key(host)
    }

    /// Every known host, with the error that applies if this reading lacks it.
    pub(crate) fn absences(&self) -> impl Iterator<Item = (Arc<str>, HostError)> {
        let hosts = self.clocks.keys().cloned();
        hosts.map(|host| {
            (
                host,
                HostError::new(ErrorCause::NotInReading, Remedy::SaveAllHosts),
            )
        })
    }

    /// Takes the clocks of the hosts that responded, and gives the reading's date.
    pub(crate) fn note_clocks<'a>(
        &mut self,
        clocks: impl Iterator<Item = (&'a Arc<str>, Option<u64>)>,
    ) -> Result<Option<Timestamp>, Error> {
        let (mut date_ns, mut went_back) = (None, Vec::new());
        for (host, clock_ns) in clocks {
            let now_ns = clock_ns.filter(|&clock_ns| is_date(clock_ns));
            let before_ns = self.clocks.insert(host.clone(), now_ns).flatten();
            went_back.extend(now_ns.zip(before_ns).map(|(now, before)| now < before));
            date_ns = date_ns.max(now_ns);
        }
        // Backwards, every counter would look reset and its lifetime total would be taken for a rate.
        if !self.is_first() && went_back.contains(&true) && !went_back.contains(&false) {
            return Err(Error::OutOfOrder {
                earlier: self.readings[self.next - 1].clone(),
                later: self.path().to_owned(),
            });
        }
        Ok(date_ns.and_then(|date_ns| Timestamp::from_nanosecond(date_ns.into()).ok()))
    }
}
