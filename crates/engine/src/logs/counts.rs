//! The counts that the readers of all logs share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lltop_analyze::logs::{Log, LogCounter, LogOrigin};
use lltop_lustre::klog::{Line, Reader};
use lltop_model::hostlist;

use crate::warning::warn;

/// The events of all logs, and how much of the logs was read.
pub struct LogCounts {
    /// The counts of events, from which the summary is made.
    pub counter: LogCounter,
    /// How much was read, and which logs failed.
    pub coverage: Coverage,
}

/// How much was read, and what was not.
#[derive(Default)]
pub struct Coverage {
    /// All lines, including those of other programs.
    pub lines: u64,
    /// Lustre's lines that were left out, because their header is not that of a kernel log.
    pub unread: u64,
    /// Why a file or node was not read to its end, by its name.
    pub failures: BTreeMap<String, String>,
    warned: BTreeSet<String>,
    /// At least one log was read, even if it was empty.
    pub has_read: bool,
    /// Lines were read, or a log failed or recovered, since the summary was last shown.
    pub has_changed: bool,
}

impl Coverage {
    /// Records whether the log with this name was read to its end.
    pub fn set_outcome(&mut self, name: &str, outcome: Result<(), impl Display>) {
        self.has_read |= outcome.is_ok();
        self.has_changed |= match outcome {
            Ok(()) => self.warned.remove(name) | self.failures.remove(name).is_some(),
            Err(cause) => self
                .failures
                .insert(name.to_owned(), cause.to_string())
                .is_none(),
        };
    }

    /// Warns about each failure that has not been reported yet.
    pub fn warn_of_new_failures(&mut self) {
        self.new_failures().into_iter().for_each(warn);
    }

    /// One line for each cause that has not been reported yet.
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

/// A handle to the counts for each reader's thread or task.
#[derive(Clone)]
pub struct SharedCounts(Arc<Mutex<LogCounts>>);

impl SharedCounts {
    /// Shares `counter`, with nothing read yet.
    pub fn new(counter: LogCounter) -> Self {
        Self(Arc::new(Mutex::new(LogCounts {
            counter,
            coverage: Coverage::default(),
        })))
    }

    /// Locks the counts. Do not keep the guard across an `await`.
    pub fn lock(&self) -> MutexGuard<'_, LogCounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Parses one log, and adds its events to the shared counts.
pub struct LogStream {
    counts: SharedCounts,
    reader: Reader,
    /// The origin of this log, and the state that the counter keeps for it.
    pub log: Log,
    /// It has a Lustre message, or is otherwise known to be a log.
    pub is_log: bool,
}

impl LogStream {
    /// Starts counting a new log.
    pub fn open(counts: &SharedCounts, origin: LogOrigin) -> Self {
        let log = counts.lock().counter.open(origin);
        Self {
            counts: counts.clone(),
            reader: Reader::default(),
            log,
            is_log: false,
        }
    }

    /// Counts more input, which must be whole lines.
    pub fn push(&mut self, lines: &[u8]) {
        self.feed(|reader, mut take| reader.push(lines, &mut take));
    }

    /// Counts all that came so far: at the end, or when no more may come for a while.
    pub fn pause(&mut self) {
        self.feed(|reader, mut take| reader.flush(&mut take));
        let counter = &mut self.counts.lock().counter;
        counter.settle(&mut self.log);
        match &self.log.origin.node {
            Some(node) => _ = counter.register_node(node),
            None => self
                .reader
                .sampled_nodes()
                .for_each(|node| _ = counter.register_node(node)),
        }
    }

    fn feed(&mut self, read: impl FnOnce(&mut Reader, &mut dyn FnMut(&Line<'_>))) {
        let counts = &mut *self.counts.lock();
        let (lines, unread) = (self.reader.lines(), self.reader.unread());
        read(&mut self.reader, &mut |line| {
            counts.counter.add(&mut self.log, line);
            counts.coverage.has_changed = true;
            self.is_log = true;
        });
        counts.coverage.lines += self.reader.lines() - lines;
        counts.coverage.unread += self.reader.unread() - unread;
        self.is_log |= self.reader.unread() > 0;
        counts.coverage.has_read |= self.is_log;
    }
}
