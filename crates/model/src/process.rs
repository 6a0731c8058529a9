//! The result of `lltop ps`. Command lines and paths are never put into a frame, so they are
//! neither recorded nor exported.

use std::sync::Arc;

use crate::names::Names;
use crate::units::MIB;

/// A process that uses Lustre, over a sample of a few seconds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Process {
    /// The node, as it was named.
    pub node: Arc<str>,
    /// Its id in the node's own PID namespace.
    pub pid: u32,
    /// The real user id.
    pub uid: Option<Arc<str>>,
    /// The scheduler's job, from its cgroup or else its environment.
    pub job: Option<Arc<str>>,
    /// The uid of its Kubernetes pod.
    pub pod: Option<String>,
    /// The kernel's short name for it.
    pub name: String,
    /// The start of its command line.
    pub command: Option<String>,
    /// Its working directory, on any file system.
    pub cwd: Option<String>,
    /// Its open Lustre files and directories, the busiest first.
    pub files: Vec<ProcessFile>,
    /// What it read from all file systems, pipes and terminals together.
    pub read_bytes_per_s: Option<f64>,
    /// What it wrote to them.
    pub write_bytes_per_s: Option<f64>,
    /// How fast the positions of its Lustre files moved, as far as its own bytes can explain that.
    pub moved_bytes_per_s: f64,
    /// How it waited in Lustre. `None` if this login cannot tell.
    pub waits: Option<Waits>,
    /// How often its threads went to sleep, for any reason.
    pub sleeps_per_s: f64,
    /// Children of it ended during the sample. They are too short-lived to be seen themselves.
    pub has_short_children: bool,
}

/// The time that a process spent in Lustre, estimated from samples.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Waits {
    /// The share of the time, for the thread that waited longest.
    pub share: f64,
    /// The mean number of its threads that were in Lustre.
    pub threads: f64,
    /// How often a thread began to wait. Each synchronous request is at least one wait.
    pub per_s: f64,
}

/// A Lustre file or directory that a process has open.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProcessFile {
    /// The path as the process sees it.
    pub path: String,
    /// The name of the file system.
    pub fs: Arc<str>,
    /// Kernels before 5.14 do not show it.
    pub inode: Option<u64>,
    /// Its estimated part of the process's I/O, from 0 to 1.
    pub use_share: f64,
}

impl Process {
    /// Whether it was seen to work on Lustre, and not only to have something open there.
    pub fn is_active(&self) -> bool {
        self.waits.is_some_and(|it| it.share > 0.0) || self.uses_a_file()
    }

    fn uses_a_file(&self) -> bool {
        self.files.iter().any(|it| it.use_share > 0.0)
    }

    /// The part of its bytes each second that was seen to go to or come from Lustre files.
    pub fn lustre_bytes_per_s(&self) -> f64 {
        let share: f64 = self.files.iter().map(|it| it.use_share).sum();
        let rates = [self.read_bytes_per_s, self.write_bytes_per_s];
        let all = rates.into_iter().flatten().reduce(|a, b| a + b);
        all.map_or(self.moved_bytes_per_s, |all| all * share.min(1.0))
    }

    /// Roughly the requests that it causes each second: its waits, and one for each MiB.
    pub fn load(&self) -> f64 {
        self.waits.map_or(0.0, |it| it.per_s) + self.lustre_bytes_per_s() / MIB
    }
}

/// What could not be seen on a node.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProcessGap {
    /// The node was not read.
    Failed {
        /// The error.
        cause: String,
        /// The next step.
        remedy: String,
    },
    /// The node has no mount of Lustre, or not of the file system in question.
    NotMounted,
    /// The sample was taken without root, so it lacks the processes of other users.
    NotRoot,
    /// Command lines and job ids could not be read in time.
    NoCommandLines,
    /// The client has no host name, and lltop does not log in to a bare address.
    Unnamed,
    /// The client has less of the load than those that were read.
    NotAmongBusiest,
}

/// The processes of some nodes.
#[derive(Debug, Clone, Default)]
pub struct ProcessReport {
    /// The likeliest cause of load first.
    pub processes: Vec<Process>,
    /// Whether a filter chose them.
    pub is_filtered: bool,
    /// The nodes that were read.
    pub nodes: Vec<Arc<str>>,
    /// What is missing, by node.
    pub gaps: Vec<(Arc<str>, ProcessGap)>,
    /// The names of the users.
    pub names: Arc<Names>,
}
