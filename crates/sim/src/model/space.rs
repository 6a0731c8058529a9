//! The free space and inodes of a target.

use crate::site::description::Site;
use crate::site::fault::FaultKind;

/// The share of a target that only root may use.
const RESERVED: f64 = 0.01;

/// What `statfs` reports for a target.
pub(crate) struct Space {
    pub total_kib: u64,
    pub free_kib: u64,
    /// The free space that users may have.
    pub available_kib: u64,
    pub total_inodes: u64,
    pub free_inodes: u64,
}

impl Site {
    /// What one user, or all of them, have added to a target that is filling.
    pub(crate) fn added_kib(&self, index: usize, now: f64, user: Option<u32>) -> u64 {
        let added = self.faults.iter().map(|fault| match fault.kind {
            FaultKind::Filling {
                target,
                uid,
                bytes_per_s,
            } if target == index && user.is_none_or(|it| it == uid) => {
                bytes_per_s * (now.min(fault.during.end) - fault.during.start).max(0.0)
            }
            _ => 0.0,
        });
        let target = &self.targets[index];
        let room_kib = target.kib as f64 * (1.0 - target.used_share - RESERVED);
        (added.sum::<f64>() / 1024.0).min(room_kib) as u64
    }

    pub(crate) fn space(&self, index: usize, now: f64) -> Space {
        let target = &self.targets[index];
        let is_full = self.has_fault(FaultKind::FullTarget { target: index }, now);
        let lacks_inodes = self.has_fault(FaultKind::NoInodes { target: index }, now);
        let free = if is_full {
            RESERVED
        } else {
            (1.0 - target.used_share - self.added_kib(index, now, None) as f64 / target.kib as f64)
                .max(RESERVED)
        };
        let free_inodes = if lacks_inodes {
            0.0
        } else {
            1.0 - target.used_share / 2.0
        };
        let part = |total: u64, share: f64| (total as f64 * share.clamp(0.0, 1.0)) as u64;
        Space {
            total_kib: target.kib,
            free_kib: part(target.kib, free),
            available_kib: part(target.kib, free - RESERVED),
            total_inodes: target.inodes,
            free_inodes: part(target.inodes, free_inodes),
        }
    }
}
