//! The rows of `lltop usage`, from one reading or two.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::reading::{Held, Owner, Reading, TargetUsage};
use crate::target::{Kind, Target};

/// What a row stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// One id.
    Owner,
    /// One target.
    Target,
    /// One id on one target.
    OwnerAndTarget,
}

/// What the rows are ranked by, largest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Space.
    Bytes,
    /// Files, and then objects.
    Files,
    /// The growth of space.
    Growth,
}

/// The quota of one id, in KiB or in files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limit {
    /// The soft limit, if there is one.
    pub soft: Option<u64>,
    /// The hard limit, if there is one.
    pub hard: Option<u64>,
    /// When the soft limit starts to be enforced, if its grace period has begun.
    pub grace_end: Option<Timestamp>,
    /// What the quota master has handed out to the targets. It has no more once this is `hard`.
    pub granted: u64,
}

/// The quotas on the space or the files of one file system.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LimitTable {
    /// It applies to the ids that are not listed, except 0.
    pub default: Limit,
    /// By id.
    pub ids: BTreeMap<u32, Limit>,
}

/// By file system and by what is limited: space for [`Kind::Ost`], and files for [`Kind::Mdt`].
pub type Quotas = BTreeMap<(Arc<str>, Kind), LimitTable>;

/// The change between two readings. It is negative if more was removed than added.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Growth {
    /// Of space.
    pub bytes: i64,
    /// The earlier reading had left the id out, so `bytes` is only the least that it has grown.
    pub is_lower_bound: bool,
    /// Of files. `None` without an MDT, and beside a lower bound.
    pub files: Option<i64>,
    /// The time between the readings. `None` for text without dates.
    pub span_s: Option<f64>,
}

impl Growth {
    /// The rate at which space grows.
    pub fn bytes_per_s(&self) -> Option<f64> {
        Some(self.bytes as f64 / self.span_s?)
    }

    /// The rate at which the number of files grows.
    pub fn files_per_s(&self) -> Option<f64> {
        Some(self.files? as f64 / self.span_s?)
    }
}

/// The usage of one id, one target, or one id on one target.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Its file system. Ids are never summed over several.
    pub fs: Arc<str>,
    /// The uid, gid or project id.
    pub id: Option<u32>,
    /// The target.
    pub target: Option<Target>,
    /// The allocated space.
    pub bytes: u64,
    /// The inodes on MDTs. `None` without an MDT.
    pub files: Option<u64>,
    /// The inodes on OSTs. `None` without an OST.
    pub objects: Option<u64>,
    /// `None` without a comparable earlier reading.
    pub growth: Option<Growth>,
}

/// Why a report lacks something.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A server could not be read.
    Server {
        /// As it was named.
        host: String,
        /// What went wrong.
        cause: String,
        /// What to do about it.
        remedy: String,
    },
    /// A server responded, but could not read one of its parameters.
    Parameter {
        /// As it was named.
        host: String,
        /// The first error.
        cause: String,
    },
    /// This table of limits is garbled, truncated or too large.
    Limits(Arc<str>, Kind),
    /// A saved file was skipped, for this reason.
    File(String),
    /// These targets do not account for this kind of owner.
    Unsupported(Vec<Target>),
    /// The accounting of these targets is garbled or truncated.
    Damaged(Vec<Target>),
    /// These targets exist, and no server reported them.
    Missing(Vec<Target>),
    /// No target of this kind was read in this file system.
    NoTargets(Arc<str>, Kind),
    /// The two readings of this file system have different targets.
    TargetsChanged(Arc<str>),
    /// Small ids have no row.
    SmallIdsOmitted,
    /// The rows are sums over targets that kept only their largest ids.
    LowSums,
    /// A selected id is not among the largest that were kept, so some of its usage is unknown.
    SelectedOmitted,
    /// Some rows were not among the largest in the earlier reading, so their growth is not exact.
    NewAmongLargest,
}

impl Gap {
    /// Whether the values of the rows may be too low.
    pub fn lowers_values(&self) -> bool {
        // If a parameter's loss matters, its target is missing too.
        !matches!(
            self,
            Self::TargetsChanged(_)
                | Self::SmallIdsOmitted
                | Self::NewAmongLargest
                | Self::Limits(..)
                | Self::Parameter { .. }
        )
    }
}

