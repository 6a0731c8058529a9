//! What `lltop usage` is asked for, and how its readings become a report.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_collect::usage::{Collected, Wanted};
use lltop_model::names::Names;
use lltop_model::query::{Filter, Key};
use lltop_model::target::{Kind, Target};
use lltop_model::usage::{Gap, Grouping, Order, Owner, Reading, Report};

use super::error::UsageError;
use super::names::Directory;

/// The rows that are asked for.
#[derive(Debug, Clone)]
pub struct Request {
    /// The kind of owner.
    pub owner: Owner,
    /// What a row stands for.
    pub grouping: Grouping,
    /// The filters by `target` and `fs`.
    pub filters: Vec<Filter>,
    /// Only the OSTs of this pool.
    pub pool: Option<String>,
    /// Only these ids.
    pub ids: Option<BTreeSet<u32>>,
    /// Which rows come first.
    pub order: Order,
    /// The most rows, or 0 for all.
    pub limit: usize,
    /// Where names come from. `None` shows numbers.
    pub directory: Option<Directory>,
}

impl Request {
    /// What to keep of the accounting. `members` are the OSTs of the pool, once they are known.
    pub(super) fn wanted(&self, members: Option<BTreeSet<Target>>) -> Wanted {
        let (filters, names) = (self.filters.clone(), Names::default());
        let keeps = move |target: &Target| {
            let value = |key| {
                if key == Key::Fs {
                    target.fs()
                } else {
                    target.name()
                }
            };
            members.as_ref().is_none_or(|it| it.contains(target))
                && filters
                    .iter()
                    .all(|it| it.keeps(Some(value(it.key)), &names))
        };
        Wanted {
            owner: self.owner,
            keeps: Arc::new(keeps),
            ids: self.ids.clone(),
            ids_per_target: match self.grouping {
                Grouping::OwnerAndTarget => usize::MAX,
                _ => 0,
            },
            pool: self.pool.clone(),
        }
    }

    pub(super) fn report(
        &self,
        now: Collected,
        earlier: Option<&Reading>,
    ) -> Result<Report, UsageError> {
        let mut gaps = now.all_gaps();
        if now.reading.targets.is_empty() {
            return Err(UsageError::NoAccounting(self.owner, gaps));
        }
        let has_some_targets = self.filters.iter().any(|it| it.key == Key::Target);
        if !has_some_targets && self.pool.is_none() {
            for fs in now.reading.file_systems.keys() {
                let lacks =
                    |kind: &Kind| !now.reading.targets_of(fs).any(|it| it.0.kind() == *kind);
                let lacked = [Kind::Mdt, Kind::Ost].into_iter().filter(lacks);
                gaps.extend(lacked.map(|kind| Gap::NoTargets(fs.clone(), kind)));
            }
        }
        let mut report = Report::new(&now.reading, earlier, self.grouping);
        report.gaps.splice(..0, gaps);
        if !has_some_targets {
            report.quotas = now.quotas;
        }
        report.rank(self.order, self.limit);
        if let Some(directory) = self.directory {
            report.names = directory.names(
                self.owner,
                report.rows.iter().filter_map(|it| it.id).collect(),
            );
        }
        Ok(report)
    }
}
