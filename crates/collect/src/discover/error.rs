//! Why the servers of a mount point could not be found.

use std::path::PathBuf;

/// A failed discovery. Each message ends with the next step.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The path is not on a Lustre mount.
    #[error("{} is not on a Lustre file system mounted here ({cause}); {}", path.display(), hint(mounted))]
    NotLustre {
        /// The path that was given.
        path: PathBuf,
        /// What `lfs getname` said.
        cause: String,
        /// The Lustre mount points of this machine.
        mounted: Vec<String>,
    },
    /// `lfs getname` did not end in time.
    #[error("`lfs getname {}` hangs; give the mount point as /proc/mounts spells it, or name the servers", .0.display())]
    MountHangs(PathBuf),
    /// The local `lctl` names no server.
    #[error(
        "cannot list the servers of {fs}: {cause}; check `lctl get_param 'osc.*.ost_conn_uuid'` here, or name the servers"
    )]
    NoServers {
        /// The file system.
        fs: String,
        /// What `lctl` said.
        cause: String,
    },
    /// Some servers have only NIDs that are not IP addresses.
    #[error(
        "no ssh address is known for {nids}; write lines such as `{example} HOST` in a file and pass it with --nid-map, or name the servers"
    )]
    Unmapped {
        /// Those NIDs, folded.
        nids: String,
        /// One of them.
        example: String,
    },
}

fn hint(mounted: &[String]) -> String {
    match mounted {
        [] => "give a Lustre mount point".to_owned(),
        points => format!("Lustre is mounted on {}", points.join(", ")),
    }
}
