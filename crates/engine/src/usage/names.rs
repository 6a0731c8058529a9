//! The names of users, groups and projects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use lltop_model::usage::Owner;
use nix::unistd::{Gid, Group, Uid, User};

/// The ids that have no name by then are shown as numbers.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Lines of `name:id`, as `lfs quota` and XFS read them.
const PROJECTS: &str = "/etc/projid";

/// Where names come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Directory {
    /// This machine's user and group databases, and its `/etc/projid`.
    System,
    /// The users of the demo.
    Simulated,
}

impl Directory {
    /// The id that a number or a name stands for.
    pub fn id_of(self, owner: Owner, text: &str) -> Option<u32> {
        text.parse().ok().or_else(|| match (self, owner) {
            (Self::System, Owner::User) => Some(User::from_name(text).ok()??.uid.as_raw()),
            (Self::System, Owner::Group) => Some(Group::from_name(text).ok()??.gid.as_raw()),
            _ => self
                .listed(owner)
                .into_iter()
                .find(|it| it.1 == text)
                .map(|it| it.0),
        })
    }

    fn listed(self, owner: Owner) -> BTreeMap<u32, String> {
        match (self, owner) {
            (Self::Simulated, Owner::User) => lltop_sim::User::ALL
                .map(|it| (it.uid, it.name.to_owned()))
                .into(),
            (Self::System, Owner::Project) => {
                let text = std::fs::read_to_string(PROJECTS).unwrap_or_default();
                let pairs = text
                    .lines()
                    .filter(|it| !it.starts_with('#'))
                    .filter_map(|it| it.split_once(':'));
                pairs
                    .filter_map(|(name, id)| {
                        Some((id.trim().parse().ok()?, name.trim().to_owned()))
                    })
                    .collect()
            }
            _ => BTreeMap::new(),
        }
    }

    pub(super) fn names(self, owner: Owner, ids: BTreeSet<u32>) -> BTreeMap<u32, String> {
        let find: fn(u32) -> Option<String> = match (self, owner) {
            (Self::System, Owner::User) => |id| Some(User::from_uid(Uid::from_raw(id)).ok()??.name),
            (Self::System, Owner::Group) => {
                |id| Some(Group::from_gid(Gid::from_raw(id)).ok()??.name)
            }
            _ => return self.listed(owner),
        };
        // A directory service may hang, so the thread is left behind at the deadline.
        let (sender, found) = mpsc::channel();
        let _ = std::thread::Builder::new().spawn(move || {
            let mut names = ids.into_iter().filter_map(|id| Some((id, find(id)?)));
            names.try_for_each(|it| sender.send(it))
        });
        let deadline = Instant::now() + TIMEOUT;
        std::iter::from_fn(|| {
            found
                .recv_timeout(deadline.checked_duration_since(Instant::now())?)
                .ok()
        })
        .collect()
    }
}