/// The result of `lltop usage`.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    /// What the ids are.
    pub owner: Owner,
    /// What a row stands for.
    pub grouping: Grouping,
    /// Whether only some ids were asked for.
    pub has_selected_ids: bool,
    /// The time of the last reading.
    pub time: Option<Timestamp>,
    /// Whether there was an earlier reading.
    pub has_growth: bool,
    /// The time since then.
    pub span_s: Option<f64>,
    /// How many targets were read.
    pub targets: usize,
    /// The space of all ids on those targets.
    pub total_bytes: u64,
    /// The rows that are shown.
    pub rows: Vec<Row>,
    /// How many more there are.
    pub hidden_rows: usize,
    /// The limits that apply to the rows.
    pub quotas: Quotas,
    /// The names of the rows' ids.
    pub names: BTreeMap<u32, String>,
    /// What is missing.
    pub gaps: Vec<Gap>,
}

/// What the rows of one file system or target have in common.
struct Scope {
    fs: Arc<str>,
    target: Option<Target>,
    has_mdt: bool,
    has_ost: bool,
    span_s: Option<f64>,
}

impl Scope {
    fn row(&self, id: Option<u32>, now: Held, earlier: Option<Held>) -> Row {
        let change = |now: u64, earlier: u64| now.wrapping_sub(earlier).cast_signed();
        Row {
            fs: self.fs.clone(),
            id,
            target: self.target.clone(),
            bytes: now.kib.saturating_mul(1024),
            files: self.has_mdt.then_some(now.files),
            objects: self.has_ost.then_some(now.objects),
            growth: earlier.map(|earlier| Growth {
                bytes: change(now.kib, earlier.kib).saturating_mul(1024),
                is_lower_bound: false,
                files: self.has_mdt.then(|| change(now.files, earlier.files)),
                span_s: self.span_s,
            }),
        }
    }

    /// The row of an id that had at most `earlier_kib`. Unless it has more now, its growth is unknown.
    fn row_of_newcomer(&self, id: u32, now: Held, earlier_kib: u64) -> Row {
        let most = (now.kib > earlier_kib).then_some(Held {
            kib: earlier_kib,
            ..now
        });
        let mut row = self.row(Some(id), now, most);
        if let Some(growth) = &mut row.growth {
            (growth.is_lower_bound, growth.files) = (true, None);
        }
        row
    }
}

/// The mean time between the two readings of these targets.
fn span_s<'a>(
    targets: impl Iterator<Item = (&'a Target, &'a TargetUsage)>,
    earlier: Option<&Reading>,
) -> Option<f64> {
    let spans = Vec::from_iter(targets.filter_map(|(target, now)| {
        let before = earlier?.targets.get(target)?.time?;
        Some(now.time?.duration_since(before).as_secs_f64())
    }));
    Some(spans.iter().sum::<f64>() / spans.len() as f64).filter(|&mean| mean > 0.0)
}

impl Report {
    /// All rows, unsorted.
    pub fn new(now: &Reading, earlier: Option<&Reading>, grouping: Grouping) -> Self {
        let totals = now.targets.values().map(|it| it.total.kib);
        let mut report = Self {
            owner: now.owner,
            grouping,
            has_selected_ids: now.selected.is_some(),
            time: now.time(),
            has_growth: earlier.is_some(),
            span_s: span_s(now.targets.iter(), earlier),
            targets: now.targets.len(),
            total_bytes: totals.fold(0, u64::saturating_add).saturating_mul(1024),
            rows: Vec::new(),
            hidden_rows: 0,
            quotas: Quotas::new(),
            names: BTreeMap::new(),
            gaps: Vec::new(),
        };
        let has_low_sums = now.has_low_sums || earlier.is_some_and(|it| it.has_low_sums);
        match grouping {
            Grouping::Owner if has_low_sums => {
                report.gaps.push(Gap::LowSums);
                report.add_owners(now, None);
            }
            Grouping::Owner => report.add_owners(now, earlier),
            _ => report.add_targets(now, earlier),
        }
        // A file system's sums can be exact for an id that its targets' totals lack.
        let of_rows = report
            .rows
            .iter()
            .map(|it| it.bytes)
            .fold(0, u64::saturating_add);
        report.total_bytes = report.total_bytes.max(of_rows);
        report.gaps.sort();
        report.gaps.dedup();
        report
    }

