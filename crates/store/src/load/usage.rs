//! The stored form of a sample of usage by owner.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::target::Target;
use lltop_model::usage::{self as model, Amount, FsUsage, Held, TargetUsage};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sample {
    interval_s: f64,
    readings: Vec<Reading>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Reading {
    owner: String,
    targets: Vec<OfTarget>,
    file_systems: Vec<OfFs>,
    missing_targets: Vec<Target>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OfTarget {
    name: Arc<str>,
    time_ms: Option<i64>,
    /// KiB and inodes.
    total: (u64, u64),
    /// The id, KiB and inodes.
    ids: Vec<(u32, u64, u64)>,
    max_omitted_kib: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OfFs {
    name: Arc<str>,
    /// The id, KiB, files and objects.
    ids: Vec<(u32, u64, u64, u64)>,
    is_trimmed: bool,
}

impl Sample {
    pub fn of(sample: &model::Sample) -> Self {
        Self {
            interval_s: sample.interval_s,
            readings: sample.readings.iter().map(Reading::of).collect(),
        }
    }

    pub fn into_model(self) -> Arc<model::Sample> {
        Arc::new(model::Sample {
            interval_s: self.interval_s,
            readings: self
                .readings
                .into_iter()
                .filter_map(Reading::into_model)
                .collect(),
        })
    }
}

impl Reading {
    fn of(reading: &model::Reading) -> Self {
        let targets = reading.targets.iter().map(|(target, usage)| OfTarget {
            name: target.name().into(),
            time_ms: usage.time.map(Timestamp::as_millisecond),
            total: (usage.total.kib, usage.total.inodes),
            ids: usage
                .ids
                .iter()
                .map(|(id, it)| (*id, it.kib, it.inodes))
                .collect(),
            max_omitted_kib: usage.max_omitted_kib,
        });
        let file_systems = reading.file_systems.iter().map(|(name, usage)| OfFs {
            name: name.clone(),
            ids: (usage.largest(usize::MAX).into_iter())
                .map(|(id, it)| (id, it.kib, it.files, it.objects))
                .collect(),
            is_trimmed: usage.max_omitted_kib.is_some(),
        });
        Self {
            owner: reading.owner.name().into(),
            targets: targets.collect(),
            file_systems: file_systems.collect(),
            missing_targets: reading.missing().cloned().collect(),
        }
    }

    /// `None` for a kind of owner that only a later version knows.
    fn into_model(self) -> Option<model::Reading> {
        let mut reading =
            model::Reading::new(self.owner.parse().ok()?, model::Sample::IDS_PER_TARGET);
        for mut stored in self.targets {
            stored.ids.sort_unstable();
            let (kib, inodes) = stored.total;
            let ids = stored.ids.into_iter();
            let usage = TargetUsage {
                time: stored
                    .time_ms
                    .and_then(|it| Timestamp::from_millisecond(it).ok()),
                total: Amount { kib, inodes },
                ids: ids
                    .map(|(id, kib, inodes)| (id, Amount { kib, inodes }))
                    .collect(),
                max_omitted_kib: stored.max_omitted_kib,
            };
            reading.targets.insert(Target::new(stored.name), usage);
        }
        for OfFs {
            name,
            ids,
            is_trimmed,
        } in self.file_systems
        {
            let ids = ids.into_iter().map(|(id, kib, files, objects)| {
                (
                    id,
                    Held {
                        kib,
                        files,
                        objects,
                    },
                )
            });
            reading.file_systems.insert(
                name,
                match is_trimmed {
                    true => FsUsage::trimmed(ids.collect()),
                    false => FsUsage {
                        ids: ids.collect(),
                        max_omitted_kib: None,
                    },
                },
            );
        }
        reading.expected.extend(self.missing_targets);
        Some(reading)
    }
}
