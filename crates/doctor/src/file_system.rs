//! The targets of each file system and how full they are, from one client's `lfs df` and from
//! the servers' own figures.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::df::{self, Flags, Unit, Usage};
use lltop_lustre::name::{TargetKind, TargetName};

use crate::evidence::{Evidence, Params, Probe, Unread};
use crate::findings::{Findings, sample};

pub const SERVED: Probe = Probe::lctl(
    "`lctl get_param` for the sizes",
    &[
        "get_param",
        "osd-*.*.kbytes*",
        "osd-*.*.files*",
        "lod.*.qos_threshold_rr",
        "lod.*.pools.*",
    ],
)
.when(|evidence| evidence.role.is_server() || !evidence.role.is_known());

/// `lfs df` leaves targets out without a word, so its rows are held against these.
pub const TARGETS: Probe = Probe::lctl(
    "`lctl get_param` for the targets",
    &[
        "get_param",
        "lov.*.target_obd",
        "lmv.*.target_obd",
        "osc.*.active",
        "mdc.*.active",
        "lov.*.pools.*",
    ],
);
pub const DF: Probe = Probe::new("`lfs df`", "lfs", &["df"]);
pub const DF_LAZY: Probe = Probe::new("`lfs df --lazy`", "lfs", &["df", "--lazy"])
    .when(|evidence| evidence.hung(&DF).is_some());
pub const DF_INODES: Probe =
    Probe::new("`lfs df -i`", "lfs", &["df", "-i"]).when(|evidence| evidence.hung(&DF).is_none());

#[derive(Debug, Clone)]
pub enum Reading {
    Usage(Usage, Flags),
    Deactivated,
    Unread(Unread),
}

#[derive(Debug, Clone)]
pub struct Target {
    pub kind: TargetKind,
    /// The client or server that was asked.
    pub node: String,
    pub bytes: Option<Reading>,
    pub inodes: Option<Reading>,
}