    fn add_owners(&mut self, now: &Reading, earlier: Option<&Reading>) {
        for (fs, sums) in &now.file_systems {
            let targets = || now.targets_of(fs).map(|it| it.0);
            // A target that only one reading has would look like growth or removal.
            let comparable = earlier.filter(|it| it.targets_of(fs).map(|it| it.0).eq(targets()));
            if earlier.is_some() && comparable.is_none() {
                self.gaps.push(Gap::TargetsChanged(fs.clone()));
            }
            let scope = Scope {
                fs: fs.clone(),
                target: None,
                has_mdt: targets().any(|it| it.kind() == Kind::Mdt),
                has_ost: targets().any(|it| it.kind() == Kind::Ost),
                span_s: span_s(now.targets_of(fs), comparable),
            };
            let before = comparable.and_then(|it| it.file_systems.get(fs));
            let mut ids = BTreeSet::from_iter(sums.ids.keys());
            ids.extend(before.iter().flat_map(|it| it.ids.keys()));
            ids.extend(now.selected.iter().flatten());
            if sums.max_omitted_kib.is_some() && now.selected.is_none() {
                self.gaps.push(Gap::SmallIdsOmitted);
            }
            for &id in ids {
                let Some(held) = sums.of(id) else {
                    (self.gaps).extend(now.selected.as_ref().map(|_| Gap::SelectedOmitted));
                    continue;
                };
                let before = before.map(|it| (it.of(id), it.max_omitted_kib));
                self.add_row(&scope, id, held, before);
            }
        }
    }

    /// `before` has what the id had, and the most that an id had if it was left out.
    fn add_row(
        &mut self,
        scope: &Scope,
        id: u32,
        now: Held,
        before: Option<(Option<Held>, Option<u64>)>,
    ) {
        self.rows.push(match before {
            Some((None, Some(most_kib))) => {
                self.gaps.push(Gap::NewAmongLargest);
                scope.row_of_newcomer(id, now, most_kib)
            }
            _ => scope.row(Some(id), now, before.and_then(|it| it.0)),
        });
    }

    fn add_targets(&mut self, now: &Reading, earlier: Option<&Reading>) {
        for (target, usage) in &now.targets {
            let (kind, before) = (target.kind(), earlier.and_then(|it| it.targets.get(target)));
            let scope = Scope {
                fs: target.fs().into(),
                target: Some(target.clone()),
                has_mdt: kind == Kind::Mdt,
                has_ost: kind == Kind::Ost,
                span_s: span_s([(target, usage)].into_iter(), earlier),
            };
            let held = |amount| Held::on(kind, amount);
            let is_low = now.has_low_totals && usage.max_omitted_kib.is_some();
            self.gaps.extend(is_low.then_some(Gap::SelectedOmitted));
            if self.grouping == Grouping::Target {
                let was_low = earlier.is_some_and(|it| it.has_low_totals)
                    && before.is_some_and(|it| it.max_omitted_kib.is_some());
                (self.gaps).extend((was_low && !is_low).then_some(Gap::NewAmongLargest));
                let before = before.filter(|_| !is_low && !was_low);
                // A total of none of the selected ids is unknown, and not 0.
                if !is_low || !usage.ids.is_empty() {
                    self.rows.push(scope.row(
                        None,
                        held(usage.total),
                        before.map(|it| held(it.total)),
                    ));
                }
                continue;
            }
            (self.gaps).extend(
                usage
                    .max_omitted_kib
                    .filter(|_| !is_low)
                    .map(|_| Gap::SmallIdsOmitted),
            );
            let listed = usage.ids.iter().chain(before.iter().flat_map(|it| &it.ids));
            for id in BTreeSet::from_iter(listed.map(|it| it.0)) {
                if let Some(amount) = usage.of(id) {
                    let before = before.map(|it| (it.of(id).map(held), it.max_omitted_kib));
                    self.add_row(&scope, id, held(amount), before);
                }
            }
        }
    }

