//! The increase of one record between two readings. If in doubt, it is too low, never too high.

use lltop_lustre::stats::{Counter, Ending, Record, Unit, is_date};

/// If a new last line implies a higher rate than this, it is probably an old line that was cut off
/// before.
const MAX_NEW_REQUESTS_PER_S: f64 = 1000.0;

/// What is known of the reading before this one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PreviousReading {
    /// The server's clock then.
    pub clock_ns: Option<u64>,
    /// It listed every record, so one that it lacked is new.
    pub was_whole: bool,
    /// It lacked records that existed then, like a file that was cut between two lines.
    pub seems_cut: bool,
}

/// Whether `time_ns` lies before `clock_ns`, if the two can be compared. Some builds count
/// `start_time` from boot and `snapshot_time` from 1970.
pub(crate) fn is_before(time_ns: u64, clock_ns: Option<u64>) -> Option<bool> {
    let clock_ns = clock_ns.filter(|&it| time_ns != 0 && is_date(it) == is_date(time_ns))?;
    Some(time_ns < clock_ns)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gain {
    /// The difference of two readings.
    Unbroken,
    /// The record is new, and all of it counts.
    New,
    /// It was cleared. Its current values count, and its increase before the reset is lost.
    Reset,
    /// It is unknown when its counts were added, so nothing counts.
    Baseline,
    /// The new reading lacks something that no reset explains. The old one stays the baseline.
    Damaged,
    /// Its last lines are missing, because the file was cut or the record was reset. The old
    /// reading stays the baseline. If this persists, the increase of the other lines is a lower
    /// bound in both cases.
    Shortened,
}

impl Gain {
    pub fn is_damage(self) -> bool {
        matches!(self, Self::Damaged | Self::Shortened)
    }
}

/// Turns `new` into its increase over `old`, and sets the `ending` that it will have as a baseline.
/// `active_ns` is a job's last activity.
pub(crate) fn increase(
    old: Option<&Record>,
    new: &mut Record,
    active_ns: Option<u64>,
    earlier: PreviousReading,
) -> Gain {
    keep_first_of_each_name(&mut new.counters);
    let before_earlier = |time_ns| is_before(time_ns, earlier.clock_ns);
    // Old servers round a job's last activity down to the second.
    let is_idle = active_ns
        .and_then(|time_ns| before_earlier(time_ns.saturating_add(1_000_000_000)))
        == Some(true);
    let is_old = before_earlier(new.start_ns);
    let gain = match old {
        None if is_old.unwrap_or(is_idle || !earlier.was_whole) => Gain::Baseline,
        None => Gain::New,
        Some(old) if old.start_ns != new.start_ns && old.start_ns != 0 && new.start_ns != 0 => {
            // A clock that counts from boot starts again with the server.
            if is_old == Some(true) && is_date(new.start_ns) {
                Gain::Baseline
            } else {
                Gain::Reset
            }
        }
        Some(old) => match compare(old, new) {
            Gain::Unbroken if has_lost_lines(old, new, earlier) => Gain::Baseline,
            gain => gain,
        },
    };
    let was_short = old.is_some_and(|old| old.ending == Ending::Short) && gain != Gain::Reset;
    if new.ending == Ending::Last && (was_short || gain == Gain::Shortened) {
        new.ending = Ending::Short;
    }
    match (gain, old) {
        (Gain::Unbroken | Gain::Shortened, Some(old)) => {
            for counter in &mut new.counters {
                if let Some(before) = find(old, counter.name) {
                    counter.count = counter.count.wrapping_sub(before.count);
                    counter.sum = counter.sum.wrapping_sub(before.sum);
                }
            }
        }
        (Gain::Baseline | Gain::Damaged, _) => new.counters.clear(),
        _ => {}
    }
    gain
}

fn compare(old: &Record, new: &Record) -> Gain {
    let fell = |now: u64, before: u64| now.wrapping_sub(before).cast_signed() < 0;
    let (mut is_lacking, mut has_fewer_bytes) = (false, false);
    for before in old
        .counters
        .iter()
        .filter(|before| find(old, before.name) == Some(before))
    {
        match find(new, before.name) {
            Some(now) if fell(now.count, before.count) => return Gain::Reset,
            // A sum of times can fall by wrapping or by a clock step; a sum of bytes cannot.
            Some(now) => has_fewer_bytes |= now.unit == Unit::Bytes && fell(now.sum, before.sum),
            None => is_lacking = true,
        }
    }
    let has_kept_some = || new.counters.iter().any(|now| find(old, now.name).is_some());
    let may_be_cut = || new.ending != Ending::Whole && has_extra_last_line(old, new);
    match is_lacking || has_fewer_bytes {
        false => Gain::Unbroken,
        true if !has_fewer_bytes
            && may_be_cut()
            && (has_kept_some() || new.counters.is_empty()) =>
        {
            Gain::Shortened
        }
        // Clearing a record would have renewed its `start_time`.
        true if new.start_ns != 0 && has_kept_some() => Gain::Damaged,
        true => Gain::Reset,
    }
}

/// Whether `old` may have been cut. Its missing lines would seem new, and their lifetime totals
/// would count.
fn has_lost_lines(old: &Record, new: &Record, earlier: PreviousReading) -> bool {
    let is_suspect = match old.ending {
        Ending::Whole => false,
        Ending::Last => {
            earlier.seems_cut
                || (old.start_ns == 0 && new.start_ns != 0)
                || has_implausible_line(old, new, earlier)
        }
        Ending::Short => true,
    };
    is_suspect && has_extra_last_line(new, old)
}

fn has_implausible_line(old: &Record, new: &Record, earlier: PreviousReading) -> bool {
    let times = new.snapshot_ns.zip(earlier.clock_ns);
    let span_s = times.map_or(0.0, |(now, then)| now.saturating_sub(then) as f64 / 1e9);
    let last_lines = new.counters.iter().rev();
    let mut new_lines = last_lines.take_while(|line| find(old, line.name).is_none());
    new_lines.any(|line| line.count as f64 > MAX_NEW_REQUESTS_PER_S * span_s.max(1.0))
}

/// Whether the last line of `long` is one that `short` lacks.
fn has_extra_last_line(long: &Record, short: &Record) -> bool {
    let last = long.counters.last();
    last.is_some_and(|last| find(short, last.name).is_none())
}

fn find(record: &Record, name: u8) -> Option<&Counter> {
    record.counters.iter().find(|counter| counter.name == name)
}

/// Lustre 2.10 prints some names twice, the second time for another counter.
fn keep_first_of_each_name(counters: &mut Vec<Counter>) {
    let mut seen = [false; 256];
    counters.retain(|counter| !std::mem::replace(&mut seen[usize::from(counter.name)], true));
}
