//! What checks write down about one node or file system.

use lltop_model::check::{Measurement, Metric, Status};

use crate::evidence::Unread;

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub node: String,
    pub subject: Option<String>,
    /// Nodes fold by this, so it holds no figure that differs from node to node.
    pub message: String,
    /// This node's own evidence.
    pub detail: Option<String>,
    pub advice: String,
}

impl Finding {
    pub fn about(&mut self, subject: impl Into<String>) -> &mut Self {
        self.subject = Some(subject.into());
        self
    }

    pub fn detail(&mut self, detail: impl Into<String>) -> &mut Self {
        self.detail = Some(detail.into()).filter(|detail| !detail.is_empty());
        self
    }

    pub fn advise(&mut self, advice: impl Into<String>) {
        self.advice = advice.into();
    }
}

/// Something that nodes of one role are expected to agree on.
#[derive(Debug, Clone)]
pub struct Setting {
    pub check: &'static str,
    pub node: String,
    pub subject: String,
    /// The file system that it belongs to, if any.
    pub scope: Option<String>,
    pub value: String,
}

/// One check's judgement.
#[derive(Debug)]
pub struct Findings {
    pub check: &'static str,
    /// Whom further findings are about.
    pub node: String,
    pub is_server: bool,
    /// The user named this check.
    pub insists: bool,
    /// False if the node turned out to have nothing for this check, such as no ENA interface.
    pub applies: bool,
    pub list: Vec<Finding>,
    pub settings: Vec<Setting>,
    pub measurements: Vec<Measurement>,
}

impl Findings {
    pub fn new(check: &'static str, node: &str) -> Self {
        Self {
            check,
            node: node.to_owned(),
            is_server: false,
            insists: false,
            applies: true,
            list: Vec::new(),
            settings: Vec::new(),
            measurements: Vec::new(),
        }
    }

    pub fn add(&mut self, status: Status, message: impl Into<String>) -> &mut Finding {
        let at = self.list.len();
        self.list.push(Finding {
            check: self.check,
            status,
            node: self.node.clone(),
            subject: None,
            message: message.into(),
            detail: None,
            advice: String::new(),
        });
        &mut self.list[at]
    }

    pub fn critical(&mut self, message: impl Into<String>) -> &mut Finding {
        self.add(Status::Critical, message)
    }

    pub fn warning(&mut self, message: impl Into<String>) -> &mut Finding {
        self.add(Status::Warning, message)
    }

    pub fn note(&mut self, message: impl Into<String>) -> &mut Finding {
        self.add(Status::Ok, message)
    }

    pub fn unknown(&mut self, unread: &Unread) -> &mut Finding {
        let finding = self.add(Status::Unknown, &unread.cause);
        finding.detail(&unread.detail).advise(&unread.advice);
        finding
    }

    /// For evidence that a check can do without: says what was left out, and why.
    pub fn optional<T>(&mut self, what: &str, evidence: Result<T, Unread>) -> Option<T> {
        if let Err(unread) = &evidence {
            self.note(format!("{what} not checked: {}", unread.cause))
                .detail(&unread.detail);
        }
        evidence.ok()
    }

    /// Leaves the check out or, if the user named it, makes it unknown.
    pub fn nothing_to_check(&mut self, why: &str, advice: &str) {
        if self.insists {
            self.unknown(&Unread::new(why, advice));
        } else {
            self.applies = false;
        }
    }

    pub fn setting(&mut self, subject: &str, scope: Option<&str>, value: impl Into<String>) {
        self.settings.push(Setting {
            check: self.check,
            node: self.node.clone(),
            subject: subject.to_owned(),
            scope: scope.map(str::to_owned),
            value: value.into(),
        });
    }

    pub fn measure(
        &mut self,
        metric: &'static Metric,
        labels: &[(&'static str, &str)],
        value: f64,
    ) {
        let labels = labels
            .iter()
            .map(|&(key, value)| (key, value.to_owned()))
            .collect();
        self.measurements.push(Measurement {
            metric,
            labels,
            value,
        });
    }
}

/// `1 process`, `3 processes`.
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// The first few of `items`, and how many are left.
pub fn sample(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(4)).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
