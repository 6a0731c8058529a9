//! Where the readers of all logs meet.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lltop_analyze::logs::{Log, Origin, Tally};
use lltop_lustre::klog::{Line, Reader};
use lltop_model::hostlist;

use crate::warning::warn;

pub struct Intake {
    pub tally: Tally,
    pub coverage: Coverage,
}

/// How much was read, and what was not.
#[derive(Default)]
pub struct Coverage {
    /// Of any program.
    pub lines: u64,
    pub unread: u64,
    /// Why a file or node was not read to its end, by its name.
    pub failures: BTreeMap<String, String>,
    warned: BTreeSet<String>,
    /// Some log has answered, if only to say that it is empty.
    pub has_read: bool,
    pub has_news: bool,
}

impl Coverage {
    pub fn set_outcome(&mut self, name: &str, outcome: Result<(), impl Display>) {
        self.has_read |= outcome.is_ok();
        self.has_news |= match outcome {
            Ok(()) => self.warned.remove(name) | self.failures.remove(name).is_some(),
            Err(cause) => self
                .failures
                .insert(name.to_owned(), cause.to_string())
                .is_none(),
        };
    }

    pub fn warn_of_new_failures(&mut self) {
        self.new_failures().into_iter().for_each(warn);
    }

    /// One line for each cause that has not been told.
    pub fn new_failures(&mut self) -> Vec<String> {
        let mut by_cause = BTreeMap::<&str, Vec<&str>>::new();
        for (name, cause) in &self.failures {
            if self.warned.insert(name.clone()) {
                by_cause.entry(cause).or_default().push(name);
            }
        }
        let lines = by_cause.into_iter();
        lines
            .map(|(cause, names)| format!("{}: {cause}", hostlist::fold(names)))
            .collect()
    }
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<Intake>>);

impl Shared {
    pub fn new(tally: Tally) -> Self {
        Self(Arc::new(Mutex::new(Intake {
            tally,
            coverage: Coverage::default(),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Intake> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One log on its way into the tally.
pub struct Stream {
    intake: Shared,
    reader: Reader,
    pub log: Log,
    /// It has a message of Lustre's, or is otherwise known to be a log.
    pub is_log: bool,
}

impl Stream {
    pub fn open(intake: &Shared, origin: Origin) -> Self {
        let log = intake.lock().tally.open(origin);
        Self {
            intake: intake.clone(),
            reader: Reader::default(),
            log,
            is_log: false,
        }
    }

    /// Whole lines.
    pub fn push(&mut self, lines: &[u8]) {
        self.feed(|reader, mut take| reader.push(lines, &mut take));
    }

    /// Counts all that came so far: at the end, or when no more may come for a while.
    pub fn pause(&mut self) {
        self.feed(|reader, mut take| reader.flush(&mut take));
        let tally = &mut self.intake.lock().tally;
        tally.settle(&mut self.log);
        match &self.log.origin.node {
            Some(node) => _ = tally.know_node(node),
            None => self
                .reader
                .sampled_nodes()
                .for_each(|node| _ = tally.know_node(node)),
        }
    }

    fn feed(&mut self, read: impl FnOnce(&mut Reader, &mut dyn FnMut(&Line<'_>))) {
        let intake = &mut *self.intake.lock();
        let (lines, unread) = (self.reader.lines(), self.reader.unread());
        read(&mut self.reader, &mut |line| {
            intake.tally.add(&mut self.log, line);
            intake.coverage.has_news = true;
            self.is_log = true;
        });
        intake.coverage.lines += self.reader.lines() - lines;
        intake.coverage.unread += self.reader.unread() - unread;
        self.is_log |= self.reader.unread() > 0;
        intake.coverage.has_read |= self.is_log;
    }
}
