//! One reading of the accounting of many targets. It is summed as it arrives, so its size depends on
//! the number of ids plus the number of targets, and not on their product.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use crate::target::{Kind, Target};

/// Beyond this many pairs of an id and a target, each target keeps only its largest ids.
const MAX_PAIRS: usize = 300_000;
const IDS_PER_TARGET_IF_LARGE: usize = 50;

/// Whom a file belongs to.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Owner {
    /// Its uid.
    User,
    /// Its gid.
    Group,
    /// Its project id.
    Project,
}

impl Owner {
    /// Every variant.
    pub const ALL: [Self; 3] = [Self::User, Self::Group, Self::Project];

    /// Its name in flags, in JSON and in Lustre's `acct_*` parameters.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Space and inodes on one target.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Amount {
    /// The allocated space.
    pub kib: u64,
    /// Files on an MDT, and objects on an OST.
    pub inodes: u64,
}

/// Space and inodes on any number of targets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Held {
    /// The allocated space, on MDTs too.
    pub kib: u64,
    /// The inodes on MDTs.
    pub files: u64,
    /// The inodes on OSTs.
    pub objects: u64,
}

impl Held {
    /// An amount on a target of this kind.
    pub fn on(kind: Kind, Amount { kib, inodes }: Amount) -> Self {
        let (files, objects) = match kind {
            Kind::Mdt => (inodes, 0),
            Kind::Ost => (0, inodes),
        };
        Self {
            kib,
            files,
            objects,
        }
    }

    /// Adds `other`.
    pub fn add(&mut self, other: Self) {
        self.kib = self.kib.saturating_add(other.kib);
        self.files = self.files.saturating_add(other.files);
        self.objects = self.objects.saturating_add(other.objects);
    }
}

/// The accounting of one target.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TargetUsage {
    /// When it was read, if that is known.
    pub time: Option<Timestamp>,
    /// The sum over all ids, including those that are left out.
    pub total: Amount,
    /// Sorted by id.
    pub ids: Vec<(u32, Amount)>,
    /// If ids are left out, the most space that one of them has.
    pub max_omitted_kib: Option<u64>,
}

impl TargetUsage {
    /// What `id` has. `None` if it may be among those that are left out.
    pub fn of(&self, id: u32) -> Option<Amount> {
        match self.ids.binary_search_by_key(&id, |it| it.0) {
            Ok(at) => Some(self.ids[at].1),
            Err(_) => self.max_omitted_kib.is_none().then(Amount::default),
        }
    }

    /// The id whose space has grown most since `earlier`, and the KiB by which it has at least grown.
    pub fn largest_growth(&self, earlier: &Self) -> Option<(u32, u64)> {
        self.growths(earlier).max_by_key(|it| it.1)
    }

    /// The KiB that were added since `earlier`, at least. What one id removes does not count against
    /// what another adds.
    pub fn added_kib(&self, earlier: &Self) -> u64 {
        let by_ids = self
            .growths(earlier)
            .fold(0, |sum, it| it.1.saturating_add(sum));
        by_ids.max(self.total.kib.saturating_sub(earlier.total.kib))
    }

    fn growths(&self, earlier: &Self) -> impl Iterator<Item = (u32, u64)> {
        self.ids.iter().map(|&(id, now)| {
            let most_before = earlier.of(id).map(|it| it.kib).or(earlier.max_omitted_kib);
            (id, now.kib.saturating_sub(most_before.unwrap_or(0)))
        })
    }

    fn trim(&mut self, count: usize) {
        let omitted = keep_largest(&mut self.ids, count, |it| [it.kib, it.inodes]);
        self.max_omitted_kib = self.max_omitted_kib.max(omitted);
    }
}

