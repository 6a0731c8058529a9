//! A [`Writer`] on a thread of its own, so that no disk can hold up the live view.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Subject;
use crate::writer::{self, Options, Writer};

const MAX_QUEUED_FRAMES: usize = 256;
/// A write that takes this long counts as hung.
const PATIENCE: Duration = Duration::from_secs(10);

/// Creates `directory` and sees that files can be made in it. It may block.
pub fn check_directory(directory: &Path) -> io::Result<()> {
    writer::create_directory(directory)?;
    let probe = directory.join(format!(".lltop-{:08x}", fastrand::u32(..)));
    std::fs::File::create_new(&probe)?;
    std::fs::remove_file(probe)
}

/// Dropping it is [`Recorder::finish`] without the answer.
pub struct Recorder<F> {
    directory: PathBuf,
    max_queued_bytes: usize,
    shared: Arc<Shared<F>>,
}

struct Shared<F> {
    state: Mutex<State<F>>,
    changed: Condvar,
}

struct State<F> {
    /// With each frame, its sequence number and its size in memory.
    queue: VecDeque<(u32, usize, Arc<F>)>,
    offered: u32,
    lost: u64,
    last_loss: Option<String>,
    /// Why the last write failed, until one succeeds.
    failure: Option<String>,
    expiry_failure: Option<String>,
    busy_since: Option<Instant>,
    closing: bool,
    closed: bool,
}

impl<F: Subject> Recorder<F> {
    /// Touches no file until the first frame. It fails only if there can be no thread.
    pub fn start(options: Options) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            state: Mutex::new(State {
                queue: VecDeque::new(),
                offered: 0,
                lost: 0,
                last_loss: None,
                failure: None,
                expiry_failure: None,
                busy_since: None,
                closing: false,
                closed: false,
            }),
            changed: Condvar::new(),
        });
        let (directory, max_queued_bytes) = (options.directory.clone(), options.max_queued_bytes);
        let theirs = shared.clone();
        std::thread::Builder::new()
            .name("recorder".into())
            .spawn(move || theirs.drain(Writer::new(options)))?;
        Ok(Self {
            directory,
            max_queued_bytes,
            shared,
        })
    }

    /// Never blocks: a frame that finds the queue full is lost, and counted.
    pub fn record(&self, frame: Arc<F>) {
        let size = frame.size_bytes();
        let mut state = self.shared.lock();
        let sequence = state.offered;
        state.offered = sequence.wrapping_add(1);
        let queued_bytes: usize = state.queue.iter().map(|(_, size, _)| size).sum();
        if state.queue.len() >= MAX_QUEUED_FRAMES || queued_bytes >= self.max_queued_bytes {
            state.lose("the disk does not keep up".into());
        } else {
            state.queue.push_back((sequence, size, frame));
            self.shared.changed.notify_all();
        }
    }
}

impl<F> Recorder<F> {
    /// False while frames are being lost, or expiry fails.
    pub fn is_recording(&self) -> bool {
        let state = self.shared.lock();
        !state.is_hung() && state.failure.is_none() && state.expiry_failure.is_none()
    }

    /// One line for the view while anything is wrong, or frames have been lost.
    pub fn trouble(&self) -> Option<String> {
        let state = self.shared.lock();
        let directory = self.directory.display();
        if state.is_hung() {
            Some(format!("Not recording: {directory} does not answer"))
        } else if let Some(why) = &state.failure {
            Some(format!("Not recording to {directory}: {why}"))
        } else if let Some(why) = &state.expiry_failure {
            Some(format!(
                "Old recordings in {directory} cannot be deleted: {why}"
            ))
        } else {
            let why = state.last_loss.as_ref()?;
            Some(format!(
                "Recording again; frames lost: {} ({why})",
                state.lost
            ))
        }
    }

    /// Writes what is queued and closes the file, unless the disk hangs. The error says what was
    /// lost during the whole run.
    pub fn finish(self) -> Result<(), String> {
        let state = self.close();
        let directory = self.directory.display();
        match &state.last_loss {
            _ if !state.closed => Err(format!(
                "{directory} does not answer, so the last frames may not be recorded"
            )),
            Some(why) => Err(format!(
                "{} of {} frames were not recorded to {directory}: {why}",
                state.lost, state.offered
            )),
            None => Ok(()),
        }
    }

    fn close(&self) -> MutexGuard<'_, State<F>> {
        let mut state = self.shared.lock();
        state.closing = true;
        self.shared.changed.notify_all();
        while !state.closed && !state.is_hung() {
            let waited = self.shared.changed.wait_timeout(state, PATIENCE / 100);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        state
    }
}

impl<F> Drop for Recorder<F> {
    fn drop(&mut self) {
        drop(self.close());
    }
}

impl<F> State<F> {
    fn lose(&mut self, why: String) {
        self.lost += 1;
        self.last_loss = Some(why);
    }

    fn is_hung(&self) -> bool {
        self.busy_since
            .is_some_and(|since| since.elapsed() > PATIENCE)
    }
}

impl<F> Shared<F> {
    fn lock(&self) -> MutexGuard<'_, State<F>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F: Subject> Shared<F> {
    fn drain(&self, mut writer: Writer<F>) {
        while let Some((sequence, frame)) = self.next() {
            let mut written = writer.write(sequence, &frame);
            // A backlog is synced once, at its end.
            let caught_up = self.lock().queue.is_empty();
            if caught_up {
                written = written.and_then(|()| writer.sync());
            }
            let expired = writer.expire();
            let mut state = self.lock();
            state.expiry_failure = expired.err().map(|error| error.to_string());
            state.failure = written.err().map(|error| error.to_string());
            if let Some(why) = state.failure.clone() {
                state.lose(why);
            }
        }
        // The frames are on the disk; only MCAP's summary, which lltop does not need, can fail.
        let _ = writer.close();
        self.lock().closed = true;
        self.changed.notify_all();
    }

    fn next(&self) -> Option<(u32, Arc<F>)> {
        let mut state = self.lock();
        state.busy_since = None;
        let idle = |state: &mut State<F>| state.queue.is_empty() && !state.closing;
        let waited = self.changed.wait_while(state, idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.busy_since = Some(Instant::now());
        let (sequence, _, frame) = state.queue.pop_front()?;
        Some((sequence, frame))
    }
}
