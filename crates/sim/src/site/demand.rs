//! Jobs, their users, and the requests that they would send if nothing slowed them down.

use std::f64::consts::TAU;

use strum::EnumString;

use super::op::Op;

/// The owner of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User {
    /// The number that job ids carry.
    pub uid: u32,
    /// The login name.
    pub name: &'static str,
    /// The scheduler account that pays for the user's jobs.
    pub account: &'static str,
}

impl User {
    /// The users of the built-in scenarios.
    pub const ALL: [Self; 12] = [
        Self::new(1001, "climate1", "climate"),
        Self::new(1002, "genomics1", "genomics"),
        Self::new(1003, "cfd1", "engineering"),
        Self::new(1004, "astro1", "astronomy"),
        Self::new(1005, "chem1", "chemistry"),
        Self::new(1006, "mltrain1", "ml"),
        Self::new(1007, "seismic1", "geoscience"),
        Self::new(1008, "climate2", "climate"),
        Self::new(1009, "lattice1", "physics"),
        Self::new(1010, "genomics2", "genomics"),
        Self::new(1011, "fusion1", "physics"),
        Self::new(1012, "imaging1", "medicine"),
    ];

    const fn new(uid: u32, name: &'static str, account: &'static str) -> Self {
        Self { uid, name, account }
    }
}

/// A program that runs on some clients for some time.
#[derive(Clone, Debug)]
pub struct Job {
    /// The scheduler's number, or `None` for a program that was started by hand.
    pub id: Option<u32>,
    /// Who runs it.
    pub user: User,
    /// The name of the program.
    pub name: &'static str,
    /// The clients that it runs on.
    pub nodes: Vec<usize>,
    /// When it starts.
    pub start: f64,
    /// When it ends, which may be never (infinity).
    pub end: f64,
    /// The id that it sends instead of the usual one.
    pub own_id: Option<&'static [u8]>,
}

impl Job {
    /// Whether it runs at the time `at`.
    pub fn is_running(&self, at: f64) -> bool {
        (self.start..self.end).contains(&at)
    }
}

/// How the nodes of a scheduled job label their requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum JobIds {
    /// Job, user and host, as in `4242:1000:n001`.
    #[default]
    Compound,
    /// The job alone, as in `4242`.
    Plain,
    /// Requests carry no job id.
    Off,
}

/// One operation of a [`Mix`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// What is requested.
    pub op: Op,
    /// How often one node wants to do it, each second. Use a rate above the capacity for a program
    /// that runs as fast as it can.
    pub per_s: f64,
    /// The size of one read or write.
    pub bytes: u64,
}

impl Step {
    /// An operation that moves no file data.
    pub const fn new(op: Op, per_s: f64) -> Self {
        Self::io(op, per_s, 0)
    }

    /// Reads or writes of `bytes` each.
    pub const fn io(op: Op, per_s: f64, bytes: u64) -> Self {
        Self { op, per_s, bytes }
    }
}

/// What one node of a job does. When it cannot keep up, all its steps slow down in proportion.
#[derive(Clone, Debug, PartialEq)]
pub struct Mix {
    /// The most requests that the node has outstanding: one for each process that waits for its
    /// I/O, and more with read-ahead or write-back.
    pub concurrency: f64,
    /// The operations and their rates.
    pub steps: Vec<Step>,
}

impl Mix {
    /// A mix of `steps` with at most `concurrency` requests outstanding.
    pub fn new(concurrency: f64, steps: &[Step]) -> Self {
        let steps = steps.to_vec();
        Self { concurrency, steps }
    }
}

/// The demand of one job on one client for one target.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// Where the requests go.
    pub target: usize,
    /// Where they come from.
    pub client: usize,
    /// The job that sends them. Without one, the flow always runs and has no job id.
    pub job: Option<usize>,
    /// An index into the site's mixes.
    pub mix: usize,
    /// The share of the mix's rates and concurrency that this flow has.
    pub scale: f64,
    /// The noise on its rate and latency.
    pub wave: Wave,
}

/// Smooth noise: a slow oscillation with a quicker one on top. It is applied after the site is
/// solved, and averages out.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    /// The share by which the slow oscillation moves a rate. It must be below 0.75.
    pub depth: f64,
    /// The speed of the slow oscillation, in radians a second.
    pub speed: f64,
    /// Its angle at second 0.
    pub phase: f64,
}

impl Wave {
    /// No noise.
    pub const FLAT: Self = Self {
        depth: 0.0,
        speed: 1.0,
        phase: 0.0,
    };

    /// Moves a rate by 10 to 20%, with a period of 40 to 110 s.
    pub(crate) fn random(random: &mut fastrand::Rng) -> Self {
        Self {
            depth: 0.1 + 0.1 * random.f64(),
            speed: TAU / (40.0 + 70.0 * random.f64()),
            phase: TAU * random.f64(),
        }
    }

    /// The integral of the factor on the rate. That factor is positive, and 1 on average.
    pub(crate) fn integral(self, at: f64) -> f64 {
        if self.depth == 0.0 {
            return at;
        }
        const RIPPLE: f64 = 4.3;
        let angle = at * self.speed + self.phase;
        let swing = angle.sin() + (angle * RIPPLE).sin() / (3.0 * RIPPLE);
        at + swing * self.depth / self.speed
    }

    /// The noise on latency, as a function of the number of requests instead of the time.
    pub(crate) fn over_requests(self, per_s: f64) -> Self {
        Self {
            depth: self.depth / 2.0,
            speed: self.speed / per_s.max(1.0),
            ..self
        }
    }
}