/// Keeps the `count` largest entries by each of two measures, sorted by id. If it removes any, it
/// returns their largest value by the first measure.
fn keep_largest<T>(
    entries: &mut Vec<(u32, T)>,
    count: usize,
    measures: impl Fn(&T) -> [u64; 2],
) -> Option<u64> {
    if entries.len() <= count.saturating_mul(2) {
        return None;
    }
    if count > 0 {
        // One number compares without a branch, unlike a pair.
        let rank = |id: u32, amount: u64| (u128::from(!amount) << 32) | u128::from(id);
        entries.select_nth_unstable_by_key(count, |it| rank(it.0, measures(&it.1)[0]));
        entries[count..].select_nth_unstable_by_key(count, |it| rank(it.0, measures(&it.1)[1]));
    }
    let omitted = entries
        .drain(2 * count..)
        .map(|it| measures(&it.1)[0])
        .max();
    entries.shrink_to_fit();
    entries.sort_unstable_by_key(|it| it.0);
    omitted
}

/// The sums over the targets of one file system.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FsUsage {
    /// By id.
    pub ids: HashMap<u32, Held>,
    /// If small ids are left out, the most space that one of them can have.
    pub max_omitted_kib: Option<u64>,
}

impl FsUsage {
    /// Sums of which only the [largest](Self::largest) are left. Half of them were chosen by space,
    /// so no other id has more than their median.
    pub fn trimmed(ids: HashMap<u32, Held>) -> Self {
        let mut sizes = Vec::from_iter(ids.values().map(|it| it.kib));
        sizes.sort_unstable();
        Self {
            max_omitted_kib: Some(sizes.get(sizes.len() / 2).copied().unwrap_or(u64::MAX)),
            ids,
        }
    }

    /// What `id` has. `None` if it may be among those that are left out.
    pub fn of(&self, id: u32) -> Option<Held> {
        (self.ids.get(&id).copied()).or(self.max_omitted_kib.is_none().then(Held::default))
    }

    /// The `count` ids with the most space, and as many more with the most files.
    pub fn largest(&self, count: usize) -> Vec<(u32, Held)> {
        let mut ids = Vec::from_iter(self.ids.iter().map(|(&id, &held)| (id, held)));
        keep_largest(&mut ids, count, |it| [it.kib, it.files]);
        ids.sort_unstable_by_key(|it| it.0);
        ids
    }
}

/// The accounting of one kind of owner, at about one time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// What the ids are.
    pub owner: Owner,
    /// The targets that were read.
    pub targets: BTreeMap<Target, TargetUsage>,
    /// The sums over those targets, by file system.
    pub file_systems: BTreeMap<Arc<str>, FsUsage>,
    /// Targets that are known to exist, whether or not they were read.
    pub expected: BTreeSet<Target>,
    /// Only these ids count, if they are given.
    pub selected: Option<BTreeSet<u32>>,
    /// The sums by id were made from targets that had left ids out.
    pub has_low_sums: bool,
    /// The totals of the targets that have left ids out may lack selected ones.
    pub has_low_totals: bool,
    ids_per_target: usize,
    pairs: usize,
}

impl Reading {
    /// An empty reading. Each target will keep this many ids by space, and as many by inodes.
    pub fn new(owner: Owner, ids_per_target: usize) -> Self {
        Self {
            owner,
            targets: BTreeMap::new(),
            file_systems: BTreeMap::new(),
            expected: BTreeSet::new(),
            selected: None,
            has_low_sums: false,
            has_low_totals: false,
            ids_per_target,
            pairs: 0,
        }
    }

    /// Adds all ids of a target, which must be sorted. A target that it already has is ignored.
    pub fn add(&mut self, target: Target, time: Option<Timestamp>, mut ids: Vec<(u32, Amount)>) {
        if self.targets.contains_key(&target) {
            return;
        }
        ids.retain(|it| it.1 != Amount::default());
        let (kind, mut total) = (target.kind(), Amount::default());
        let sums = &mut self.file_systems.entry(target.fs().into()).or_default().ids;
        for &(id, amount) in &ids {
            sums.entry(id).or_default().add(Held::on(kind, amount));
            total.kib = total.kib.saturating_add(amount.kib);
            total.inodes = total.inodes.saturating_add(amount.inodes);
        }
        self.insert(
            target,
            TargetUsage {
                time,
                total,
                ids,
                max_omitted_kib: None,
            },
        );
    }

