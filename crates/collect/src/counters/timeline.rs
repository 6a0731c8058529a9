//! When each record of a response was read.
//!
//! The `snapshot_time` of a `stats` file is the time at which it was read. That of a job is its
//! last activity, and its counters were unchanged from then until they were read. So at the latest
//! time that the response has shown so far, the job had exactly the printed counts. Before Lustre
//! 2.15 a job's time is in whole seconds, and the arrival time of the text refines it.

use lltop_lustre::stats::is_date;

use super::clock::{Clock, OffsetRange, nanos};
use super::delay::Delay;
use super::span::Window;

const SECOND_NS: i128 = 1_000_000_000;
/// The first marks are exact. Later ones are at least a millisecond apart, to bound their number.
const EXACT_MARKS: usize = 64;

/// A position in a response. The default is its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Position(u16);

#[derive(Debug, Clone, Copy)]
enum Stamp {
    Read(u64),
    /// The latest activity of the jobs since the last `Read`, or 0 if they have no times.
    Activity {
        time_ns: u64,
        is_coarse: bool,
    },
}

#[derive(Debug, Clone, Copy)]
struct Point {
    stamp: Stamp,
    arrived_s: Option<f64>,
}

/// The times in the staged response, in their order.
#[derive(Debug, Default)]
pub(super) struct ResponseTimes {
    points: Vec<Point>,
    read_ns: u64,
    activity_ns: u64,
    is_coarse: bool,
}

/// A time on a clock that never steps.
#[derive(Debug, Clone, Copy)]
struct Time {
    at_ns: i128,
    is_rough: bool,
}

/// The time of each mark of a committed response. Empty for saved text without a time of reading.
#[derive(Debug, Default)]
pub(super) struct Times(Vec<Time>);

impl ResponseTimes {
    pub fn latest(&self) -> Position {
        Position(self.points.len() as u16)
    }

    fn resolution_ns(&self) -> u64 {
        match self.points.len() {
            ..EXACT_MARKS => 0,
            count => 1_000_000 * (1 + count as u64 / 1024),
        }
    }

    fn push(&mut self, stamp: Stamp, arrived_s: Option<f64>) {
        if self.points.len() < usize::from(u16::MAX) {
            self.points.push(Point { stamp, arrived_s });
        }
    }

    /// Notes the `snapshot_time` of a `stats` file. A target's base time must be exact.
    #[inline]
    pub fn note_read(&mut self, time_ns: u64, arrived_s: Option<f64>, is_base: bool) -> Position {
        let has_moved = time_ns.abs_diff(self.read_ns) > self.resolution_ns();
        if time_ns != 0 && (has_moved || is_base || self.activity_ns != 0) {
            self.push(Stamp::Read(time_ns), arrived_s);
            (self.read_ns, self.activity_ns) = (time_ns, 0);
        }
        self.latest()
    }

    /// Notes the `snapshot_time` of a job. `is_coarse` means that it is in whole seconds.
    #[inline]
    pub fn note_activity(
        &mut self,
        time_ns: u64,
        is_coarse: bool,
        arrived_s: Option<f64>,
    ) -> Position {
        let resolution_ns = self.resolution_ns();
        let is_same_clock = self.read_ns == 0 || is_date(self.read_ns) == is_date(time_ns);
        let is_newer = is_same_clock && time_ns.saturating_sub(self.activity_ns) > resolution_ns;
        if is_newer {
            (self.activity_ns, self.is_coarse) = (time_ns, is_coarse);
        }
        let last_arrived_s = self.points.last().and_then(|point| point.arrived_s);
        let came_later = arrived_s > last_arrived_s.map(|s| s + resolution_ns as f64 / 1e9);
        if came_later || (is_newer && time_ns > self.read_ns) {
            let stamp = Stamp::Activity {
                time_ns: self.activity_ns,
                is_coarse: self.is_coarse,
            };
            self.push(stamp, arrived_s);
        }
        self.latest()
    }

