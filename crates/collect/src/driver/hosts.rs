//! Whether each host is ok, late or missing, and what is wrong with its sources.
//!
//! A host is *ok* in the frame after a response. It is *late* while the values of that response
//! are still shown as stale, and *missing* after that, or if it has no rates to show.

use std::sync::Arc;

use indexmap::IndexMap;
use lltop_model::source_status::{SourceCondition, SourceStatus};
use lltop_model::status::{HostStatus, State};

use super::error::HostError;
use super::source::SourceSpec;

/// The time until which stale values are used in place of new ones, in monotonic seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Expiry(Option<f64>);

impl Expiry {
    pub fn is_after(self, now_s: f64) -> bool {
        self.0.is_some_and(|until_s| now_s <= until_s)
    }
}

/// What a host's last response gives to a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostData {
    /// There are values to show.
    Values,
    /// It is a first response, so there are no rates yet.
    BaselineOnly,
    /// The host has nothing to count, like a server without targets.
    Nothing,
}

/// The timing of a response, in seconds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ResponseTiming {
    /// The longest time that its rates cover.
    pub span_s: f64,
    /// How long it took. `None` for saved text.
    pub fetch_s: Option<f64>,
    /// The time until the host is read again, if it is throttled, and otherwise 0.
    pub period_s: f64,
}

/// All conditions of one source. It replaces the source's previous report.
#[derive(Debug, Clone)]
pub(crate) struct SourceReport {
    pub name: &'static str,
    pub subject: &'static str,
    pub conditions: Vec<SourceCondition>,
}

impl SourceReport {
    pub fn new(spec: SourceSpec, conditions: Vec<SourceCondition>) -> Self {
        Self {
            name: spec.name,
            subject: spec.subject,
            conditions,
        }
    }
}

/// The state of one host between its responses.
#[derive(Debug)]
pub(crate) struct HostHealth {
    /// No frame has shown its last response yet.
    is_fresh: bool,
    /// `None` until it has responded.
    expiry: Option<Expiry>,
    timing: ResponseTiming,
    /// Why its last read failed.
    error: Option<HostError>,
    /// How long a request had been outstanding when a frame was due.
    waited_s: Option<f64>,
    /// The source that its counters are waiting for.
    pub blocked_by: Option<&'static str>,
    conditions: Vec<StandingCondition>,
}

#[derive(Debug)]
struct StandingCondition {
    source: &'static str,
    subject: &'static str,
    condition: SourceCondition,
    /// When a frame first had it.
    first_shown_s: Option<f64>,
}

impl HostHealth {
    fn new() -> Self {
        Self {
            is_fresh: false,
            expiry: None,
            timing: ResponseTiming::default(),
            error: None,
            waited_s: None,
            blocked_by: None,
            conditions: Vec::new(),
        }
    }

    pub fn error(&self) -> Option<&HostError> {
        self.error.as_ref()
    }

    pub fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    /// Whether its last read succeeded.
    pub fn is_responding(&self) -> bool {
        self.expiry.is_some() && self.error.is_none()
    }

    /// Whether its last response may still be shown.
    pub fn is_current(&self, now_s: f64) -> bool {
        self.is_fresh || self.expiry.is_some_and(|it| it.is_after(now_s))
    }

    pub fn period_s(&self) -> f64 {
        self.timing.period_s
    }

    pub fn failed(&mut self, error: HostError) {
        self.error = Some(error);
        // The host's own error explains these.
        (self.conditions).retain(|it| !it.condition.is_about_last_read());
    }

    /// A request has been outstanding for so long.
    pub fn waiting(&mut self, waited_s: f64) {
        if !self.is_fresh && self.error.is_none() {
            self.waited_s = Some(waited_s);
        }
    }

    pub fn has_condition(&self, source: &str) -> bool {
        self.conditions.iter().any(|it| it.source == source)
    }

    pub fn set_conditions(&mut self, report: SourceReport) {
        let is_listed = |it: &StandingCondition| report.conditions.contains(&it.condition);
        (self.conditions).retain(|it| it.source != report.name || is_listed(it));
        for condition in report.conditions {
            let mut known = self.conditions.iter();
            if !known.any(|it| it.source == report.name && it.condition == condition) {
                self.conditions.push(StandingCondition {
                    source: report.name,
                    subject: report.subject,
                    condition,
                    first_shown_s: None,
                });
            }
        }
    }