    /// Sorts the rows, and keeps the first `limit`. A limit of 0 keeps all.
    pub fn rank(&mut self, order: Order, limit: usize) {
        self.rows.sort_by_key(|row| {
            let first = match order {
                Order::Bytes => (None, None, None),
                Order::Files => (None, row.files, row.objects),
                // An unknown growth may be large, so it comes before one that is known to be none.
                Order::Growth => match row.growth {
                    Some(growth) => (Some(growth.bytes), None, None),
                    None => (Some(0), Some(0), None),
                },
            };
            Reverse((first, row.bytes))
        });
        if limit > 0 {
            self.hidden_rows = self.rows.len().saturating_sub(limit);
            self.rows.truncate(limit);
        }
    }

    /// The quota on a row's space ([`Kind::Ost`]) or files. `None` if it is unknown, or if the row
    /// is only a part of what the quota limits.
    pub fn limit(&self, row: &Row, kind: Kind) -> Option<Limit> {
        let id = row.id.filter(|_| row.target.is_none())?;
        let table = self.quotas.get(&(row.fs.clone(), kind))?;
        Some(match id {
            0 => Limit::default(),
            id => *table.ids.get(&id).unwrap_or(&table.default),
        })
    }

    /// Whether the rows count every target that they should.
    pub fn is_complete(&self) -> bool {
        !self.gaps.iter().any(Gap::lowers_values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::usage::reading::Amount;

    /// A sample of two OSTs. On each, the ids 1 to 20 have 100 KiB more than their number. Id 99 has
    /// `kib` on the first. Each target keeps four ids, and the file system `per_fs` of each kind.
    fn sample(kib: u64, per_fs: usize) -> Reading {
        let mut reading = Reading::new(Owner::User, 2);
        for (name, own) in [("fs-OST0000", kib), ("fs-OST0001", 0)] {
            let ids = (1..=20)
                .map(|id| (id, 100 + u64::from(id)))
                .chain([(99, own)]);
            let ids = ids
                .filter(|it| it.1 > 0)
                .map(|(id, kib)| (id, Amount { kib, inodes: 1 }));
            reading.add(Target::new(name), None, ids.collect());
        }
        reading.trim(per_fs);
        reading
    }

    #[test]
    fn an_id_that_enters_the_largest_is_ranked_by_what_it_must_have_added() {
        // The third largest has 118 KiB on one target, and the second largest 238 on both.
        for (only, grouping, least_kib) in [
            ("fs-OST0000", Grouping::Owner, 5000 - 118),
            ("fs-", Grouping::OwnerAndTarget, 5000 - 118),
            ("fs-", Grouping::Owner, 5000 - 238),
        ] {
            let [earlier, now] = [1, 5000]
                .map(|kib| sample(kib, 2).narrowed(|it| it.name().starts_with(only), None));
            let mut report = Report::new(&now, Some(&earlier), grouping);
            report.rank(Order::Growth, 1);
            let growth = report.rows[0].growth.unwrap();
            assert_eq!(
                (
                    report.rows[0].id,
                    growth.bytes / 1024,
                    growth.is_lower_bound
                ),
                (Some(99), least_kib, true)
            );
            assert!(report.gaps.contains(&Gap::NewAmongLargest));
        }
    }

    #[test]
    fn a_selected_id_that_targets_left_out_has_its_exact_sum_or_a_gap() {
        let of_id_10 = |only: &str, per_fs, grouping| {
            let keeps = |it: &Target| it.name().starts_with(only);
            let now = sample(1, per_fs).narrowed(keeps, Some(&[10].into()));
            let report = Report::new(&now, None, grouping);
            (
                report.total_bytes / 1024,
                report.rows.len(),
                report.is_complete(),
            )
        };
        assert_eq!(of_id_10("fs-", 100, Grouping::Owner), (220, 1, true));
        for (only, per_fs, grouping) in [
            ("fs-", 2, Grouping::Owner),
            ("fs-OST0000", 100, Grouping::Owner),
            ("fs-", 100, Grouping::Target),
            ("fs-", 100, Grouping::OwnerAndTarget),
        ] {
            assert_eq!(of_id_10(only, per_fs, grouping), (0, 0, false));
        }
    }
}
