//! Gives each observation the time at which it began.

use jiff::{SignedDuration, Timestamp};
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{Detail, Observation, ObservationKind, Severity};

/// An observation that comes back within this time, or within two frames, is the same incident.
const MAX_LAPSE: SignedDuration = SignedDuration::from_secs(30);

/// The observations of the last few frames.
#[derive(Default)]
pub(super) struct Incidents {
    open: Vec<Incident>,
    /// How many frames had rates.
    frames: u64,
}

struct Incident {
    kind: ObservationKind,
    is_remark: bool,
    places: Vec<Entity>,
    since: Option<Timestamp>,
    /// It was there in the first frame, so it may be much older than `since`.
    was_under_way: bool,
    last_seen: (Option<Timestamp>, u64),
}

impl Incidents {
    /// Sets the period of each observation. A start that a rule has given is kept.
    pub fn date(&mut self, observations: &mut [Observation], frame: &Frame, is_new: bool) {
        self.frames += u64::from(is_new);
        let now = (frame.time, self.frames);
        self.open.retain(|incident| {
            let (time, number) = incident.last_seen;
            let lapse = now.0.zip(time).map(|(now, then)| now.duration_since(then));
            now.1 - number <= 2 || lapse.is_some_and(|lapse| lapse <= MAX_LAPSE)
        });
        for observation in observations {
            let is_remark = observation.severity == Severity::Info;
            let position = self.open.iter().position(|it| {
                (it.kind, it.is_remark) == (observation.kind, is_remark)
                    && it.places.iter().any(|it| observation.places.contains(it))
            });
            let known = position.map(|position| self.open.swap_remove(position));
            let is_marked = observation.details.contains(&Detail::AlreadyUnderWay);
            let (since, was_under_way) = match (known, observation.period.from) {
                (Some(known), _) => (known.since, known.was_under_way),
                (None, Some(time)) => (Some(time), false),
                (None, None) => (
                    frame.timing().start().or(frame.time),
                    self.frames == 1 || is_marked,
                ),
            };
            (observation.period.from, observation.period.to) = (since, frame.time);
            (observation.details)
                .extend((was_under_way && !is_marked).then_some(Detail::AlreadyUnderWay));
            self.open.push(Incident {
                kind: observation.kind,
                is_remark,
                places: observation.places.clone(),
                since,
                was_under_way,
                last_seen: now,
            });
        }
    }
}
