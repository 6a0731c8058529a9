//! The next steps that are keys on the interactive screen, and flags or commands elsewhere.

use lltop_model::observation::{Advice, Detail, LoadAdvice, Observation};
use lltop_model::text::or_placeholder;

/// Which keys the screen has.
#[derive(Debug, Clone, Copy)]
pub struct ScreenKeys {
    /// Whether `F` and `P` can list files and processes. Only a live run can.
    pub can_trace: bool,
}

impl ScreenKeys {
    /// `None` for a step that reads the same everywhere.
    pub(super) fn step(self, advice: &Advice, finding: &Observation) -> Option<String> {
        let Advice::Load(advice) = advice else {
            return None;
        };
        Some(match advice {
            LoadAdvice::ShowLockingClients => {
                "Show those clients: in the client view (Tab), press m for MDTs and s 4 to sort by locks.".into()
            }
            LoadAdvice::ShowUsersOfPlaces => match finding.places.as_slice() {
                [only] => format!(
                    "Show who uses it: in the target view (Tab), press Enter on {}.",
                    or_placeholder(only.id(), "the target")
                ),
                _ => "Show who uses them: in the target view (Tab), press Enter on each.".into(),
            },
            LoadAdvice::ShowServerUsers { server } => format!(
                "Show who keeps the server busy: in the job view (Tab), type `/server={}`.",
                or_placeholder(server, "SERVER")
            ),
            LoadAdvice::SplitFile if self.can_trace => format!(
                "Look for a file that several nodes write or append to, and give each node its own \
                 file or whole stripes; press {}.",
                match finding.details.contains(&Detail::MonitoredClientsOnly) {
                    true => "P on this finding to list their processes and open files",
                    false => "F on this finding to list the candidates",
                }
            ),
            _ => return None,
        })
    }
}
