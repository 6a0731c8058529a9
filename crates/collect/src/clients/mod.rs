//! Load as the clients count it, for sites where nobody can log in to a server.

mod baselines;
mod book;
mod identity;
mod meaning;
mod paths;
pub mod plan;
mod reading;
mod replay;
mod roster;
mod sampler;
#[cfg(test)]
mod tests;
mod trouble;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use self::identity::Sightings;
pub use self::replay::Replay;
use self::roster::Roster;
use self::sampler::Sampler;
use crate::attendance::Attendance;
use crate::live::{Options, Trouble, Update};
use crate::nid_map::NidMap;
use crate::pace::{Pace, Step};

/// A client as it is shown, and the host that reaches it.
#[derive(Debug, Clone)]
pub struct Node {
    pub name: String,
    pub host: String,
}

impl From<String> for Node {
    fn from(host: String) -> Self {
        Self {
            name: host.clone(),
            host,
        }
    }
}

/// Live frames: a sampler for each client, on one tick.
pub struct Collector {
    pace: Pace<Sampler>,
    roster: Roster,
    asked: usize,
    attendance: Attendance,
}

impl Collector {
    /// `nid_map` names the servers.
    pub fn new(nodes: &[Node], nid_map: NidMap, options: &Options) -> Self {
        let mut pace = Pace::new(options.interval, options.start);
        let mut roster = Roster::new(Some(options.interval.as_secs_f64()), nid_map);
        let sightings = Sightings::default();
        for node in nodes {
            let name = Arc::<str>::from(node.name.as_str());
            let session = options.connector.session(&node.host);
            roster.add(&name);
            pace.add(
                name.clone(),
                Sampler::new(name, session, options, sightings.clone()),
            );
        }
        Self {
            pace,
            roster,
            asked: nodes.len(),
            attendance: Attendance::default(),
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Update {
        let step = self.pace.next().await;
        let now_s = self.pace.now_s();
        let Step::Report { host, report } = step else {
            for (node, waited) in self.pace.outstanding() {
                self.roster.overdue(node, waited.as_secs_f64());
            }
            return Update::Frame(Box::new(self.roster.frame(now_s, Some(Timestamp::now()))));
        };
        match report {
            Ok((answer, fetch_s)) => {
                self.roster.answered(&host, answer, Some(fetch_s), now_s);
                self.attendance.answered(host);
            }
            Err(trouble) => {
                self.roster.failed(&host, trouble.what.clone());
                self.attendance.failed(host, trouble);
            }
        }
        Update::Heard(Vec::new())
    }

    /// What a screen shows before the first rates.
    pub fn progress(&self) -> String {
        self.attendance.progress(self.asked, "clients")
    }

    /// The clients that give no counters now.
    pub fn troubles(&self) -> &BTreeMap<Arc<str>, Trouble> {
        self.attendance.troubles()
    }
}