impl Target {
    pub fn reading(&self, unit: Unit) -> Option<&Reading> {
        match unit {
            Unit::Bytes => self.bytes.as_ref(),
            Unit::Inodes => self.inodes.as_ref(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct FileSystem {
    pub targets: BTreeMap<String, Target>,
    pub pools: BTreeMap<String, BTreeSet<String>>,
    /// The MDS's `qos_threshold_rr`.
    pub round_robin_percent: Option<f64>,
    /// A client has listed all its targets; servers know only their own.
    pub is_whole: bool,
    /// On which client `lfs df` ended badly and why, where no target shows it.
    pub cut_short: Option<(String, Unread)>,
}

impl FileSystem {
    pub fn report_cut_short(&self, name: &str, findings: &mut Findings) {
        if let Some((node, unread)) = &self.cut_short {
            findings.node.clone_from(node);
            findings.unknown(unread).about(name);
        }
    }

    /// One finding for all the targets that have no figures.
    pub fn report_unread(&self, name: &str, unit: Unit, findings: &mut Findings) {
        self.report_cut_short(name, findings);
        let unread =
            self.targets
                .iter()
                .filter_map(|(name, target)| match target.reading(unit)? {
                    Reading::Unread(unread) => Some((name, target, unread)),
                    _ => None,
                });
        if let Some((_, target, why)) = unread.clone().next() {
            findings.node.clone_from(&target.node);
            let names = sample(unread.map(|(name, ..)| name.clone()));
            findings
                .unknown(why)
                .about(name)
                .detail(format!("no figures for {names}"));
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct FileSystems(BTreeMap<String, FileSystem>);

impl FileSystems {
    pub fn is_empty(&self) -> bool {
        self.0.values().all(|fs| fs.targets.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &FileSystem)> {
        self.0.iter()
    }

    pub fn served_by(server: &Evidence) -> Self {
        let params = server.params(&SERVED).unwrap_or_default();
        let mut all = Self::default();
        for param in params.with_key("kbytestotal") {
            let figure = |key: &str| {
                params
                    .get(&format!("{}.{}.{key}", param.kind, param.device))?
                    .parse::<u64>()
                    .ok()
            };
            let usage = |[total, free, available]: [&str; 3], scale: u64| {
                let [total, free, available] =
                    [total, free, available].map(|key| figure(key)?.checked_mul(scale));
                let usage = Usage {
                    total: total?,
                    used: total?.checked_sub(free?)?,
                    available: available?,
                };
                Some(Reading::Usage(usage, Flags::default()))
            };
            let unread = || Some(Reading::Unread(Unread::garbled(&SERVED)));
            if let Some(target) = all.target(param.device, &server.node) {
                target.bytes =
                    usage(["kbytestotal", "kbytesfree", "kbytesavail"], 1024).or_else(unread);
                target.inodes = usage(["filestotal", "filesfree", "filesfree"], 1).or_else(unread);
            }
        }
        for param in params.with_key("qos_threshold_rr") {
            if let Some(fs) = param.fs() {
                all.named(fs).round_robin_percent = param.value.trim_end_matches('%').parse().ok();
            }
        }
        all.read_pools(&params);
        all
    }

    /// An error only if the client names no target at all.
    pub fn seen_by(client: &Evidence, unit: Unit) -> Result<Self, Unread> {
        let probes: &[Probe] = match unit {
            Unit::Bytes => &[DF, DF_LAZY],
            Unit::Inodes => &[DF_INODES],
        };
        let trouble = client
            .hung(&DF)
            .cloned()
            .or_else(|| client.text(&probes[0]).err());
        let absent = trouble.clone().unwrap_or_else(|| {
            Unread::new(
                "`lfs df` left it out",
                "see whether it is connected, with --check imports",
            )
        });

        let mut readings = BTreeMap::new();
        let params = client.params(&TARGETS).unwrap_or_default();
        for (name, is_active) in listed_targets(&params) {
            let reading = if is_active {
                Reading::Unread(absent.clone())
            } else {
                Reading::Deactivated
            };
            readings.insert(name.to_owned(), reading);
        }
        let answers = probes.iter().filter_map(|probe| client.answer(probe));
        let tables = answers
            .flat_map(|answer| df::parse(&answer.stdout))
            .filter(|table| table.unit == unit);
        for row in tables.flat_map(|table| table.rows) {
            let reading = match row.answer {
                df::Answer::Usage(usage, flags) => Reading::Usage(usage, flags),
                df::Answer::Inactive => Reading::Deactivated,
                df::Answer::Failed(error) => Reading::Unread(Unread::new(
                    format!("`lfs df` says: {error}"),
                    "see whether it is connected, with --check imports",
                )),
            };
            readings.insert(row.target, reading);
        }
        // A table that was cut short must not pass for whole where nothing lists the targets.
        let shows_trouble = readings
            .values()
            .any(|reading| matches!(reading, Reading::Unread(_)));
        let cut_short = trouble.filter(|_| !shows_trouble);

        let mut all = Self::default();
        for (name, reading) in readings {
            match (all.target(&name, &client.node), unit) {
                (Some(target), Unit::Bytes) => target.bytes = Some(reading),
                (Some(target), Unit::Inodes) => target.inodes = Some(reading),
                (None, _) => {}
            }
        }
        if all.is_empty() {
            return Err(cut_short.unwrap_or_else(|| {
                Unread::new(
                    "`lfs df` lists no file system",
                    "name a node that has Lustre mounted",
                )
            }));
        }
        for fs in all.0.values_mut() {
            fs.is_whole = true;
            fs.cut_short = cut_short
                .clone()
                .map(|unread| (client.node.clone(), unread));
        }
        all.read_pools(&params);
        Ok(all)
    }

    /// What is known already stays, unless it is no figure and `other` has one.
    pub fn merge(&mut self, other: &Self) {
        for (name, theirs) in &other.0 {
            let ours = self.named(name);
            for (name, target) in &theirs.targets {
                let has_figures = |target: &Target| {
                    [&target.bytes, &target.inodes]
                        .iter()
                        .any(|reading| matches!(reading, Some(Reading::Usage(..))))
                };
                let known = ours
                    .targets
                    .entry(name.clone())
                    .or_insert_with(|| target.clone());
                if !has_figures(known) && has_figures(target) {
                    known.clone_from(target);
                }
            }
            ours.pools.extend(theirs.pools.clone());
            ours.is_whole |= theirs.is_whole;
            ours.round_robin_percent = ours.round_robin_percent.or(theirs.round_robin_percent);
            ours.cut_short = ours.cut_short.take().or_else(|| theirs.cut_short.clone());
        }
    }

    fn named(&mut self, fs: &str) -> &mut FileSystem {
        self.0.entry(fs.to_owned()).or_default()
    }

    fn target(&mut self, name: &str, node: &str) -> Option<&mut Target> {
        let TargetName { fs, kind, .. } = TargetName::parse(name)?;
        let blank = || Target {
            kind,
            node: node.to_owned(),
            bytes: None,
            inodes: None,
        };
        Some(
            self.named(fs)
                .targets
                .entry(name.to_owned())
                .or_insert_with(blank),
        )
    }

    fn read_pools(&mut self, params: &Params) {
        for param in params.iter() {
            if let Some((fs, pool)) = param.fs().zip(param.key.strip_prefix("pools.")) {
                let members = param
                    .value
                    .lines()
                    .map(|line| line.trim().trim_end_matches("_UUID").to_owned());
                self.named(fs)
                    .pools
                    .insert(pool.to_owned(), members.collect());
            }
        }
    }
}

/// Each target of a client, and whether it is active. `target_obd` also says INACTIVE of one that
/// never connected, so `active` overrules it.
fn listed_targets(params: &Params) -> BTreeMap<&str, bool> {
    let mut targets = BTreeMap::new();
    let lists = params
        .with_key("target_obd")
        .filter(|param| param.device.contains("-clil"));
    for line in lists.flat_map(|param| param.value.lines()) {
        if let [_, uuid, state] = Vec::from_iter(line.split_whitespace())[..] {
            targets.insert(uuid.trim_end_matches("_UUID"), state == "ACTIVE");
        }
    }
    for param in params
        .with_key("active")
        .filter(|param| !param.is_of_server())
    {
        targets.extend(param.target().map(|target| (target, param.value != "0")));
    }
    targets
}