    /// Gives each mark its time. `window` is `None` for saved text.
    pub fn resolve(&self, clock: &mut Clock, window: Option<Window>) -> Times {
        let arrival_ns = |point: &Point| nanos(point.arrived_s.or(window.map(|it| it.ended_s)));
        let mut reads = Vec::new();
        let mut activity_offset_ns = None;
        for point in &self.points {
            match point.stamp {
                Stamp::Read(time_ns) => reads.push((i128::from(time_ns), arrival_ns(point))),
                Stamp::Activity { time_ns: 0, .. } => {}
                Stamp::Activity { time_ns, .. } => {
                    let offset_ns = i128::from(time_ns) - arrival_ns(point);
                    activity_offset_ns = activity_offset_ns.max(Some(offset_ns));
                }
            }
        }
        let first_ns = reads.first().map(|read| read.0);
        let range = clock.remove_steps(&mut reads, window);
        let (start_ns, mut steps_ns) = match (first_ns, reads.first(), window.zip(range)) {
            (Some(first_ns), Some(&(at_ns, _)), _) => (at_ns, first_ns - at_ns),
            // Without a time of reading, the newest job is taken to have been active on arrival.
            (_, _, Some((window, range))) => (
                nanos(Some(window.began_s)) + range.least_ns,
                activity_offset_ns.unwrap_or(0) - range.least_ns,
            ),
            _ => return Times::default(),
        };
        let live = window.zip(range).map(|(window, range)| Live {
            range,
            start_offset_ns: start_ns - nanos(Some(window.began_s)),
        });
        let mut reads = reads.iter();
        let mut time = Time::exact(start_ns);
        let mut times = vec![time];
        for point in &self.points {
            time = match point.stamp {
                Stamp::Read(time_ns) => {
                    let at_ns = reads.next().map_or(time.at_ns, |read| read.0);
                    steps_ns = i128::from(time_ns) - at_ns;
                    Time::exact(at_ns)
                }
                Stamp::Activity { time_ns, is_coarse } => {
                    let active_ns = (time_ns != 0).then(|| i128::from(time_ns) - steps_ns);
                    let arrival = live.zip(point.arrived_s.map(|_| arrival_ns(point)));
                    time.later_of(job_time(active_ns, is_coarse, arrival))
                }
            };
            times.push(time);
        }
        Times(times)
    }
}

/// How arrival times turn into server times in one live response.
#[derive(Debug, Clone, Copy)]
struct Live {
    range: OffsetRange,
    /// The offset if the first time was read just as the response began.
    start_offset_ns: i128,
}

/// When a job was read. `None` if neither its timestamp nor its arrival time is available.
fn job_time(
    active_ns: Option<i128>,
    is_coarse: bool,
    arrival: Option<(Live, i128)>,
) -> Option<Time> {
    let by_stamp = |at_ns| Time {
        at_ns,
        is_rough: is_coarse,
    };
    let Some((live, arrived_ns)) = arrival else {
        return active_ns.map(by_stamp);
    };
    let by_arrival_ns = arrived_ns + live.range.least_ns;
    // A time in the future is from the other side of a clock step.
    let is_possible = |time_ns: &i128| *time_ns <= arrived_ns + live.range.most_ns + SECOND_NS / 10;
    let Some(active_ns) = active_ns.filter(is_possible) else {
        return Some(Time::exact(by_arrival_ns));
    };
    // If buffering also delayed the first timestamp, only the start of the response is a reliable
    // reference.
    let arrived_ns = match by_arrival_ns < active_ns {
        true => arrived_ns + live.start_offset_ns,
        false => by_arrival_ns,
    };
    let fits = (0..=SECOND_NS + SECOND_NS / 10).contains(&(arrived_ns - active_ns));
    Some(match is_coarse && fits {
        true => Time::exact(arrived_ns),
        false => by_stamp(active_ns),
    })
}

impl Time {
    fn exact(at_ns: i128) -> Self {
        Self {
            at_ns,
            is_rough: false,
        }
    }

    fn later_of(self, other: Option<Self>) -> Self {
        other.filter(|it| it.at_ns > self.at_ns).unwrap_or(self)
    }
}

/// `None` unless time has passed.
pub(super) fn seconds_between(then_ns: Option<i128>, now_ns: Option<i128>) -> Option<f64> {
    let elapsed_ns = now_ns? - then_ns?;
    (elapsed_ns > 0).then(|| elapsed_ns as f64 / 1e9)
}

impl Times {
    pub fn at_ns(&self, mark: Position) -> Option<i128> {
        self.0.get(usize::from(mark.0)).map(|time| time.at_ns)
    }

    #[inline]
    pub fn delay(&self, mark: Position, base_ns: Option<i128>) -> Delay {
        match self.0.get(usize::from(mark.0)).zip(base_ns) {
            Some((time, base_ns)) => Delay {
                seconds: ((time.at_ns - base_ns) as i64 as f64 / 1e9) as f32,
                is_rough: time.is_rough,
            },
            None => Delay::default(),
        }
    }
}