    fn insert(&mut self, target: Target, mut usage: TargetUsage) {
        usage.trim(self.ids_per_target);
        self.pairs += usage.ids.len();
        self.targets.insert(target, usage);
        if self.pairs > MAX_PAIRS && self.ids_per_target > IDS_PER_TARGET_IF_LARGE {
            self.ids_per_target = IDS_PER_TARGET_IF_LARGE;
            self.targets
                .values_mut()
                .for_each(|it| it.trim(IDS_PER_TARGET_IF_LARGE));
        }
    }

    /// Adds the reading of another server. If both have a target, as when a server is named twice,
    /// their sums cannot be added, so the other's targets are only noted as expected. Returns
    /// false if that left out a new target.
    pub fn merge(&mut self, other: Self) -> bool {
        self.expected.extend(other.expected);
        if other.targets.keys().any(|it| self.targets.contains_key(it)) {
            let has_all = other.targets.keys().all(|it| self.targets.contains_key(it));
            self.expected.extend(other.targets.into_keys());
            return has_all;
        }
        for (fs, usage) in other.file_systems {
            let sums = &mut self.file_systems.entry(fs).or_default().ids;
            for (id, held) in usage.ids {
                sums.entry(id).or_default().add(held);
            }
        }
        for (target, usage) in other.targets {
            self.insert(target, usage);
        }
        true
    }

    /// Keeps the [largest](FsUsage::largest) ids of each file system.
    pub fn trim(&mut self, count: usize) {
        for usage in self.file_systems.values_mut() {
            let kept = usage.largest(count);
            if kept.len() < usage.ids.len() {
                *usage = FsUsage::trimmed(kept.into_iter().collect());
            }
        }
    }

    /// The part of a stored reading that is about some targets and, if given, some ids.
    pub fn narrowed(&self, keeps: impl Fn(&Target) -> bool, ids: Option<&BTreeSet<u32>>) -> Self {
        let keeps_id = |id: &u32| ids.is_none_or(|ids| ids.contains(id));
        let mut part = Self::new(self.owner, usize::MAX);
        part.selected = ids.cloned();
        part.expected
            .extend(self.expected.iter().filter(|it| keeps(it)).cloned());
        for (target, usage) in self.targets.iter().filter(|it| keeps(it.0)) {
            let kept = usage.ids.iter().filter(|it| keeps_id(&it.0)).copied();
            part.add(target.clone(), usage.time, kept.collect());
            let lacks_ids = match ids {
                Some(ids) => ids.iter().any(|&id| usage.of(id).is_none()),
                None => usage.max_omitted_kib.is_some(),
            };
            if let Some(added) = part.targets.get_mut(target).filter(|_| lacks_ids) {
                added.max_omitted_kib = usage.max_omitted_kib;
                match ids {
                    Some(_) => part.has_low_totals = true,
                    None => added.total = usage.total,
                }
            }
        }
        for (fs, sums) in &mut part.file_systems {
            let kept = Vec::from_iter(part.targets.iter().filter(|it| it.0.fs() == &**fs));
            let stored = self.file_systems.get(fs);
            match stored.filter(|_| kept.len() == self.targets_of(fs).count()) {
                Some(stored) => {
                    sums.clone_from(stored);
                    sums.ids.retain(|id, _| keeps_id(id));
                }
                None => {
                    let omitted = kept.iter().filter_map(|it| it.1.max_omitted_kib);
                    sums.max_omitted_kib = omitted.reduce(u64::saturating_add);
                    part.has_low_sums |= sums.max_omitted_kib.is_some() && kept.len() > 1;
                }
            }
        }
        part
    }

    /// The targets of one file system that were read.
    pub fn targets_of(&self, fs: &str) -> impl Iterator<Item = (&Target, &TargetUsage)> {
        self.targets.iter().filter(move |it| it.0.fs() == fs)
    }

