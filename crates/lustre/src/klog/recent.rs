//! Finds the message that a `Skipped N` line belongs to.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::reader::Line;
use super::stamp::{Stamp, WallTime};

/// How many messages are remembered. Other threads can print a few between a message and its
/// `Skipped N`.
const DEPTH: usize = 4;
/// The longest time between a message and its `Skipped N`.
const WITHIN_S: u64 = 10;

/// The length of a message's prefix, and a hash of the prefix and the source code location.
type Origin = (usize, u64);

/// The last few messages of one node, each with a handle that the caller chooses.
#[derive(Debug, Clone)]
pub struct Recent<T> {
    messages: [Option<(Origin, Stamp, T)>; DEPTH],
    newest: usize,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self {
            messages: [const { None }; DEPTH],
            newest: 0,
        }
    }
}

impl<T> Recent<T> {
    /// Adds a message, and forgets the oldest one.
    pub fn remember(&mut self, line: &Line<'_>, handle: T) {
        self.newest = (self.newest + 1) % DEPTH;
        self.messages[self.newest] = Some((origin(line), line.stamp, handle));
    }

    /// Removes and returns the handle of the message that a `Skipped N` line belongs to. Returns
    /// `None` if that message is not in the log, which happens after `grep` or at the start of a
    /// file.
    pub fn take(&mut self, skipped: &Line<'_>) -> Option<T> {
        let origin = origin(skipped);
        let has_location = skipped.message.origin.len() > origin.0 + 1;
        let latest = |fits: &dyn Fn(&Origin) -> bool| {
            (0..DEPTH)
                .map(|age| (self.newest + DEPTH - age) % DEPTH)
                .find(|&index| {
                    matches!(&self.messages[index],
                    Some((from, stamp, _)) if fits(from) && are_close(stamp, &skipped.stamp))
                })
        };
        // Lines that were retyped or edited may have lost their source code location.
        let index = latest(&|from| *from == origin)
            .or_else(|| latest(&|from| !has_location && from.0 == origin.0))?;
        self.messages[index].take().map(|(_, _, handle)| handle)
    }
}

fn origin(line: &Line<'_>) -> Origin {
    let origin = line.message.origin;
    // The four prefixes have different lengths, so the length identifies the prefix.
    let prefix = origin.bytes().take_while(|&b| b != b':').count();
    (prefix, FixedState::default().hash_one(origin))
}

fn are_close(a: &Stamp, b: &Stamp) -> bool {
    if let (Some(a), Some(b)) = (a.uptime_us, b.uptime_us) {
        return a.abs_diff(b) <= WITHIN_S * 1_000_000;
    }
    let apart_s = match (a.wall, b.wall) {
        (Some(WallTime::Exact(a)), Some(WallTime::Exact(b))) => a.duration_until(b).as_secs(),
        (Some(WallTime::Local(a)), Some(WallTime::Local(b))) => a.duration_until(b).as_secs(),
        (Some(WallTime::Yearless { time: a, .. }), Some(WallTime::Yearless { time: b, .. })) => {
            a.duration_until(b).as_secs().rem_euclid(86_400)
        }
        _ => 0,
    };
    apart_s.unsigned_abs() <= WITHIN_S
}
