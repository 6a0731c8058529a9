//! The targets of each file system and their use, from one client's `lfs df` and from the servers.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::df::{self, Flags, Unit, Usage};
use lltop_lustre::name::{TargetKind, TargetName};
use lltop_model::entity::Entity;
use lltop_model::observation::{DoctorAdvice, DoctorDetail, ProbeFailure};

use crate::findings::Findings;
use crate::probes::{NodeData, Params, Probe, ProbeError};

/// The sizes of a server's own targets.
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

/// `lfs df` silently omits some targets, so its rows are compared with these lists.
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
/// The space of all targets. It hangs while a target is down.
pub const DF: Probe = Probe::new("`lfs df`", "lfs", &["df"]);
/// Skips the targets that are down.
pub const DF_LAZY: Probe = Probe::new("`lfs df --lazy`", "lfs", &["df", "--lazy"])
    .when(|evidence| evidence.hung(&DF).is_some());
/// The inodes of all targets.
pub const DF_INODES: Probe =
    Probe::new("`lfs df -i`", "lfs", &["df", "-i"]).when(|evidence| evidence.hung(&DF).is_none());

/// What is known of a target's space or inodes.
#[derive(Debug, Clone)]
pub enum TargetUsage {
    Known(Usage, Flags),
    Deactivated,
    Unknown(ProbeError),
}

/// An OST or MDT.
#[derive(Debug, Clone)]
pub struct Target {
    pub kind: TargetKind,
    /// The client or server that reported it.
    pub node: String,
    pub bytes: Option<TargetUsage>,
    pub inodes: Option<TargetUsage>,
}

impl Target {
    /// `None` if that unit was not requested.
    pub fn usage(&self, unit: Unit) -> Option<&TargetUsage> {
        match unit {
            Unit::Bytes => self.bytes.as_ref(),
            Unit::Inodes => self.inodes.as_ref(),
        }
    }
}

/// The targets and pools of one file system.
#[derive(Debug, Clone, Default)]
pub struct FileSystem {
    pub targets: BTreeMap<String, Target>,
    pub pools: BTreeMap<String, BTreeSet<String>>,
    /// The MDS's `qos_threshold_rr`.
    pub round_robin_percent: Option<f64>,
    /// A client has listed all its targets; servers know only their own.
    pub has_all_targets: bool,
    /// The client on which `lfs df` failed and the error, if no target shows that error.
    pub df_error: Option<(String, ProbeError)>,
}

impl FileSystem {
    /// Reports `df_error`, if there is one.
    pub fn report_df_error(&self, name: &str, findings: &mut Findings) {
        if let Some((node, error)) = &self.df_error {
            findings.node.clone_from(node);
            findings
                .unknown(error)
                .about(Entity::FileSystem(name.into()));
        }
    }

    /// Adds one finding for all targets whose use is unknown.
    pub fn report_unknown_targets(&self, name: &str, unit: Unit, findings: &mut Findings) {
        self.report_df_error(name, findings);
        let error = self
            .targets
            .iter()
            .filter_map(|(name, target)| match target.usage(unit)? {
                TargetUsage::Unknown(error) => Some((name, target, error)),
                _ => None,
            });
        if let Some((_, target, why)) = error.clone().next() {
            findings.node.clone_from(&target.node);
            let names = error.map(|(name, ..)| name.clone()).collect();
            findings
                .unknown(why)
                .about(Entity::FileSystem(name.into()))
                .detail(DoctorDetail::TargetsWithoutData { names });
        }
    }
}

/// File systems by name.
#[derive(Debug, Clone, Default)]
pub struct FileSystems(BTreeMap<String, FileSystem>);

impl FileSystems {
    /// Whether no target is known.
    pub fn is_empty(&self) -> bool {
        self.0.values().all(|fs| fs.targets.is_empty())
    }