    /// The sum over all ids and targets of one file system.
    pub fn total_of(&self, fs: &str) -> Held {
        let mut total = Held::default();
        (self.targets_of(fs)).for_each(|(target, it)| total.add(Held::on(target.kind(), it.total)));
        total
    }

    /// The expected targets that were not read.
    pub fn missing(&self) -> impl Iterator<Item = &Target> {
        self.expected
            .iter()
            .filter(|it| !self.targets.contains_key(*it))
    }

    /// When its last target was read.
    pub fn time(&self) -> Option<Timestamp> {
        self.targets.values().filter_map(|it| it.time).max()
    }
}

/// The readings that a long run takes every few minutes.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// The time until the next sample, in seconds.
    pub interval_s: f64,
    /// At most one for each kind of owner.
    pub readings: Vec<Reading>,
}

impl Sample {
    /// The ids by space, and again by inodes, that a sample keeps for each target.
    pub const IDS_PER_TARGET: usize = 12;
    /// The ids by space, and again by files, that it keeps for each file system.
    pub const IDS_PER_FS: usize = 1000;

    /// The reading of one kind of owner.
    pub fn of(&self, owner: Owner) -> Option<&Reading> {
        self.readings.iter().find(|it| it.owner == owner)
    }

    /// How many ids it lists, over all targets and file systems.
    pub fn entries(&self) -> usize {
        let of_targets = self.readings.iter().flat_map(|it| it.targets.values());
        let of_sums = self.readings.iter().flat_map(|it| it.file_systems.values());
        (of_targets.map(|it| it.ids.len() + 2))
            .chain(of_sums.map(|it| it.ids.len()))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of the ids 1 to 100 has as many KiB as its number, on each of these OSTs.
    fn reading(osts: &[u32], ids_per_target: usize) -> Reading {
        let mut reading = Reading::new(Owner::User, ids_per_target);
        for ost in osts {
            let ids = (1..=100).map(|id| {
                (
                    id,
                    Amount {
                        kib: id.into(),
                        inodes: (101 - id).into(),
                    },
                )
            });
            reading.add(Target::new(format!("fs-OST000{ost}")), None, ids.collect());
        }
        reading
    }

    #[test]
    fn trimming_keeps_the_largest_ids_and_exact_sums() {
        let reading = reading(&[0, 1], 2);
        let usage = &reading.targets[&Target::new("fs-OST0000")];
        assert_eq!(
            Vec::from_iter(usage.ids.iter().map(|it| it.0)),
            [1, 2, 99, 100]
        );
        assert_eq!(
            (usage.total.kib, usage.max_omitted_kib, usage.of(50)),
            (5050, Some(98), None)
        );
        assert_eq!(reading.file_systems["fs"].ids[&50].kib, 100);
    }

    #[test]
    fn a_target_that_two_servers_report_counts_once() {
        let mut sum = reading(&[0, 1], 0);
        assert!(!sum.merge(reading(&[1, 2], 0)));
        assert!(sum.merge(reading(&[3], 0)) && sum.merge(reading(&[3], 0)));
        assert_eq!(sum.file_systems["fs"].ids[&7].kib, 21);
        assert_eq!(
            Vec::from_iter(sum.missing().map(Target::name)),
            ["fs-OST0002"]
        );
    }

    #[test]
    fn an_id_that_was_left_out_is_not_charged_for_what_it_may_have_had() {
        let earlier = reading(&[0], 2).targets.into_values().next().unwrap();
        let now = TargetUsage {
            ids: vec![(
                98,
                Amount {
                    kib: 110,
                    inodes: 3,
                },
            )],
            ..earlier.clone()
        };
        assert_eq!(now.largest_growth(&earlier), Some((98, 12)));
    }

    #[test]
    fn sums_over_some_trimmed_targets_are_marked_as_low() {
        let stored = reading(&[0, 1, 2], 2);
        let is_low = |last: &str| stored.narrowed(|it| it.name() <= last, None).has_low_sums;
        assert_eq!(
            ["fs-OST0000", "fs-OST0001", "fs-OST0002"].map(is_low),
            [false, true, false]
        );
    }
}
