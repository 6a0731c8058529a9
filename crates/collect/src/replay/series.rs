//! Readings in their order, whether of servers or of clients.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use lltop_lustre::stats::is_date;
use lltop_model::frame::Frame;
use lltop_model::notice;

use super::Error;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::Remedy;

const MAX_NOTES: usize = 8;

/// The baselines of one kind of host.
pub trait Hosts {
    /// Reads the reading at `place`, and gives what has changed since the one before.
    fn take(&mut self, place: &mut Place) -> Result<Frame, Error>;
}

/// The first reading is only a baseline, unless it is alone: then it gives lifetime totals.
/// An error ends the series.
pub struct Series<H> {
    hosts: H,
    place: Place,
}

/// The reading in hand, and what the earlier ones have shown.
pub struct Place {
    readings: Vec<PathBuf>,
    next: usize,
    /// Each host's clock at its last reading.
    clocks: BTreeMap<Arc<str>, Option<u64>>,
    /// For the next frame. Files are read side by side.
    notes: Mutex<BTreeSet<String>>,
}

impl<H: Hosts> Series<H> {
    pub(crate) fn of(hosts: H, readings: Vec<PathBuf>) -> Self {
        let place = Place {
            readings,
            next: 0,
            clocks: BTreeMap::new(),
            notes: Mutex::default(),
        };
        Self { hosts, place }
    }
}

impl<H: Hosts> Iterator for Series<H> {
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
                place.note(format!("{}: Damaged counter lines skipped; saved text must not be wrapped, cut or quoted", place.path().display()));
            }
            place.next = match frame {
                Ok(_) => place.next + 1,
                Err(_) => place.readings.len(),
            };
            if !is_baseline || frame.is_err() {
                let notes = place
                    .notes
                    .get_mut()
                    .unwrap_or_else(PoisonError::into_inner);
                return Some(frame.map(|mut frame| {
                    frame.notes.extend(std::mem::take(notes));
                    frame
                }));
            }
        }
        None
    }
}

impl Place {
    pub(crate) fn path(&self) -> &Path {
        &self.readings[self.next]
    }

    pub(crate) fn note(&self, note: String) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if notes.len() < MAX_NOTES {
            notes.insert(note);
        }
    }

    /// From 1.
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

    /// Every known host, with why it is silent unless this reading has its response.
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
        // Backwards, every counter would look reset and its lifetime total would pass for a rate.
        if !self.is_first() && went_back.contains(&true) && !went_back.contains(&false) {
            return Err(Error::OutOfOrder {
                earlier: self.readings[self.next - 1].clone(),
                later: self.path().to_owned(),
            });
        }
        Ok(date_ns.and_then(|date_ns| Timestamp::from_nanosecond(date_ns.into()).ok()))
    }
}
