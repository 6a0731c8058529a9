//! Which hosts answer, and why the others do not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::notice::by_reason;

use crate::live::Trouble;

#[derive(Default)]
pub(crate) struct Attendance {
    answering: BTreeSet<Arc<str>>,
    troubles: BTreeMap<Arc<str>, Trouble>,
}

impl Attendance {
    pub fn answered(&mut self, host: Arc<str>) {
        self.troubles.remove(&host);
        self.answering.insert(host);
    }

    pub fn failed(&mut self, host: Arc<str>, trouble: Trouble) {
        self.answering.remove(&host);
        self.troubles.insert(host, trouble);
    }

    pub fn troubles(&self) -> &BTreeMap<Arc<str>, Trouble> {
        &self.troubles
    }

    /// `hosts` is what they are called: servers, or clients.
    pub fn progress(&self, asked: usize, hosts: &str) -> String {
        let answering = self.answering.len();
        let count = format!("Reading the baseline: {answering} of {asked} {hosts} have answered");
        let troubles = self.troubles.iter();
        let reasons = by_reason(troubles.map(|(host, trouble)| (host.as_ref(), &trouble.what)));
        [vec![count], reasons].concat().join("\n")
    }
}
