//! The result of `lltop files`: open files that may be behind a load. Lustre does not say which
//! open file is busy, so each is a candidate with its evidence.

use std::sync::Arc;

use crate::names::Names;
use crate::observation::Observation;
use crate::process::{ProcessGap, ProcessReport};
use crate::target::Target;

/// An open file or directory.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// Its FID, in brackets.
    pub fid: String,
    /// One of its paths.
    pub path: Option<String>,
    /// Whether it is a directory, if that is known.
    pub is_directory: Option<bool>,
    /// The uid of its owner.
    pub owner: Option<Arc<str>>,
    /// The NIDs that have it open.
    pub clients: Vec<Arc<str>>,
    /// The MDT that has its inode.
    pub mdt: Target,
    /// The targets that hold its data, if its layout was read.
    pub targets: Option<Vec<Target>>,
    /// The weight of the evidence. Only the order of the scores in one report has a meaning.
    pub score: f64,
    /// Why it is listed, the strongest evidence first.
    pub reasons: Vec<Reason>,
}

/// Evidence for or against a candidate.
#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    /// Processes were seen to use it.
    InUse {
        /// The node of the busiest one.
        node: Arc<str>,
        /// Its process id.
        pid: u32,
        /// Its short name.
        name: String,
        /// How many others there are.
        others: usize,
    },
    /// It changed so many seconds ago.
    Modified(u64),
    /// Its targets have this share of the load on the OSTs or, for a directory, on the MDTs.
    OnBusyTargets(f64),
    /// So many of its clients are busy on its targets.
    OnBusyClients(usize),
    /// So many of its clients have little or none of the load, which counts against it.
    OnOtherClients(usize),
    /// Processes hold it, and none was seen to use it, which counts against it.
    Idle,
    /// Most of the file system's clients have it open, as they have a library. That counts against it.
    HeldByMost,
    /// Its owner is not the user who causes the load, which counts against it.
    OtherOwner,
    /// Its layout was not read, so it may be on other targets than the load.
    LayoutUnknown,
    /// None of its clients has any of the load on its targets.
    NoLoad,
}

/// The candidates that have the same parent directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directory {
    /// Its path.
    pub path: String,
    /// How many candidates are directly in it.
    pub files: usize,
}

/// What a report of files lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileGap {
    /// An MDS did not list its open files.
    Server {
        /// The server.
        host: Arc<str>,
        /// The error.
        cause: String,
        /// The next step.
        remedy: String,
    },
    /// An MDS listed the open files of only some of its clients.
    SomeClients {
        /// The server.
        host: Arc<str>,
        /// The first error.
        cause: String,
    },
    /// No MDT of the file system was in view.
    NoMds,
    /// The load of these hosts or targets is unknown.
    LoadMissing(Vec<Arc<str>>),
    /// No load matches the filters.
    NoLoad,
    /// No target passes the filters.
    NoSuchTarget,
    /// Neither load nor an open file passes the filters.
    NoMatch,
    /// Nothing says on which clients the job runs, so all that use its targets are taken.
    ClientsGuessed,
    /// There is no mount on which to resolve FIDs.
    NoMount,
    /// `lfs fid2path` needs root.
    NotPermitted {
        /// The client.
        host: Arc<str>,
        /// Its mount point.
        mount: String,
    },
    /// A command on the client failed or hung, and was not run again.
    LookupFailed {
        /// The client.
        host: Arc<str>,
        /// The command, such as `lfs fid2path`.
        command: &'static str,
        /// The error.
        cause: String,
    },
    /// So many less likely files were not looked up, because of the limit or the deadline.
    NotLookedUp(usize),
}

/// The open files behind a load.
#[derive(Debug, Clone, Default)]
pub struct FileReport {
    /// The name of the file system.
    pub fs: String,
    /// The finding whose load the files were ranked against, if any.
    pub finding: Option<Observation>,
    /// How many files and directories are open, before any filter.
    pub open_files: usize,
    /// How many of them pass the filters.
    pub matching: usize,
    /// The likeliest of those, in order.
    pub candidates: Vec<Candidate>,
    /// The directories of the candidates, in the order of their likeliest file.
    pub directories: Vec<Directory>,
    /// What is missing.
    pub gaps: Vec<FileGap>,
    /// The processes of the busiest clients.
    pub processes: ProcessReport,
    /// The names of clients and users.
    pub names: Arc<Names>,
}

impl FileReport {
    /// Whether everything that could change the candidates or their order was read.
    pub fn is_complete(&self) -> bool {
        let is_remark = |it: &FileGap| matches!(it, FileGap::NoLoad | FileGap::ClientsGuessed);
        let is_minor = |it| {
            matches!(
                it,
                &ProcessGap::NotAmongBusiest | &ProcessGap::NoCommandLines
            )
        };
        self.gaps.iter().all(is_remark) && self.processes.gaps.iter().all(|it| is_minor(&it.1))
    }
}

impl Candidate {
    /// The directory that it is in or, for a directory, itself.
    pub fn directory(&self) -> Option<&str> {
        let path = self.path.as_deref()?;
        match self.is_directory {
            Some(true) => Some(path),
            _ => Some(path.rsplit_once('/')?.0),
        }
    }
}