    pub fn state(&self, data: HostData, now_s: f64) -> State {
        match (self.is_fresh, data) {
            (true, HostData::Values | HostData::Nothing) => State::Ok,
            (false, HostData::Values) if self.is_current(now_s) => State::Late,
            _ => State::Missing,
        }
    }

    /// The host as a frame lists it: its state, the reason for that state, and its fetch time.
    pub fn status(&self, name: &Arc<str>, data: HostData, now_s: f64) -> HostStatus {
        let state = self.state(data, now_s);
        let times = self.timing.fetch_s.into_iter().chain(self.waited_s);
        HostStatus {
            fetch_s: (times.reduce(f64::max)).filter(|_| self.is_fresh || self.error.is_none()),
            error: (state != State::Ok).then(|| self.reason()),
            is_down: state != State::Ok && self.error.as_ref().is_some_and(HostError::is_outage),
            ..HostStatus::new(name.clone(), state)
        }
    }

    fn reason(&self) -> String {
        let period_s = self.timing.period_s;
        let reason = match (&self.error, self.waited_s) {
            (Some(error), _) => return error.to_string(),
            _ if self.is_fresh => "its first response is only a baseline".to_owned(),
            (None, Some(waited_s)) => format!("no response for {waited_s:.1}s"),
            _ if period_s > 0.0 => {
                format!("polled only every {period_s:.0}s, to limit the load on it")
            }
            _ => "no response yet".to_owned(),
        };
        match self.blocked_by {
            Some(source) => format!("{reason}, while it reads {source}"),
            None => reason,
        }
    }
}

/// Every host of a run, in the order in which they were named.
#[derive(Debug)]
pub(crate) struct HostTable {
    /// `None` for saved text, where no value is shown as stale.
    pub interval_s: Option<f64>,
    hosts: IndexMap<Arc<str>, HostHealth>,
}

impl HostTable {
    pub fn new(interval_s: Option<f64>) -> Self {
        Self {
            interval_s,
            hosts: IndexMap::new(),
        }
    }

    /// The host's state. A host that is not listed yet is added.
    pub fn entry(&mut self, name: &Arc<str>) -> &mut HostHealth {
        (self.hosts.entry(name.clone())).or_insert_with(HostHealth::new)
    }

    pub fn get(&self, name: &str) -> Option<&HostHealth> {
        self.hosts.get(name)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &HostHealth)> {
        self.hosts.iter()
    }

    /// Values stay for three intervals or twice their span, whichever is longer.
    pub fn expiry(&self, timing: ResponseTiming, now_s: f64) -> Expiry {
        let span_s = timing.span_s.max(timing.period_s);
        Expiry((self.interval_s).map(|interval_s| now_s + (3.0 * interval_s).max(2.0 * span_s)))
    }

    pub fn responded(&mut self, name: &Arc<str>, timing: ResponseTiming, now_s: f64) {
        let expiry = self.expiry(timing, now_s);
        let host = self.entry(name);
        (host.is_fresh, host.expiry, host.timing) = (true, Some(expiry), timing);
        (host.error, host.waited_s) = (None, None);
    }

    /// Call it after making a frame, so that each response is fresh in exactly one.
    pub fn end_frame(&mut self) {
        for host in self.hosts.values_mut() {
            host.is_fresh = false;
        }
    }

    /// The conditions of all sources, for one frame. A condition that is reported only once is a
    /// notice in its first frame and for `notice_s` after it.
    pub fn source_statuses(&mut self, now_s: f64, notice_s: f64) -> Vec<SourceStatus> {
        let mut statuses = Vec::new();
        for (host, health) in &mut self.hosts {
            for active in &mut health.conditions {
                let is_new = (active.first_shown_s).is_none_or(|at_s| now_s - at_s < notice_s);
                active.first_shown_s.get_or_insert(now_s);
                statuses.push(SourceStatus {
                    host: host.clone(),
                    source: active.source.into(),
                    subject: active.subject.into(),
                    condition: active.condition.clone(),
                    is_new,
                });
            }
        }
        statuses
    }
}
