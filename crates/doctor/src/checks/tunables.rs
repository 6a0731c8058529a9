//! A client's tunables: those that contradict each other, and those that differ between nodes.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::entity::Entity;
use lltop_model::observation::{ObservationKind, OptionalPart, SettingsEvidence};
use lltop_model::units::MIB;

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{DeviceParam, NodeData, Params, Probe, ProbeError, Role};
use crate::remedy::{self, Undo};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(
    ObservationKind::Tunables,
    Role::is_client,
    &[TUNABLES, PAGE_SIZE],
    evaluate,
);

const TUNABLES: Probe = Probe::lctl(
    "`lctl get_param` for the tunables",
    &[
        "get_param",
        "osc.*.max_rpcs_in_flight",
        "osc.*.max_dirty_mb",
        "osc.*.max_pages_per_rpc",
        "osc.*.checksums",
        "mdc.*.max_rpcs_in_flight",
        "mdc.*.max_mod_rpcs_in_flight",
        "llite.*.statahead_max",
        "llite.*.max_read_ahead_mb",
        "llite.*.max_read_ahead_per_file_mb",
        "llite.*.max_read_ahead_whole_mb",
    ],
);
const PAGE_SIZE: Probe = Probe::new("`getconf PAGESIZE`", "getconf", &["PAGESIZE"]);

/// Each pair is a tunable, and the tunable of the same device that is its upper limit.
const CAPPED: [(&str, &str); 2] = [
    ("max_read_ahead_per_file_mb", "max_read_ahead_mb"),
    ("max_read_ahead_whole_mb", "max_read_ahead_per_file_mb"),
];

fn evaluate(data: &NodeData, _: &Thresholds, findings: &mut Findings) -> Result<(), ProbeError> {
    let params = data.params(&TUNABLES)?;
    let page_size = data.text(&PAGE_SIZE).and_then(|text| {
        text.trim()
            .parse()
            .map_err(|_| ProbeError::unreadable(PAGE_SIZE.name))
    });
    let page_size = findings.optional(OptionalPart::DirtyLimit, page_size);

    // A file system has hundreds of devices with the same values.
    let mut values: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    let mut contradictions: BTreeMap<_, Vec<(Contradiction, Vec<DeviceParam>)>> = BTreeMap::new();
    for param in params.iter().filter(|param| !param.is_of_server()) {
        let Some(fs) = param.fs() else { continue };
        let name = format!("{}.*.{}", param.kind, param.key);
        if let Some(found) = contradiction(&params, param, fs, page_size) {
            let groups = contradictions.entry((name.clone(), fs)).or_default();
            match groups.iter_mut().find(|(known, _)| *known == found) {
                Some((_, wrong)) => wrong.push(param),
                None => groups.push((found, vec![param])),
            }
        }
        values.entry((name, fs)).or_default().insert(param.value);
    }
    for ((name, _), groups) in contradictions {
        for (found, wrong) in groups {
            findings
                .warning(found.evidence)
                .about(Entity::Setting(name.as_str().into()))
                .advise(remedy::set_param(&params, &wrong, found.better, found.undo));
        }
    }
    for ((name, fs), values) in values {
        if values.contains("0") && (name.ends_with("checksums") || name.ends_with("statahead_max"))
        {
            findings
                .note(SettingsEvidence::TurnedOff { fs: fs.to_owned() })
                .about(Entity::Setting(name.as_str().into()));
        }
        findings.setting(Entity::Setting(name.into()), Some(fs), values);
    }
    Ok(())
}

/// A value that does not fit another parameter of its device.
#[derive(PartialEq)]
struct Contradiction {
    evidence: SettingsEvidence,
    /// The value that fixes it.
    better: f64,
    /// Lustre checks a limit when a value is set, so a value above one cannot be set again.
    undo: Undo,
}

fn contradiction(
    params: &Params,
    param: DeviceParam,
    fs: &str,
    page_size: Option<f64>,
) -> Option<Contradiction> {
    let sibling = |key: &str| {
        params
            .get(&format!("{}.{}.{key}", param.kind, param.device))?
            .parse::<f64>()
            .ok()
    };
    let value = sibling(param.key)?;
    match param.key {
        "max_dirty_mb" => {
            let (rpcs, rpc_mib) = (
                sibling("max_rpcs_in_flight")?,
                sibling("max_pages_per_rpc")? * page_size? / MIB,
            );
            // Lustre refuses values from 2048 up.
            let needed = (rpcs * rpc_mib).ceil().min(2000.0);
            (value < needed).then(|| Contradiction {
                evidence: SettingsEvidence::DirtyLimitTooLow {
                    fs: fs.to_owned(),
                    dirty_mb: value,
                    rpcs,
                    rpc_mib,
                },
                better: needed,
                undo: Undo::OldValue,
            })
        }
        "max_mod_rpcs_in_flight" => {
            let rpcs = sibling("max_rpcs_in_flight").filter(|&rpcs| value >= rpcs && rpcs > 1.0)?;
            Some(Contradiction {
                evidence: SettingsEvidence::ModRpcsTooHigh {
                    fs: fs.to_owned(),
                    value,
                    rpcs,
                },
                better: rpcs - 1.0,
                undo: Undo::Impossible,
            })
        }
        key => {
            let (_, cap_key) = CAPPED.iter().find(|(capped, _)| *capped == key)?;
            // A cap of 0 turns read-ahead off on purpose.
            let cap = sibling(cap_key).filter(|&cap| value > cap && cap > 0.0)?;
            Some(Contradiction {
                evidence: SettingsEvidence::AboveLimit {
                    fs: fs.to_owned(),
                    value,
                    limit_name: (*cap_key).to_owned(),
                    limit: cap,
                },
                better: cap,
                undo: Undo::Impossible,
            })
        }
    }
}