    /// Each file system with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &FileSystem)> {
        self.0.iter()
    }

    /// A server's own targets.
    pub fn served_by(server: &NodeData) -> Self {
        let params = server.params(&SERVED).unwrap_or_default();
        let mut all = Self::default();
        for param in params.with_key("kbytestotal") {
            let number = |key: &str| {
                params
                    .get(&format!("{}.{}.{key}", param.kind, param.device))?
                    .parse::<u64>()
                    .ok()
            };
            let usage = |[total, free, available]: [&str; 3], scale: u64| {
                let [total, free, available] =
                    [total, free, available].map(|key| number(key)?.checked_mul(scale));
                let usage = Usage {
                    total: total?,
                    used: total?.checked_sub(free?)?,
                    available: available?,
                };
                Some(TargetUsage::Known(usage, Flags::default()))
            };
            let error = || Some(TargetUsage::Unknown(ProbeError::unreadable(SERVED.name)));
            if let Some(target) = all.target(param.device, &server.node) {
                target.bytes =
                    usage(["kbytestotal", "kbytesfree", "kbytesavail"], 1024).or_else(error);
                target.inodes = usage(["filestotal", "filesfree", "filesfree"], 1).or_else(error);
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

    /// The targets that a client sees. An error only if it lists none at all.
    pub fn seen_by(client: &NodeData, unit: Unit) -> Result<Self, ProbeError> {
        let probes: &[Probe] = match unit {
            Unit::Bytes => &[DF, DF_LAZY],
            Unit::Inodes => &[DF_INODES],
        };
        let failure = client
            .hung(&DF)
            .cloned()
            .or_else(|| client.text(&probes[0]).err());
        let absent = failure.clone().unwrap_or_else(|| {
            ProbeError::new(ProbeFailure::LeftOutOfDf, DoctorAdvice::CheckImports)
        });

        let mut usages = BTreeMap::new();
        let params = client.params(&TARGETS).unwrap_or_default();
        for (name, is_active) in listed_targets(&params) {
            let usage = if is_active {
                TargetUsage::Unknown(absent.clone())
            } else {
                TargetUsage::Deactivated
            };
            usages.insert(name.to_owned(), usage);
        }
        let results = probes.iter().filter_map(|probe| client.result(probe));
        let tables = results
            .flat_map(|result| df::parse(&result.stdout))
            .filter(|table| table.unit == unit);
        for row in tables.flat_map(|table| table.rows) {
            let usage = match row.answer {
                df::TargetState::Usage(usage, flags) => TargetUsage::Known(usage, flags),
                df::TargetState::Inactive => TargetUsage::Deactivated,
                df::TargetState::Failed(error) => TargetUsage::Unknown(ProbeError::new(
                    ProbeFailure::DfError {
                        error: error.to_string(),
                    },
                    DoctorAdvice::CheckImports,
                )),
            };
            usages.insert(row.target, usage);
        }
        // Without a list of the targets, a truncated table would look complete.
        let has_unknown_target = usages
            .values()
            .any(|usage| matches!(usage, TargetUsage::Unknown(_)));
        let df_error = failure.filter(|_| !has_unknown_target);

        let mut all = Self::default();
        for (name, usage) in usages {
            match (all.target(&name, &client.node), unit) {
                (Some(target), Unit::Bytes) => target.bytes = Some(usage),
                (Some(target), Unit::Inodes) => target.inodes = Some(usage),
                (None, _) => {}
            }
        }
        if all.is_empty() {
            return Err(df_error.unwrap_or_else(|| {
                ProbeError::new(ProbeFailure::NoFileSystem, DoctorAdvice::NameClient)
            }));
        }
        for fs in all.0.values_mut() {
            fs.has_all_targets = true;
            fs.df_error = df_error.clone().map(|error| (client.node.clone(), error));
        }
        all.read_pools(&params);
        Ok(all)
    }

    /// Adds the targets of `other`. A known target is replaced only if its use was unknown.
    pub fn merge(&mut self, other: &Self) {
        for (name, theirs) in &other.0 {
            let ours = self.named(name);
            for (name, target) in &theirs.targets {
                let has_usage = |target: &Target| {
                    [&target.bytes, &target.inodes]
                        .iter()
                        .any(|usage| matches!(usage, Some(TargetUsage::Known(..))))
                };
                let known = ours
                    .targets
                    .entry(name.clone())
                    .or_insert_with(|| target.clone());
                if !has_usage(known) && has_usage(target) {
                    known.clone_from(target);
                }
            }
            ours.pools.extend(theirs.pools.clone());
            ours.has_all_targets |= theirs.has_all_targets;
            ours.round_robin_percent = ours.round_robin_percent.or(theirs.round_robin_percent);
            ours.df_error = ours.df_error.take().or_else(|| theirs.df_error.clone());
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
